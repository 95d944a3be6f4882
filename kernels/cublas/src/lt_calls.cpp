// cublasLtMatmul, whose call is read back from its descriptors.
#include <algorithm>
#include <cstring>

#include "answer.hpp"

namespace ptxrt::cublas {
namespace {

constinit RealFunction get_layout_attribute("cublasLtMatrixLayoutGetAttribute");
constinit RealFunction get_matmul_attribute("cublasLtMatmulDescGetAttribute");

/// Reads the attributes of a call's descriptors, and remembers whether it could.
class Attributes {
 public:
  explicit Attributes(Release release) : release_(release) {}

  /// An attribute that every release has.
  template <class Value, class Attribute>
  Value get(Handle descriptor, Attribute attribute) {
    const auto value = find<Value>(descriptor, attribute);
    are_readable_ = are_readable_ && value;
    return value.value_or(Value{});
  }

  /// Whether an attribute that older releases lack has its default, which is 0.
  template <class Value, class Attribute>
  [[nodiscard]] bool is_unset(Handle descriptor, Attribute attribute) const {
    return find<Value>(descriptor, attribute).value_or(Value{}) == Value{};
  }

  [[nodiscard]] bool are_readable() const { return are_readable_; }

 private:
  template <class Value, class Attribute>
  [[nodiscard]] std::optional<Value> find(Handle descriptor, Attribute attribute) const {
    RealFunction& getter =
        std::is_same_v<Attribute, LayoutAttribute> ? get_layout_attribute : get_matmul_attribute;
    Value value{};
    std::size_t written = 0;
    if (descriptor == nullptr || getter(release_, descriptor, attribute, static_cast<void*>(&value),
                                        sizeof(Value), &written) != Status::success)
      return std::nullopt;
    return value;
  }

  Release release_;
  bool are_readable_ = true;
};

/// A matrix argument, with its cublasLtMatrixLayout_t.
struct LtMatrix {
  const void* data;
  Handle layout;
};

struct LtCall {
  Handle handle;
  Handle operation;
  LtMatrix a;
  LtMatrix b;
  LtMatrix c;
  LtMatrix d;
};

/// Turns an LtCall into a Gemm.
class LtReader {
 public:
  LtReader(Release release, const LtCall& call, Gemm& gemm)
      : attributes_(release), call_(call), gemm_(gemm) {}

  /// Reads only what screen() needs.
  void read_sizes() {
    gemm_.d.type = attributes_.get<ElementType>(call_.d.layout, LayoutAttribute::type);
    gemm_.m = attributes_.get<std::int64_t>(call_.d.layout, LayoutAttribute::rows);
    gemm_.n = attributes_.get<std::int64_t>(call_.d.layout, LayoutAttribute::columns);
    gemm_.count = attributes_.get<int>(call_.d.layout, LayoutAttribute::batch_count);
    const bool is_plain = option<Transpose>(MatmulAttribute::transpose_a) == Transpose::none;
    gemm_.k = attributes_.get<std::int64_t>(
        call_.a.layout, is_plain ? LayoutAttribute::columns : LayoutAttribute::rows);
  }

  /// Reads the rest, and returns any reason to pass the call on.
  std::optional<Outcome> read_details() {
    order_ = attributes_.get<Order>(call_.d.layout, LayoutAttribute::order);
    gemm_.compute = option<ComputeType>(MatmulAttribute::compute_type);
    gemm_.a = matrix(call_.a, gemm_.m, gemm_.k, option<Transpose>(MatmulAttribute::transpose_a));
    gemm_.b = matrix(call_.b, gemm_.k, gemm_.n, option<Transpose>(MatmulAttribute::transpose_b));
    gemm_.c = matrix(call_.c, gemm_.m, gemm_.n, option<Transpose>(MatmulAttribute::transpose_c));
    gemm_.d = matrix(call_.d, gemm_.m, gemm_.n, Transpose::none);
    read_epilogue();
    if (!has_plain_options() || gemm_.c.transpose != Transpose::none) pass(Outcome::other_feature);
    if (option<ElementType>(MatmulAttribute::scale_type) != gemm_.d.type ||
        gemm_.c.type != gemm_.d.type)
      pass(Outcome::other_type);
    if (option<int>(MatmulAttribute::pointer_mode) != host_pointer_mode)
      pass(Outcome::device_scalars);
    if (call_.handle == nullptr || !attributes_.are_readable()) return Outcome::irregular;
    if (order_ == Order::row_major) {
      // A row-major D is the column-major product of the other operand and the first.
      std::swap(gemm_.m, gemm_.n);
      std::swap(gemm_.a, gemm_.b);
    }
    return reason_;
  }

 private:
  template <class Value>
  Value option(MatmulAttribute attribute) {
    return attributes_.get<Value>(call_.operation, attribute);
  }

  void pass(Outcome reason) { reason_ = reason_.value_or(reason); }

