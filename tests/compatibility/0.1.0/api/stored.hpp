// The files that the release wrote into `stored`, and what a later release must make of them.
#pragma once

#include <set>

#include "kernels.hpp"
#include "selecting.hpp"

/// Does each kind of work that a cache keeps without a GPU, and returns whether each was a hit.
inline std::vector<CacheUse> use_cache(const Cache& cache) {
  CompileOptions options = kernel_options();
  options.output = ImageKind::cubin;
  options.arch = "sm_90a";
  options.cache = cache;
  const CompileOptions separately{.arch = 80, .relocatable = true, .cache = cache};
  const Compilation caller = compile(Source::read("caller.cu"), separately);
  const Compilation callee = compile(Source::read("callee.cu"), separately);
  return {compile(Source::read("kernels.cu"), options).report.cache, caller.report.cache,
          callee.report.cache,
          assemble(Image::read("saxpy.ptx"), {.arch = 80, .cache = cache}).report.cache,
          link(std::array{caller.image, callee.image}, {.arch = 80, .cache = cache}).report.cache};
}

/// The path and the build of each compiler, all of which are part of a cache's keys.
inline std::string describe_toolkit() {
  std::string text;
  for (const CompilerInfo& tool : {nvrtc_info(), nvjitlink_info(), assembler_info()}) {
    text += to_string(tool) + " " + tool.path.string() + " " +
            std::to_string(fs::file_size(tool.path)) + "\n";
  }
  return text;
}

inline void write_stored_files(const fs::path& folder) {
  const Cache cache({.folder = folder / "cache"});
  use_cache(cache);
  (void)Context(Device::emulator(), {cache})
      .load(Source{"in_memory.cu", "__global__ void k() {}"}, {.line_info = true});
  std::ofstream(folder / "toolkit.txt") << describe_toolkit();

  CompileOptions options = kernel_options();
  options.output = ImageKind::cubin;
  options.arch = 80;
  compile(Source::read("kernels.cu"), options).image.write(folder / "kernels.cubin");
  assemble(Image::read("saxpy.ptx"), {.arch = 90}).image.write(folder / "saxpy.cubin");
  compile(Source::read("caller.cu"), {.output = ImageKind::cubin, .arch = 80, .relocatable = true})
      .image.write(folder / "caller.cubin");

  const Context gpu = emulator();
  const Blas blas(gpu);
  blas.tune<float>({48, 40, 36});
  blas.tune<float>({2, 200, 64});
  blas.tune<double>({33, 34, 35});
  const Cholesky<float> single(gpu, {40}, {.tuning = blas.tuning()});
  single.tune();
  const Cholesky<double> twice(gpu, {70}, {.tuning = single.tuning()});
  twice.tune();

  // Only the variant that the family's cost likes least gives the expected values.
  const KernelFamily family(gpu, add_family(), twice.tuning());
  const auto x = gpu.zeros<int>(100);
  family.tune(100, [&](const Selection& kernel) { kernel.launch(x, 100); },
              {.in_outs = {TunedBuffer(x, Ints(100, 4))}});
  family.tuning().write(folder / "tuning.json");
}

TEST(Stored, EveryCacheEntryIsListed) {
  std::multiset<std::string> found;
  for (const CacheEntry& entry : Cache({.roots = {"../stored/cache"}}).list()) {
    found.insert(entry.kind + " " + entry.name);
    CHECK(entry.read_only && (entry.kind == "source" || entry.compile_ms > 0));
  }
  CHECK(found == std::multiset<std::string>{"assemble saxpy.ptx", "compile callee.cu",
                                            "compile caller.cu", "compile in_memory.cu",
                                            "compile kernels.cu", "jit saxpy.ptx",
                                            "link linked.cubin", "source in_memory.cu"});
}

TEST(Stored, TheCacheStillHitsWithTheSameToolkit) {
  if (describe_toolkit() != text_of("../stored/toolkit.txt"))
    GTEST_SKIP() << "another toolkit warmed the cache";
  CHECK(use_cache(Cache({.roots = {"../stored/cache"}})) == std::vector(5, CacheUse::hit));
}

TEST(Stored, CubinsKeepTheirSignatures) {
  const Image image = Image::read("../stored/kernels.cubin");
  CHECK(to_string(image.kernel("axpy")) == "axpy(u32, f32, u64, u64)");
  CHECK(image.kernel("axpy").parameters[2].kind == ParameterKind::pointer);
  CHECK(image.kernel("add<int, 3>").parameters.at(0).cxx_type == "int*");
  CHECK(to_string(image.kernel("unpack")) == "demo::unpack(b8[8], u64)");
  CHECK(image.kernel("unpack").max_threads == 64U && inspect(image).kernels.size() == 3);

  const std::string bytes(image.content());
  const Cubin cubin = read_cubin(bytes, "kernels.cubin");
  CHECK(cubin.arch == Arch(80) && cubin.toolkit == Version{13, 0} && !cubin.relocatable);
  CHECK(cubin.kernels == image.kernels() && cubin.resources.at(0).registers > 0U);
  CHECK(std::ranges::count(cubin.variables,
                           GlobalVariable{.name = "offset", .size = 4, .constant = true}) == 1);
  const std::string bare = bytes.substr(0, cubin.size);
  CHECK(to_string(Image::from_string(bare).kernel("axpy")) == "axpy(b32, b32, b64, b64)");
  CHECK(read_cubin(with_signatures(bare, cubin.kernels), "again").kernels == cubin.kernels);

  const Image saxpy = Image::read("../stored/saxpy.cubin");
  CHECK(saxpy.target() == Arch(90) &&
        to_string(saxpy.kernel("saxpy")) == "saxpy(u32, f32, u64, u64)");
  const Cubin caller = read_cubin(text_of("../stored/caller.cubin"), "caller.cubin");
  CHECK(caller.relocatable && caller.undefined == std::vector<std::string>{"_Z5twicei"});
  CHECK(std::ranges::count(caller.exported, "_Z4callPi") == 1);
}

TEST(Stored, EveryTuningWinnerIsStillSelected) {
  const Context gpu = emulator();
  const TuningResults tuning = TuningResults::read("../stored/tuning.json");
  const auto select = [&](const TuningWinner& winner) {
    const auto size = [](std::int64_t extent) { return static_cast<std::size_t>(extent); };
    const MatmulShape shape{size(winner.problem.x), size(winner.problem.y), size(winner.problem.z)};
    if (winner.family == "matmul f32")
      return Matmul<float>(gpu, shape, {.tuning = tuning}).selection();
    if (winner.family == "matmul f64")
      return Matmul<double>(gpu, shape, {.tuning = tuning}).selection();
    if (winner.family == "cholesky f32")
      return Cholesky<float>(gpu, {shape.m}, {.tuning = tuning}).selection();
    if (winner.family == "cholesky f64")
      return Cholesky<double>(gpu, {shape.m}, {.tuning = tuning}).selection();
    return KernelFamily(gpu, add_family(), tuning).best(winner.problem);
  };
  CHECK(tuning.winners().size() == 6);
  for (const TuningWinner& winner : tuning.winners()) {
    const Selection selection = select(winner);
    CHECK(selection.selected_by() == SelectedBy::tuning && selection.variant() == winner.variant)
        << " for " << winner.family << ", " << winner.variant << ": " << selection.reason();
  }
}
