__device__ double root_of(double value) { return sqrt(value); }
