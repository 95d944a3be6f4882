#include <algorithm>

#include "job.hpp"

namespace ptxrt::test {
namespace {

Source storing(const std::string& value) {
  return {.name = "store.cu",
          .text = "template <int N> __global__ void store(int* out) { *out = N * " + value + "; }"};
}

/// Each rank has a cache of its own, so a miss is a run of the compiler.
std::ptrdiff_t compiler_runs(const Compilation& own) {
  return std::ranges::count(mpi::messages::from_all(MPI_COMM_WORLD, own.report.cache),
                            CacheUse::miss);
}

int stored_by(const Context& context, const Compilation& compilation) {
  const auto out = context.zeros<int>(1);
  context.load(compilation.image).function("store<3>").launch({.grid = 1, .block = 1}, out);
  return out.download()[0];
}

using SharedCompile = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(SharedCompile);

TEST_P(SharedCompile, RunsOnceForAllRanks) {
  const Cache cache = Cache::in_memory();
  const Compilation shared = mpi::compile(MPI_COMM_WORLD, gpu().device(), storing("5"),
                                          {.names = {"store<3>"}, .cache = cache});
  EXPECT_EQ(compiler_runs(shared), 1);
  EXPECT_EQ(cache.stats().misses, rank() == 0 ? 1 : 0);
  EXPECT_EQ(shared.image.kind(), gpu().device().is_emulated() ? ImageKind::ptx : ImageKind::cubin);
  EXPECT_GT(shared.report.compile_ms, 0);
  EXPECT_EQ(stored_by(gpu(), shared), 15);
}

TEST_P(SharedCompile, RunsOnceForEachKindOfDevice) {
  const Context context = rank() % 2 == 0 ? gpu() : Context(Device::emulator({.arch = 75}));
  const Compilation shared =
      mpi::compile(MPI_COMM_WORLD, context.device(), storing("6"), {.names = {"store<3>"}});
  EXPECT_EQ(compiler_runs(shared), std::min(rank_count(), 2));
  EXPECT_EQ(shared.report.arch.number, context.device().arch().number);
  EXPECT_EQ(stored_by(context, shared), 18);
}

TEST(SharedCompiles, NoRankGetsAnothersSource) {
  const Context context(Device::emulator());
  const int factor = is_last_rank() ? 8 : 7;
  const Compilation own = mpi::compile(MPI_COMM_WORLD, context.device(),
                                       storing(std::to_string(factor)), {.names = {"store<3>"}});
  EXPECT_EQ(stored_by(context, own), 3 * factor);
}

TEST(SharedCompiles, FailuresReachEveryRank) {
  const auto rejected = thrown_by<CompileError>([] {
    return mpi::compile(MPI_COMM_WORLD, Device::emulator(), storing(is_last_rank() ? "nope" : "7"),
                        {.names = {"store<3>"}});
  });
  EXPECT_THAT(rejected.what(), AllOf(HasSubstr("store.cu:1"), HasSubstr("nope")));
  EXPECT_THAT(rejected.report().log, HasSubstr("nope"));

  const auto refused = thrown_by<mpi::RankError>([] {
    return mpi::compile(MPI_COMM_WORLD, Device::emulator(), storing("7"), {.arch = Arch(11)});
  });
  EXPECT_EQ(refused.kind(), ErrorKind::no_compiler);
}

}  // namespace
}  // namespace ptxrt::test
