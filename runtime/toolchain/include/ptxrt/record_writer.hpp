// The device's side of a RecordList. It includes nothing, so that nvcc and NVRTC read it too; ptxrt
// supplies it to every source that it compiles.
#pragma once

namespace ptxrt {

/// A kernel takes this by value.
template <class T>
struct RecordWriter {
  T* records;
  unsigned long long* attempts;
  unsigned long long capacity;

#ifdef __CUDACC__
  /// Adds a record, from any thread. If the list is full, it is counted as dropped instead.
  __device__ bool append(const T& record) const {
    const unsigned long long place = atomicAdd(attempts, 1ULL);
    if (place < capacity) records[place] = record;
    return place < capacity;
  }
#endif
};

}  // namespace ptxrt
