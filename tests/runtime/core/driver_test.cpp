// The runtime over fake drivers, which behave as old or broken ones do.
#include <set>

#include "allocation_counter.hpp"
#include "common/devices.hpp"
#include "runtime/fake_driver.hpp"

namespace ptxrt::test {
namespace {

Image kernel_image(const std::string& name) {
  return Image::from_string(ptx_file(".entry " + name + "(.param .u32 n, .param .u64 p) { ret; }"));
}

/// A cuModuleLoadDataEx with a JIT cache like NVIDIA's: the first load of a text has a time and a
/// log, cut to fit its buffer, and later loads have neither.
CUresult caching_load(CUmodule* module, const void* text, unsigned count, CUjit_option* keys,
                      void** values) {
  static std::set<std::string> cached;
  const JitCall call(count, keys, values);
  const CUresult result = emulator::table().module_load(module, text, count, keys, values);
  const std::string_view ptx = static_cast<const char*>(text);
  const bool compiles = cached.emplace(ptx).second;
  call.set_time(compiles ? 12.5F : 0);
  if (compiles && call.number(CU_JIT_LOG_VERBOSE) == 1) {
    const std::size_t length = ptx.find("chatty") != std::string_view::npos ? 1000000 : 10;
    call.write_log(CU_JIT_INFO_LOG_BUFFER, std::string(length, '.') + "end");
  }
  return result;
}

Context with_caching_driver(const Cache& cache = Cache::none()) {
  driver::Table& table = new_table();
  table.module_load.function = caching_load;
  return Context(device_of(table), {cache});
}

TEST(Driver, AHitInItsCacheIsReportedAndCanBeForcedToCompile) {
  const Context context = with_caching_driver();
  const LoadReport first = context.load(kernel_image("once")).report();
  EXPECT_EQ(first.cache, CacheUse::miss);
  EXPECT_EQ(first.jit_ms, 12.5);
  EXPECT_EQ(first.info_log, "..........end");

  const LoadReport second = context.load(kernel_image("once")).report();
  EXPECT_EQ(second.cache, CacheUse::hit);
  EXPECT_THAT(testing::PrintToString(second), HasSubstr("served by the driver's cache"));

  for (int round = 0; round < 2; ++round) {
    const LoadReport forced = context.load(kernel_image("once"), {.force_compile = true}).report();
    EXPECT_EQ(forced.cache, CacheUse::miss);
    EXPECT_EQ(forced.info_log, first.info_log);
  }
}

TEST(Driver, AHitInItsCacheShowsTheFirstReportFromOurs) {
  const ScratchFolder folder;
  const auto load = [&](const LoadOptions& options) {
    return with_caching_driver(Cache({folder.path()})).load(kernel_image("kept"), options).report();
  };
  EXPECT_EQ(load({}).cache, CacheUse::miss);
  const LoadReport second = load({});
  EXPECT_EQ(second.cache, CacheUse::hit);
  EXPECT_EQ(second.jit_ms, 12.5);
  EXPECT_EQ(second.info_log, "..........end");
  EXPECT_THAT(testing::PrintToString(second), HasSubstr("the first compile took 12.50 ms"));
  EXPECT_EQ(load({.max_registers = 32}).info_log, "") << "other options have another report";
}

TEST(Driver, AFeatureThatItLacksIsRefusedByName) {
  driver::Table& table = new_table();
  table.begin_capture.function = nullptr;
  table.allocate_async.function = nullptr;
  table.launch_with.function = nullptr;
  table.encode_tensor_map.function = nullptr;
  const Context context(device_of(table, 90));
  const auto refusal = [](const auto& action) {
    const Error error = thrown_by(action);
    EXPECT_EQ(error.kind(), ErrorKind::unsupported);
    return error.summary();
  };
  const Function kernel = context.load(kernel_image("k")).function("k");
  EXPECT_THAT(refusal([&] { return context.capture([] {}); }),
              HasSubstr("lacks the feature graphs"));
  EXPECT_THAT(refusal([&] { return context.allocate_async<int>(1); }),
              HasSubstr("stream_ordered_allocation"));
  EXPECT_THAT(refusal([&] { return make_tensor_map(context.allocate<int>(4), {}); }),
              HasSubstr("tensor_maps"));
  EXPECT_THAT(refusal([&] { kernel.launch({.grid = 2, .cluster = 2}, 1, nullptr); }),
              HasSubstr("clusters"));
  EXPECT_THAT(refusal([&] { kernel.launch({.cooperative = true}, 1, nullptr); }),
              HasSubstr("cooperative_launch"));
  EXPECT_THAT(refusal([&] { kernel.launch({.programmatic = true}, 1, nullptr); }),
              HasSubstr("programmatic_launch"));
}

TEST(Driver, CleanUpAfterItHasShutDownIsQuiet) {
  driver::Table& table = new_table();
  const CapturedLog log;
  const auto release_with = [&](auto free) {
    const auto buffer = Context(device_of(table)).allocate<int>(1);
    table.free.function = free;
  };
  release_with([](CUdeviceptr) { return CUDA_ERROR_DEINITIALIZED; });
  EXPECT_THAT(log.lines, IsEmpty());
  release_with([](CUdeviceptr) { return CUDA_ERROR_INVALID_VALUE; });
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("cuMemFree_v2 failed")));
}

