# The GEMM kernels, for both the build and the planner.
#
#   gemm_kernel(<name> ...)  The name is the value of KERNEL in the variants. Tuning files store the
#                            variants, so a released name or parameter never changes.
#   KIND      the MatmulKernel that asks for it
#   PLAN      src/plans/<plan>.cpp plans its launches
#   SOURCE    its file in src/device/, if that is not <name>.cu
#   TARGETS   the architectures of its PTX; by default the oldest that the toolkit supports
#   NEEDS     the Feature that a device must have; required if TARGETS leave out the oldest
#   MIN_K     below this K, FP32 by fused multiply-adds is more accurate, so `automatic` avoids it
#   FOLDS     its plan can compute just one triangle of C, for SYRK
#   VARIANTS  each is a type and the macros that the source is compiled with
#   TILES     variants that have a TileShape, which give the source ROWS and COLUMNS
#
# cp.async's copies of single elements pass through L1, so a tile whose stages take all of an SM's
# shared memory is slow on unaligned operands.
#
# Of two variants with the same estimated time, the earlier is chosen. The prefix fed_ means
# warp-specialised: a producer warpgroup feeds the consumers. The FP16 split falls back on the f32
# 128x128 tile of fma, and Cholesky's SYRK uses the 128x128 tile of fed_mma.

gemm_kernel(split KIND split PLAN split TARGETS 90a NEEDS wgmma MIN_K 64 FOLDS
  VARIANTS "f32 COLUMNS=128" "f32 COLUMNS=256")

gemm_kernel(overlapped KIND split PLAN overlapped TARGETS 90a NEEDS wgmma MIN_K 64
  VARIANTS "f32")

gemm_kernel(fused KIND split PLAN fused TARGETS 90a NEEDS wgmma MIN_K 64
  VARIANTS "f32")

gemm_kernel(resident KIND split PLAN resident TARGETS 90a NEEDS wgmma MIN_K 64
  VARIANTS "f32 STREAM=a" "f32 STREAM=b")

gemm_kernel(streamed KIND split PLAN streamed TARGETS 90a NEEDS wgmma MIN_K 64
  VARIANTS "f32 STREAM=a" "f32 STREAM=b")

gemm_kernel(split_mma KIND mma PLAN split TARGETS 80 NEEDS tensor_cores MIN_K 256
  VARIANTS "f32")

gemm_kernel(int8 KIND int8 PLAN int8 TARGETS 90a NEEDS wgmma FOLDS
  VARIANTS "f64")

gemm_kernel(int8_mma KIND int8 PLAN int8 TARGETS 80 NEEDS tensor_cores
  VARIANTS "f64")

gemm_kernel(fed_mma KIND mma PLAN tma_mma SOURCE tma_mma TARGETS 90a NEEDS wgmma FOLDS TILES
  "f64 tile=128x128x16 warp=64x32 stages=6 blocks_per_sm=1"
  "f64 tile=64x128x16 warp=32x32 stages=6 blocks_per_sm=1"
  "f64 tile=128x64x16 warp=32x32 stages=6 blocks_per_sm=1"
  "f64 tile=64x64x16 warp=32x32 stages=5 blocks_per_sm=2"
  "f64 tile=32x128x16 warp=32x32 stages=4 blocks_per_sm=2"
  "f64 tile=128x32x16 warp=32x32 stages=4 blocks_per_sm=2")

gemm_kernel(fed_fma KIND fma PLAN persistent SOURCE persistent_fma TARGETS 90a NEEDS wgmma FOLDS TILES
  "f32 tile=128x256x16 warp=64x64 stages=5 blocks_per_sm=1")

gemm_kernel(mma KIND mma PLAN multistage TARGETS 80 90 NEEDS tensor_cores MIN_K 32 TILES
  "f32 tile=128x64x32 warp=64x32 stages=3 blocks_per_sm=2"
  "f32 tile=64x64x32 warp=32x32 stages=3 blocks_per_sm=3"
  "f32 tile=32x32x64 warp=16x16 stages=3 blocks_per_sm=4"
  "f32 tile=128x32x32 warp=32x32 stages=3 blocks_per_sm=3"
  "f32 tile=16x128x32 warp=16x32 stages=3 blocks_per_sm=3"
  "f32 tile=64x16x64 warp=16x16 stages=3 blocks_per_sm=3"
  "f32 tile=16x16x64 warp=16x16 stages=3 blocks_per_sm=8"
  "f64 tile=64x64x16 warp=32x32 stages=3 blocks_per_sm=3"
  "f64 tile=32x32x32 warp=16x16 stages=3 blocks_per_sm=4"
  "f64 tile=16x64x32 warp=16x16 stages=3 blocks_per_sm=3"
  "f64 tile=64x16x32 warp=16x16 stages=3 blocks_per_sm=3"
  "f64 tile=16x16x32 warp=16x16 stages=3 blocks_per_sm=8"
  "f64 tile=16x32x16 warp=16x32 stages=2 blocks_per_sm=14"
  "f64 tile=32x16x16 warp=32x16 stages=2 blocks_per_sm=14")

gemm_kernel(fma KIND fma PLAN multistage TARGETS ${oldest} 80 TILES
  "f32 tile=128x128x16 warp=64x32 stages=3 blocks_per_sm=2"
  "f32 tile=64x64x16 warp=32x32 stages=3 blocks_per_sm=4"
  "f32 tile=32x32x32 warp=16x16 stages=3 blocks_per_sm=6"
  "f32 tile=16x16x16 warp=16x16 stages=2 blocks_per_sm=28"
  "f32 tile=16x32x16 warp=16x32 stages=2 blocks_per_sm=24"
  "f32 tile=32x16x16 warp=32x16 stages=2 blocks_per_sm=24"
  "f32 tile=64x32x16 warp=32x32 stages=2 blocks_per_sm=10"
  "f64 tile=64x64x16 warp=32x32 stages=2 blocks_per_sm=3"
  "f64 tile=16x16x16 warp=16x16 stages=2 blocks_per_sm=20")

gemm_kernel(thin KIND fma PLAN thin TARGETS ${oldest} 90
  VARIANTS "f32 FEW=1" "f32 FEW=4" "f64 FEW=1" "f64 FEW=4")

gemm_kernel(tiled KIND tiled PLAN textbook
  VARIANTS "f32 TILE=8" "f32 TILE=16" "f32 TILE=32" "f64 TILE=8" "f64 TILE=16" "f64 TILE=32")

gemm_kernel(naive KIND naive PLAN textbook
  VARIANTS "f32 TILE=8" "f32 TILE=16" "f32 TILE=32" "f64 TILE=8" "f64 TILE=16" "f64 TILE=32")
