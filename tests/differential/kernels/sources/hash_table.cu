// Counts keys in a lock-free table. Where a key lands depends on timing; its count does not.
#include "common.cuh"

constexpr unsigned capacity = 512;

struct Slot {
  unsigned tag;  // The key plus one, since zero marks a free slot.
  unsigned count;
};

__global__ void insert(const unsigned* keys, Slot* table, unsigned* /*counts*/) {
  const unsigned tag = keys[thread_index()] + 1;
  for (unsigned probe = mix(0, tag);; ++probe) {
    Slot& slot = table[probe % capacity];
    const unsigned found = atomicCAS(&slot.tag, 0, tag);
    if (found != 0 && found != tag) continue;
    atomicAdd(&slot.count, 1);
    return;
  }
}

__global__ void look_up(const unsigned* keys, const Slot* table, unsigned* counts) {
  const unsigned tag = keys[thread_index()] + 1;
  unsigned probe = mix(0, tag);
  while (table[probe % capacity].tag != tag) ++probe;
  counts[thread_index()] = table[probe % capacity].count;
}
