// The rivals, opened at run time, so that the benchmark builds where they are not installed.
#pragma once

#include <array>
#include <memory>

#include "ptxrt/kernels/lapack.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::bench {

/// Makes a context current for as long as it lives, as peers that call CUDA directly need.
class Current {
 public:
  explicit Current(const Context& context);
  Current(const Current&) = delete;
  Current(Current&&) = delete;
  Current& operator=(const Current&) = delete;
  Current& operator=(Current&&) = delete;
  ~Current();
};

/// cuBLAS in its default mode, in the current context.
class Cublas {
 public:
  explicit Cublas(const Stream& stream);

  /// Queues cublasGemmEx, or its strided batched form, for row-major matrices without gaps.
  template <Real T>
  void multiply(const MatmulShape& shape, const T* a, const T* b, T* c,
                std::size_t batch = 1) const;

  /// Each queues the routine of that name, for row-major matrices without gaps, with alpha 1 and
  /// beta 0.
  template <Real T>
  void trsm(const TrsmShape& shape, const T* a, T* b) const;
  template <Real T>
  void trsm_batched(const TrsmShape& shape, T* const* a, T* const* b) const;
  template <Real T>
  void syrk(const SyrkShape& shape, const T* a, T* c) const;

 private:
  std::shared_ptr<void> handle_;
};

/// cuBLASLt's own choice of algorithm for what Cublas::multiply() computes, with a workspace.
template <Real T>
class CublasLtPlan {
 public:
  /// Its calls go to the context's default stream.
  CublasLtPlan(const Context& context, const MatmulShape& shape, std::size_t batch);

  void multiply(const T* a, const T* b, T* c) const;

 private:
  Stream stream_;
  Buffer<std::byte> workspace_;
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> operation_;
  std::array<std::shared_ptr<void>, 3> layouts_;  ///< Those of B, A and C.
  std::array<std::uint64_t, 12> choice_{};        ///< A cublasLtMatmulHeuristicResult_t.
};

bool has_cusolver();

/// Each opens the library now, which its first use would do otherwise.
void open_cublas();
void open_cusolver();

/// cuSOLVER's Cholesky routines in its faster mode, column-major lower, which is our row-major
/// upper.
template <Real T>
class Cusolver {
 public:
  /// For matrices of order `n`, on the context's default stream.
  Cusolver(const Context& context, std::size_t n);

  /// Each queues its work. The right-hand sides lie one after another.
  void factor(T* a) const;
  void solve(const T* u, T* b, std::size_t columns) const;
  void invert(T* u) const;

  /// The batched calls, which take arrays of pointers. A solve has one right-hand side.
  void factor_batch(const View<T*>& a, const View<int>& infos) const;
  void solve_batch(const View<T*>& u, const View<T*>& b) const;

  /// Waits, and tells whether the last factorisation succeeded.
  [[nodiscard]] bool succeeded() const { return info_.download()[0] == 0; }

  /// Waits, and throws if the last call reported a failure in its `info`.
  void require_success() const;

 private:
  std::shared_ptr<void> handle_;
  Context context_;
  int n_;
  mutable Buffer<T> workspace_;  ///< invert() may need more than factor().
  Buffer<int> info_;
};

/// cuLaunchKernel itself.
using BareLaunch = int(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                       unsigned, CUstream_st*, void**, void**);
BareLaunch* bare_launch();

}  // namespace ptxrt::bench
