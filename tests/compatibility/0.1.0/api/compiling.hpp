// Compiling, assembling, linking, inspecting, binding and caching.
#pragma once

#include "common.hpp"

TEST(Compiling, EveryOption) {
  const Source source{.name = "k.cu",
                      .text =
                          "#include \"a.cuh\"\n#include <step.cuh>\n"
                          "template <int N> __global__ void k(int* x) { *x = N * A * B + C; }",
                      .headers = {{"a.cuh", "#define A 2\n"}}};
  CompileOptions options{.output = ImageKind::ptx,
                         .arch = "sm_80",
                         .defines = {{"B", "3"}},
                         .include_dirs = {"include"},
                         .names = {"k<5>"},
                         .line_info = true,
                         .debug_info = false,
                         .relocatable = false,
                         .flags = {"--use_fast_math"},
                         .cache = Cache::in_memory()};
  options.define("C");
  const auto [image, report] = compile(source, options);
  CHECK(report.name == "k.cu" && report.compiler == to_string(nvrtc_info()));
  CHECK(report.arch == Arch(80) && report.compile_ms > 0 && !report.relocatable);
  CHECK(report.cache == CacheUse::miss && !has(report.log, "error") && report.kernels.empty());
  CHECK(!has_errors(report.diagnostics) && report.headers.at(0).filename() == "step.cuh");
  CHECK(has(printed(report), "k.cu") && image.lowered_names().at("k<5>") == "_Z1kILi5EEvPi");
  const Compilation again = compile(source, options);
  CHECK(names_of({report.cache, again.report.cache}) == "miss hit");

  const Context gpu = emulator();
  const auto x = gpu.zeros<int>(1);
  gpu.load(again.image).function("k<5>").launch({}, x);
  CHECK(x.download() == Ints{31});

  const auto error = thrown_by<CompileError>([] { compile(Source::read("broken.cu")); });
  CHECK(error.kind() == ErrorKind::compile && error.report().diagnostics.at(0).line == 1);
}

TEST(Compiling, TheToolkit) {
  const CompilerInfo& nvrtc = nvrtc_info();
  CHECK(nvrtc.name == "NVRTC" && nvrtc.version.major >= 12 && fs::exists(nvrtc.path));
  CHECK(nvrtc.architectures.front() <= Arch(80) && nvjitlink_info().name == "nvJitLink");
  CHECK(assembler_info().name == "nvJitLink" || assembler_info().path == ptxas_info().path);
  CHECK(target_for(Arch(90)) == Arch("sm_90a") && target_for(Device::emulator()) == Arch(80));
}

TEST(Compiling, AssemblingAndLinking) {
  const AssembleOptions assembling{
      .arch = 80, .jit = {.max_registers = 32}, .cache = Cache::none()};
  const Compilation made = assemble(Image::read("saxpy.ptx"), assembling);
  CHECK(made.image.kind() == ImageKind::cubin && made.report.kernels.at(0).registers <= 32U);

  const std::array inputs{compile(Source::read("caller.cu"), {.relocatable = true}).image,
                          compile(Source::read("callee.cu"), {.relocatable = true}).image};
  CHECK(inputs[0].undefined().at(0) == "_Z5twicei" && link_target(inputs, 80) == Arch(80));
  const LinkOptions linking{
      .arch = 80, .name = "both.cubin", .jit = {}, .flags = {"-O3"}, .cache = Cache::none()};
  const Image linked = link(inputs, linking).image;
  const Context gpu = emulator();
  const auto x = gpu.upload(Ints{21});
  gpu.load(linked).function("call").launch({}, x);
  CHECK(linked.name() == "both.cubin" && x.download() == Ints{42});
}

