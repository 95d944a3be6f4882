#include "common/devices.hpp"

#include "support/files.hpp"

namespace ptxrt::test {

void WithContext::open(Where where) {
  if (where == Where::gpu && Device::all().empty()) {
    ASSERT_FALSE(support::environment("PTXRT_REQUIRE_GPU")) << "there is no GPU";
    GTEST_SKIP() << "needs a GPU";
  }
  context_.emplace(where == Where::gpu ? Device(0) : Device::emulator());
}

Module WithContext::load_ptx(std::string_view body, const LoadOptions& options) const {
  return gpu().load(Image::from_string(ptx_file(body), "test.ptx"), options);
}

Module WithContext::load_cuda(std::string text, const CompileOptions& options) const {
  return gpu().load(Source{.name = "test.cu", .text = std::move(text)}, options);
}

std::string name_of(const testing::TestParamInfo<Where>& info) {
  return info.param == Where::gpu ? "Gpu" : "Emulator";
}

}  // namespace ptxrt::test
