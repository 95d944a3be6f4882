#include <cstring>
#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using testing::StartsWith;

class Arguments : public OnBothDevices {
 protected:
  /// A kernel that stores its second parameter, of the given PTX type, where its first points.
  Function echo(const std::string& type, const std::string& name = "echo") {
    out_ = gpu().zeros<std::uint64_t>(1);
    const std::string bits = type.substr(1) == "8" ? "16" : type.substr(1);
    return load_ptx(".visible .entry " + name + "(.param .u64 out, .param ." + type +
                    " value) {\n" + ".reg .u64 %out; .reg .b" + bits + " %value;\n" +
                    "ld.param.u64 %out, [out]; cvta.to.global.u64 %out, %out;\n" + "ld.param." +
                    type + " %value, [value]; st.global." + type + " [%out], %value; }")
        .function(name);
  }

  template <class T>
  std::uint64_t pass(const Function& kernel, const T& value) {
    kernel.launch({}, out_, value);
    return out_.download()[0];
  }

  template <class T>
  std::string refusal(const Function& kernel, const T& value) {
    return thrown_by<LaunchError>([&] { return pass(kernel, value); }).what();
  }

 private:
  Buffer<std::uint64_t> out_;
};
PTXRT_ON_BOTH_DEVICES(Arguments);

constexpr const char* saxpy = R"(
  extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
  })";

TEST_P(Arguments, ADoubleForAFloatIsRefusedWithBothSides) {
  const auto kernel = load_cuda(saxpy, {.arch = 75}).function("saxpy");
  const auto x = gpu().zeros<float>(4);
  const auto error = thrown_by<LaunchError>([&] { kernel.launch({}, 4, 3.0, x, x); });
  EXPECT_STREQ(error.what(),
               "saxpy: argument 2 is an 8-byte double, but the kernel takes a 4-byte float\n"
               "  kernel: saxpy(u32, f32, u64, u64)\n"
               "  passed: (int, double, Buffer<float>, Buffer<float>)");
  EXPECT_EQ(error.argument(), 2);
  EXPECT_EQ(error.kernel(), "saxpy");
}

TEST_P(Arguments, TheCountMustMatchAndACubinThatWeBuiltKnowsKinds) {
  const auto kernel = load_cuda(saxpy).function("saxpy");
  const auto x = gpu().zeros<float>(4);
  EXPECT_THAT(message_of([&] { kernel.launch({}, 4, 3.0F, x); }),
              StartsWith("saxpy: 3 arguments passed, but the kernel takes 4"));
  EXPECT_THAT(message_of([&] { kernel.launch({}, 4, 3.0F, x, x, 1); }), HasSubstr("5 arguments"));
  EXPECT_THAT(message_of([&] { kernel.launch({}, 3.0F, 4, x, x); }),
              HasSubstr("argument 1 is a 4-byte float"));
  EXPECT_THAT(
      message_of([&] { kernel.launch({}, 4, 3.0F, x.size(), x); }),
      AllOf(HasSubstr("argument 3 is an 8-byte unsigned long, but the kernel takes a pointer"),
            HasSubstr("DevicePointer")));
}

TEST_P(Arguments, AnIntegerConvertsWhenItsValueFits) {
  const auto wide = echo("u64");
  EXPECT_EQ(pass(wide, 1000), 1000);
  EXPECT_EQ(pass(wide, std::int8_t{-2}), ~std::uint64_t{1});
  EXPECT_EQ(pass(wide, 0xFFFFFFFFU), 0xFFFFFFFF);

  const auto narrow = echo("u32");
  EXPECT_EQ(pass(narrow, std::size_t{0xFFFFFFFF}), 0xFFFFFFFF);
  EXPECT_EQ(pass(narrow, -2147483648L), 0x80000000);
  EXPECT_THAT(refusal(narrow, std::size_t{1} << 32U),
              HasSubstr("argument 2 is 4294967296, but the kernel takes a 4-byte integer, which "
                        "holds -2147483648 to 4294967295"));
  EXPECT_THAT(refusal(narrow, -2147483649L), HasSubstr("is -2147483649"));

  enum class Colour : std::uint64_t { blue = 7 };
  const auto byte = echo("u8");
  EXPECT_EQ(pass(byte, true), 1);
  EXPECT_EQ(pass(byte, Colour::blue), 7);
  EXPECT_THAT(refusal(byte, 256), HasSubstr("is 256"));
}

TEST_P(Arguments, AMangledNameTightensTheRange) {
  EXPECT_THAT(refusal(echo("u32", "_Z1kPmi"), 0x80000000U),
              HasSubstr("int, which holds -2147483648 to 2147483647"));
  const auto sized = echo("u64", "_Z1kPmm");
  EXPECT_THAT(refusal(sized, -1), HasSubstr("which holds 0 to"));
  EXPECT_THAT(refusal(sized, gpu().allocate<char>(1)), HasSubstr("is a pointer (Buffer<char>)"));
}

