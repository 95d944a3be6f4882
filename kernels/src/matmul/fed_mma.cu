// mma.cu for large products of doubles on Hopper, with the same arithmetic.

#include "fed.cuh"
