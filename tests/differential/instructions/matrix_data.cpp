#include "differential/instructions/matrix_data.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>

namespace ptxrt::test {
namespace {

struct MatrixElement {
  unsigned bits;
  unsigned exponent_bits = 0;  ///< 0 for integers.
};

MatrixElement matrix_element(std::string_view type) {
  static const std::map<std::string_view, MatrixElement> elements{
      {"f16", {16, 5}},  {"bf16", {16, 8}}, {"tf32", {32, 8}},   {"f32", {32, 8}},
      {"f64", {64, 11}}, {"e4m3", {8, 4}},  {"e5m2", {8, 5}},    {"s32", {32}},
      {"s8", {8}},       {"u8", {8}},       {"s4", {4}},         {"u4", {4}},
      {"b1", {1}},       {"sparse", {4}},   {"sparse_tf32", {4}}};
  return elements.at(type);
}

enum class Trial {
  narrow,
  positive,
  wide,
  subnormal,
  overflow,
  special,
  mostly_zero,
  zeros,
  underflow,
  vanishing
};

bool draws_zero(Role role, Trial trial, std::mt19937_64& engine) {
  if (trial == Trial::zeros) return role != Role::b;
  if (trial == Trial::vanishing) return role == Role::c;
  if (trial == Trial::mostly_zero) return role == Role::a && engine() % 8 != 0;
  return (trial == Trial::special || trial == Trial::underflow) && engine() % 3 == 0;
}

std::uint64_t float_element(MatrixElement element, Role role, Trial trial,
                            std::mt19937_64& engine) {
  const unsigned fraction_bits = element.bits - 1 - element.exponent_bits;
  const int bias = (1 << (element.exponent_bits - 1)) - 1;
  const auto draw = [&](int count) { return static_cast<int>(engine() % count); };
  const auto around = [&](int exponent, int spread) {
    return bias + exponent - spread + draw(2 * spread + 1);
  };
  std::uint64_t fraction = engine() >> (64 - fraction_bits);
  int biased = around(0, 2);
  if (trial == Trial::positive) biased = around(0, 0);
  if (trial == Trial::wide) biased = around(-2, 7);
  if (trial == Trial::subnormal) biased = role == Role::b ? around(3, 3) : draw(3);
  if (trial == Trial::overflow) biased = around(role == Role::c ? bias : bias / 2 - 1, 1);
  if (trial == Trial::underflow) biased = role == Role::c ? draw(2) : around(-bias / 2 - 6, 4);
  if (trial == Trial::vanishing) biased = around(-bias / 2 - (bias > 15 ? 14 : 7), 2);
  if (trial == Trial::mostly_zero)
    biased = role == Role::b ? around(bias / 2, bias / 2) : around(-12, 8);
  biased = std::clamp(biased, 0, 2 * bias);
  if (trial == Trial::special && draw(40) == 0) {
    biased = 2 * bias + 1;
    fraction =
        std::array<std::uint64_t, 4>{0, 0, 1, (std::uint64_t{1} << fraction_bits) - 1}.at(draw(4));
  }
  const bool is_zero = draws_zero(role, trial, engine);
  const bool is_negative = trial == Trial::zeros ? role != Role::b && draw(32) != 0
                                                 : trial != Trial::positive && draw(2) == 0;
  const std::uint64_t size =
      is_zero ? 0 : static_cast<std::uint64_t>(biased) << fraction_bits | fraction;
  return (is_negative ? std::uint64_t{1} << (element.bits - 1) : 0) | size;
}

std::uint64_t other_element(std::string_view type, Trial trial, std::mt19937_64& engine) {
  if (type == "sparse") return std::array{0x4, 0x8, 0x9, 0xC, 0xD, 0xE}.at(engine() % 6);
  if (type == "sparse_tf32") return engine() % 2 == 0 ? 0x4 : 0xE;
  if (type == "s32" && trial == Trial::overflow) return 0x7FFF'FF80 + engine() % 0x100;
  return engine() >> (64 - matrix_type_bits(type));
}

}  // namespace

unsigned matrix_type_bits(std::string_view type) { return matrix_element(type).bits; }

Values matrix_data(std::string_view type, Role role, std::size_t trial, std::size_t words) {
  static std::map<std::tuple<std::string, Role, std::size_t>, Values> made;
  Values& data = made[{std::string(type), role, trial}];
  if (data.size() < words) {
    const MatrixElement element = matrix_element(type);
    std::mt19937_64 engine(3 * trial + static_cast<std::size_t>(role));
    data.assign(words, 0);
    for (std::uint64_t& word : data) {
      for (unsigned shift = 0; shift < 64; shift += element.bits) {
        word |= (element.exponent_bits != 0
                     ? float_element(element, role, static_cast<Trial>(trial), engine)
                     : other_element(type, static_cast<Trial>(trial), engine))
                << shift;
      }
    }
  }
  return {data.begin(), data.begin() + static_cast<std::ptrdiff_t>(words)};
}

}  // namespace ptxrt::test
