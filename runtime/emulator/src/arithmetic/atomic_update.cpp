#include "atomic_update.hpp"

#include <atomic>

#include "arithmetic/float_modifiers.hpp"

namespace ptxrt::emulator {
namespace update_family {
namespace {

using Change = decltype(AtomicUpdate::change);

template <class T, auto Operation>
std::uint64_t typed(std::uint64_t old, std::uint64_t b, std::uint64_t c, bool /*flushes*/) {
  return to_bits(Operation(from_bits<T>(old), from_bits<T>(b), from_bits<T>(c)));
}

template <class T>
std::uint64_t add_floats(std::uint64_t old, std::uint64_t b, std::uint64_t /*c*/, bool flushes) {
  const Mode mode{flushes ? flush_to_zero : 0};
  return to_bits(
      stored_result(mode, flushed(mode, from_bits<T>(old)) + flushed(mode, from_bits<T>(b))));
}

/// Works on a pair of 16-bit floats. For a single one, only the lower half is stored.
template <const FloatFormat& Format, auto Operation>
std::uint64_t on_halves(std::uint64_t old, std::uint64_t b, std::uint64_t /*c*/, bool /*flushes*/) {
  const auto half = [&](unsigned shift) {
    return Format.rounded(
        Operation(Format.value_of(old >> shift & 0xFFFFU), Format.value_of(b >> shift & 0xFFFFU)));
  };
  return half(16) << 16U | half(0);
}

template <const FloatFormat& Format>
Change change_of_halves(AtomicOp op) {
  constexpr auto sum = [](double a, double b) { return a + b; };
  constexpr auto least = [](double a, double b) { return extremum<false>({}, a, b); };
  constexpr auto greatest = [](double a, double b) { return extremum<true>({}, a, b); };
  if (op == AtomicOp::add) return on_halves<Format, sum>;
  if (op == AtomicOp::min) return on_halves<Format, least>;
  return op == AtomicOp::max ? on_halves<Format, greatest> : nullptr;
}

Change change_of_floats(AtomicOp op, const ptx::Type& type) {
  if (type.name.starts_with("f16")) return change_of_halves<f16_format>(op);
  if (type.name.starts_with("bf16")) return change_of_halves<bf16_format>(op);
  if (op != AtomicOp::add) return nullptr;
  return type.size == sizeof(float) ? add_floats<float> : add_floats<double>;
}

constexpr auto add = [](auto old, auto b, auto) { return to_bits(old) + to_bits(b); };
constexpr auto smaller = [](auto old, auto b, auto) { return std::min(old, b); };
constexpr auto larger = [](auto old, auto b, auto) { return std::max(old, b); };
constexpr auto increment = [](auto old, auto b, auto) { return old >= b ? 0 : to_bits(old) + 1; };
constexpr auto decrement = [](auto old, auto b, auto) {
  return old == 0 || old > b ? to_bits(b) : to_bits(old) - 1;
};
constexpr auto bit_and = [](auto old, auto b, auto) { return old & b; };
constexpr auto bit_or = [](auto old, auto b, auto) { return old | b; };
constexpr auto bit_xor = [](auto old, auto b, auto) { return old ^ b; };
constexpr auto exchange = [](auto, auto b, auto) { return b; };
constexpr auto compare_and_swap = [](auto old, auto b, auto c) { return old == b ? c : old; };

/// In the order of AtomicOp.
template <class T>
constexpr std::array<Change, 10> integer_changes{
    typed<T, add>,       typed<T, smaller>,         typed<T, larger>, typed<T, increment>,
    typed<T, decrement>, typed<T, bit_and>,         typed<T, bit_or>, typed<T, bit_xor>,
    typed<T, exchange>,  typed<T, compare_and_swap>};

Change change_of(AtomicOp op, const ptx::Type& type) {
  if (type.kind == ptx::Type::Kind::floating) return change_of_floats(op, type);
  const bool is_signed = type.kind == ptx::Type::Kind::signed_integer;
  const auto index = static_cast<std::size_t>(op);
  if (type.size == 2) return integer_changes<std::uint16_t>.at(index);
  if (type.size == 4)
    return (is_signed ? integer_changes<std::int32_t> : integer_changes<std::uint32_t>).at(index);
  if (type.size != 8) return nullptr;
  return (is_signed ? integer_changes<std::int64_t> : integer_changes<std::uint64_t>).at(index);
}

template <class Word>
std::uint64_t update_word(std::byte* memory, const auto& changed) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(memory));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, static_cast<Word>(changed(old)))) continue;
  return old;
}

}  // namespace
}  // namespace update_family

std::optional<AtomicUpdate> AtomicUpdate::of(AtomicOp op, const ptx::Type& type) {
  const auto change = update_family::change_of(op, type);
  return change != nullptr ? std::optional(AtomicUpdate{change, type.size}) : std::nullopt;
}

std::uint64_t AtomicUpdate::apply(std::byte* memory, std::uint64_t b, std::uint64_t c) const {
  using update_family::update_word;
  const auto changed = [&](std::uint64_t old) { return change(old, b, c, flushes); };
  if (bytes == 2) return update_word<std::uint16_t>(memory, changed);
  return bytes == 4 ? update_word<std::uint32_t>(memory, changed)
                    : update_word<std::uint64_t>(memory, changed);
}

void AtomicUpdate::apply_to_each(const Segment& memory, const std::byte* operands) const {
  for (std::size_t at = 0; at < memory.size; at += bytes) {
    std::uint64_t operand = 0;
    std::memcpy(&operand, operands + at, bytes);
    apply(memory.host + at, operand, 0);
  }
}

}  // namespace ptxrt::emulator
