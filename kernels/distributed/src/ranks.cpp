#include "ptxrt/mpi/ranks.hpp"

#include "cache/archive.hpp"
#include "messages.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::mpi {
namespace {

std::optional<Error> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(ErrorKind::out_of_memory, "the host is out of memory");
  } catch (const std::exception& error) {
    return Error(ErrorKind::driver, error.what());
  } catch (...) {
    return Error(ErrorKind::driver, "an exception that is not a std::exception");
  }
}

int reduced(MPI_Comm communicator, MPI_Op operation, int value) {
  messages::check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, communicator));
  return value;
}

[[noreturn]] void throw_on_all(MPI_Comm communicator, const std::optional<Error>& own,
                               int failed_count) {
  const int size = messages::size_of(communicator);
  const int first = reduced(communicator, MPI_MIN, own ? messages::rank_in(communicator) : size);
  std::string bytes;
  if (own) {
    bytes =
        cache::to_bytes(own->kind(), own->summary(), own->diagnostics(), messages::machine_name());
  }
  messages::broadcast(communicator, first, bytes);
  ErrorKind kind{};
  std::string summary;
  std::vector<Diagnostic> diagnostics;
  std::string machine;
  cache::Reader{bytes}(kind, summary, diagnostics, machine);

  if (reduced(communicator, MPI_SUM, own && own->summary() == summary ? 1 : 0) != size) {
    const std::string others =
        failed_count == 1 ? "" : support::format(" (the first of {} that failed)", failed_count);
    summary = support::format("rank {} on {}{}: {}", first, machine, others, summary);
  }
  throw RankError({kind, std::move(summary), std::move(diagnostics)}, first, failed_count);
}

}  // namespace

void run_together(MPI_Comm communicator, const std::function<void()>& work) {
  static_cast<void>(messages::size_of(communicator));  // throws unless MPI is running
  const std::optional<Error> failure = failure_of(work);
  const int failed_count = reduced(communicator, MPI_SUM, failure ? 1 : 0);
  if (failed_count != 0) throw_on_all(communicator, failure, failed_count);
}

int local_rank(MPI_Comm communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  messages::check(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED,
                                      messages::rank_in(communicator), MPI_INFO_NULL, &machine));
  return messages::rank_in(*messages::owned(machine));
}

Device local_device(MPI_Comm communicator) {
  const int rank = local_rank(communicator);
  std::optional<Device> device;
  run_together(communicator, [&] {
    const auto gpus = support::environment("PTXRT_DEVICE") ? std::vector<Device>() : Device::all();
    // Without a GPU, preferred() throws the reason.
    device = gpus.empty() ? Device::preferred() : gpus[rank % gpus.size()];
  });
  return *device;
}

}  // namespace ptxrt::mpi
