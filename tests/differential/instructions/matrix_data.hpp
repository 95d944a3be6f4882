// Operands for tensor cores. Each trial has data that shows another part of how they round.
#pragma once

#include "differential/instructions/samples.hpp"

namespace ptxrt::test {

constexpr std::size_t matrix_trials = 10;

enum class Role { a, b, c };

/// The size of a PTX type such as "e4m3". "sparse" is the metadata of a sparse matrix, and
/// "sparse_tf32" that for tf32.
unsigned matrix_type_bits(std::string_view type);

/// 64-bit words full of elements.
Values matrix_data(std::string_view type, Role role, std::size_t trial, std::size_t words);

}  // namespace ptxrt::test
