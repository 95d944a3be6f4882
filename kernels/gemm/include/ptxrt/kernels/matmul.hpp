// GEMM: C = alpha A B + beta C for row-major matrices. docs/matmul.md describes the kernels and
// their accuracy.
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

namespace ops::gemm {
class MatmulState;
}

/// A is m x k, B is k x n and C is m x n. m, n and k may each be 0.
struct MatmulShape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;

  bool transpose_a = false;  ///< Memory holds A's transpose, which is k x m.
  bool transpose_b = false;  ///< Memory holds B's transpose, which is n x k.

  /// The leading dimensions: the elements from one stored row's start to the next. With 0 the
  /// matrix is contiguous, and must fill its view or span exactly; otherwise it need only fit.
  std::size_t lda = 0;
  std::size_t ldb = 0;
  std::size_t ldc = 0;

  bool operator==(const MatmulShape&) const = default;
};

/// Many products of one shape.
struct MatmulBatch {
  std::size_t count = 1;  ///< It may be 0, and at most 2^28.

  /// The elements from one product's matrix to the next. By default each matrix follows the last
  /// stored row of the one before. With 0, all products share that operand. No two products may
  /// share an element of C.
  std::optional<std::size_t> stride_a{};
  std::optional<std::size_t> stride_b{};
  std::optional<std::size_t> stride_c{};

  bool operator==(const MatmulBatch&) const = default;
};

enum class MatmulKernel {
  automatic,  ///< The fastest of split, int8, mma and fma for the device and the shape.
  split,      ///< FP32 from three FP16 products on tensor cores. For float on Hopper.
  mma,        ///< Tensor cores from sm_80: three FP16 or TF32 products for float, one for double.
  fma,        ///< Plain fused multiply-adds.
  tiled,      ///< The textbook kernel with shared memory.
  naive,      ///< The textbook kernel without shared memory.
  int8,       ///< FP64 from exact INT8 products on tensor cores. For double from sm_80.
};

/// The enumerator's name, but "auto" for `automatic`.
std::string_view to_string(MatmulKernel kernel);

struct MatmulOptions {
  MatmulKernel kernel = MatmulKernel::automatic;

  /// The side of the square block of `tiled` and `naive`: 8, 16 or 32, and by default 16.
  std::optional<unsigned> tile{};

  /// JIT options. For `tiled` and `naive`, threads_per_block is tile x tile unless it is given.
  LoadOptions jit{};

  Variant variant{};  ///< Only variants with these values are considered; see Blas::variants().
  TuningResults tuning{};  ///< Earlier tuning results, from Blas::tuning() or a file.

  /// The workspace never exceeds this size, nor 1.1 times the size of A and B plus 64 MiB. A call
  /// on host memory has one workspace for each subproblem in flight.
  std::optional<std::size_t> max_workspace_bytes{};

  /// If false, each call on device memory must bring a workspace of its own.
  bool allocate_workspace = true;

  /// The device memory that a call on host memory may allocate; by default 80% of what is free. If
  /// the whole product needs more, a Matmul allocates its workspace only at a call on device
  /// memory.
  std::optional<std::size_t> max_device_bytes{};
};

struct MatmulCall {
  double alpha = 1;  ///< With 0, the values of A and B play no part.
  double beta = 0;   ///< With 0, C is never read.
  Stream stream{};

  /// A workspace to use instead of the Matmul's or the Blas's own, so that calls on device memory
  /// can overlap. It must be aligned to 16 bytes.
  View<std::byte> workspace{};
};

