// Each thread takes one block of sixteen words through SHA-256's compression function.
#include "common.cuh"

__constant__ unsigned initial_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                          0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

__constant__ unsigned round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

__device__ unsigned rotate(unsigned x, int bits) { return x >> bits | x << (32 - bits); }

__device__ void extend(unsigned (&w)[16], int round) {
  const unsigned far = w[(round + 1) % 16];
  const unsigned near = w[(round + 14) % 16];
  w[round % 16] += (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + w[(round + 9) % 16] +
                   (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
}

__device__ void absorb(unsigned (&s)[8], unsigned word) {
  const unsigned choice = (s[4] & s[5]) ^ (~s[4] & s[6]);
  const unsigned majority = (s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]);
  const unsigned sum =
      s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) + choice + word;
  for (int i = 7; i > 0; --i) s[i] = s[i - 1];
  s[4] += sum;
  s[0] = sum + (rotate(s[1], 2) ^ rotate(s[1], 13) ^ rotate(s[1], 22)) + majority;
}

__global__ void sha256(const unsigned* blocks, unsigned* digests) {
  unsigned schedule[16];
  unsigned state[8];
  for (int i = 0; i < 16; ++i) schedule[i] = blocks[thread_index() * 16 + i];
  for (int i = 0; i < 8; ++i) state[i] = initial_state[i];
#pragma unroll 16
  for (int round = 0; round < 64; ++round) {
    if (round >= 16) extend(schedule, round);
    absorb(state, round_constants[round] + schedule[round % 16]);
  }
  for (int i = 0; i < 8; ++i) digests[thread_index() * 8 + i] = initial_state[i] + state[i];
}
