#include "common/common.hpp"

#include <cstdlib>
#include <iostream>

#include "ptxrt/log.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

[[noreturn]] void exit_with_outcome_of(const std::function<void()>& check) {
  check();
  const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::exit(result.Failed() ? 1 : 0);
}

/// No test reads the user's cache, or what another process of the suite has compiled.
class OwnCache : public testing::Environment {
  void SetUp() override {
    static const ScratchFolder folder;
    set_variable("PTXRT_CACHE_DIR", folder.path());
    for (const char* name : {"PTXRT_CACHE", "PTXRT_CACHE_ROOTS", "PTXRT_CACHE_SIZE"})
      set_variable(name, std::nullopt);
  }
};

const auto* const own_cache = testing::AddGlobalTestEnvironment(new OwnCache);

}  // namespace

CapturedLog::CapturedLog() {
  set_log_sink(
      [this](LogLevel /*level*/, std::string_view message) { lines.emplace_back(message); });
}

CapturedLog::~CapturedLog() { set_log_sink({}); }

std::string ptx_file(std::string_view body, std::string_view target) {
  return support::format(".version 7.8\n.target {}\n.address_size 64\n{}\n", target, body);
}

std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view content) const {
  auto file = path() / name;
  std::filesystem::create_directories(file.parent_path());
  support::write_file(file, content);
  return file;
}

std::string ScratchFolder::read(std::string_view name) const {
  return support::read_file(path() / name);
}

ScopedVariable::ScopedVariable(const char* name, const std::optional<std::string>& value)
    : name_(name), before_(support::environment(name)) {
  set_variable(name, value);
}

ScopedVariable::~ScopedVariable() { set_variable(name_, before_); }

std::filesystem::path source_dir() {
  return support::environment("PTXRT_SOURCE_DIR").value_or(PTXRT_SOURCE_DIR);
}

void in_new_process(const std::function<void()>& check) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // starts afresh, where a fork would share CUDA
  EXPECT_EXIT(exit_with_outcome_of(check), testing::ExitedWithCode(0), "");
}

}  // namespace ptxrt::test