/// A product or a batch of one shape, with its kernel chosen and loaded, to be run any number of
/// times. Copies share the workspace. Calls that use that workspace must not overlap: keep them on
/// one stream.
template <Real T>
class Matmul {
 public:
  Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options = {});

  /// Queues the product, without allocating or waiting. C must share no element with A or B.
  void operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                  const MatmulCall& call = {}) const;

  /// Queues a batch without strides, given an array in device memory with a pointer to each
  /// product's matrix. ptxrt cannot check those pointers, nor keep their memory alive.
  void operator()(const View<const T* const>& a, const View<const T* const>& b,
                  const View<T* const>& c, const MatmulCall& call = {}) const;

  /// Computes the product of matrices in host memory. It starts after the stream's earlier work,
  /// and is complete when it returns. The matrices pass through the device in subproblems, so they
  /// need not fit there. The first such call allocates device buffers, which the Matmul keeps.
  void operator()(std::span<const T> a, std::span<const T> b, std::span<T> c,
                  const MatmulCall& call = {}) const;

  /// The kernel that calls on device memory use; never `automatic`.
  [[nodiscard]] MatmulKernel kernel() const;

  /// The kernel's name with its type and tile, such as "split f32 128x256".
  [[nodiscard]] std::string name() const;

  /// The variant, and why it was chosen.
  [[nodiscard]] const Selection& selection() const;

  /// The report of the kernel's load, with any JIT time and log.
  [[nodiscard]] const LoadReport& report() const { return selection().module().report(); }

  /// The size of the workspace that a call on device memory needs.
  [[nodiscard]] std::size_t workspace_bytes() const;

 private:
  friend class Blas;
  explicit Matmul(std::shared_ptr<ops::gemm::MatmulState> state) : state_(std::move(state)) {}

  std::shared_ptr<ops::gemm::MatmulState> state_;
};

extern template class Matmul<float>;
extern template class Matmul<double>;

/// Products of any shape and type, as through a BLAS handle. It keeps the kernels that it has
/// loaded, and remembers its choices. Copies share everything, and any thread may use them.
class Blas {
 public:
  explicit Blas(const Context& context, const MatmulOptions& options = {});

  /// Queues a product. The first call with a shape may load a kernel and allocate a larger
  /// workspace; repeated calls do neither. Calls that use the Blas's workspace must not overlap.
  void matmul(const MatmulShape& shape, const View<const float>& a, const View<const float>& b,
              const View<float>& c, const MatmulCall& call = {}) const;
  void matmul(const MatmulShape& shape, const View<const double>& a, const View<const double>& b,
              const View<double>& c, const MatmulCall& call = {}) const;

  /// Like matmul(), for a strided batch.
  void matmul_batched(const MatmulShape& shape, const MatmulBatch& batch,
                      const View<const float>& a, const View<const float>& b, const View<float>& c,
                      const MatmulCall& call = {}) const;
  void matmul_batched(const MatmulShape& shape, const MatmulBatch& batch,
                      const View<const double>& a, const View<const double>& b,
                      const View<double>& c, const MatmulCall& call = {}) const;

  /// Like matmul(), for arrays in device memory with a pointer to each product's matrix. ptxrt
  /// cannot check those pointers, nor keep their memory alive.
  void matmul_batched(const MatmulShape& shape, const View<const float* const>& a,
                      const View<const float* const>& b, const View<float* const>& c,
                      const MatmulCall& call = {}) const;
  void matmul_batched(const MatmulShape& shape, const View<const double* const>& a,
                      const View<const double* const>& b, const View<double* const>& c,
                      const MatmulCall& call = {}) const;

  /// A Matmul that shares these kernels, and has a workspace of its own.
  template <Real T>
  [[nodiscard]] Matmul<T> plan(const MatmulShape& shape) const;
  template <Real T>
  [[nodiscard]] Matmul<T> plan_batched(const MatmulShape& shape, const MatmulBatch& batch) const;

  /// The variants that the device and the options allow.
  template <Real T>
  [[nodiscard]] std::vector<Variant> variants() const;

  /// Autotunes: times the variants that suit the shape, on random matrices. Later products of a
  /// similar shape use the winner.
  template <Real T>
  TuneReport tune(const MatmulShape& shape, const TuneOptions& options = {}) const;
  template <Real T>
  TuneReport tune_batched(const MatmulShape& shape, const MatmulBatch& batch,
                          const TuneOptions& options = {}) const;

  /// The tuning results passed to the constructor, plus those measured since.
  [[nodiscard]] TuningResults tuning() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// Computes one product, of device buffers or of host ranges, and waits for it. It loads its kernel
/// each time; keep a Matmul or a Blas to run many.
template <class A, class B, class C>
void matmul(const Context& context, const MatmulShape& shape, const A& a, const B& b, C&& c,
            const MatmulOptions& options = {}) {
  using T = std::remove_pointer_t<decltype(std::data(c))>;
  Matmul<T>(context, shape, options)(a, b, std::forward<C>(c));
  context.default_stream().synchronize();
}

}  // namespace ptxrt
