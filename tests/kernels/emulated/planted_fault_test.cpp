// The emulated tests can fail: they catch faults that are planted in the PTX of the FP16 split.
#include <regex>

#include "core/device_state.hpp"
#include "emulator/emulator.hpp"
#include "kernels/emulated/hopper.hpp"
#include "kernels/gemm/products.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// Rewrites one line of PTX.
using Plant = std::function<std::string(const std::string& line)>;

Plant current_plant;
std::size_t planted_lines = 0;

CUresult load_with_fault(CUmodule* module, const void* image, unsigned count, CUjit_option* keys,
                         void** values) noexcept {
  std::string text;
  for (const auto line : support::split(static_cast<const char*>(image), '\n')) {
    const std::string rewritten = current_plant(std::string(line));
    planted_lines += rewritten != line ? 1 : 0;
    text += rewritten + '\n';
  }
  return emulator::table().module_load.function(module, text.c_str(), count, keys, values);
}

/// What is wrong with a product by the split kernel; empty if it is right.
std::string outcome_with(Plant plant) {
  static const driver::Table table = [] {
    driver::Table planting = emulator::table();
    planting.module_load.function = load_with_fault;
    return planting;
  }();
  current_plant = std::move(plant);
  planted_lines = 0;
  const emulator::DeviceConfig config = emulator::configure(sanitized_hopper());
  const Context context(detail::open_device(table, emulator::device_for(config), config.driver),
                        {.cache = Cache::none()});
  const auto [a, b] = biased_operands({20, 36, 440}).front();
  try {
    const auto c = product(context, a, b, {.variant = Variant::parse("KERNEL=split COLUMNS=128")});
    return is_right(a, b, c, matrix::Arithmetic::tensor_cores).message();
  } catch (const Error& error) {
    return error.what();
  }
}

/// Replaces `pattern` in the lines that have `instruction`.
Plant replacing(const char* instruction, const char* pattern, const char* replacement) {
  return [=, expression = std::regex(pattern)](const std::string& line) {
    return support::contains(line, instruction) ? std::regex_replace(line, expression, replacement)
                                                : line;
  };
}

void expect_caught(Plant plant, const std::string& symptom) {
  EXPECT_THAT(outcome_with(std::move(plant)), HasSubstr(symptom));
  EXPECT_NE(planted_lines, 0U);
}

TEST(PlantedFaults, AreNotSeenWhereThereAreNone) {
  EXPECT_EQ(outcome_with([](const std::string& line) { return line; }), "");
}

TEST(PlantedFaults, AMissingWaitForWgmma) {
  expect_caught(replacing("wgmma.wait_group", "aligned 0", "aligned 1"), "before wgmma.wait_group");
}

TEST(PlantedFaults, AMissingWaitForTma) {
  expect_caught(
      replacing("mbarrier.try_wait", "mbarrier.try_wait\\S* (\\w+),[^;]*", "setp.eq.u32 $1, 0, 0"),
      "uninitialised bytes");
}

TEST(PlantedFaults, AWrongPhase) {
  expect_caught(replacing("mbarrier.try_wait", "\\], [^;]*;", "], 1;"), "PTX line");
}

TEST(PlantedFaults, AWrongTransactionCount) {
  expect_caught(replacing("arrive.expect_tx", "\\], [^;]*;", "], 65536;"),
                "bytes more than were copied");
}

TEST(PlantedFaults, AWrongSwizzle) {
  expect_caught(replacing("wgmma.mma_async", "(wgmma.*\\}, )(%rd\\d+)(.*;)",
                          "{ .reg .b64 wrong; xor.b64 wrong, $2, 0xC000000000000000; $1wrong$3 }"),
                "wrong; C(");
}

/// A chunk's first wgmma sets the accumulator to a low product. If the next sets it too, that is
/// lost.
TEST(PlantedFaults, ADroppedLowProduct) {
  const Plant sets = replacing("wgmma.mma_async", ", 1, 1, 1, 0, 0;", ", 0, 1, 1, 0, 0;");
  int position = 0;
  expect_caught(
      [&](const std::string& line) {
        if (!support::contains(line, "wgmma.mma_async")) return line;
        position = support::contains(line, ", 0, 1, 1, 0, 0;") ? 0 : position + 1;
        return position <= 4 ? sets(line) : line;
      },
      "wrong; C(");
}

TEST(PlantedFaults, AMissingWaitForThePreviousKernel) {
  expect_caught(replacing("griddepcontrol.wait", "griddepcontrol.wait;", ""),
                "has no griddepcontrol.wait");
}

}  // namespace
}  // namespace ptxrt::test
