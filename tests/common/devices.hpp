// Fixtures for tests that need a device. Each test that needs a GPU has "Gpu" in its name, and
// skips where there is none; with PTXRT_REQUIRE_GPU set, it fails instead.
#pragma once

#include "common/common.hpp"
#include "ptxrt/ptxrt.hpp"

namespace ptxrt::test {

enum class Where { emulator, gpu };

class WithContext : public testing::Test {
 protected:
  void open(Where where);
  [[nodiscard]] const Context& gpu() const { return context_.value(); }

  /// Loads a PTX body, or compiles and loads CUDA C++.
  [[nodiscard]] Module load_ptx(std::string_view body, const LoadOptions& options = {}) const;
  [[nodiscard]] Module load_cuda(std::string text, const CompileOptions& options = {}) const;

 private:
  std::optional<Context> context_;
};

/// For TEST_P, with PTXRT_ON_BOTH_DEVICES.
class OnBothDevices : public WithContext, public testing::WithParamInterface<Where> {
 protected:
  void SetUp() override { open(GetParam()); }
};

class OnGpu : public WithContext {
 protected:
  void SetUp() override { open(Where::gpu); }
};

class OnEmulator : public WithContext {
 protected:
  void SetUp() override { open(Where::emulator); }
};

std::string name_of(const testing::TestParamInfo<Where>& info);

}  // namespace ptxrt::test

#define PTXRT_ON_BOTH_DEVICES(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Where::emulator, Where::gpu), name_of)
