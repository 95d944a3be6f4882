// Each case is a file in sources/, its arrays, and its launches as {grid, block, values, kernel}.
#include "differential/kernels/case.hpp"

namespace ptxrt::test::whole {
namespace {

using enum Type;

Array words(std::size_t count, double limit = 0x1p32) { return {u32, count, 0, limit}; }
Array floats(Type type, std::size_t count, double low, double high) {
  return {type, count, low, high};
}
Array scratch(std::size_t count) { return {u32, count}; }

Array exact(std::string name, std::size_t count, Type type = u32) {
  return {.type = type, .count = count, .name = std::move(name)};
}

Array bounded(std::string name, std::size_t count, Type type, Bound bound) {
  return {.type = type, .count = count, .name = std::move(name), .bound = bound};
}

Case heavy(Case test_case, Version oldest_toolkit = {}) {
  test_case.heavy_headers = true;
  test_case.oldest_toolkit = oldest_toolkit;
  return test_case;
}

std::vector<Case> algorithm_cases() {
  return {
      {"block_scan.cu",
       {words(768), exact("sums", 768)},
       {{.grid = 3, .block = 128, .shared_bytes = 1024}}},
      {"lookback_scan.cu", {words(768, 1000), scratch(24), exact("sums", 768)}, {{12, 64}}},
      {"bitonic_sort.cu", {floats(f32, 256, -100, 100), exact("sorted", 256, f32)}, {{2, 128}}},
      {"radix_sort.cu",
       {words(256), scratch(64), exact("passes", 512)},
       {{4, 64, ArgumentList(0), "count_digits"},
        {4, 64, ArgumentList(0), "scatter"},
        {4, 64, ArgumentList(1), "count_digits"},
        {4, 64, ArgumentList(1), "scatter"}}},
      {"histogram.cu", {words(1000), exact("bins", 256)}, {{3, 96, ArgumentList(3999)}}},
      {"stencil.cu",
       {floats(f32, 600, -1, 1), exact("smoothed", 600, f32)},
       {{{2, 3}, {16, 8}, ArgumentList(30, 20)}}},
      {"transpose.cu",
       {words(1480), exact("transposed", 1480)},
       {{{2, 2}, {32, 4}, ArgumentList(37, 40)}}},
      {"last_block_reduction.cu",
       {floats(f64, 2000, -1, 1), exact("sums", 7, f64)},
       {{6, 64, ArgumentList(2000)}}},
      {"sha256.cu", {words(512), exact("digests", 256)}, {{1, 32}}},
      {"hash_table.cu",
       {words(256, 300), scratch(1024), exact("counts", 256)},
       {{4, 64, {}, "insert"}, {4, 64, {}, "look_up"}}},
      {"mandelbrot.cu",
       {exact("steps", 512)},
       {{{2, 2, 2}, {8, 4, 2}, ArgumentList(-2.0, -1.1, 0.07)}}},
  };
}

std::vector<Case> cooperation_cases() {
  return {
      {"shuffles.cu", {floats(f32, 192, -1, 1), exact("results", 960, f32)}, {{2, 96}}},
      heavy({"grid_sync.cu",
             {words(768), exact("results", 768)},
             {{.grid = 12, .block = 64, .cooperative = true}}}),
      heavy({"wide_tiles.cu", {words(512), exact("results", 2048)}, {{2, 256}}}, {12, 0}),
      {"redux.cu", {words(128), exact("results", 1152)}, {{2, 64}}},
      {"compaction.cu", {words(384), exact("kept", 384), exact("votes", 12)}, {{3, 128}}},
      {"match_groups.cu", {words(128, 12), exact("groups", 384), exact("counts", 12)}, {{2, 64}}},
      {"spin_lock.cu", {words(64), scratch(4), exact("accounts", 8)}, {{2, 32}}},
      {"named_barriers.cu", {words(1024), exact("results", 128)}, {{2, 128}}},
      {"reducing_barriers.cu", {words(288, 5000), exact("results", 288)}, {{3, 96}}},
      {"async_pipeline.cu", {words(3072), exact("results", 128)}, {{2, 64}}},
      {"atomics.cu",
       {words(192), exact("integers", 96), exact("floats", 4, f32), exact("doubles", 2, f64)},
       {{2, 96}}},
      heavy({"async_barrier.cu", {words(1024), exact("results", 128)}, {{2, 64}}}, {12, 4}),
      heavy({"group_tiles.cu", {words(128), exact("results", 768)}, {{2, 64}}}),
      heavy({"cub_sort_and_scan.cu",
             {words(512), exact("sorted", 512), exact("sums", 512)},
             {{2, 64}}},
            {12, 5}),
  };
}

std::vector<Case> exact_arithmetic_cases() {
  return {
      {"big_integers.cu", {words(512), exact("results", 1024)}, {{2, 32}}},
      {"integer_tricks.cu", {words(384), exact("results", 3072)}, {{2, 64}}},
      {"intervals.cu",
       {floats(f64, 128, 0.1, 9), exact("singles", 768, f32), exact("doubles", 768, f64),
        exact("integers", 768)},
       {{2, 64}}},
      {"half_arithmetic.cu",
       {floats(f32, 256, -4, 4), exact("results", 1280, f32), exact("totals", 4)},
       {{2, 64}}},
      {"bfloat_arithmetic.cu", {floats(f32, 256, -4, 4), exact("results", 1024, f32)}, {{2, 64}}},
  };
}

// The emulator and the GPU may each be off by the error that the CUDA programming guide allows, and
// toolkits differ.
std::vector<Case> bounded_arithmetic_cases() {
  const auto ulps = [](Type type, double count) {
    return Bound{.relative = count * (type == f32 ? 0x1p-23 : 0x1p-52)};
  };
  return {
      // A body sums 96 pulls of mixed signs, each of size 1 at most and good to a few 1e-7.
      {"nbody.cu", {floats(f32, 384, 0.1, 2), bounded("pulls", 288, f32, {1e-5, 2e-5})}, {{3, 32}}},
      {"maths.cu",
       {floats(f64, 64, 0.05, 0.95), bounded("singles", 1536, f32, ulps(f32, 16)),
        bounded("doubles", 1536, f64, ulps(f64, 20))},
       {{2, 32}}},
      {"huge_angles.cu",
       {floats(f64, 64, 1, 2), bounded("singles", 192, f32, ulps(f32, 8)),
        bounded("doubles", 192, f64, ulps(f64, 4))},
       {{2, 32}}},
      {"fast_maths.cu",
       {floats(f32, 64, 0.1, 1), bounded("results", 512, f32, {2e-6, 2e-6})},
       {{2, 32}}},
  };
}

std::vector<Case> language_cases() {
  struct alignas(16) Transform {
    std::array<float, 4> scale;
    double offset;
    std::array<std::int16_t, 3> weights;
    std::int8_t bias;
    std::uint8_t shift;
  };
  const Transform transform{{0.5F, -1.25F, 3.1F, 7}, 0.1, {-300, 7, 12345}, -5, 3};
  return {
      {"globals.cu", {words(64), exact("results", 256)}, {{2, 32, {}, "deposit"}, {2, 32}}},
      {"struct_parameters.cu",
       {floats(f32, 256, -9, 9), words(64), exact("points", 256, f32), exact("wide", 128, f64),
        exact("narrow", 128)},
       {{2, 32, ArgumentList(std::int8_t{-3}, transform, std::uint16_t{40000})}}},
      {"local_arrays.cu", {words(832), exact("results", 128)}, {{2, 32}}},
      {"generic_pointers.cu", {words(256), scratch(256), exact("results", 192)}, {{2, 32}}},
      {"calls.cu", {floats(f32, 256, -2, 2), exact("results", 320, f64)}, {{2, 32}}},
      {"recursion.cu", {words(64), exact("results", 192)}, {{2, 32}}},
      {"indirect_calls.cu", {words(128), exact("results", 256)}, {{2, 64}}},
      {"interpreter.cu", {words(128), exact("results", 64)}, {{2, 32}}},
      {"heap.cu",
       {words(64), scratch(128), exact("results", 64)},
       {{2, 32, {}, "build_lists"}, {2, 32, {}, "consume_lists"}}},
      heavy({"handwritten.ptx", {words(128), exact("results", 128)}, {{1, 64}}}, {12, 2}),
      {"legacy_filter.ptx",
       {floats(f32, 200, -8, 8), exact("filtered", 200, f32)},
       {{4, 64, ArgumentList(200)}}},
      {"legacy_divisors.ptx",
       {words(256, 5000), exact("divisors", 128), exact("totals", 2)},
       {{2, 64}}},
  };
}

std::vector<Case> hopper_cases() {
  std::vector<Case> cases{
      heavy({"clusters.cu",
             {words(768), exact("results", 768)},
             {{.grid = {4, 3}, .block = 64, .cluster = {2, 3}}}}),
      {"multicast_pipeline.cu", {words(896), exact("results", 256)}, {{4, 96}}},
      {"bulk_copies.cu",
       {words(128), floats(f32, 128, -1, 1), exact("copied", 640), exact("totals", 32),
        exact("sums", 128, f32)},
       {{4, 32}}},
      {"device_tensor_map.cu", {words(240), scratch(32), exact("results", 128)}, {{1, 32}}},
      {"wide_atomics.cu", {words(1024), exact("memory", 6144), exact("results", 6144)}, {{2, 128}}},
  };
  for (Case& test_case : cases) {
    test_case.needs_hopper = true;
    test_case.oldest_toolkit = {12, 3};
  }
  return cases;
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& group : {algorithm_cases(), cooperation_cases(), exact_arithmetic_cases(),
                            bounded_arithmetic_cases(), language_cases(), hopper_cases()})
    cases.insert(cases.end(), group.begin(), group.end());
  return cases;
}

}  // namespace ptxrt::test::whole
