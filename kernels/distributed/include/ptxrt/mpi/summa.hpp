// C = A B over many ranks, by van de Geijn and Watts's SUMMA.
#pragma once

#include <memory>
#include <span>

#include "ptxrt/kernels/matmul.hpp"
#include "ptxrt/mpi/grid.hpp"

namespace ptxrt::mpi {

struct SummaOptions {
  MatmulOptions local{};  ///< The options of each rank's products. The Summa owns the workspace.

  /// The most columns of A and rows of B that are sent at once; the same on all ranks. 0 means
  /// 1024, or as few as 32 to keep a panel of both within 256 MiB.
  std::size_t panel_width = 0;
};

/// Where one rank's time went. Broadcasts and products overlap, so together they can exceed
/// `wall_ms`.
struct SummaTimes {
  double wall_ms = 0;
  double broadcast_ms = 0;  ///< The host's time in sending and receiving panels.
  double multiply_ms = 0;   ///< The device's time in multiplying panels.
};

/// A product of one shape on a grid, with its kernels loaded and its memory allocated, to be run
/// any number of times. The device holds this rank's block of C, and three panels. Copies share
/// that memory, so calls must not overlap.
template <Real T>
class Summa {
 public:
  /// Collective. `shape` is that of the whole product, without transposes or pitches.
  Summa(const Context& context, const Grid& grid, const MatmulShape& shape,
        const SummaOptions& options = {});

  /// Collective, and complete when it returns. Each span is this rank's Grid::block() of a matrix,
  /// row-major, in host memory.
  SummaTimes operator()(std::span<const T> a, std::span<const T> b, std::span<T> c) const;

  /// This rank's product of the first panel, which tells the kernel and what the JIT did.
  [[nodiscard]] const Matmul<T>& local_product() const;

  [[nodiscard]] std::size_t panel_count() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

extern template class Summa<float>;
extern template class Summa<double>;

}  // namespace ptxrt::mpi
