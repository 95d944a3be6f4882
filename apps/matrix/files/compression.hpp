// The containers that a matrix file may come in. Each is decompressed into memory before it is
// parsed, so a damaged or oversized one is refused for that cause, and early.
#pragma once

#include "read_state.hpp"

namespace ptxrt::matrix {

/// The content of a gzip file, which may have several members.
std::string gunzip(ByteSource source, const ReadState& state);

/// The .npy file in an .npz archive, which must hold exactly one.
std::string only_array_of_npz(ByteSource source, const ReadState& state);

}  // namespace ptxrt::matrix
