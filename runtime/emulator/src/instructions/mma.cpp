// mma and mma.sp: a warp multiplies matrices that are in its registers.
#include "arithmetic/float_modifiers.hpp"
#include "matrix/fragments.hpp"

namespace ptxrt::emulator {
namespace mma_family {
namespace {

struct Mma {
  MatrixForm form;
  unsigned rows;
  std::vector<Slot> d{};
  std::vector<Slot> a{};
  std::vector<Slot> b{};
  std::vector<Slot> c{};
  Slot metadata = no_slot;
  unsigned selector = 0;
  bool a_is_row_major = true;
  bool b_is_row_major = false;
};

void run_mma(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const auto& mma = details_of<Mma>(in);
  WarpTile tile(warp, mma.form, mma.rows, 8);
  tile.load_a(mma.a);
  if (mma.metadata != no_slot) tile.expand_sparse_a(mma.metadata, mma.selector);
  tile.load_b(mma.b, 0);
  tile.multiply(mma.c, mma.d);
}

/// Volta's m8n8k4 for f16: four products, each in the lanes 4 q to 4 q + 3 and 16 above those. An
/// H100 computes it by fused multiply-adds, and adds C last.
class QuadPair {
 public:
  QuadPair(const Mma& mma, Warp& warp, unsigned lane)
      : mma_(mma), warp_(warp), first_(lane & 12U) {}

  /// The place of a lane's element in an accumulator of this type.
  static AccumulatorPlace place_of(MatrixType type, unsigned lane, unsigned i) {
    const unsigned upper = lane / 16 * 4;
    if (type == MatrixType::f16) return {lane % 4 + upper, i};
    return {(lane & 1U) + (i & 2U) + upper, (i & 5U) + (lane & 2U)};
  }

  [[nodiscard]] float result(AccumulatorPlace at) const {
    float sum = mma_.form.d == MatrixType::f16 ? -0.0F : 0.0F;
    for (unsigned k = 0; k < 4; ++k)
      sum = std::fma(operand(mma_.a, mma_.a_is_row_major, at.row, k),
                     operand(mma_.b, !mma_.b_is_row_major, at.column, k), sum);
    if (mma_.form.c == MatrixType::f16)
      return sum + half(mma_.c, lane_of(at.row, at.row % 4), at.column);
    const Slot c = mma_.c[(at.column & 5U) + (at.row & 2U)];
    return sum + from_bits<float>(warp_[c][lane_of(at.row, (at.row & 1U) + (at.column & 2U))]);
  }

 private:
  [[nodiscard]] unsigned lane_of(unsigned vector, unsigned within) const {
    return first_ + vector / 4 * 16 + within;
  }

  [[nodiscard]] float half(const std::vector<Slot>& registers, unsigned lane, unsigned i) const {
    return static_cast<float>(
        f16_format.value_of(warp_[registers[i / 2]][lane] >> (i % 2 * 16) & 0xFFFFU));
  }

  [[nodiscard]] float operand(const std::vector<Slot>& registers, bool is_k_major, unsigned vector,
                              unsigned k) const {
    return is_k_major ? half(registers, lane_of(vector, vector % 4), k)
                      : half(registers, lane_of(vector, k), vector % 4);
  }

  const Mma& mma_;
  Warp& warp_;
  unsigned first_;
};

void run_quad_pairs(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const auto& mma = details_of<Mma>(in);
  std::array<RegisterRow, 8> results{};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned i = 0; i < 8; ++i) {
      const float sum = QuadPair(mma, warp, lane).result(QuadPair::place_of(mma.form.d, lane, i));
      if (mma.form.d == MatrixType::f32) results.at(i)[lane] = f32_format.rounded(sum);
      if (mma.form.d == MatrixType::f16)
        results.at(i / 2)[lane] |= f16_format.rounded(sum) << (i % 2 * 16);
    }
  }
  for (std::size_t i = 0; i < mma.d.size(); ++i) warp[mma.d[i]] = results.at(i);
}

void decode_quad_pairs(Decoder& d, Mma mma) {
  const auto count = [&](MatrixType type) -> std::size_t {
    if (type != MatrixType::f16 && type != MatrixType::f32) d.unsupported();
    return bits_of(type) / 4;
  };
  mma.d = destination_registers(d, 0, count(mma.form.d));
  mma.a = source_registers(d, 1, 2);
  mma.b = source_registers(d, 2, 2);
  mma.c = source_registers(d, 3, count(mma.form.c));
  emit_for_whole_warp(d, {.handler = run_quad_pairs, .immediate = d.keep(std::move(mma))});
}

/// mma[.sp].SHAPE.row.col.D.A.B.C d, a, b, c[, metadata, selector]
void decode_mma(Decoder& d) {
  d.ignore({".sync", ".aligned"});
  const bool is_sparse = d.take_one_of({".sp", ".sp::ordered_metadata"}).has_value();
  const auto [m, n, k] = take_matrix_shape(d);
  Mma mma{{.k = k}, m};
  MatrixForm& form = mma.form;
  for (MatrixType* type : {&form.d, &form.a, &form.b, &form.c}) *type = require_matrix_type(d);
  constexpr auto layouts = std::to_array<std::string_view>({".row", ".col"});
  mma.a_is_row_major = d.take_next_of(layouts) == 0U;
  mma.b_is_row_major = d.take_next_of(layouts) == 0U;
  if (m == 8 && n == 8 && k == 4 && form.a == MatrixType::f16)
    return decode_quad_pairs(d, std::move(mma));

  form.widens_fp8 = is_fp8(form.a);
  finish_form(d, form);
  const std::size_t stored_bytes = form.k_bytes() / (is_sparse ? 2 : 1);
  const bool fits =
      form.a == MatrixType::f64 ? !is_sparse : stored_bytes == 16 || stored_bytes == 32;
  if ((m != 16 && (m != 8 || is_sparse)) || n != 8 || !fits || !mma.a_is_row_major ||
      mma.b_is_row_major)
    d.unsupported();
  mma.d = destination_registers(d, 0, accumulator_registers(form.d, m, n));
  mma.a = source_registers(d, 1, operand_registers(form.a, m, stored_bytes));
  mma.b = source_registers(d, 2, operand_registers(form.b, n, form.k_bytes()));
  mma.c = source_registers(d, 3, accumulator_registers(form.c, m, n));
  if (is_sparse) {
    mma.metadata = d.source(d.operand(4), ptx_type<std::uint32_t>());
    mma.selector = d.operand(5).value % 4;
  }
  d.set_flow(DataFlow::Kind::transfer);
  emit_for_whole_warp(d, {.handler = run_mma, .immediate = d.keep(std::move(mma))});
}

constexpr auto opcodes = std::to_array<Opcode>({{"mma", decode_mma}});

}  // namespace
}  // namespace mma_family

std::span<const Opcode> mma_opcodes() { return mma_family::opcodes; }

}  // namespace ptxrt::emulator
