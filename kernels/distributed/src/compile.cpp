#include "ptxrt/mpi/compile.hpp"

#include <algorithm>

#include "compile/keys.hpp"
#include "compile/tool.hpp"
#include "core/device_target.hpp"
#include "messages.hpp"
#include "ptxrt/mpi/ranks.hpp"

namespace ptxrt::mpi {
namespace {

/// The lowest rank that wants the same image as the caller.
int compiling_rank(MPI_Comm communicator, const Device& device, const Source& source,
                   const CompileOptions& options) {
  const cache::Digest own =
      cache::key_of(detail::compile_key(source, options, {}, {}).file_name, options.compiler,
                    options.nvcc_flags, device.arch(), device.is_emulated());
  const std::vector<cache::Digest> all = messages::from_all(communicator, own);
  return static_cast<int>(std::ranges::find(all, own) - all.begin());
}

/// Throws the lowest rank's CompileError on all, if any has one. A RankError would lose its report.
void share_rejection(MPI_Comm communicator, std::string rejection) {
  const std::vector<char> rejected =
      messages::from_all<char>(communicator, rejection.empty() ? 0 : 1);
  const auto first = std::ranges::find(rejected, 1);
  if (first == rejected.end()) return;
  messages::broadcast(communicator, static_cast<int>(first - rejected.begin()), rejection);
  std::string summary;
  CompileReport report;
  cache::Reader{rejection}(summary, report);
  throw CompileError(std::move(summary), std::move(report));
}

}  // namespace

Compilation compile(MPI_Comm communicator, const Device& device, const Source& source,
                    const CompileOptions& options) {
  const int compiler = compiling_rank(communicator, device, source, options);
  std::optional<Compilation> result;
  std::string payload;
  std::string rejection;
  run_together(communicator, [&] {
    if (messages::rank_in(communicator) != compiler) return;
    try {
      result = ptxrt::compile(source, detail::suited_to(device, options));
      payload = detail::to_payload(*result);
    } catch (const CompileError& error) {
      rejection = cache::to_bytes(error.summary(), error.report());
    }
  });
  share_rejection(communicator, std::move(rejection));

  messages::broadcast(*messages::split(communicator, compiler), 0, payload);
  run_together(communicator, [&] {
    if (!result) result = detail::from_payload(payload);
  });
  return std::move(*result);
}

}  // namespace ptxrt::mpi
