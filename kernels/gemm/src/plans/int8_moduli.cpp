#include "int8_moduli.hpp"

#include <array>
#include <cmath>
#include <span>

#include "support/fork.hpp"

namespace ptxrt::ops::int8 {
namespace {

__extension__ using Wide = __int128;

/// The largest numbers up to 256 that are pairwise coprime, taken greedily.
constexpr std::array<int, max_moduli> coprime_moduli{256, 255, 253, 251, 247, 241, 239, 233,
                                                     229, 227, 223, 217, 211, 199, 197, 193};

Modulus describe_modulus(int value) {
  const auto power = [&](int bits) { return static_cast<unsigned>((Wide{1} << bits) % value); };
  Modulus modulus{value, 1 / static_cast<float>(value), {}, value - power(31), value - power(63)};
  for (int byte = 0; byte < 8; ++byte)
    modulus.byte_weights[byte / 4] |= power(8 * byte) << (byte % 4 * 8);
  return modulus;
}

void split_into(Limbs& limbs, Wide value) {
  constexpr Wide base = Wide{1} << limb_bits;
  for (double& limb : limbs) {
    const Wide above = (value + base / 2) >> limb_bits;
    limb = static_cast<double>(&limb == &limbs[2] ? value : value - above * base);
    value = above;
  }
}

Basis make_basis(unsigned count) {
  Wide product = 1;
  for (const int modulus : std::span(coprime_moduli).first(count)) product *= modulus;
  // The gap to P / 2 covers the rounding of the inputs, and lets the top limb alone decide the
  // multiple of P to subtract.
  const auto real = static_cast<double>(product);
  Basis basis{count, std::sqrt(0.498 * real), std::ldexp(1 / real, 2 * limb_bits), {}, {}};
  split_into(basis.product, product);
  for (unsigned i = 0; i < count; ++i) {
    const Wide others = product / coprime_moduli.at(i);
    Wide weight = others;
    while (weight % coprime_moduli.at(i) != 1) weight += others;
    split_into(basis.weights[i], weight > product / 2 ? weight - product : weight);
  }
  return basis;
}

}  // namespace

const ModuliTable& moduli_table() {
  return support::singleton([] {
    ModuliTable table{};
    for (unsigned i = 0; i < max_moduli; ++i)
      table.moduli[i] = describe_modulus(coprime_moduli.at(i));
    for (int level = 0; level < levels; ++level)
      table.bases[level] = make_basis(level_moduli[level]);
    return table;
  });
}

}  // namespace ptxrt::ops::int8
