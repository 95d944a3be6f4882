#pragma once

using U64 = unsigned long long;

constexpr unsigned all_lanes = 0xffffffff;

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned thread_count() { return gridDim.x * blockDim.x; }
__device__ inline unsigned lane() { return threadIdx.x % 32; }
__device__ inline unsigned lanes_below() { return (1U << lane()) - 1; }

/// Folds `value` into a checksum that depends on the order.
__device__ inline unsigned mix(unsigned checksum, unsigned value) {
  const unsigned product = (checksum ^ value) * 0x9e3779b1;
  return product ^ (product >> 15);
}

/// A thread's results: its nth goes to row n of a table that has a column for each thread.
template <class T>
class Column {
 public:
  __device__ explicit Column(T* table) : next_(table + thread_index()) {}

  __device__ void put(T value) {
    *next_ = value;
    next_ += thread_count();
  }

 private:
  T* next_;
};
