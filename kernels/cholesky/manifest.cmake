# The Cholesky kernels, for both the build and the planner.
#
#   cholesky_kernel(<name> ...)  The name is the value of KERNEL in the variants, and src/device/<name>.cu
#                                is the source. Tuning files store it, so a released name never changes.
#   TITLE     what Cholesky::name() calls it
#   KIND      the CholeskyKernel that asks for it
#   MATH      how it multiplies: fma, mma or split
#   PLANNER   src/plans/<planner>.cpp plans its launches
#   TARGETS   the architectures of its PTX; by default the oldest that the toolkit supports
#   VARIANTS  the types that it is compiled for

cholesky_kernel(blocked_split TITLE "blocked split" KIND blocked MATH split PLANNER blocked TARGETS 90a VARIANTS f32)
cholesky_kernel(blocked_mma TITLE "blocked mma" KIND blocked MATH mma PLANNER blocked TARGETS 80 90a VARIANTS f64)
cholesky_kernel(blocked_fma TITLE "blocked fma" KIND blocked MATH fma PLANNER blocked TARGETS ${oldest} 80 VARIANTS f32 f64)
cholesky_kernel(per_column TITLE per-column KIND per_column MATH fma PLANNER per_column VARIANTS f32 f64)
cholesky_kernel(single_block TITLE single-block KIND single_block MATH fma PLANNER single_block VARIANTS f32 f64)
