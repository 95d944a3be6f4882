// A product, as every kernel is told of it. NVRTC reads this file too, so it includes nothing.
#pragma once

namespace ptxrt::gemm {

using Size = decltype(sizeof(0));

/// A *line* is a row of A or a column of B, and the *depth* runs along K. These are the steps in
/// memory along the two, in elements; one of them is 1.
struct Strides {
  Size line;
  Size depth;
};

/// C = alpha A B + beta C. C is row-major; the strides hold the others' layout and transposition.
struct Problem {
  Size m;
  Size n;
  Size k;
  Strides a;
  Strides b;
  Size ldc;
  double alpha;
  double beta;
};

}  // namespace ptxrt::gemm
