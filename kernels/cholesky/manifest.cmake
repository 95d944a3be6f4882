# The Cholesky kernels, for both the build and the planner.
#
#   cholesky_kernel(<name> ...)  The name is the value of KERNEL in the variants, and src/device/<name>.cu
#                                is the source. Tuning files store it, so a released name never changes.
#   TITLE     what Cholesky::name() calls it
#   KIND      the CholeskyKernel that asks for it
#   MATH      how it multiplies: fma, mma or split
#   PLAN      src/plans/<plan>.cpp plans its launches
#   TARGETS   the architectures of its PTX; by default the oldest that the toolkit supports
#   VARIANTS  the types that it is compiled for

cholesky_kernel(blocked_split TITLE "blocked split" KIND blocked MATH split PLAN blocked TARGETS 90a VARIANTS f32)
cholesky_kernel(blocked_mma TITLE "blocked mma" KIND blocked MATH mma PLAN blocked TARGETS 80 90a VARIANTS f64)
cholesky_kernel(blocked_fma TITLE "blocked fma" KIND blocked MATH fma PLAN blocked TARGETS ${oldest} 80 VARIANTS f32 f64)
cholesky_kernel(per_column TITLE per-column KIND per_column MATH fma PLAN per_column VARIANTS f32 f64)
cholesky_kernel(single_block TITLE single-block KIND single_block MATH fma PLAN single_block VARIANTS f32 f64)

# Kernels with no variants to choose from. They have no plan: src/kernel_set.cpp loads them by name.
lapack_kernel(small TARGETS ${oldest}
  VARIANTS "f32 SIDE=8" "f32 SIDE=16" "f32 SIDE=32" "f64 SIDE=8" "f64 SIDE=16" "f64 SIDE=32")
lapack_kernel(tiles_mma TARGETS 80 90 VARIANTS f64)
lapack_kernel(tiles_fma TARGETS ${oldest} 80 VARIANTS f32 f64)
lapack_kernel(few_columns TARGETS ${oldest} 80 VARIANTS f32 f64)
lapack_kernel(elementwise TARGETS ${oldest} VARIANTS f32 f64)
lapack_kernel(refine TARGETS ${oldest} 80 VARIANTS f64)

# The values of the host-only parameter BAND: the rows in a panel, or 0 for a single panel.
cholesky_panel_heights(0 256 1024 2048)
