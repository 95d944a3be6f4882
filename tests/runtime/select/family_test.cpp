#include "common/devices.hpp"
#include "common/toolkit.hpp"

namespace ptxrt::test {
namespace {

using Family = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Family);

LaunchConfig thread_per_element(const Variant& variant, const Dim3& size) {
  return {.grid = ceil_div(size.x, variant["BLOCK"]), .block = variant["BLOCK"]};
}

FamilyDefinition mark_family(std::vector<Setting> blocks) {
  return {.kernel = "mark<T, STEP>",
          .code = Source{.text = R"(
            template <class T, int STEP> __global__ void mark(T* out) {
              static_assert(BLOCK != 96, "not this one");
              *out = BLOCK + STEP;
            })"},
          .parameters = {{"BLOCK", std::move(blocks)}, {"STEP", {1, 2}}, {"T", {"int"}}},
          .constraint = [](const Variant& v) { return v["STEP"] == 1 || v["BLOCK"] == 64; },
          .shape = thread_per_element};
}

TuningResults winners(const Device& device, const std::vector<std::pair<int, Variant>>& list) {
  TuningResults results;
  for (const auto& [size, variant] : list) {
    results.add(
        {"mark<T, STEP>", device.name(), device.arch(), device.is_emulated(), size, variant, 1});
  }
  return results;
}

TEST_P(Family, CompilesOnlyTheVariantThatIsAskedFor) {
  const Cache cache = Cache::in_memory();
  const KernelFamily family(Context(gpu().device(), {cache}), mark_family({64, 128, 256}));
  EXPECT_EQ(family.variants().size(), 4);
  const auto out = gpu().zeros<int>(1);
  const Selection chosen = family.with_block(128, 1000);
  chosen.launch(out);
  EXPECT_THAT(out.download(), ElementsAre(129));
  EXPECT_EQ(chosen.config().grid, Dim3(8));
  EXPECT_EQ(chosen.selected_by(), SelectedBy::request);
  EXPECT_EQ(family.with_block(128, 5).function().native(), chosen.function().native());
  EXPECT_EQ(cache.stats().misses + cache.stats().hits, 1);

  family.with({{"STEP", 2}}, 1).launch_on(gpu().create_stream(), out);
  EXPECT_THAT(out.download(), ElementsAre(66));
}

TEST_P(Family, ABlockThatIsMissingOrTooLargeGetsAListOfThoseThatFit) {
  const KernelFamily family(gpu(), mark_family({64, 96, 128, 2048}));
  const auto missing = thrown_by<NameError>([&] { return family.with_block(100, 1); });
  EXPECT_THAT(missing.what(), HasSubstr("has no variant with a block of 100"));
  EXPECT_THAT(missing.candidates(), ElementsAre("64", "96", "128"));
  EXPECT_THAT(message_of([&] { return family.with_block(2048, 1); }),
              AllOf(HasSubstr("allows at most 1024"), HasSubstr("those that fit: 64, 96, 128")));
  EXPECT_THAT(thrown_by<CompileError>([&] { return family.with_block(96, 1); }).what(),
              HasSubstr("not this one"));
  EXPECT_THAT(message_of([&] {
                return family.with({{"STEP", 3}}, 1);
              }),
              HasSubstr("no variant with STEP=3"));
}

TEST_P(Family, WithoutTuningOccupancyChoosesAndSaysWhy) {
  const Selection chosen = KernelFamily(gpu(), mark_family({32, 96, 768, 2048, 512})).best(1 << 24);
  EXPECT_EQ(chosen.variant()["BLOCK"], 512);
  EXPECT_EQ(chosen.selected_by(), SelectedBy::occupancy);
  EXPECT_THAT(chosen.reason(), AllOf(HasSubstr("nothing was tuned"), HasSubstr("100%")));
  EXPECT_EQ(KernelFamily(gpu(), mark_family({96, 32})).best(1 << 24).variant()["BLOCK"], 32)
      << "96 does not compile";
}

TEST_P(Family, TheWinnerForTheNearestSizeIsTakenUnlessItIsGoneOrAnotherDevices) {
  const auto variant = [](int block) {
    return Variant{{"BLOCK", block}, {"STEP", 1}, {"T", "int"}};
  };
  const auto results =
      winners(gpu().device(), {{100, variant(64)}, {10000, variant(128)}, {1000000, variant(7)}});
  const KernelFamily family(gpu(), mark_family({64, 128, 256}), results);
  EXPECT_EQ(family.best(900).variant(), variant(64));
  EXPECT_EQ(family.best(1100).variant(), variant(128));
  EXPECT_EQ(family.best(1000000).variant(), variant(128));
  EXPECT_THAT(family.best(900).reason(), HasSubstr("the fastest for 100 on"));

  FamilyDefinition cautious = mark_family({64, 128, 256});
  cautious.tuning_reach = 2;
  EXPECT_EQ(KernelFamily(gpu(), cautious, results).best(200).selected_by(), SelectedBy::tuning);
  EXPECT_EQ(KernelFamily(gpu(), cautious, results).best(201).selected_by(), SelectedBy::occupancy);

  TuningResults elsewhere;
  elsewhere.add({"mark<T, STEP>", gpu().device().name(), gpu().device().arch(),
                 !gpu().device().is_emulated(), 100, variant(64), 1});
  EXPECT_EQ(KernelFamily(gpu(), mark_family({64, 256}), elsewhere).best(100).selected_by(),
            SelectedBy::occupancy);
}

TEST_P(Family, ManyProblemsInTurnEachKeepTheirOwnConfiguration) {
  FamilyDefinition definition = mark_family({64});
  definition.shape = [](const Variant&, const Dim3& size) { return LaunchConfig{size, 64}; };
  const KernelFamily family(gpu(), definition);
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 1000; ++i) {
      const Dim3 size(1 + i % 10, 1 + i / 10 % 10, 1 + i / 100);
      ASSERT_EQ(family.best(size).config().grid, size);
    }
  }
}

