#include "desc.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::ops::potrf {

CholeskyDesc describe(DataType type, const MatrixLayout& matrix) {
  return {type, std::max<Size>(matrix.rows, 1), std::max<Size>(matrix.pitch, 1)};
}

std::string to_string(const CholeskyDesc& desc) {
  using support::format;
  return format("{0} {1}x{1}, lda {2}{3}, workspace limit {4}", name_of(desc.type), desc.n,
                desc.lda, desc.keeps_lower ? ", lower triangle kept" : "",
                support::human_bytes(desc.workspace_limit()));
}

TuningKey tuning_key(const CholeskyDesc& desc) {
  TuningKey key{desc.n};
  if (MatrixLayout{desc.n, desc.n, desc.lda}.has_unaligned_padding(desc.type))
    key.suffix += " unaligned";
  return key;
}

}  // namespace ptxrt::ops::potrf
