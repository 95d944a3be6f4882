// C = alpha A B + beta C for row-major matrices. docs/matmul.md describes the kernels and their
// accuracy.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ptxrt/family.hpp"
#include "ptxrt/kernels/real.hpp"

namespace ptxrt {

namespace gemm {
class Planner;
class Product;
}  // namespace gemm

/// A is m x k, B is k x n and C is m x n. Any of them may be 0.
struct MatmulShape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;

  bool transpose_a = false;  ///< Memory holds A's transpose, which is k x m.
  bool transpose_b = false;  ///< Memory holds B's transpose, which is n x k.

  /// Elements from one stored row's start to the next. With 0 the rows have no gaps, and the matrix
  /// must fill its view or span exactly; otherwise it need only fit.
  std::size_t lda = 0;
  std::size_t ldb = 0;
  std::size_t ldc = 0;

  bool operator==(const MatmulShape&) const = default;
};

enum class MatmulKernel {
  automatic,  ///< The fastest of the next three for the device and the shape.
  split,      ///< FP32 from three FP16 products on tensor cores. For float on Hopper.
  mma,        ///< Tensor cores from sm_80: three TF32 products for float, one product for double.
  fma,        ///< Plain fused multiply-adds.
  tiled,      ///< The textbook kernel with shared memory.
  naive,      ///< The textbook kernel without.
};

/// The enumerator's name, but "auto" for `automatic`.
std::string_view to_string(MatmulKernel kernel);

struct MatmulOptions {
  MatmulKernel kernel = MatmulKernel::automatic;

  /// For `tiled` and `naive` alone: 8, 16 or 32, and by default 16. The block is tile x tile.
  std::optional<unsigned> tile{};
  LoadOptions jit{};  ///< For those two, threads_per_block follows the tile unless it is given.

  Variant variant{};  ///< Only variants with these values are considered; see Blas::variants().
  TuningResults tuning{};  ///< From Blas::tuning().

  /// The workspace never exceeds this, nor 1.1 times the size of A and B plus 64 MiB. A call on
  /// host memory has one for each panel in flight.
  std::optional<std::size_t> max_workspace_bytes{};

  /// If false, each call on device memory must bring a workspace of its own.
  bool allocate_workspace = true;

  /// What a call on host memory may allocate on the device; by default 80% of what is free. If the
  /// whole product needs more, a Matmul allocates its workspace only at a call on device memory.
  std::optional<std::size_t> max_device_bytes{};
};

struct MatmulCall {
  double alpha = 1;  ///< With 0, the values of A and B play no part.
  double beta = 0;   ///< With 0, C is never read.
  Stream stream{};

  /// Used instead of the plan's own, so that calls on device memory can overlap. It must be aligned
  /// to 16 bytes.
  View<std::byte> workspace{};
};

/// A product of one shape, with its kernel chosen and loaded, to be run any number of times. Copies
/// share the workspace. Calls that use it must not overlap: keep them on one stream.
template <Real T>
class Matmul {
 public:
  Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options = {});

  /// Queues the product, without allocating or waiting. C must share no element with A or B.
  void operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                  const MatmulCall& call = {}) const;

  /// The same from host memory to host memory: it starts after the stream's earlier work, and is
  /// complete when it returns. The matrices pass through the device in panels, so they need not fit
  /// there. The first such call allocates the buffers for that, and the Matmul keeps them.
  void operator()(std::span<const T> a, std::span<const T> b, std::span<T> c,
                  const MatmulCall& call = {}) const;

  /// What was chosen for device memory; never `automatic`.
  [[nodiscard]] MatmulKernel kernel() const;

  /// The kernel with its type and tile, such as "split f32 128x256".
  [[nodiscard]] std::string name() const;

  /// The variant, and why it was chosen.
  [[nodiscard]] const Selection& selection() const;

  /// What the JIT did with the kernel.
  [[nodiscard]] const LoadReport& report() const { return selection().module().report(); }

  [[nodiscard]] std::size_t workspace_bytes() const;

 private:
  friend class Blas;
  explicit Matmul(std::shared_ptr<gemm::Product> product) : product_(std::move(product)) {}

  std::shared_ptr<gemm::Product> product_;
};

extern template class Matmul<float>;
extern template class Matmul<double>;

/// Products of any shape and type, as through a BLAS handle. It loads each kernel once and
/// remembers its choices. Copies share everything, and any thread may use them.
class Blas {
 public:
  explicit Blas(const Context& context, const MatmulOptions& options = {});

  /// Queues a product. The first of a shape may load a kernel, and may wait for the device while it
  /// enlarges the workspace; repeats do neither. Calls that use that workspace must not overlap.
  void matmul(const MatmulShape& shape, const View<const float>& a, const View<const float>& b,
              const View<float>& c, const MatmulCall& call = {}) const;
  void matmul(const MatmulShape& shape, const View<const double>& a, const View<const double>& b,
              const View<double>& c, const MatmulCall& call = {}) const;

  /// A Matmul that shares these kernels, and has a workspace of its own.
  template <Real T>
  [[nodiscard]] Matmul<T> plan(const MatmulShape& shape) const;

  /// Those that the device and the options allow.
  template <Real T>
  [[nodiscard]] std::vector<Variant> variants() const;

  /// Measures the variants that suit the shape, on random matrices. Later choices follow the
  /// winner.
  template <Real T>
  TuneReport tune(const MatmulShape& shape, const TuneOptions& options = {}) const;

  /// The results that it was given, and its own.
  [[nodiscard]] TuningResults tuning() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// One product, of device buffers or of host ranges, complete when it returns. It loads its kernel
/// each time; keep a Matmul or a Blas to run many.
template <class A, class B, class C>
void matmul(const Context& context, const MatmulShape& shape, const A& a, const B& b, C&& c,
            const MatmulOptions& options = {}) {
  using T = std::remove_pointer_t<decltype(std::data(c))>;
  Matmul<T>(context, shape, options)(a, b, std::forward<C>(c));
  context.default_stream().synchronize();
}

}  // namespace ptxrt
