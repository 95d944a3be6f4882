// The kernels of few_columns.cuh. Parameter: REAL.

#include "few_columns.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::potrf;

namespace {

/// With a single row of tiles no block waits for another, and `scratch` is not used.
template <int Columns>
__device__ void substitute(REAL* v, REAL* b, unsigned* scratch, const TrsmParams& params) {
  extern __shared__ __align__(32) unsigned char memory[];
  auto& shared = *reinterpret_cast<FewColumnsStorage<REAL, Columns>*>(memory);
  const unsigned ticket =
      params.order <= tile_side ? blockIdx.x : BlockSync(shared.broadcast).take_ticket(scratch);
  FewColumnsCta<REAL, Columns>(shared, v, b, scratch, params, TrsmJob(params, ticket)).solve();
}

}  // namespace

extern "C" __global__ void __launch_bounds__(tile_threads, sizeof(REAL) == 4 ? 6 : 4)
    cholesky_substitute_one(REAL* v, REAL* b, unsigned* scratch,
                            const __grid_constant__ TrsmParams params) {
  substitute<1>(v, b, scratch, params);
}

extern "C" __global__ void __launch_bounds__(tile_threads)
    cholesky_substitute_few(REAL* v, REAL* b, unsigned* scratch,
                            const __grid_constant__ TrsmParams params) {
  substitute<few_columns>(v, b, scratch, params);
}
