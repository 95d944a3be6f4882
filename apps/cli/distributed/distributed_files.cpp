#include "distributed_files.hpp"

#include <algorithm>

#include "../job.hpp"
#include "messages.hpp"
#include "npy_blocks.hpp"

namespace ptxrt::cli {
namespace {

bool is_first_rank() { return mpi::messages::rank_in(MPI_COMM_WORLD) == 0; }

void on_first_rank(const std::function<void()>& work) {
  on_every_rank([&] {
    if (is_first_rank()) work();
  });
}

bool is_npy(const std::string& path) { return support::extension_of(path) == ".npy"; }

/// Calls `visit` with each row of a block of `whole`, or with all at once if they have no gaps.
template <class Whole, class Visit>
void for_each_contiguous(Whole& whole, const mpi::Block& block, Visit visit) {
  const std::size_t length = block.columns == whole.columns ? block.size() : block.columns;
  for (std::size_t done = 0; done < block.size(); done += length) {
    visit(std::span(&whole(block.first_row + done / block.columns, block.first_column), length),
          done);
  }
}

/// Copies a block of `whole` into `message`, so that rank 0 can send it at once.
template <class T>
void pack_block(const matrix::Matrix<T>& whole, const mpi::Block& block, std::span<T> message) {
  for_each_contiguous(whole, block, [&](std::span<const T> contiguous, std::size_t at) {
    std::ranges::copy(contiguous, &message[at]);
  });
}

template <class T>
void unpack_block(std::span<const T> message, const mpi::Block& block, matrix::Matrix<T>& whole) {
  for_each_contiguous(whole, block, [&](std::span<T> contiguous, std::size_t at) {
    std::ranges::copy(message.subspan(at, contiguous.size()), contiguous.data());
  });
}

template <class T>
matrix::Matrix<T> scattered(const matrix::Matrix<T>& whole, const mpi::Block& own) {
  const std::vector<mpi::Block> blocks = mpi::messages::from_all(MPI_COMM_WORLD, own);
  matrix::Matrix<T> values;
  std::vector<T> staging;
  on_every_rank([&] {
    values = {own.rows, own.columns};
    if (is_first_rank()) staging.resize(std::ranges::max(blocks, {}, &mpi::Block::size).size());
  });
  if (!is_first_rank()) {
    mpi::messages::receive(MPI_COMM_WORLD, 0, std::as_writable_bytes(std::span(values.values)));
    return values;
  }
  for (std::size_t rank = 1; rank < blocks.size(); ++rank) {
    const std::span message(staging.data(), blocks[rank].size());
    pack_block(whole, blocks[rank], message);
    mpi::messages::send(MPI_COMM_WORLD, static_cast<int>(rank), std::as_bytes(message));
  }
  pack_block<T>(whole, own, values.values);
  return values;
}

/// Gathers the whole matrix on rank 0. The other ranks get an empty one.
template <class T>
matrix::Matrix<T> gathered(const mpi::Grid& grid, Dimensions dimensions,
                           const matrix::Matrix<T>& own) {
  matrix::Matrix<T> whole;
  std::vector<T> staging;
  on_first_rank([&] {
    whole = {dimensions.rows, dimensions.columns};
    staging.resize(own.values.size());  // No block is larger than the first.
  });
  if (!is_first_rank()) {
    mpi::messages::send(MPI_COMM_WORLD, 0, std::as_bytes(std::span(own.values)));
    return whole;
  }
  unpack_block<T>(own.values, grid.block(dimensions.rows, dimensions.columns), whole);
  for (int rank = 1; rank < grid.rows() * grid.columns(); ++rank) {
    const mpi::Block block = grid.block(dimensions.rows, dimensions.columns, rank);
    const std::span message(staging.data(), block.size());
    mpi::messages::receive(MPI_COMM_WORLD, rank, std::as_writable_bytes(message));
    unpack_block<T>(message, block, whole);
  }
  return whole;
}

}  // namespace

bool on_any_rank(bool holds) {
  return std::ranges::max(mpi::messages::from_all(MPI_COMM_WORLD, holds ? 1 : 0)) != 0;
}

template <Real T>
DistributedInput<T>::DistributedInput(
    std::string path, const std::function<matrix::Matrix<T>(matrix::Digits&)>& read_whole)
    : path_(std::move(path)) {
  on_first_rank([&] {
    if (is_npy(path_) && support::is_file(path_)) {
      support::InputFile file(path_);
      const matrix::NpyHeader& header =
          metadata_.header.emplace(matrix::read_npy_header(file, path_));
      metadata_.dimensions = {header.rows, header.columns};
      metadata_.digits.observe(header.type);
    } else {
      whole_ = read_whole(metadata_.digits);
      metadata_.dimensions = {whole_.rows, whole_.columns};
    }
  });
  mpi::messages::broadcast(MPI_COMM_WORLD, 0, metadata_);
}

template <Real T>
matrix::Matrix<T> DistributedInput<T>::read(const mpi::Block& block) const {
  if (!metadata_.header) return scattered(whole_, block);
  matrix::Matrix<T> values;
  on_every_rank([&] { values = read_npy_block<T>(path_, *metadata_.header, block); });
  return values;
}

template <Real T>
matrix::Matrix<T> DistributedInput<T>::read_own(const mpi::Block& block,
                                                const TableFlags& flags) const {
  if (!metadata_.header) return read(block);  // rank 0 has read it whole, with its notes
  matrix::Matrix<T> values;
  bool has_rounded = false;
  on_every_rank([&] { values = read_npy_block<T>(path_, *metadata_.header, block, &has_rounded); });
  has_rounded = on_any_rank(has_rounded);
  on_first_rank([&] {
    constexpr auto type = matrix::ElementType::of<T>();
    const matrix::ReadOptions options = flags.for_file(path_);
    if (const auto what = matrix::rounded_values(metadata_.header->type, type, has_rounded))
      matrix::note_rounding(options, path_, *what, type);
  });
  return values;
}

template class DistributedInput<float>;
template class DistributedInput<double>;

DistributedOutput::DistributedOutput(std::string path) : path_(std::move(path)) {
  on_first_rank([&] {
    writer_ = writer_for(path_);
    // mpirun may kill a rank without warning, so the temporary file is made again only when it is
    // needed. A pipe has none, and closing it would end its reader.
    if (std::filesystem::exists(path_) && !support::is_file(path_)) return;
    writer_.reset();
    is_for_every_rank_ = is_npy(path_);
  });
  mpi::messages::broadcast(MPI_COMM_WORLD, 0, is_for_every_rank_);
}

template <Real T>
void DistributedOutput::write(const mpi::Grid& grid, Dimensions dimensions,
                              const matrix::Matrix<T>& block) {
  if (is_for_every_rank_) {
    return write_in_place({.rows = dimensions.rows,
                           .columns = dimensions.columns,
                           .type = matrix::ElementType::of<T>()},
                          grid.block(dimensions.rows, dimensions.columns),
                          std::as_bytes(std::span(block.values)));
  }
  const matrix::Matrix<T> whole = gathered(grid, dimensions, block);
  on_first_rank([&] { (writer_ ? std::move(writer_) : writer_for(path_))->write(whole); });
}

template void DistributedOutput::write(const mpi::Grid&, Dimensions, const matrix::Matrix<float>&);
template void DistributedOutput::write(const mpi::Grid&, Dimensions, const matrix::Matrix<double>&);

void DistributedOutput::write_in_place(matrix::NpyHeader header, const mpi::Block& block,
                                       std::span<const std::byte> elements) const {
  header.data_offset = matrix::build_npy_header(header).size();
  std::optional<support::OutputFile> file;
  std::string temporary;
  on_first_rank([&] {
    temporary = file.emplace(path_).temporary();
    write_npy_header(temporary, path_, header);
  });
  mpi::messages::broadcast(MPI_COMM_WORLD, 0, temporary);
  on_every_rank([&] { write_npy_block(temporary, path_, header, block, elements); });
  on_first_rank([&] { file->commit(); });
}

}  // namespace ptxrt::cli
