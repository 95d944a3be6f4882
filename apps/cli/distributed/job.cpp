#include "../job.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "messages.hpp"
#include "ptxrt/mpi/ranks.hpp"

namespace ptxrt::cli {
namespace {

/// A stream buffer that discards its output. A stream with no buffer would report write errors.
class NullBuffer : public std::streambuf {
  int overflow(int character) override { return traits_type::not_eof(character); }
};

class MpiSession {
 public:
  MpiSession() {
    // No shared file pointer is used. Open MPI's `lockedfile` component would put lock files beside
    // each input, and overflows a buffer on a path of more than 255 bytes.
    setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    if (mpi::messages::rank_in(MPI_COMM_WORLD) == 0) return;
    std::cout.rdbuf(&discard_);
    std::cerr.rdbuf(&discard_);
  }
  MpiSession(const MpiSession&) = delete;
  MpiSession(MpiSession&&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  MpiSession& operator=(MpiSession&&) = delete;

  ~MpiSession() {
    std::cout.flush();
    std::cout.rdbuf(out_);
    std::cerr.rdbuf(err_);
    // If this rank alone is unwinding, the others will never arrive. Its exit then ends the job.
    if (std::uncaught_exceptions() != 0) return;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

 private:
  NullBuffer discard_;
  std::streambuf* out_ = std::cout.rdbuf();
  std::streambuf* err_ = std::cerr.rdbuf();
};

}  // namespace

std::shared_ptr<void> join_job(const std::vector<std::string>& arguments) {
  if (std::ranges::count(arguments, "--distributed") == 0) return nullptr;
  return std::make_shared<MpiSession>();
}

void on_every_rank(const std::function<void()>& work) {
  int in_job = 0;
  MPI_Initialized(&in_job);
  in_job != 0 ? mpi::run_together(MPI_COMM_WORLD, work) : work();
}

}  // namespace ptxrt::cli
