// Bundles, typed launchers, kernel families and tuning.
#pragma once

#include "../generated/bound.hpp"
#include "../generated/fill_kernels.cpp"
#include "common.hpp"
#include "kernels_kernels.hpp"

static_assert(arg::Integer<long> && arg::PointerTo<Buffer<float>, const float>);
static_assert(arg::IntegerOrPointer<int*> && arg::Sized<Pair, 8> && !arg::Sized<Pair, 4>);

TEST(Selecting, TheLaunchersThatBindWrote) {
  const Context gpu = emulator();
  const Module module = gpu.load(Source::read("kernels.cu"), kernel_options());
  const bound::KernelsKernels kernels(module);
  const auto x = gpu.upload(Floats{1, 2});
  const auto counts = gpu.zeros<int>(2);
  const auto out = gpu.allocate<double>(1);
  kernels.axpy({.block = 2}, 2, 3.0F, x, x);
  kernels.add({.block = 2}, counts, 2);
  kernels.unpack({}, Pair{2, 3}, out);
  BoundFunction(kernels.module(), "axpy").launch({}, 1, 1.0F, x, x);
  CHECK(x.download() == Floats{8, 8} && counts.download() == Ints{3, 3});
  CHECK(out.download().at(0) == 7);
}

TEST(Selecting, TheBundleThatTheBuildToolWrote) {
  const Context gpu = emulator();
  const Bundle& bundle = embedded::FillKernels::bundle();
  CHECK(bundle.name() == "fill" && bundle.entries().size() == 4);
  CHECK(bundle.variants() == std::vector<std::string_view>{"VALUE=1", "VALUE=2"});
  const auto x = gpu.zeros<int>(1);
  embedded::FillKernels(gpu.load(bundle.select(gpu.device(), "VALUE=2"))).fill({}, x, 1);
  CHECK(x.download() == Ints{2} && bundle.select(gpu.device(), "VALUE=1").kind() == ImageKind::ptx);

  const Image saxpy = Image::read("saxpy.ptx");
  const std::array entries{Bundle::Entry{.variant = "",
                                         .kind = ImageKind::ptx,
                                         .arch = *saxpy.target(),
                                         .isa = *saxpy.isa_version(),
                                         .content = saxpy.content(),
                                         .cuda_major = 0}};
  CHECK(Bundle("own", entries).select(gpu.device()).content() == saxpy.content());
  const std::array images{Image::read("../stored/kernels.cubin"), saxpy};
  CHECK(best_image(images, gpu.device()).name() == "saxpy.ptx");
}

TEST(Selecting, EveryArgumentOfAddKernels) {
  const Context gpu = emulator();
  const Bundle& bundle = built::KernelsKernels::bundle();
  CHECK(bundle.variants() == std::vector<std::string_view>{"A=1", "A=2 B=3"});
  const std::array inputs{bundle.select(gpu.device(), "A=1")};
  const auto x = gpu.zeros<int>(1);
  built::KernelsKernels(gpu.load(link(inputs, {.arch = 80}).image)).add({}, x, 1);
  CHECK(x.download() == Ints{3});
}

TEST(Selecting, Variants) {
  Variant variant{{"TILE", 16}, {"REAL", "float"}};
  CHECK(variant == Variant::parse("TILE=16,REAL=float") && variant["TILE"] == 16);
  variant.set("PAD", Setting(std::string("1")));
  const Variant::Values& values = variant.values();
  CHECK(values.size() == 3 && variant.text("REAL") == "float" && variant.includes({{"PAD", 1}}));
  CHECK(to_string(variant) == "PAD=1 REAL=float TILE=16" && printed(variant) == to_string(variant));
  CHECK(Tunable{.name = "TILE", .values = {8, 16}}.values.at(1).text == "16");
}

/// Adds STEP to each element, by blocks of BLOCK threads. Its cost prefers large blocks.
inline FamilyDefinition add_family() {
  return {.kernel = "add<int, STEP>",
          .code = Source::read("kernels.cu"),
          .parameters = {{"BLOCK", {32, 64, 128}}, {"STEP", {3, 4}}},
          .constraint = [](const Variant& v) { return v["STEP"] == 3 || v["BLOCK"] == 32; },
          .shape =
              [](const Variant& v, const Dim3& problem) {
                return LaunchConfig{ceil_div(problem.x, v["BLOCK"]), v["BLOCK"]};
              },
          .cost = [](const Variant& v, const Dim3&) { return 1.0 / v["BLOCK"]; },
          .compile = {.include_dirs = {"include"}},
          .jit = [](const Variant&) { return LoadOptions{}; },
          .name = "add",
          .tuning_reach = 4};
}

