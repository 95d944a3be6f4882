// A low-latency hand-off of values from one block to blocks that wait for them, such as the strips
// of a diagonal tile's factor. A flag would cost a fence and a second round trip to memory. Instead
// each value is its own flag: its memory starts as zero bits, and a zero is sent as -0.
#pragma once

#include "common/vector.cuh"
#include "layout.hpp"

namespace ptxrt::ops::potrf {

template <class Real>
using Four = Vector<Real, 4>;

/// Each thread of the sending block sends four values at a time, and the thread with the same index
/// in each receiving block gets them.
template <class Real>
class Handoff {
 public:
  __device__ explicit Handoff(Four<Real>* slots) : next_(slots + threadIdx.x) {}

  __device__ void send(Four<Real> four) {
    for (Real& value : four.values) value = value == 0 ? -Real{0} : value;
    store(four);
    next_ += tile_threads;
  }

  /// Starts the read that receive() completes.
  __device__ void prefetch() { load(arrived_); }

  __device__ Four<Real> receive() {
    while (is_blank(arrived_.values[0]) | is_blank(arrived_.values[1]) |
           is_blank(arrived_.values[2]) | is_blank(arrived_.values[3]))
      prefetch();
    next_ += tile_threads;
    return arrived_;
  }

 private:
  static __device__ bool is_blank(float value) { return __float_as_int(value) == 0; }
  static __device__ bool is_blank(double value) { return __double_as_longlong(value) == 0; }

  __device__ Size address() const { return __cvta_generic_to_global(next_); }

  // clang-format off
  __device__ void store(const Four<float>& from) const {
    const auto& [a, b, c, d] = from.values;
    asm volatile("st.relaxed.gpu.global.v4.f32 [%0], {%1, %2, %3, %4};"
                 :: "l"(address()), "f"(a), "f"(b), "f"(c), "f"(d));
  }
  __device__ void store(const Four<double>& from) const {
    const auto& [a, b, c, d] = from.values;
    asm volatile("st.relaxed.gpu.global.v2.f64 [%0], {%1, %2};\n"
                 "st.relaxed.gpu.global.v2.f64 [%0 + 16], {%3, %4};"
                 :: "l"(address()), "d"(a), "d"(b), "d"(c), "d"(d));
  }
  __device__ void load(Four<float>& to) const {
    auto& [a, b, c, d] = to.values;
    asm volatile("ld.relaxed.gpu.global.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(a), "=f"(b), "=f"(c), "=f"(d) : "l"(address()));
  }
  __device__ void load(Four<double>& to) const {
    auto& [a, b, c, d] = to.values;
    asm volatile("ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%4];\n"
                 "ld.relaxed.gpu.global.v2.f64 {%2, %3}, [%4 + 16];"
                 : "=d"(a), "=d"(b), "=d"(c), "=d"(d) : "l"(address()));
  }
  // clang-format on

  Four<Real>* next_;
  Four<Real> arrived_;
};

}  // namespace ptxrt::ops::potrf
