#include "matrix/fragments.hpp"

#include <cstring>

#include "arithmetic/float_modifiers.hpp"
#include "failure.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

std::optional<MatrixShape> parse_matrix_shape(std::string_view text) {
  std::array<unsigned, 3> sizes{};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!support::consume(text, std::array{".m", "n", "k"}.at(i))) return std::nullopt;
    const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
    sizes.at(i) = support::parse_number<unsigned>(digits).value_or(0);
    if (sizes.at(i) == 0 || sizes.at(i) > 256) return std::nullopt;
    text.remove_prefix(digits.size());
  }
  return text.empty() ? std::optional(MatrixShape{sizes[0], sizes[1], sizes[2]}) : std::nullopt;
}

bool types_agree(const MatrixForm& form) {
  using enum MatrixType;
  const auto is_narrow_float = [](MatrixType type) { return type <= e5m2; };
  const auto is_narrow_integer = [](MatrixType type) { return type >= s8 && type <= b1; };
  if (bits_of(form.a) != bits_of(form.b)) return false;
  if (form.d == s32) return form.c == s32 && is_narrow_integer(form.a) && is_narrow_integer(form.b);
  if (form.d == f64) return form.c == f64 && form.a == f64;
  return (form.d == f16 || form.d == f32) && (form.c == f16 || form.c == f32) &&
         is_narrow_float(form.a) && is_narrow_float(form.b);
}

std::vector<ptx::Operand> fragment_of(Decoder& decoder, std::size_t operand, std::size_t count) {
  decoder.require_all_taken();
  auto registers = decoder.elements(decoder.operand(operand));
  if (registers.size() == count) return registers;
  decoder.invalid(support::format("operand {} of '{}' has {} registers, but its shape needs {}",
                                  operand + 1, decoder.opcode(), registers.size(), count));
}

}  // namespace

MatrixShape take_matrix_shape(Decoder& decoder) {
  for (const std::string_view modifier : decoder.modifiers()) {
    if (const auto shape = parse_matrix_shape(modifier)) {
      decoder.take(modifier);
      return *shape;
    }
  }
  decoder.unsupported();
}

std::optional<MatrixType> take_matrix_type(Decoder& decoder) {
  constexpr auto names =
      std::to_array<std::string_view>({".f16", ".bf16", ".tf32", ".e4m3", ".e5m2", ".f32", ".f64",
                                       ".s8", ".u8", ".s4", ".u4", ".b1", ".s32"});
  const auto index = decoder.take_next_of(names);
  return index ? std::optional(static_cast<MatrixType>(*index)) : std::nullopt;
}

MatrixType require_matrix_type(Decoder& decoder) {
  const auto type = take_matrix_type(decoder);
  if (!type) decoder.unsupported();
  return *type;
}

void finish_form(Decoder& decoder, MatrixForm& form) {
  form.saturates = form.d == MatrixType::s32 && decoder.take(".satfinite");
  if (form.a == MatrixType::b1) {
    form.uses_xor = decoder.take(".xor");
    decoder.ignore({".and", ".popc"});
  }
  if (form.d == MatrixType::f64) form.rounding = take_rounding(decoder).value_or(Rounding{});
  const std::size_t words = form.k_bytes() / word_bytes(form.a);
  if (!types_agree(form) || !std::has_single_bit(form.k) || words < 4 || words > 16)
    decoder.unsupported();
}

std::vector<Slot> source_registers(Decoder& decoder, std::size_t operand, std::size_t count) {
  std::vector<Slot> slots;
  for (const ptx::Operand& part : fragment_of(decoder, operand, count)) {
    const std::size_t bytes = part.kind == ptx::Operand::Kind::f64 ? 8 : 4;
    slots.push_back(decoder.source(part, {"", ptx::Type::Kind::bits, bytes}));
  }
  return slots;
}

std::vector<Slot> destination_registers(Decoder& decoder, std::size_t operand, std::size_t count) {
  std::vector<Slot> slots;
  for (const ptx::Operand& part : fragment_of(decoder, operand, count))
    slots.push_back(decoder.destination(part));
  return slots;
}

// The large arrays are left uninitialised, and only the part that the shape has is used.
WarpTile::WarpTile(Warp& warp, const MatrixForm& form, unsigned rows, unsigned columns)
    : warp_(warp), form_(form), groups_(rows / 8), columns_(columns) {
  std::fill(a_.rows.begin() + rows, a_.rows.end(), KVector{});
}

void WarpTile::load_vectors(std::span<const Slot> registers, unsigned groups, KVector* vectors,
                            Origin* origins) {
  for (std::size_t i = 0; i < registers.size(); ++i) {
    const RegisterRow& values = warp_[registers[i]];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const auto [vector, word] = operand_place(i, lane, groups);
      std::byte* const to = vectors[vector].data();
      form_.a == MatrixType::f64 ? std::memcpy(to + std::size_t{8} * word, &values[lane], 8)
                                 : std::memcpy(to + std::size_t{4} * word, &values[lane], 4);
    }
    if (warp_.sanitizer() == nullptr) continue;
    for_each_lane(warp_.shadow().undefined_lanes(registers[i]), [&](unsigned lane) {
      origins[operand_place(i, lane, groups).vector] = warp_.shadow().origin_of(registers[i], lane);
      has_undefined_ = true;
    });
  }
}