  /// Reads a matrix that must be `rows` x `columns` after `transpose`. One that is stored in
  /// another order than D counts as transposed once more.
  Matrix matrix(const LtMatrix& given, std::int64_t rows, std::int64_t columns,
                Transpose transpose) {
    const auto size = [&](LayoutAttribute attribute) {
      return attributes_.get<std::int64_t>(given.layout, attribute);
    };
    const bool is_transposed = transpose != Transpose::none;
    if (is_transposed) std::swap(rows, columns);
    if (size(LayoutAttribute::rows) != rows || size(LayoutAttribute::columns) != columns ||
        attributes_.get<int>(given.layout, LayoutAttribute::batch_count) != gemm_.count ||
        transpose < Transpose::none || transpose > Transpose::conjugate)
      pass(Outcome::irregular);
    const auto order = attributes_.get<Order>(given.layout, LayoutAttribute::order);
    if ((order != Order::column_major && order != Order::row_major) ||
        size(LayoutAttribute::plane_offset) != 0 ||
        !attributes_.is_unset<int>(given.layout, LayoutAttribute::batch_mode))
      pass(Outcome::other_feature);
    return {
        .data = given.data,
        .type = attributes_.get<ElementType>(given.layout, LayoutAttribute::type),
        .ld = size(LayoutAttribute::ld),
        .stride = gemm_.count == 1 ? 0 : size(LayoutAttribute::batch_stride),
        .transpose = is_transposed != (order != order_) ? Transpose::transpose : Transpose::none};
  }

  void read_epilogue() {
    const auto epilogue = option<Epilogue>(MatmulAttribute::epilogue);
    if (epilogue == Epilogue::none) return;
    if (epilogue != Epilogue::bias || order_ != Order::column_major)
      return pass(Outcome::other_feature);
    gemm_.bias = {.data = option<const void*>(MatmulAttribute::bias),
                  .type = gemm_.d.type,
                  .stride = option<std::int64_t>(MatmulAttribute::bias_stride)};
    if (gemm_.bias.data == nullptr) pass(Outcome::irregular);
    const auto type = option<ElementType>(MatmulAttribute::bias_type);
    if (type != default_bias_type && type != gemm_.d.type) pass(Outcome::other_type);
  }

  bool has_plain_options() {
    using enum MatmulAttribute;
    const auto is_null = [&](MatmulAttribute pointer) {
      return attributes_.is_unset<const void*>(call_.operation, pointer);
    };
    return option<int>(fill_mode) == full_fill_mode && option<int>(sm_count_target) == 0 &&
           std::ranges::all_of(
               std::array{a_scale, b_scale, c_scale, d_scale, d_maximum, d_output_scale}, is_null);
  }

  Attributes attributes_;
  LtCall call_;
  Gemm& gemm_;
  Order order_ = Order::column_major;  ///< D's order.
  std::optional<Outcome> reason_;
};

/// The FLOP count of a call with these layouts of A and D.
struct CountedLayouts {
  Release release{};
  LayoutBytes a{};
  LayoutBytes d{};
  double flops = 0;
};

/// A call's FLOP count, from the fewest attributes: A has m x k elements, transposed or not.
[[gnu::noinline]] CountedLayouts count_flops(Release release, Handle a_layout, Handle d_layout) {
  Attributes attributes(release);
  return {release, *static_cast<const LayoutBytes*>(a_layout),
          *static_cast<const LayoutBytes*>(d_layout),
          flops_of(attributes.get<std::int64_t>(a_layout, LayoutAttribute::rows),
                   attributes.get<std::int64_t>(d_layout, LayoutAttribute::columns),
                   attributes.get<std::int64_t>(a_layout, LayoutAttribute::columns),
                   attributes.get<int>(d_layout, LayoutAttribute::batch_count))};
}

/// As count_flops(), whose four calls of cuBLASLt add 2% to a tiny product. So each thread
/// remembers its recent counts, which hold for as long as the layouts have the same bytes.
double lt_flops(Release release, Handle a_layout, Handle d_layout) {
  if (a_layout == nullptr || d_layout == nullptr) return 0;
  static constinit thread_local std::array<CountedLayouts, 13> recent{};
  CountedLayouts& known = recent[reinterpret_cast<std::uintptr_t>(d_layout) % recent.size()];
  if (known.release != release || std::memcmp(&known.a, a_layout, sizeof known.a) != 0 ||
      std::memcmp(&known.d, d_layout, sizeof known.d) != 0)
    known = count_flops(release, a_layout, d_layout);
  return known.flops;
}

Outcome decide_lt_call(Release release, const LtCall& call, Gemm& gemm) {
  LtReader reader(release, call, gemm);
  reader.read_sizes();
  if (const auto reason = screen(gemm)) return *reason;
  if (const auto reason = reader.read_details()) return *reason;
  return try_to_take(gemm);
}

}  // namespace

// clang-format off
PTXRT_EXPORT(libcublasLt, cublasLtMatmul,
  (Handle handle, Handle operation, const void* alpha, const void* a, Handle a_layout,
   const void* b, Handle b_layout, const void* beta, const void* c, Handle c_layout, void* d,
   Handle d_layout, const void* algorithm, void* workspace, std::size_t workspace_bytes,
   CUstream_st* stream),
  (handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, algorithm,
   workspace, workspace_bytes, stream),
  lt_flops(release, a_layout, d_layout),
  decide_lt_call(release,
                 {handle, operation, {a, a_layout}, {b, b_layout}, {c, c_layout}, {d, d_layout}},
                 gemm = {.alpha = alpha, .beta = beta, .stream = stream}))
// clang-format on

}  // namespace ptxrt::cublas
