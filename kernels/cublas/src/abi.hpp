// The part of cuBLAS's binary interface that this library reads, which is the same in releases 12
// and 13. The tests make their calls through NVIDIA's headers, and so check these values.
#pragma once

#include <array>
#include <cstdint>

namespace ptxrt::cublas {

/// The major version of cuBLAS that a caller was linked with. One process may have both.
enum class Release { v12 = 12, v13 = 13 };

/// cublasHandle_t, and each of cuBLASLt's handles and descriptors.
using Handle = void*;

/// cublasLtMatrixLayoutOpaque_t, to which a layout's handle points. A caller may supply this memory
/// itself, so it holds the layout's attributes.
using LayoutBytes = std::array<unsigned char, 64>;

/// cublasStatus_t.
enum class Status : int { success = 0, not_initialized = 1, execution_failed = 13 };

/// cublasOperation_t. For real matrices the last two are the same.
enum class Transpose : int { none = 0, transpose = 1, conjugate = 2 };

/// cudaDataType.
enum class ElementType : int { f32 = 0, f64 = 1 };

/// cublasComputeType_t. cuBLAS also takes an ElementType in its place, as callers from before
/// release 11 pass.
enum class ComputeType : int { legacy_f32 = 0, legacy_f64 = 1, f32 = 68, f64 = 70 };

/// cublasGemmAlgo_t. The two defaults are the same from sm_80 on.
enum class Algorithm : int { standard = -1, standard_tensor_op = 99 };

/// The bits of a cublasMath_t that choose the arithmetic. They are 0 in the default mode.
constexpr int math_mode_mask = 0xF;

/// cublasPointerMode_t and cublasLtPointerMode_t.
constexpr int host_pointer_mode = 0;

/// cublasLtMatrixLayoutAttribute_t.
enum class LayoutAttribute : int {
  type = 0,
  order = 1,
  rows = 2,
  columns = 3,
  ld = 4,
  batch_count = 5,
  batch_stride = 6,
  plane_offset = 7,
  batch_mode = 8,
};

/// cublasLtOrder_t.
enum class Order : int { column_major = 0, row_major = 1 };

/// cublasLtMatmulDescAttributes_t.
enum class MatmulAttribute : int {
  compute_type = 0,
  scale_type = 1,
  pointer_mode = 2,
  transpose_a = 3,
  transpose_b = 4,
  transpose_c = 5,
  fill_mode = 6,
  epilogue = 7,
  bias = 8,
  bias_stride = 10,
  sm_count_target = 15,
  a_scale = 17,
  b_scale = 18,
  c_scale = 19,
  d_scale = 20,
  d_maximum = 21,
  bias_type = 26,
  d_output_scale = 36,
};

/// cublasLtEpilogue_t.
enum class Epilogue : std::uint32_t { none = 1, bias = 4 };

/// CUBLAS_FILL_MODE_FULL.
constexpr int full_fill_mode = 2;

/// The value of MatmulAttribute::bias_type that stands for D's type.
constexpr ElementType default_bias_type{-1};

}  // namespace ptxrt::cublas