void WarpTile::load_a(std::span<const Slot> registers) {
  load_vectors(registers, groups_, a_.rows.data(), row_origins_.data());
}

void WarpTile::load_b(std::span<const Slot> registers, unsigned first) {
  load_vectors(registers, 1, &b_.at(first), &column_origins_.at(first));
}

void WarpTile::spoil_row(unsigned row, Origin origin) {
  row_origins_.at(row) = origin;
  has_undefined_ = true;
}

void WarpTile::spoil_column(unsigned column, Origin origin) {
  column_origins_.at(column) = origin;
  has_undefined_ = true;
}

/// Of every four units of a row, two are stored, and two bits of metadata say where each belongs. A
/// unit is a byte, or two bytes for elements of 16 or 32 bits.
void WarpTile::expand_sparse_a(Slot metadata, unsigned selector) {
  const std::size_t unit = bits_of(form_.a) > 8 ? 2 : 1;
  const auto stored_units = static_cast<unsigned>(form_.k_bytes() / 2 / unit);
  const unsigned first_lane = selector * stored_units / 8 % 4;
  for (unsigned row = 0; row < tile_rows; ++row) {
    const KVector stored = std::exchange(a_.rows[row], {});
    a_.absent[row] = ~std::uint64_t{0};
    for (unsigned i = 0; i < stored_units; ++i) {
      // With units of two bytes a lane has some of both its rows, and otherwise a part of one.
      const unsigned lane = unit == 2 ? i / 8 : row / 8 + i / 16 * 2;
      const unsigned bit = unit == 2 ? row / 8 * 16 + i % 8 * 2 : i % 16 * 2;
      const std::size_t at =
          (std::size_t{i} / 2 * 4 +
           (warp_[metadata][std::size_t{row} % 8 * 4 + first_lane + lane] >> bit & 3U)) *
          unit;
      std::copy_n(&stored[i * unit], unit, &a_.rows[row][at]);
      a_.absent[row] &= ~(ones(static_cast<unsigned>(unit)) << at);
    }
  }
}

void WarpTile::multiply(std::span<const Slot> c, std::span<const Slot> d) {
  const std::size_t elements = std::size_t{groups_} * 8 * columns_ / warp_size;
  if (c.empty() || groups_ == 1) std::fill_n(sums_.begin(), columns_, AccumulatorColumn{});
  const bool c_is_packed = form_.c == MatrixType::f16;
  for (std::size_t i = 0; i < elements && !c.empty(); ++i) {
    const RegisterRow& values = warp_[c[c_is_packed ? i / 2 : i]];
    const auto [row, column] = accumulator_place(i, 0, groups_);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      sums_[column + lane % 4 * 2][row + lane / 4] =
          c_is_packed ? values[lane] >> (i % 2 * 16) & 0xFFFFU : values[lane];
    }
  }
  multiply_accumulate(form_, a_, std::span(b_).first(columns_), std::span(sums_).first(columns_));
  const bool d_is_packed = form_.d == MatrixType::f16;
  for (std::size_t i = 0; i < elements; ++i) {
    RegisterRow& values = warp_[d[d_is_packed ? i / 2 : i]];
    const auto [row, column] = accumulator_place(i, 0, groups_);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const std::uint64_t sum = sums_[column + lane % 4 * 2][row + lane / 4];
      values[lane] = d_is_packed && i % 2 != 0 ? values[lane] | sum << 16U : sum;
    }
  }
  if (warp_.sanitizer() != nullptr && (has_undefined_ || warp_.shadow().has_undefined()))
    follow_undefined(c, d);
}

void WarpTile::follow_undefined(std::span<const Slot> c, std::span<const Slot> d) {
  RegisterShadow& shadow = warp_.shadow();
  const std::size_t elements = std::size_t{groups_} * 8 * columns_ / warp_size;
  std::vector<std::pair<LaneMask, Origin>> results(d.size(), {0, defined});
  for (std::size_t i = 0; i < elements; ++i) {
    auto& [lanes, latest] = results[i * d.size() / elements];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const auto [row, column] = accumulator_place(i, lane, groups_);
      const Origin origin =
          std::max({row_origins_[row], column_origins_[column],
                    c.empty() ? defined : shadow.origin_of(c[i * c.size() / elements], lane)});
      if (origin == defined) continue;
      lanes |= 1U << lane;
      latest = origin;
    }
  }
  for (std::size_t i = 0; i < d.size(); ++i) {
    shadow.set(d[i], all_lanes, defined);
    shadow.set(d[i], results[i].first, results[i].second);
  }
}

}  // namespace ptxrt::emulator
