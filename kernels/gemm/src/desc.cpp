#include "desc.hpp"

#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

/// The transposes in the letters of BLAS, such as "NT".
std::string transposes_of(const GemmDesc& desc) {
  return {desc.transpose_a ? 'T' : 'N', desc.transpose_b ? 'T' : 'N'};
}

}  // namespace

GemmDesc describe(DataType type, const MatmulShape& given, std::optional<Size> max_workspace_bytes,
                  const MatmulBatch& batch, Part part) {
  // Taking the shape by value instead makes g++ 12 (-fipa-modref) drop the callers' stores to it.
  MatmulShape shape = given;
  for (Size* size : {&shape.m, &shape.n, &shape.k}) *size = std::max<Size>(*size, 1);
  const auto [a, b, c] = layouts_of(shape);
  GemmDesc desc{.type = type,
                .m = shape.m,
                .n = shape.n,
                .k = shape.k,
                .transpose_a = shape.transpose_a,
                .transpose_b = shape.transpose_b,
                .lda = a.pitch,
                .ldb = b.pitch,
                .ldc = c.pitch,
                .workspace_limit = max_workspace_bytes.value_or(SIZE_MAX),
                .batch = std::max<Size>(batch.count, 1),
                .a_is_shared = batch.stride_a == 0U,
                .b_is_shared = batch.stride_b == 0U,
                .part = part};
  const Size input_bytes = desc.inputs() * size_of(type);
  desc.workspace_limit =
      std::min(desc.workspace_limit, input_bytes + input_bytes / 10 + (Size{64} << 20U));
  return desc;
}

std::string to_string(const GemmDesc& desc) {
  using support::format;
  return format("{} {}x{}x{} {}, lda {}, ldb {}, ldc {}{}{}{}, workspace limit {}",
                name_of(desc.type), desc.m, desc.n, desc.k, transposes_of(desc), desc.lda, desc.ldb,
                desc.ldc, desc.batch == 1 ? "" : format(", batch {}", desc.batch),
                desc.a_is_shared ? ", shared A" : "", desc.b_is_shared ? ", shared B" : "",
                support::human_bytes(desc.workspace_limit));
}

TuningKey tuning_key(const GemmDesc& desc) {
  TuningKey key{{desc.m, desc.n, desc.k}};
  if (desc.transpose_a || desc.transpose_b) key.suffix += " " + transposes_of(desc);
  if (std::ranges::any_of(layouts_of(desc.shape()), [&](const MatrixLayout& matrix) {
        return matrix.has_unaligned_padding(desc.type);
      }))
    key.suffix += " unaligned";
  return key;
}

MatmulShape shape_of(const TuningKey& key) {
  return {static_cast<Size>(key.sizes.x), static_cast<Size>(key.sizes.y),
          static_cast<Size>(key.sizes.z), key.suffix.starts_with(" T"),
          key.suffix.size() > 2 && key.suffix[2] == 'T'};
}

}  // namespace ptxrt::ops::gemm