TEST_P(Family, ATuningReplacesTheSelectionThatWasRemembered) {
  const KernelFamily family(gpu(), mark_family({128}));
  const auto out = gpu().zeros<int>(1);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(family.best(100).selected_by(), SelectedBy::occupancy);
  family.tune(100, [&](const Selection& mark) { mark.launch(out); });
  EXPECT_EQ(family.best(100).selected_by(), SelectedBy::tuning);
}

TEST_P(Family, ACostTakesThePlaceOfOccupancy) {
  FamilyDefinition definition = mark_family({32, 128, 256});
  definition.cost = [](const Variant& v, const Dim3& size) {
    return v["BLOCK"] < size.x ? INFINITY : static_cast<double>(v["BLOCK"]);
  };
  const KernelFamily family(gpu(), definition);
  EXPECT_EQ(family.best(100).variant()["BLOCK"], 128);
  EXPECT_EQ(family.best(100).selected_by(), SelectedBy::cost);
  EXPECT_THAT(message_of([&] { return family.best(300); }),
              HasSubstr("rules out every variant for 300"));
}

TEST_P(Family, PrebuiltVariantsNeedNoSource) {
  const auto storing = [](const std::string& value) {
    return Image::from_string(ptx_file(
        ".entry store_" + value +
        "(.param .u64 p) { .reg .u64 %p; ld.param.u64 %p, [p]; st.u32 [%p], " + value + "; }"));
  };
  const KernelFamily family(
      gpu(),
      {.kernel = "store_{N}",
       .code = std::vector<PrebuiltVariant>{{{{"N", 5}}, storing("5")}, {{{"N", 6}}, storing("6")}},
       .parameters = {{"BLOCK", {32, 64}}},
       .shape = thread_per_element});
  const auto out = gpu().zeros<int>(1);
  const Selection six = family.with({{"N", 6}, {"BLOCK", 64}}, 1);
  six.launch(out);
  EXPECT_THAT(out.download(), ElementsAre(6));
  EXPECT_EQ(family.with({{"N", 6}, {"BLOCK", 32}}, 1).module().native(), six.module().native());
}

TEST(FamilyDefinition, ThatMakesNoSenseIsRefused) {
  const auto refusal = [](const std::function<void(FamilyDefinition&)>& change) {
    FamilyDefinition definition = mark_family({32});
    change(definition);
    return message_of(
        [&] { return KernelFamily(Context(Device::emulator()), definition).best(1); });
  };
  EXPECT_THAT(refusal([](auto& d) { d.shape = {}; }), HasSubstr("no rule for its launch shape"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[0].values = {}; }),
              HasSubstr("BLOCK has no values"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[1].name = "BLOCK"; }), HasSubstr("listed twice"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[1].name = "a b"; }),
              HasSubstr("cannot be a parameter's name"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[1].values = {3}; }),
              HasSubstr("no variant meets"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[0].values = {"wide"}; }),
              HasSubstr("not a whole number"));
  EXPECT_THAT(refusal([](auto& d) { d.parameters[0].name = "B"; }),
              HasSubstr("no parameter BLOCK"));
}

using FamilyOnGpu = OnGpu;

TEST_F(FamilyOnGpu, RegistersCountTowardsOccupancyAndJitOptionsCanBeParameters) {
  const KernelFamily family(
      gpu(), {.kernel = "hungry",
              .code = Source{.text = register_hungry},
              .parameters = {{"BLOCK", {1024}}, {"CAP", {255, 64, 32}}},
              .shape = thread_per_element,
              .jit = [](const Variant& v) { return LoadOptions{.max_registers = v["CAP"]}; }});
  EXPECT_EQ(family.best(1 << 24).function().resources().registers, 32);
  EXPECT_THAT(message_of([&] {
                return family.with({{"CAP", 255}}, 1);
              }),
              HasSubstr("registers each"));
}

}  // namespace
}  // namespace ptxrt::test
