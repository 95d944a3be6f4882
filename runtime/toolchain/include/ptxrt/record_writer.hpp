// The device side of a RecordList. This header includes nothing, so that nvcc and NVRTC can read it
// too. ptxrt makes it available to every source that it compiles.
#pragma once

namespace ptxrt {

/// The handle through which a kernel appends to a RecordList. Pass it by value.
template <class T>
struct RecordWriter {
  T* records;
  unsigned long long* attempts;
  unsigned long long capacity;

#ifdef __CUDACC__
  /// Appends a record, from any thread. If the list is full, counts the record as dropped and
  /// returns false.
  __device__ bool append(const T& record) const {
    const unsigned long long place = atomicAdd(attempts, 1ULL);
    if (place < capacity) records[place] = record;
    return place < capacity;
  }
#endif
};

}  // namespace ptxrt