TEST(Selecting, AFamilyAndItsTuning) {
  using enum SelectedBy;
  CHECK(names_of({request, tuning, cost, occupancy}) == "request tuning cost occupancy");
  const Context gpu = emulator();
  const KernelFamily family(gpu, add_family(), TuningResults());
  const auto x = gpu.zeros<int>(100);
  const Selection best = family.best(100);
  CHECK(family.variants().size() == 4 && best.variant()["BLOCK"] == 128 && !best.reason().empty());
  CHECK(best.selected_by() == cost && best.config().block == Dim3(128));
  CHECK(has(best.function().signature().demangled, "add") && best.module().report().compilation);
  best.launch(x, 100);
  family.with_block(64, 100).launch_on(gpu.default_stream(), x, 100);
  family.with({{"STEP", 4}}, 100).launch(x, 100);
  CHECK(x.download() == Ints(100, 10));

  std::size_t calls = 0;
  const Ints expected(100, 13);
  const TuneOptions options{.outputs = {TunedBuffer(gpu.zeros<float>(1))},
                            .in_outs = {TunedBuffer(x, expected)},
                            .budget_seconds = 200,
                            .reference = Variant{{"BLOCK", 64}},
                            .tolerance = 0,
                            .repeats = 2,
                            .threads = 1,
                            .progress = [&](const Trial&, std::size_t, std::size_t) { ++calls; }};
  const TuneReport report = family.tune(
      100, [&](const Selection& kernel) { kernel.launch(x, 100); }, options);
  CHECK(calls == 4 && report.reference && report.seconds > 0 && x.download() == Ints(100, 10));
  CHECK(has(printed(report), report.warning) && has(printed(report), "BLOCK=64"));
  const Trial& first = report.trials.at(0);
  const Trial& last = report.trials.at(3);
  CHECK(first.variant == report.winner->variant && first.ms == report.winner->ms);
  CHECK(last.variant["STEP"] == 4 && has(to_string(last), last.reason));
  using enum TrialStatus;
  CHECK(first.status == measured && last.status == wrong_result);
  CHECK(names_of({measured, wrong_result, cannot_launch, does_not_compile, out_of_time}) ==
        "measured wrong_result cannot_launch does_not_compile out_of_time");
  CHECK(family.best(100).selected_by() == tuning && family.tuning().winners().size() == 1);
}

TEST(Selecting, FamiliesOfPrebuiltCode) {
  const Context gpu = emulator();
  const Bundle& bundle = embedded::FillKernels::bundle();
  const Image one = bundle.select(gpu.device(), "VALUE=1");
  const std::vector list{PrebuiltVariant{.variant = {{"VALUE", 1}}, .image = one}};
  for (const auto& code : std::vector<decltype(FamilyDefinition::code)>{bundle, one, list}) {
    const KernelFamily family(
        gpu, {.kernel = "fill",
              .code = code,
              .parameters = {{"VALUE", {1}}},
              .shape = [](const Variant&, const Dim3&) { return LaunchConfig{}; }});
    const auto x = gpu.zeros<int>(1);
    family.best(1).launch(x, 1);
    CHECK(x.download() == Ints{1});
  }
}

TEST(Selecting, TuningResultsByHand) {
  const Device device = Device::emulator();
  const TuningWinner winner{.family = "k",
                            .device = device.name(),
                            .arch = 80,
                            .emulated = true,
                            .problem = {100, 2},
                            .variant = {{"BLOCK", 32}},
                            .ms = 0.5};
  TuningResults results;
  results.add(winner);
  CHECK(results.nearest("k", device, {150, 2}).at(0) == winner);
  CHECK(results.nearest("k", device, {1000, 2}, 2).empty());
  CHECK(TuningResults::from_json(results.to_json(), "text").winners() == results.winners());
  const Scratch scratch;
  results.write(scratch.path / "tuning.json");
  CHECK(TuningResults::read(scratch.path / "tuning.json").winners() == results.winners());
}
