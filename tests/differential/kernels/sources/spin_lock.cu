// Lanes of one warp contend for locks, which ends only if each thread makes progress by itself.
#include "common.cuh"

struct Account {
  unsigned balance;
  unsigned deposits;
};

__device__ void acquire(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) __nanosleep(20);
  __threadfence();
}

__device__ void release(int* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void spin_lock(const unsigned* amounts, int* locks, volatile Account* accounts) {
  const unsigned amount = amounts[thread_index()];
  const unsigned owner = amount % 4;
  acquire(&locks[owner]);
  accounts[owner].balance = accounts[owner].balance + amount;
  accounts[owner].deposits = accounts[owner].deposits + 1;
  release(&locks[owner]);
}