TEST(Driver, IsNotCalledInAForkedChild) {
  driver::Table& table = new_table();
  const CapturedLog log;
  {
    const Context context(device_of(table, 86));
    const Function kernel = context.load(kernel_image("k")).function("k");
    table.forked = true;
    table.get_current.function = nullptr;
    EXPECT_THAT(message_of([&] { kernel.launch({}, 1, nullptr); }),
                HasSubstr("was forked after CUDA had started"));
    EXPECT_EQ(thrown_by([&] { return context.allocate<int>(1); }).kind(), ErrorKind::no_device);
  }
  EXPECT_THAT(log.lines, IsEmpty());
}

TEST(Driver, ALogThatOutgrowsItsBufferIsFetchedAgainPastTheCache) {
  const LoadReport report = with_caching_driver().load(kernel_image("chatty")).report();
  EXPECT_EQ(report.info_log.size(), 1000003);
  EXPECT_TRUE(report.info_log.ends_with("end"));
}

TEST(Driver, GetsEachOptionUnderItsKey) {
  driver::Table& table = new_table();
  table.module_load.function = [](CUmodule*, const void*, unsigned count, CUjit_option* keys,
                                  void** values) {
    const JitCall call(count, keys, values);
    std::string seen;
    for (const unsigned key : {0, 1, 7, 9, 11, 13, 14, 31, 32}) {
      if (const auto value = call.number(key))
        seen += std::to_string(key) + "=" + std::to_string(*value) + " ";
    }
    call.write_log(CU_JIT_ERROR_LOG_BUFFER, seen);
    return CUDA_ERROR_INVALID_PTX;
  };
  set_version<12040>(table);
  const Context context(device_of(table, 90));
  const auto seen = [&](const LoadOptions& options) {
    return thrown_by<LoadError>([&] { return context.load(kernel_image("k"), options); })
        .report()
        .error_log;
  };
  EXPECT_EQ(seen({}), "");
  EXPECT_EQ(seen({.threads_per_block = 256,
                  .max_registers = 40,
                  .optimization_level = 0,
                  .debug_info = true}),
            "0=40 1=256 7=0 11=1 ");
  EXPECT_EQ(seen({.max_threads_per_block = 128,
                  .min_blocks_per_sm = 3,
                  .target = "sm_90a",
                  .load_cache = LoadCache::l2_only,
                  .line_info = true}),
            "9=65626 13=1 14=1 31=3 32=128 ");
}

TEST(Driver, OneForCuda12WithoutTheNewerEntriesStillWorks) {
  driver::Table& table = new_table();
  set_version<12000>(table);
  table.dump_logs.function = nullptr;
  table.function_parameter.function = nullptr;
  table.module_functions.function = nullptr;
  const Context context(device_of(table));
  const Function kernel = context.load(kernel_image("k")).function("k");
  kernel.launch({}, 1, nullptr);
  EXPECT_THAT(message_of([&] { kernel.launch({}, 1); }), HasSubstr("the kernel takes 2"));
  EXPECT_THAT(
      message_of([&] { return context.load(kernel_image("k"), {.max_threads_per_block = 64}); }),
      HasSubstr("needs a driver for CUDA 12.4 (r550) or later, but this one is for CUDA 12.0"));
}

