// Moves, and conversions between numbers and between address spaces.
#include <limits>

#include "emulator/instructions/real.hpp"

namespace ptxrt::emulator {
namespace {

using OperandKind = ptx::Operand::Kind;
using AnyInteger = TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t,
                            std::int16_t, std::int32_t, std::int64_t>;

/// mov.b64 d, {a, b} and its reverse. `mode` is the number of parts, and `immediate` their width.
template <bool Packs>
void move_parts(const Instruction& in, Warp& warp, LaneMask lanes) {
  const std::uint64_t mask = (std::uint64_t{1} << in.immediate) - 1;
  for_each_lane(lanes, [&](unsigned lane) {
    std::uint64_t whole = Packs ? 0 : warp[in.slots[0]][lane];
    for (unsigned i = 0; i < in.mode; ++i) {
      std::uint64_t& part = warp[in.slots.at(i + 1)][lane];
      if (Packs) whole |= (part & mask) << (i * in.immediate);
      if (!Packs) part = (whole >> (i * in.immediate)) & mask;
    }
    if (Packs) warp[in.slots[0]][lane] = whole;
  });
}

void decode_mov(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.require_all_taken();
  d.require_operands(2);
  if (type.size > sizeof(std::uint64_t)) d.unsupported();
  const bool packs = d.operand(1).kind == OperandKind::vector;
  if (!packs && d.operand(0).kind != OperandKind::vector) {
    return compute_on(d, {d.destination(d.operand(0)), d.source(d.operand(1), type)},
                      [](std::uint64_t bits) { return bits; });
  }

  const auto& parts = d.operand(packs ? 1 : 0).parts;
  if (parts.size() != 2 && parts.size() != 4) d.unsupported();
  const ptx::Type part_type{"", ptx::Type::Kind::bits, type.size / parts.size()};
  Instruction instruction{
      .action = packs ? move_parts<true> : move_parts<false>,
      .slots = {packs ? d.destination(d.operand(0)) : d.source(d.operand(1), type)},
      .immediate = 8 * part_type.size,
      .mode = static_cast<std::uint32_t>(parts.size())};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    instruction.slots.at(i + 1) = packs ? d.source(parts[i], part_type) : d.destination(parts[i]);
  }
  d.emit(instruction);
}

/// .rni, .rzi, .rmi and .rpi, in the mode bits above those of real.hpp.
template <class T>
T rounded_to_whole(Mode mode, T value) {
  switch (mode.value >> real_mode_bits) {
    case 1:
      return std::nearbyint(value);
    case 2:
      return std::trunc(value);
    case 3:
      return std::floor(value);
    case 4:
      return std::ceil(value);
    default:
      return value;
  }
}

/// Out of range saturates. NaN gives 0 from an f32, and only the top bit from an f64 or to 64 bits.
template <class To, class From>
To to_integer(From whole) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(whole)) {
    return sizeof(To) == 8 || sizeof(From) == 8 ? from_bits<To>(std::uint64_t{1} << (width<To> - 1))
                                                : To{0};
  }
  if (whole >= static_cast<From>(Limits::max())) return Limits::max();
  return whole <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(whole);
}

template <class To, class From>
To converted(Mode mode, From value) {
  if constexpr (std::is_floating_point_v<From>)
    value = rounded_to_whole(mode, flushed(mode, value));
  if constexpr (std::is_floating_point_v<To>) {
    return finished(mode, static_cast<To>(value));
  } else if constexpr (std::is_floating_point_v<From>) {
    return to_integer<To>(value);
  } else {
    if ((mode.value & saturate) == 0 || std::in_range<To>(value)) return static_cast<To>(value);
    return value > 0 ? std::numeric_limits<To>::max() : std::numeric_limits<To>::min();
  }
}

template <class Visit>
void with_number_type(const Decoder& d, const ptx::Type& type, Visit visit) {
  if (type.kind == ptx::Type::Kind::floating) return with_type(Reals{}, d, type, visit);
  with_type(AnyInteger{}, d, type, visit);
}

void decode_cvt(Decoder& d) {
  d.take(".rn");
  const auto whole = d.take_one_of({".rni", ".rzi", ".rmi", ".rpi"});
  const std::uint32_t modifiers = take_real_mode(d) | (whole ? *whole + 1 : 0) << real_mode_bits;
  const ptx::Type to = d.take_type();
  const ptx::Type from = d.take_type();
  with_number_type(d, to, [&]<class To>(To) {
    with_number_type(d, from, [&]<class From>(From) {
      compute(
          d, [](Mode mode, From value) { return converted<To>(mode, value); }, modifiers);
    });
  });
}

void decode_cvta(Decoder& d) {
  const bool to_space = d.take(".to");
  const Address window = window_of(d.take_space());
  if (!d.take(".u64")) d.unsupported();
  d.require_operands(2);
  compute_on(d,
             {d.destination(d.operand(0)), d.source(d.operand(1), ptx_type<Address>()),
              d.scopes().constant(to_space ? 0 - window : window)},
             [](Address address, Address shift) { return address + shift; });
}

constexpr auto opcodes =
    std::to_array<Opcode>({{"mov", decode_mov}, {"cvt", decode_cvt}, {"cvta", decode_cvta}});

}  // namespace

std::span<const Opcode> conversion_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
