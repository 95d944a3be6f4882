// CUDA's handle types, declared as cuda.h and the runtime API declare them: a CUstream_st* is both
// a CUstream and a cudaStream_t.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraphExec_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace ptxrt::detail {

class ContextState;

/// Gives ptxrt's own sources access to the private members of the public classes.
struct Access;

}  // namespace ptxrt::detail
