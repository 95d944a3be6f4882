// blocked.cuh and substitute.cuh by fused multiply-adds, for any GPU and for the emulator.

#define ENGINE fma
#include "blocked.cuh"
#include "substitute.cuh"
