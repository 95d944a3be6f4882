// Blocks of a .npy file, by MPI-IO. Each rank opens the file by itself, so that nothing here waits
// for another rank: a collective call would, for ever, where only some can reach the file.
#pragma once

#include <filesystem>

#include "matrix/matrix.hpp"
#include "matrix/npy.hpp"
#include "ptxrt/mpi/grid.hpp"

namespace ptxrt::cli {

/// Reads a block as float or double, converting from the file's order and element type. Sets
/// `*has_rounded`, if given, when the conversion changes a value.
template <class T>
matrix::Matrix<T> read_npy_block(const std::string& path, const matrix::NpyHeader& header,
                                 const mpi::Block& block, bool* has_rounded = nullptr);

/// Writes the header into a file that exists, and closes it. This must come before any rank writes:
/// on a network file system, a late write to the first page can undo another machine's.
void write_npy_header(const std::filesystem::path& path, const std::string& name,
                      const matrix::NpyHeader& header);

/// Writes a block into an existing file, in the layout that `header` gives. Errors call the file
/// `name`.
void write_npy_block(const std::filesystem::path& path, const std::string& name,
                     const matrix::NpyHeader& header, const mpi::Block& block,
                     std::span<const std::byte> elements);

}  // namespace ptxrt::cli
