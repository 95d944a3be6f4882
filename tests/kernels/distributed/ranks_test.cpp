#include "job.hpp"

namespace ptxrt::test {
namespace {

class RunningMpi : public testing::Environment {
  void SetUp() override {
    EXPECT_THAT(message_of([] { return mpi::local_rank(MPI_COMM_WORLD); }), HasSubstr("MPI_Init"));
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  void TearDown() override {
    const mpi::Grid outlives_mpi(MPI_COMM_WORLD, 1);
    MPI_Finalize();
  }
};

const auto* const running_mpi = testing::AddGlobalTestEnvironment(new RunningMpi);

mpi::RankError failure_together(const std::function<void()>& work) {
  return thrown_by<mpi::RankError>([&] { mpi::run_together(MPI_COMM_WORLD, work); });
}

TEST(Ranks, OneFailureReachesAll) {
  const Diagnostic diagnostic{.file = "k.cu", .line = 7, .message = "here"};
  const auto error = failure_together([&] {
    if (is_last_rank()) throw Error(ErrorKind::fault, "it broke", {diagnostic});
  });
  EXPECT_EQ(error.kind(), ErrorKind::fault);
  EXPECT_EQ(error.rank(), rank_count() - 1);
  EXPECT_EQ(error.failed_count(), 1);
  EXPECT_THAT(error.diagnostics(), ElementsAre(diagnostic));
  const std::string where =
      "rank " + std::to_string(error.rank()) + " on " + mpi::messages::machine_name() + ": ";
  EXPECT_EQ(error.summary(), (rank_count() == 1 ? "" : where) + "it broke");
}

TEST(Ranks, TheLowestFailureWinsAndOneThatAllShareNamesNoRank) {
  const auto each = failure_together([] { throw std::runtime_error(std::to_string(rank())); });
  EXPECT_EQ(each.rank(), 0);
  EXPECT_EQ(each.failed_count(), rank_count());
  EXPECT_THAT(each.summary(), testing::EndsWith(rank_count() == 1 ? "0" : "that failed): 0"));

  const auto all = failure_together([] { throw std::bad_alloc(); });
  EXPECT_EQ(all.kind(), ErrorKind::out_of_memory);
  EXPECT_EQ(all.summary(), "the host is out of memory");
}

TEST(Ranks, ANamedDeviceComesFirstAndABadNameStopsAll) {
  EXPECT_EQ(mpi::local_rank(MPI_COMM_WORLD), rank());
  const ScopedVariable named("PTXRT_DEVICE", "emulator:sm_90");
  EXPECT_EQ(mpi::local_device(MPI_COMM_WORLD), Device::emulator({.arch = 90}));
  const ScopedVariable bad("PTXRT_DEVICE", is_last_rank() ? "abacus" : "emulator");
  EXPECT_THAT(message_of([] { return mpi::local_device(MPI_COMM_WORLD); }),
              HasSubstr("'abacus' is not a device"));
}

using RanksOnGpu = OnGpu;

TEST_F(RanksOnGpu, TakeTheGpusInTurn) {
  const ScopedVariable unnamed("PTXRT_DEVICE", std::nullopt);
  EXPECT_EQ(mpi::local_device(MPI_COMM_WORLD).ordinal(), rank() % Device::all().size());
}

TEST(Messages, LongOnesGoInPieces) {
  std::string wanted = "a period of 23 letters.";
  while (wanted.size() <= mpi::messages::piece_bytes) wanted += wanted;
  std::string text = is_last_rank() ? wanted : "";
  mpi::messages::broadcast(MPI_COMM_WORLD, rank_count() - 1, text);
  EXPECT_TRUE(text == wanted);

  if (rank() == 1) mpi::messages::send(MPI_COMM_WORLD, 0, std::as_bytes(std::span(wanted)));
  if (rank() != 0 || rank_count() == 1) return;
  text.assign(text.size(), ' ');
  mpi::messages::receive(MPI_COMM_WORLD, 1, std::as_writable_bytes(std::span(text)));
  EXPECT_TRUE(text == wanted);
}

}  // namespace
}  // namespace ptxrt::test
