// Blocks that wait for each other, and the misuse of clusters, TMA and tensor cores. The
// differential suites have their proper use.
#include "runtime/emulator/bugs.hpp"

namespace ptxrt::test {
namespace {

/// `steps` is PTX, in which %0 is the address of 2 KiB of shared memory, %1 that of an mbarrier
/// that expects one arrival, and %2 that of 40 zeroed bytes in global memory. Thread 0 has the
/// predicate `first`. All has been initialised, and fenced for the asynchronous proxy.
std::string hopper_fault_of(const std::string& steps, bool sanitize, std::size_t threads = 32,
                            std::size_t cluster = 1) {
  return fault_of(R"(__shared__ alignas(1024) int tile[512]; __shared__ long long full;
    for (int i = t; i < 512; i += blockDim.x) tile[i] = 0;
    const unsigned at = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&full);
    if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(barrier) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile(R"ptx({ .reg .pred first, done; .reg .b32 r<4>; .reg .b64 d; setp.eq.u32 first, %3, 0;
      )" + steps + R"( })ptx" :: "r"(at), "r"(barrier), "l"(p), "r"(t) : "memory");)",
                  {.arch = 90, .sanitize = sanitize}, {},
                  {.grid = cluster, .block = threads, .cluster = cluster});
}

constexpr const char* bulk_load =
    "@first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2], 32, "
    "[%1];";

std::string expecting(int bytes) {
  return "@first mbarrier.arrive.expect_tx.shared.b64 _, [%1], " + std::to_string(bytes) + ";";
}

std::string wait_for_parity(int parity) {
  return "{ again: mbarrier.try_wait.parity.shared.b64 done, [%1], " + std::to_string(parity) +
         "; @!done bra again; }";
}

TEST(TmaFaults, AWrongTransactionCountIsADeadlockThatNamesTheBytes) {
  const auto with_count = [](int bytes) {
    return hopper_fault_of(expecting(bytes) + bulk_load + wait_for_parity(0), false);
  };
  EXPECT_EQ(with_count(32), "");
  EXPECT_THAT(with_count(48), HasSubstr("nothing can complete: its phase of parity 0 lacks 0 of 1 "
                                        "arrivals, and expects 16 bytes more"));
  EXPECT_THAT(with_count(16), HasSubstr("16 bytes more were copied than it expects"));
}

TEST(TmaFaults, ALoadMustBeWaitedForInItsOwnPhase) {
  const auto after = [](const std::string& wait) {
    return hopper_fault_of(expecting(32) + bulk_load + wait + "ld.shared.b32 r0, [%0 + 28];", true);
  };
  EXPECT_EQ(after(wait_for_parity(0)), "");
  EXPECT_THAT(after(wait_for_parity(1)),
              HasSubstr("this read does not wait for the asynchronous write"));
  EXPECT_THAT(after("bar.sync 0;"),
              HasSubstr("this read does not wait for the asynchronous write"));
}

TEST(TmaFaults, ALoadMustNotOverwriteWhatIsStillRead) {
  const auto after = [](const std::string& barrier) {
    return hopper_fault_of(
        "ld.shared.b32 r0, [%0];" + barrier + expecting(32) + bulk_load + wait_for_parity(0), true,
        64);
  };
  EXPECT_EQ(after("bar.sync 0;"), "");
  EXPECT_THAT(after(""), HasSubstr("a race in shared memory"));
}

TEST(TmaFaults, AStoresSourceMustBeLeftAloneUntilItsWait) {
  const auto after = [](const std::string& pending) {
    return hopper_fault_of(
        "cp.async.bulk.global.shared::cta.bulk_group [%2], [%0], 32; cp.async.bulk.commit_group;"
        "cp.async.bulk.wait_group.read " +
            pending + "; st.shared.b32 [%0], 1;",
        true, 1);
  };
  EXPECT_EQ(after("0"), "");
  EXPECT_THAT(after("1"), HasSubstr("this write does not wait for the asynchronous read"));
}

TEST(TmaFaults, AStoreNeedsAProxyFenceAfterAThreadsWrite) {
  const auto after = [](const std::string& steps) {
    return hopper_fault_of("setp.eq.u32 done, %3, 40; @done st.shared.b32 [%0 + 28], 1;" + steps +
                               "@first cp.async.bulk.global.shared::cta.bulk_group [%2], [%0], 32;",
                           true, 64);
  };
  EXPECT_EQ(after("@done fence.proxy.async.shared::cta; bar.sync 0;"), "");
  EXPECT_EQ(after("bar.sync 0; @first fence.proxy.async;"), "");
  for (const char* steps : {"bar.sync 0;", "@first fence.proxy.async; bar.sync 0;",
                            "fence.proxy.async.global; bar.sync 0;"}) {
    EXPECT_THAT(after(steps), AllOf(HasSubstr("no fence.proxy.async comes between"),
                                    HasSubstr("a write by thread (40, 0, 0)")))
        << steps;
  }
}

