// MPI's calls for C++ values, and for more bytes than its counts, which are ints, can name.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ptxrt::mpi::messages {

/// Anything longer goes in pieces of this size, which costs nothing measurable.
constexpr std::size_t piece_bytes = std::size_t{16} << 20U;

/// MPI's words for an error code.
std::string describe(int code);

/// Throws unless `code` is success. MPI returns no other unless the host has asked it to.
void check(int code);

int rank_in(MPI_Comm communicator);
int size_of(MPI_Comm communicator);
std::string machine_name();

/// Frees a communicator with its last copy.
std::shared_ptr<MPI_Comm> owned(MPI_Comm communicator);

/// The ranks that give the same `group`, in their old order.
std::shared_ptr<MPI_Comm> split(MPI_Comm communicator, int group);

void broadcast_bytes(MPI_Comm communicator, int root, std::span<std::byte> bytes);
void broadcast(MPI_Comm communicator, int root, std::string& text);
void send(MPI_Comm communicator, int receiver, std::span<const std::byte> bytes);
void receive(MPI_Comm communicator, int sender, std::span<std::byte> bytes);

template <class T>
  requires std::is_trivially_copyable_v<T>
void broadcast(MPI_Comm communicator, int root, T& value) {
  broadcast_bytes(communicator, root, std::as_writable_bytes(std::span(&value, 1)));
}

/// Each rank's `value`, on every rank.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::vector<T> from_all(MPI_Comm communicator, const T& value) {
  std::vector<T> values(size_of(communicator));
  check(
      MPI_Allgather(&value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, communicator));
  return values;
}

/// Throws a RankError that shows both sides, unless every rank gives rank 0's `text`.
void require_same(MPI_Comm communicator, std::string_view what, const std::string& text);

}  // namespace ptxrt::mpi::messages
