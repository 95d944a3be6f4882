// C = A B for row-major matrices. docs/matmul.md describes the kernels and their accuracy.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ptxrt/context.hpp"

namespace ptxrt {

namespace detail {
class MatmulPlan;
}

/// A is m x k, B is k x n and C is m x n. Any of them may be 0.
struct MatmulShape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;

  bool operator==(const MatmulShape&) const = default;
};

enum class MatmulKernel {
  automatic,  ///< `split` where it is available and pays, else `fma`.
  split,      ///< FP32 from three FP16 products on tensor cores. For float on Hopper.
  fma,        ///< Plain fused multiply-adds, tiled in registers.
  tiled,      ///< The textbook kernel with shared memory.
  naive,      ///< The textbook kernel without.
};

/// The enumerator's name, but "auto" for `automatic`.
std::string_view to_string(MatmulKernel kernel);

struct MatmulOptions {
  MatmulKernel kernel = MatmulKernel::automatic;
  unsigned tile = 16;  ///< For `tiled` and `naive`: 8, 16 or 32. The block is tile x tile.
  LoadOptions jit{};   ///< For those two, threads_per_block follows the tile unless it is given.
};

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A product of one shape, with its kernel chosen and loaded and its workspace allocated, to be run
/// any number of times. Runs share the workspace, so they must not overlap: keep them on one
/// stream.
template <Real T>
class Matmul {
 public:
  Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options = {});

  /// Queues the product, without allocating or waiting. Each view must have exactly its matrix's
  /// elements, and `c` must not overlap the others.
  void operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                  const Stream& stream = {}) const;

  /// The same from host memory to host memory, complete when it returns.
  void operator()(std::span<const T> a, std::span<const T> b, std::span<T> c) const;

  /// What was chosen; never `automatic`.
  [[nodiscard]] MatmulKernel kernel() const;

  /// The kernel with its type and tile, such as "split f32 128x256".
  [[nodiscard]] std::string name() const;

  /// What the JIT did with the kernel.
  [[nodiscard]] const LoadReport& report() const;

  [[nodiscard]] std::size_t workspace_bytes() const;

 private:
  Context context_;
  MatmulShape shape_;
  std::shared_ptr<const detail::MatmulPlan> plan_;
};

extern template class Matmul<float>;
extern template class Matmul<double>;

/// One product, of device buffers or of host ranges, complete when it returns. It loads its kernel
/// each time; keep a Matmul to run many.
template <class A, class B, class C>
void matmul(const Context& context, const MatmulShape& shape, const A& a, const B& b, C&& c,
            const MatmulOptions& options = {}) {
  using T = std::remove_pointer_t<decltype(std::data(c))>;
  Matmul<T>(context, shape, options)(a, b, std::forward<C>(c));
  context.default_stream().synchronize();
}

}  // namespace ptxrt