TEST(TmaFaults, StoresToOnePlaceRaceUnlessAWarpRepeatsTheSameOne) {
  const auto with_step = [](const std::string& step) {
    return hopper_fault_of("mad.lo.u32 r0, %3, " + step +
                               ", %0; cp.async.bulk.global.shared::cta.bulk_group [%2], [r0], 32;",
                           true);
  };
  EXPECT_EQ(with_step("0"), "");
  EXPECT_THAT(with_step("32"), HasSubstr("a race in global memory"));
}

TEST(TmaFaults, IncludeBadSizesAndMaps) {
  const std::string store = "cp.async.bulk.global.shared::cta.bulk_group [%2], [%0], ";
  EXPECT_THAT(hopper_fault_of("mov.b32 r0, 24;" + store + "r0;", false),
              HasSubstr("not a multiple of 16"));
  EXPECT_THAT(hopper_fault_of(store + "48;", false), HasSubstr("an allocation of 40 bytes"));
  EXPECT_THAT(
      hopper_fault_of("cvt.u64.u32 d, %0; cvta.shared.u64 d, d;"
                      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [d, {0}], [%0];",
                      false),
      HasSubstr("the tensor map is in shared memory"));
}

/// Both operands have all their rows in the first 256 bytes.
std::string wgmma_then(const std::string& rest,
                       const std::string& before = "wgmma.fence.sync.aligned;") {
  return hopper_fault_of(before + R"(shr.u32 r0, %0, 4; cvt.u64.u32 d, r0; or.b64 d, d, 0x80000;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r0, r1, r2, r3}, d, d, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;)" +
                             rest,
                         true, 128);
}

TEST(WgmmaFaults, IncludeTouchingItsAccumulatorsOrOperandsBeforeTheWait) {
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
  EXPECT_EQ(wgmma_then(wait + "add.f32 r0, r1, r2; @first st.shared.b32 [%0], 1;"), "");
  EXPECT_EQ(wgmma_then("mov.b32 r0, r1; @first st.shared.b32 [%0 + 256], 1;" + wait), "");
  EXPECT_THAT(wgmma_then("add.f32 r0, r1, r2;" + wait), HasSubstr("touches an accumulator before"));
  EXPECT_THAT(wgmma_then("bar.sync 0; @first st.shared.b32 [%0], 1;" + wait),
              HasSubstr("does not wait for the asynchronous read"));
}

TEST(WgmmaFaults, IncludeAMissingFence) {
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
  const std::string write = "wgmma.fence.sync.aligned; @first st.shared.b32 [%0 + 16], 1;";
  EXPECT_THAT(wgmma_then(wait, ""), HasSubstr("no wgmma.fence comes before"));
  EXPECT_EQ(wgmma_then(wait, write + "fence.proxy.async; bar.sync 0;"), "");
  EXPECT_THAT(wgmma_then(wait, write + "bar.sync 0;"), HasSubstr("no fence.proxy.async"));
}

TEST(TensorCoreFaults, IncludeMissingLanesAndWarps) {
  EXPECT_THAT(hopper_fault_of("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [%0];", false, 24),
              HasSubstr("needs all 32 lanes of the warp, but it has only 24"));
  EXPECT_THAT(hopper_fault_of("wgmma.commit_group.sync.aligned;", false, 64),
              HasSubstr("wgmma.commit_group for 128 threads, but only 64"));
}

TEST(TensorCoreFaults, AnUndefinedRowOfASpoilsOnlyThatRow) {
  const auto use_row = [](int row) {
    return fault_of(R"(double a = t / 4 == 3 ? ((volatile double*)fresh)[0] : 1, d[2];
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%3, %3};"
          : "=d"(d[0]), "=d"(d[1]) : "d"(a), "d"(1.0));
      if (t == 4 * )" + std::to_string(row) +
                        ") *p = d[1];",
                    {.sanitize = true}, {}, {.block = 32});
  };
  EXPECT_EQ(use_row(2), "");
  EXPECT_THAT(use_row(3), HasSubstr("uninitialised"));
}

TEST(ClusterFaults, IncludeRacesAndBlocksThatHaveExited) {
  const std::string sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string read_first_block =
      "mapa.shared::cluster.u32 r0, %0, 0; ld.shared::cluster.b32 r0, [r0];";
  const std::string first_block_leaves =
      "mov.u32 r1, %%cluster_ctarank; setp.eq.u32 done, r1, 0; @done exit;";
  EXPECT_EQ(hopper_fault_of(sync + read_first_block + sync, true, 32, 2), "");
  EXPECT_THAT(hopper_fault_of(read_first_block + sync, true, 32, 2),
              AllOf(HasSubstr("a race in shared memory"), HasSubstr("of block (0, 0, 0)")));
  EXPECT_THAT(hopper_fault_of(first_block_leaves + sync + read_first_block, false, 32, 2),
              HasSubstr("rank 0, which has exited"));
  EXPECT_THAT(hopper_fault_of("barrier.cluster.wait;", false, 32, 2),
              HasSubstr("without having arrived"));
}

