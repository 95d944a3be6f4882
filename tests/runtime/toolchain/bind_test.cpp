// What generated headers say. tests/package compiles one, and checks what it accepts.
#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

std::string header_for(const std::string& text, const CompileOptions& options = {}) {
  const Source source{.text = text};
  return binding_header(source_signatures(compile(source, options).image, source, options),
                        {"my-filter"});
}

TEST(Bind, TheSourceTellsTheNamesAndTypesOfAnExternCKernel) {
  EXPECT_THAT(
      header_for(R"(
    struct Box { float low, high, step; };
    namespace hidden { extern "C" __global__ void other(int* p) { *p = 1; } }
    extern "C" __global__ void __launch_bounds__(64)
    blur(const float* __restrict__ in /* , */, unsigned char* out, size_t config, Box box, const Box* boxes, double = 1) {})"),
      AllOf(HasSubstr("class MyFilterKernels"), HasSubstr("PointerTo<const float> auto& in,"),
            HasSubstr("PointerTo<unsigned char> auto& out,"),
            HasSubstr("arg::Integer auto& config_arg,"), HasSubstr("Sized<12> auto& box,"),
            HasSubstr("PointerTo<const void> auto& boxes,"), HasSubstr("same_as<double> auto&"),
            HasSubstr("PointerTo<const void> auto& p)")));
}

TEST(Bind, NoNameIsOneThatAMacroMayHave) {
  EXPECT_THAT(
      header_for("extern \"C\" __global__ void EOF(int EOF, int DOMAIN, int I, int N) {}"),
      AllOf(HasSubstr("void EOF_kernel("), HasSubstr("(config, EOF_arg, DOMAIN_arg, I_arg, N)")));
}

TEST(Bind, AnIntegerThatIsUsedAsAnAddressTakesAPointer) {
  EXPECT_THAT(
      header_for(R"(extern "C" __global__ void k(unsigned long long a) { *(float*)a = 1; })"),
      HasSubstr("arg::PointerTo<"));
}

TEST(Bind, EachKernelGetsANameOfItsOwn) {
  EXPECT_THAT(header_for(R"(
    template <class T, int N> __global__ void tile(T*) {}
    __global__ void fill(float*) {}
    __global__ void fill(int*) {}
    namespace ns { __global__ void only() {} }
    __global__ void module() {})",
                         {.names = {"tile<float, 8>", "tile<float, 16>"}}),
              AllOf(HasSubstr("void tile_float_8("), HasSubstr("void tile_float_16("),
                    HasSubstr("void fill_float("), HasSubstr("void fill_int("),
                    HasSubstr("void only("), HasSubstr("void module_kernel(")));
}

TEST(Bind, PlainPtxLeavesOpenWhatItDoesNotTell) {
  const Image image =
      Image::from_string(ptx_file(".entry k$1(.param .u64 n, .param .b32 k_param_1) {}"));
  EXPECT_THAT(binding_header(image.kernels(), {"2d", "app::gpu"}),
              AllOf(HasSubstr("namespace app::gpu {"), HasSubstr("class K2dKernels"),
                    HasSubstr("void k_1("), HasSubstr("IntegerOrPointer auto& n"),
                    HasSubstr("Sized<4> auto& arg2")));
}

}  // namespace
}  // namespace ptxrt::test
