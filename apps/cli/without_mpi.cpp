// Takes the place of the folder `distributed` where the build found no MPI.
#include "job.hpp"
#include "matmul_report.hpp"

namespace ptxrt::cli {

std::shared_ptr<void> join_job(const std::vector<std::string>& /*arguments*/) { return nullptr; }

void on_every_rank(const std::function<void()>& work) { work(); }

Status multiply_distributed(const MatmulRequest& /*request*/, MatmulReport& /*report*/) {
  throw Error(ErrorKind::unsupported,
              "--distributed needs MPI, but this ptxrt was built without it\n"
              "  install Open MPI (libopenmpi-dev), and configure again with -DPTXRT_MPI=ON");
}

}  // namespace ptxrt::cli
