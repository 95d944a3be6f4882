#include "driver/table.hpp"

#include "common/devices.hpp"
#include "core/installed_driver.hpp"
#include "emulator/emulator.hpp"

namespace ptxrt::test {
namespace {

/// The symbols that a driver for CUDA `version` should have, but that `table` lacks.
std::vector<std::string> missing_entries(const driver::Table& table, Version version) {
  std::vector<std::string> missing;
  const auto note = [&](const auto& entry) {
    if (!entry && entry.since <= version) missing.emplace_back(entry.symbol);
  };
#define PTXRT_ENTRY(member, ...) note(table.member);
#include "driver/entry_points.inc"
  return missing;
}

TEST(DriverTable, AnEntryKnowsItsSymbolAndItsFirstDriver) {
  const driver::Table table;
  EXPECT_STREQ(table.allocate.symbol, "cuMemAlloc_v2");
  EXPECT_STREQ(table.event_elapsed.symbol, "cuEventElapsedTime") << "cuda.h renames this one";
  EXPECT_EQ(table.allocate.since, driver::oldest_supported);
  EXPECT_EQ(table.function_name.since, (Version{12, 3}));
  EXPECT_THAT(missing_entries(table, {12, 0}), testing::Contains("cuInit"));
}

TEST(DriverTable, TheEmulatorServesEveryEntry) {
  EXPECT_THAT(missing_entries(emulator::table(), {99, 0}), IsEmpty());
}

using DriverTableOnGpu = OnGpu;

TEST_F(DriverTableOnGpu, TheDriverExportsEveryEntryOfItsVersion) {
  EXPECT_THAT(missing_entries(detail::installed_driver(), gpu().device().properties().driver),
              IsEmpty());
}

}  // namespace
}  // namespace ptxrt::test