/// Accepts a type that our parser does not know, as a newer driver might.
CUresult lenient_load(CUmodule* module, const void* text, unsigned count, CUjit_option* keys,
                      void** values) {
  std::string ptx = static_cast<const char*>(text);
  ptx.replace(ptx.find(".x32"), 4, ".u32");
  return emulator::table().module_load(module, ptx.c_str(), count, keys, values);
}

TEST(Driver, ASignatureThatCannotBeReadNeverBlocksTheLoad) {
  const Image image = Image::from_string(ptx_file(".entry k(.param .x32 n) { ret; }"));
  driver::Table& table = new_table();
  table.module_load.function = lenient_load;
  table.function_parameter.function = nullptr;
  const Context context(device_of(table));
  const Module unchecked = context.load(image);
  EXPECT_THAT(testing::PrintToString(unchecked.report()), HasSubstr("unchecked"));
  unchecked.function("k").launch({}, 1);

  table.function_parameter.function = [](CUfunction, std::size_t index, std::size_t*,
                                         std::size_t* size) {
    *size = 4;
    return index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  };
  const Module sized = context.load(image);
  EXPECT_TRUE(sized.report().arguments_checked);
  EXPECT_THAT(message_of([&] { sized.function("k").launch({}, 1.0); }),
              HasSubstr("takes a 4-byte value"));
}

TEST(Driver, TheRuntimesPartOfALaunchAllocatesNothing) {
  driver::Table& table = new_table();
  table.launch.function = [](auto...) { return CUDA_SUCCESS; };
  const Context context(device_of(table));
  const Function kernel = context.load(kernel_image("k")).function("k");
  const auto buffer = context.allocate<int>(1);
  const Stream stream = context.create_stream();
  const std::size_t before = bench::allocation_count();
  const ArgumentList list(1, buffer);
  const std::size_t after_list = bench::allocation_count();
  kernel.launch({.grid = 2, .block = 32, .stream = stream}, buffer.size(), buffer);
  kernel.launch({}, list);
  EXPECT_GT(after_list, before);
  EXPECT_EQ(bench::allocation_count(), after_list);

  const KernelFamily family(context, {.kernel = "k",
                                      .code = kernel_image("k"),
                                      .shape = [](auto&, auto&) { return LaunchConfig{}; }});
  family.best(7).launch(1, buffer);
  const std::size_t after_choice = bench::allocation_count();
  family.best(7).launch_on(stream, 1, buffer);
  EXPECT_EQ(bench::allocation_count(), after_choice);
}

TEST(Driver, EachWayOfNotStartingIsExplained) {
  driver::Table table = emulator::table();
  const auto refusal = [&] { return message_of([&] { detail::initialise_driver(table); }); };
  set_version<11080>(table);
  EXPECT_THAT(refusal(), HasSubstr("is for CUDA 11.8 (r520), but ptxrt needs one for CUDA 12.0"));
  table.init.function = [](unsigned) { return CUDA_ERROR_STUB_LIBRARY; };
  EXPECT_THAT(refusal(),
              AllOf(HasSubstr("the toolkit's stub"), HasSubstr("PTXRT_DEVICE=emulator")));
  table.init.function = [](unsigned) { return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH; };
  EXPECT_THAT(refusal(), HasSubstr("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"));
}

TEST(OldDriver, IsGivenPtxRatherThanACubinOfANewerToolkit) {
  const std::string ptx = ptx_file(".entry k() {}");
  const auto entries = std::to_array<Bundle::Entry>(
      {{"", ImageKind::cubin, 80, {}, "never read", 13}, {"", ImageKind::ptx, 80, {7, 0}, ptx}});
  driver::Table& table = new_table();
  set_version<12040>(table);
  EXPECT_EQ(Bundle("k", entries).select(device_of(table)).kind(), ImageKind::ptx);
}

TEST(Bundles, RefuseACompressedImageThatIsDamaged) {
  const auto entries =
      std::to_array<Bundle::Entry>({{"", ImageKind::ptx, 80, {7, 0}, "junk", 0, 9}});
  EXPECT_THAT(message_of([&] { return Bundle("k", entries).image(entries[0]); }),
              HasSubstr("is not 9 bytes compressed with zstd"));
}

}  // namespace
}  // namespace ptxrt::test