TEST(Compiling, InspectingAndChecking) {
  const Image image = Image::read("saxpy.ptx");
  const InspectOptions options{.arch = 80,
                               .jit = {},
                               .dynamic_shared_bytes = 1024,
                               .signatures_only = false,
                               .cache = Cache::none()};
  const Inspection found = inspect(image, options);
  CHECK(found.image.name() == "saxpy.ptx" && found.arch == Arch(80) && found.driver_needed);
  CHECK(!found.figures_from.empty() && !has_errors(found.diagnostics));
  const KernelInspection& kernel = found.kernels.at(0);
  CHECK(kernel.signature.name == "saxpy" && kernel.resources.registers > 0U);
  CHECK(kernel.occupancy.at(0).threads_per_block == 32);

  const Source source = Source::read("kernels.cu");
  const Inspection of_source = inspect(source, kernel_options(), {.arch = 80});
  CHECK(of_source.kernels.size() == 3 && has(to_html(of_source, source), "unpack"));
  CHECK(inspect(emulator().load(image), 0).kernels.size() == 1);

  const CheckOptions limits{.arch = 80,
                            .driver = Version{12, 2},
                            .max_registers = 128,
                            .no_spills = true,
                            .jit = {},
                            .cache = Cache::none()};
  const CheckResult yes = check(image, limits);
  CHECK(yes.ok && yes.inspection.kernels.size() == 1);
  CHECK(!check(source, kernel_options(), {.arch = 80, .driver = Version{11, 0}}).ok);
}

TEST(Compiling, Binding) {
  const Source source = Source::read("kernels.cu");
  const auto kernels =
      source_signatures(compile(source, kernel_options()).image, source, kernel_options());
  const BindOptions options{.name = "my_filter", .name_space = "app", .embedded = true};
  const std::string header = binding_header(kernels, options);
  CHECK(binding_class_name("my_filter") == "MyFilterKernels" && has(header, "MyFilterKernels"));
  CHECK(has(header, "namespace app") && has(header, "bundle()") && has(header, "axpy("));
}

TEST(Compiling, Caches) {
  const Scratch scratch;
  const Cache cache(CacheOptions{
      .folder = scratch.path, .roots = {}, .max_bytes = 1 << 20, .max_memory_bytes = 1 << 20});
  set_default_cache(cache);
  for (int i = 0; i < 2; ++i) compile(Source::read("fill.cu"), {.arch = 80});
  const CacheStats stats = default_cache().stats();
  set_default_cache(Cache::in_memory());
  CHECK(stats.entries == 1 && stats.bytes > 0 && stats.hits == 1 && stats.misses == 1);
  const CacheEntry entry = cache.list().at(0);
  CHECK(fs::file_size(entry.file) == entry.bytes && entry.last_used.time_since_epoch().count() > 0);
  CHECK(!entry.read_only && entry.kind == "compile" && entry.name == "fill.cu");
  CHECK(entry.arch == Arch(80) && entry.compile_ms > 0 && cache.options().folder == scratch.path);
  cache.clear();
  CHECK(cache.list().empty());

  setenv("PTXRT_CACHE", "on", 1);
  setenv("PTXRT_CACHE_DIR", "/own", 1);
  setenv("PTXRT_CACHE_ROOTS", "/a:/b", 1);
  setenv("PTXRT_CACHE_SIZE", "5M", 1);
  const CacheOptions set = CacheOptions::from_environment();
  CHECK(set.folder == "/own" && set.roots.size() == 2 && set.max_bytes == 5U << 20U);
}

TEST(Compiling, TheLog) {
  std::vector<LogLevel> levels;
  const LogSink sink = [&](LogLevel level, std::string_view) { levels.push_back(level); };
  const auto messages_at = [&](LogLevel level) {
    levels.clear();
    set_log_level(level);
    compile(Source::read("fill.cu"));
    return levels.size();
  };
  set_log_sink(sink);
  for (const auto level : {LogLevel::trace, LogLevel::debug}) CHECK(messages_at(level) > 0);
  for (const auto level : {LogLevel::off, LogLevel::error, LogLevel::warning})
    CHECK(messages_at(level) == 0);
  CHECK(LogLevel::debug < LogLevel::info);
  set_log_sink({});
}
