// fma.cu for large products on Hopper, with the same arithmetic.

#include "fed.cuh"
