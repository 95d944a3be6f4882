// Compiler::automatic: when nvcc steps in for NVRTC, and whose errors are shown if both fail.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// Whether nvcc might succeed where NVRTC failed. It would not if only the assembler objected.
bool nvcc_might_help(const CompileError& nvrtc);

/// Whether NVRTC failed on host code or on a host header.
bool has_host_code(const CompileError& nvrtc);

/// The note that says why nvcc compiled a source.
Diagnostic fallback_note(const CompileError& nvrtc, const CompilerInfo& nvcc);

/// Whether NVRTC's errors only come from what it lacks, so that nvcc's tell the true fault.
bool prefers_errors_of(const CompileError& nvcc, const CompileError& nvrtc);

/// For a source that NVRTC failed on, where there is no nvcc: throws an Error of kind no_compiler
/// if the source has host code, since it may well be right.
void throw_if_host_code(const CompileError& nvrtc, const Error& no_nvcc);

}  // namespace ptxrt::detail
