// Initialised constant and global variables, some of which hold the addresses of others.
#include "common.cuh"

struct Node {
  const Node* next;
  short weight;
  signed char tag;
  float scale;
};

__constant__ short primes[8] = {2, -3, 5, -7, 11, -13};
__constant__ double thirds[2][2] = {{1.0 / 3, 2.0 / 3}, {4.0 / 3, 5.0 / 3}};

__device__ Node tail{nullptr, -300, 'c', 0.25F};
__device__ Node middle{&tail, 20, -2, 1.5F};
__device__ Node head{&middle, 1, 'a', -8};

__device__ const char* words[] = {"warp", "block", "grid"};
__device__ unsigned ledger[8] = {100, 200, 300};
__device__ unsigned* ledger_halves[] = {ledger, &ledger[4]};

__global__ void deposit(const unsigned* values, unsigned* /*results*/) {
  const unsigned value = values[thread_index()];
  atomicAdd(&ledger_halves[value % 2][value / 2 % 4], value);
}

__global__ void globals(const unsigned* values, unsigned* results) {
  Column column(results);
  const unsigned value = values[thread_index()];
  column.put(primes[value % 8] + static_cast<int>(1e6 * thirds[value / 8 % 2][value / 16 % 2]));
  column.put(ledger[value % 8]);

  unsigned checksum = value;
  for (const Node* node = &head; node != nullptr; node = node->next)
    checksum = mix(checksum, static_cast<int>(node->weight * node->scale) + node->tag);
  column.put(checksum);
  for (const char* letter = words[value % 3]; *letter != 0; ++letter)
    checksum = mix(checksum, *letter);
  column.put(checksum);
}
