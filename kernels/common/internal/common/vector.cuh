// Vectorised accesses to memory.
#pragma once

#include "common/size.hpp"

namespace ptxrt::ops {

/// Adjacent values that are loaded or stored by one vector instruction.
template <class Real, int Count>
struct alignas(sizeof(Real) * Count) Vector {
  Real values[Count];
};

/// Whether every row of a matrix starts at the alignment of a Vector<Real, Count>.
template <int Count, class Real>
__device__ inline bool is_vector_aligned(const Real* matrix, Size pitch) {
  return reinterpret_cast<Size>(matrix) % (Count * sizeof(Real)) == 0 && pitch % Count == 0;
}

/// Stores a vector in global memory.
template <class Real, int Count>
__device__ inline void store_vector(Vector<Real, Count>& to, const Vector<Real, Count>& from) {
  to = from;
}

/// The overload for two floats, which the compiler would otherwise sometimes store separately.
__device__ inline void store_vector(Vector<float, 2>& to, const Vector<float, 2>& from) {
  asm volatile("st.global.v2.f32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(&to)),
               "f"(from.values[0]), "f"(from.values[1])
               : "memory");
}

/// The caches evict what was loaded as `streaming` first.
enum class Caching { normal, streaming };

/// Loads a value that nothing writes while the kernel runs.
template <Caching Policy, class T>
__device__ inline T load_global(const T* address) {
  return Policy == Caching::streaming ? __ldcs(address) : __ldg(address);
}

__device__ inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace ptxrt::ops