TEST(WaitingBlocks, MakeProgressWhereAGpuWouldHoldThemAll) {
  const std::string meet =
      "if (t == 0) { atomicAdd(p, 1); while (*(volatile int*)p < gridDim.x) {} } __syncthreads();";
  for (const std::size_t threads : {1, 3})
    EXPECT_EQ(fault_of(meet, {.threads = threads}, {}, {.grid = 300, .block = 64}), "");
  EXPECT_THAT(fault_of(meet, {.instruction_budget = 3'000'000}, {}, {.grid = 100'000, .block = 64}),
              HasSubstr("budget"));
}

TEST(WaitingBlocks, MaySpinThroughABarrier) {
  EXPECT_EQ(
      fault_of("if (t == 0) atomicAdd(p, 1);"
               "while (__syncthreads_or(t == 0 && *(volatile int*)p < gridDim.x)) {}",
               {.instruction_budget = 1'000'000, .threads = 1}, {}, {.grid = 100, .block = 64}),
      "");
}

TEST(WaitingBlocks, AreNotMistakenForThoseThatStreamThroughMemory) {
  const Context context(Device::emulator({.threads = 1}));
  const auto counts = context.zeros<int>(2);
  context
      .load(Source{.text = R"(__global__ void k(const volatile int* values, int* running_and_most) {
      atomicMax(running_and_most + 1, atomicAdd(running_and_most, 1) + 1);
      for (int i = 0; i < 4096; ++i) atomicMax(running_and_most + 1, values[i]);
      atomicSub(running_and_most, 1);
    })"})
      .function("k")
      .launch({.grid = 4}, context.zeros<int>(4096), counts);
  EXPECT_THAT(counts.download(), ElementsAre(0, 1));
}

TEST(ImageFaults, IncludeWrongHandlesAndCoordinates) {
  const auto fault_in = [](const std::string& statement) {
    const Context context(Device::emulator({.arch = 87, .sanitize = true}));
    const Source source{
        .text = "__global__ void k(unsigned long long s, int* p) { *p = " + statement + "; }"};
    context.load(source).function("k").launch(
        {}, context.create_surface(context.allocate_array<int>({4})), context.zeros<int>(1));
    return message_of([&] { context.synchronize(); });
  };
  EXPECT_THAT(fault_in("tex1Dfetch<int>(s, 0)"), HasSubstr("is not a texture object"));
  EXPECT_THAT(fault_in("surf1Dread<int>(s, 16)"),
              HasSubstr("coordinate x is 16, but must be 0 to 12"));
  EXPECT_THAT(fault_in("surf1Dread<int>(s, 12)"), HasSubstr("uninitialised"));
}

/// The error of a kernel whose `statement` has a texture object h, a surface reference and r0 to
/// r3.
std::string image_error_of(const std::string& statement) {
  const Context context(Device::emulator({.arch = 87}));
  const Module module = context.load(Image::from_string(
      ".version 8.0\n.target sm_80\n.address_size 64\n.global .surfref canvas;"
      ".entry k(.param .u64 o) { .reg .b32 r<4>; .reg .b64 h; ld.param.u64 h, [o];" +
      statement + "; }"));
  return message_of([&] {
    module.function("k").launch({}, context.create_texture(context.allocate_array<int>({4, 4})));
    context.synchronize();
  });
}

TEST(ImageFaults, IncludeAWrongGeometryAndAnUnboundSurface) {
  EXPECT_THAT(image_error_of("tex.cube.v4.s32.f32 {r0, r1, r2, r3}, [h, {r0, r1, r2, r3}]"),
              HasSubstr("needs a cube map"));
  EXPECT_THAT(image_error_of("suld.b.1d.b32.trap r0, [canvas, {0}]"),
              HasSubstr("not bound to an array"));
}

TEST(ImageFaults, IncludeASeparateSampler) {
  EXPECT_THAT(image_error_of("tex.1d.v4.s32.s32 {r0, r1, r2, r3}, [h, h, {r0}]"),
              HasSubstr("a separate sampler"));
}

TEST(EmulatorOptions, GiveTheNumberOfSms) {
  EXPECT_EQ(Device::emulator({.sm_count = 5}).properties().sm_count, 5);
  EXPECT_THAT(message_of([] { return Device::emulator({.sm_count = 0}); }),
              HasSubstr("1 to 256 SMs"));
}

TEST(EmulatorPrintf, WarnsOfConversionsThatAGpuLacks) {
  testing::internal::CaptureStderr();
  testing::internal::CaptureStdout();
  EXPECT_EQ(fault_of(R"(printf("%lld %zu;", 1LL, sizeof(int));)", {}, {}, {.block = 2}), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1 4;1 4;");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("warning: k, [^\n]*does not know %zu[^\n]*\n"));
}

TEST(EmulatorVersions, IncludeTheNewestPtx) {
  const Context context(Device::emulator({.arch = 90}));
  const auto out = context.zeros<int>(1);
  context
      .load(Image::from_string(R"(.version 9.4
    .target sm_90a
    .address_size 64
    .entry k(.param .u64 out) { .reg .b64 p; griddepcontrol.wait; ld.param.u64 p, [out]; st.b32 [p], 94; })"))
      .function("k")
      .launch({}, out);
  EXPECT_THAT(out.download(), ElementsAre(94));
}

}  // namespace
}  // namespace ptxrt::test
