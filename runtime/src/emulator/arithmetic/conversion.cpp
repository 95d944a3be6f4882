// Conversions between numbers.
#include <limits>

#include "emulator/arithmetic/real.hpp"

namespace ptxrt::emulator {
namespace {

using AnyInteger = TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t,
                            std::int16_t, std::int32_t, std::int64_t>;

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

constexpr auto opcodes = std::to_array<Opcode>({{"cvt", decode_cvt}});

}  // namespace

std::span<const Opcode> conversion_opcodes() { return opcodes; }

}  // namespace ptxrt::emulator
