#include "verify_blocks.hpp"

#include <algorithm>

#include "../job.hpp"
#include "messages.hpp"

namespace ptxrt::cli {
namespace {

void add_to(matrix::Matrix<double>& sums, const matrix::Matrix<double>& terms) {
  for (std::size_t i = 0; i < sums.values.size(); ++i) sums.values[i] += terms.values[i];
}

/// Collective. Calls `visit(left, right, first)` with each slice of K of the A and B that `block`
/// needs. The slices are read again from the inputs, so that a bug in SUMMA's broadcasts cannot
/// affect the reference too. A slice is no larger than a rank's share of the inputs.
template <Real T, class Visit>
void for_each_k_slice(const DistributedInput<T>& a, const DistributedInput<T>& b,
                      const mpi::Block& block, Visit visit) {
  const std::size_t k = a.dimensions().columns;
  const std::size_t ranks = mpi::messages::size_of(MPI_COMM_WORLD);
  const std::size_t slice_k = std::min<std::size_t>((k + ranks - 1) / ranks, 2048);
  for (std::size_t done = 0; done < k; done += slice_k) {
    const std::size_t width = std::min(slice_k, k - done);
    const matrix::Matrix<T> left = a.read({block.first_row, done, block.rows, width});
    const matrix::Matrix<T> right = b.read({done, block.first_column, width, block.columns});
    on_every_rank([&] { visit(left, right, done); });
  }
}

}  // namespace

template <Real T>
matrix::Verdict verify_blocks(const DistributedInput<T>& a, const DistributedInput<T>& b,
                              const std::optional<DistributedInput<double>>& expected,
                              const mpi::Block& block, const matrix::Matrix<T>& c,
                              matrix::Arithmetic arithmetic) {
  matrix::Matrix<double> reference;
  matrix::Matrix<double> magnitudes;
  if (expected) reference = expected->read(block);
  on_every_rank([&] {
    if (!expected) reference = {block.rows, block.columns};
    magnitudes = {block.rows, block.columns};
  });

  for_each_k_slice(a, b, block, [&](const auto& left, const auto& right, std::size_t) {
    if (!expected) add_to(reference, matrix::reference_product(left, right));
    add_to(magnitudes, matrix::product_of_magnitudes(left, right));
  });

  matrix::ProductVerifier<T> verifier(c, reference, magnitudes, a.dimensions().columns,
                                      expected ? std::optional(expected->digits()) : std::nullopt);
  if (on_any_rank(verifier.needs_recheck())) {
    for_each_k_slice(a, b, block, [&](const auto& left, const auto& right, std::size_t first) {
      verifier.gather(left, right, first);
    });
  }
  matrix::Verdict own;
  on_every_rank([&] { own = verifier.verdict(arithmetic); });
  if (own.first_bad) {
    own.first_bad->row += block.first_row;
    own.first_bad->column += block.first_column;
  }
  matrix::Verdict all;
  for (const matrix::Verdict& each : mpi::messages::from_all(MPI_COMM_WORLD, own)) all.merge(each);
  return all;
}

#define PTXRT_INSTANTIATE(T)                                                                     \
  template matrix::Verdict verify_blocks(const DistributedInput<T>&, const DistributedInput<T>&, \
                                         const std::optional<DistributedInput<double>>&,         \
                                         const mpi::Block&, const matrix::Matrix<T>&,            \
                                         matrix::Arithmetic)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::cli
