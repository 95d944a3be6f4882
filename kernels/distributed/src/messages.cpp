#include "messages.hpp"

#include <algorithm>
#include <array>

#include "ptxrt/mpi/ranks.hpp"
#include "support/format.hpp"

namespace ptxrt::mpi::messages {
namespace {

template <class Byte, class Call>
void in_pieces(std::span<Byte> bytes, Call call) {
  for (std::size_t done = 0; done < bytes.size(); done += piece_bytes) {
    check(call(&bytes[done], static_cast<int>(std::min(piece_bytes, bytes.size() - done))));
  }
}

bool is_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

/// MPI would end the process instead.
void require_running() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized != 0 && !is_finalized()) return;
  throw Error(ErrorKind::usage, "ptxrt::mpi works only between MPI_Init() and MPI_Finalize()");
}

}  // namespace

std::string describe(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

void check(int code) {
  if (code != MPI_SUCCESS) throw Error(ErrorKind::driver, "MPI failed: " + describe(code));
}

int rank_in(MPI_Comm communicator) {
  require_running();
  int rank = 0;
  check(MPI_Comm_rank(communicator, &rank));
  return rank;
}

int size_of(MPI_Comm communicator) {
  require_running();
  int size = 0;
  check(MPI_Comm_size(communicator, &size));
  return size;
}

std::string machine_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check(MPI_Get_processor_name(name.data(), &length));
  return name.data();
}

std::shared_ptr<MPI_Comm> owned(MPI_Comm communicator) {
  return {new MPI_Comm(communicator), [](MPI_Comm* last) {
            // A variable in main() outlives its call of MPI_Finalize().
            if (!is_finalized()) MPI_Comm_free(last);
            delete last;
          }};
}

std::shared_ptr<MPI_Comm> split(MPI_Comm communicator, int group) {
  MPI_Comm part = MPI_COMM_NULL;
  check(MPI_Comm_split(communicator, group, rank_in(communicator), &part));
  return owned(part);
}

void broadcast_bytes(MPI_Comm communicator, int root, std::span<std::byte> bytes) {
  in_pieces(bytes, [&](std::byte* piece, int count) {
    return MPI_Bcast(piece, count, MPI_BYTE, root, communicator);
  });
}

void broadcast(MPI_Comm communicator, int root, std::string& text) {
  std::size_t size = text.size();
  broadcast(communicator, root, size);
  text.resize(size);
  broadcast_bytes(communicator, root, std::as_writable_bytes(std::span(text)));
}

void send(MPI_Comm communicator, int receiver, std::span<const std::byte> bytes) {
  in_pieces(bytes, [&](const std::byte* piece, int count) {
    return MPI_Send(piece, count, MPI_BYTE, receiver, 0, communicator);
  });
}

void receive(MPI_Comm communicator, int sender, std::span<std::byte> bytes) {
  in_pieces(bytes, [&](std::byte* piece, int count) {
    return MPI_Recv(piece, count, MPI_BYTE, sender, 0, communicator, MPI_STATUS_IGNORE);
  });
}

void require_same(MPI_Comm communicator, std::string_view what, const std::string& text) {
  std::string first = text;
  broadcast(communicator, 0, first);
  run_together(communicator, [&] {
    if (text == first) return;
    throw Error(ErrorKind::usage,
                support::format("{} is {}, but on rank 0 it is {}", what, text, first));
  });
}

}  // namespace ptxrt::mpi::messages
