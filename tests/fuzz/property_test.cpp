// Seeded damage to real compiler output, and seeded signatures that must read back.
#include <random>

#include "common/containers.hpp"
#include "common/devices.hpp"
#include "fuzz/damage.hpp"
#include "fuzz/readers.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

Compilation sample(ImageKind output) {
  const Source source{.text = R"(
    __constant__ float table[3] = {1, 2, 3};
    template <int N> __global__ void k(const float* in, float* out, int n) {
      int unused;
      __shared__ float stage[N];
      stage[threadIdx.x] = in[n] * table[n];
      __syncthreads();
      *out = stage[n];
    })"};
  return compile(source, {.output = output, .names = {"k<64>"}, .line_info = true});
}

using testing::Gt;
using testing::Lt;

TEST(Property, DamagedPtxIsReadOrRefused) {
  EXPECT_THAT(count_accepted_mutations(3000, sample(ImageKind::ptx).image.content(), exercise_ptx),
              AllOf(Gt(100), Lt(2900)));
}

TEST(Property, DamagedPtxRunsOrIsStopped) {
  const auto source =
      Source::read(source_dir() / "tests/differential/kernels/sources/recursion.cu");
  const Image image = compile(source).image;
  EXPECT_TRUE(exercise_emulator(image.content()));
  EXPECT_THAT(count_accepted_mutations(300, image.content(), exercise_emulator),
              AllOf(Gt(5), Lt(290)));
}

TEST(Property, ADamagedCubinIsReadOrRefused) {
  EXPECT_THAT(
      count_accepted_mutations(3000, sample(ImageKind::cubin).image.content(), exercise_binary),
      AllOf(Gt(100), Lt(2900)));
}

TEST(Property, ADamagedArchiveOfFatbinsIsReadOrRefused) {
  const Image ptx = Image::from_string(ptx_file(".entry k(.param .u64 p) { ret; }"));
  const std::string fatbin = fatbin_of(
      {{ptx}, {ptx, Compression::lz4}, {sample(ImageKind::cubin).image, Compression::zstd}});
  const std::string archive = archive_of(
      {{"a_member_with_a_long_name.o", object_with(fatbin)}, {"k.fatbin", fatbin_of({{ptx}})}});
  EXPECT_TRUE(exercise_container(archive));
  EXPECT_THAT(count_accepted_mutations(3000, archive, exercise_container), AllOf(Gt(30), Lt(2900)));
}

TEST(Property, ADamagedLogIsAlwaysRead) {
  const std::string log = sample(ImageKind::cubin).report.log;
  EXPECT_TRUE(exercise_log(log));
  EXPECT_FALSE(exercise_log(log.substr(0, log.find("Used "))));
  // No damage may throw, and the figures survive unless it strikes their own lines.
  EXPECT_THAT(count_accepted_mutations(3000, log, exercise_log), AllOf(Gt(1000), Lt(2900)));
}

TEST(Property, ASignatureReadsBackHoweverItIsSpaced) {
  std::mt19937 random(2);
  const auto any = [&](std::initializer_list<std::string_view> choices) {
    return std::data(choices)[random() % choices.size()];
  };
  const auto gap = [&] { return any({" ", "\t", "\r\n  ", " /* ) { */ ", " // }\n"}); };
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> types(random() % 6);
    std::string list;
    for (std::size_t i = 0; i < types.size(); ++i) {
      const std::string extent =
          random() % 3 == 0 ? support::format("[{}]", 1 + random() % 99) : "";
      const auto type = extent.empty() ? any({"u8", "s16", "b32", "f32", "u64", "f64"}) : "b8";
      types[i] = std::string(type) + extent;
      list += support::format("{}{}.param{}{}.{}{}p{}{}", i == 0 ? "" : ",", gap(), gap(),
                              any({"", ".align 8 "}), type, gap(), i, extent);
    }
    const auto text =
        support::format("{}.entry{}k{}({}{}){}{{ {{ }} }}", any({"", ".visible ", ".weak "}), gap(),
                        gap(), list, gap(), gap());
    EXPECT_EQ(to_string(Image::from_string(ptx_file(text)).kernel("k")),
              "k(" + support::join(types, ", ") + ")")
        << text;
  }
}

}  // namespace
}  // namespace ptxrt::test