TEST_P(Arguments, FloatsNeverConvertUnlessPassedAsBytes) {
  const auto real = echo("f32");
  EXPECT_EQ(pass(real, 1.0F), 0x3F800000);
  EXPECT_THAT(refusal(real, 1), HasSubstr("as_bytes"));
  EXPECT_EQ(pass(real, as_bytes(1)), 1);
  EXPECT_THAT(refusal(real, as_bytes(1.0)), HasSubstr("8-byte"));
  EXPECT_THAT(refusal(echo("f64"), 1.0F), HasSubstr("takes an 8-byte double"));
}

TEST_P(Arguments, AnUntypedParameterIsCheckedBySizeAlone) {
  const auto bits = echo("b64");
  EXPECT_EQ(pass(bits, 2.0), 0x4000000000000000);
  EXPECT_EQ(pass(bits, 2L), 2);
  EXPECT_THAT(refusal(bits, 2), HasSubstr("tells only this parameter's size"));
}

TEST_P(Arguments, EveryFormOfPointerPassesAndElementsAreCompared) {
  const auto kernel = echo("u64", "_Z1kPmPKf");
  const auto floats = gpu().allocate<float>(8);
  EXPECT_EQ(pass(kernel, floats.subview(2)), floats.address() + 8);
  EXPECT_EQ(pass(kernel, View<const float>(floats)), floats.address());
  EXPECT_EQ(pass(kernel, floats.data()), floats.address());
  EXPECT_EQ(pass(kernel, floats.as<std::byte>()), floats.address());
  EXPECT_EQ(pass(kernel, DevicePointer{floats.address()}), floats.address());
  EXPECT_EQ(pass(kernel, nullptr), 0);
  EXPECT_THAT(refusal(kernel, 0), HasSubstr("pass nullptr"));
  EXPECT_THAT(
      refusal(kernel, floats.as<double>()),
      HasSubstr("is a pointer (View<double>), but the kernel takes a pointer (float const*)"));
}

template <std::size_t Alignment>
struct alignas(Alignment) Aligned {
  std::array<char, 2 * Alignment> bytes;
};

template <std::size_t Alignment>
void expect_struct_arrives(const Module& module, const Context& context) {
  Aligned<Alignment> value{};
  std::iota(value.bytes.begin(), value.bytes.end(), 1);
  const auto out = context.zeros<int>(4);
  const auto kernel = module.function("k<" + std::to_string(Alignment) + ">");
  kernel.launch({}, 'a', value, std::int16_t{-5}, out);
  EXPECT_THAT(out.download(), ElementsAre('a', 1, value.bytes.back(), -5)) << Alignment;
  out.fill(0);
  kernel.launch({}, ArgumentList('b', value, -6, out));
  EXPECT_THAT(out.download(), ElementsAre('b', 1, value.bytes.back(), -6)) << Alignment;
  EXPECT_THAT(message_of([&] { kernel.launch({}, 'a', std::array<char, 3>{}, 1, out); }),
              HasSubstr("argument 2 is a 3-byte std::array<char, 3>"));
}

TEST_P(Arguments, StructsPassAtAnyAlignment) {
  const auto module = load_cuda(R"(
    template <int N> struct alignas(N) Aligned { signed char bytes[2 * N]; };
    template <int N> __global__ void k(char before, Aligned<N> s, short after, int* out) {
      out[0] = before, out[1] = s.bytes[0], out[2] = s.bytes[2 * N - 1], out[3] = after;
    })",
                                {.names = {"k<1>", "k<16>", "k<32>", "k<64>"}});
  expect_struct_arrives<1>(module, gpu());
  expect_struct_arrives<16>(module, gpu());
  expect_struct_arrives<32>(module, gpu());
  expect_struct_arrives<64>(module, gpu());
}

TEST_P(Arguments, AListIsCheckedAndOutlivesWhatItWasMadeFrom) {
  const auto kernel = load_cuda(saxpy).function("saxpy");
  const auto y = gpu().upload(std::array{1.0F, 2.0F});
  ArgumentList copy;
  {
    ArgumentList list;
    list.add(2).add(10.0F).add(gpu().upload(std::array{3.0F, 4.0F}));
    EXPECT_THAT(message_of([&] { kernel.launch({}, list); }),
                HasSubstr("passed: (int, float, Buffer<float>)"));
    copy = list.add(y);
  }
  kernel.launch({.block = 2}, copy);
  EXPECT_THAT(y.download(), ElementsAre(31, 42));
}

TEST_P(Arguments, MemoryAndStreamsOfAnotherDeviceAreRefused) {
  const Context other(Device::emulator({.arch = 86}));
  const auto kernel = echo("u64");
  EXPECT_THAT(refusal(kernel, other.allocate<int>(1)),
              HasSubstr("argument 2 is memory of a context on emulator (sm_86)"));
  EXPECT_THAT(message_of([&] { kernel.launch({.stream = other.create_stream()}, nullptr, 1); }),
              HasSubstr("the stream belongs to a context on emulator (sm_86)"));
  EXPECT_THAT(message_of([&] { gpu().allocate<int>(1).copy_from(other.allocate<int>(1)); }),
              HasSubstr("belongs to"));
}

}  // namespace
}  // namespace ptxrt::test
