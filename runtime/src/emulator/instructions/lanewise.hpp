// How an instruction's meaning is written once for all its types: as a lambda over one lane.
//
//     with_type(Integers{}, decoder, [&]<class T>(T) { compute(decoder, [](T a) -> T { ... }); });
#pragma once

#include <type_traits>
#include <utility>

#include "emulator/decoder.hpp"
#include "emulator/warp.hpp"

namespace ptxrt::emulator {

template <class... Types>
struct TypeList {};

using Unsigned = TypeList<std::uint16_t, std::uint32_t, std::uint64_t>;
using Integers =
    TypeList<std::uint16_t, std::uint32_t, std::uint64_t, std::int16_t, std::int32_t, std::int64_t>;
using Reals = TypeList<float, double>;

template <class T>
constexpr unsigned width = 8 * sizeof(T);

/// The PTX type that a C++ type stands for. Unsigned types also stand for `.bN`.
template <class T>
constexpr ptx::Type ptx_type() {
  using enum ptx::Type::Kind;
  if (std::is_same_v<T, bool>) return {"", predicate, 1};
  if (std::is_floating_point_v<T>) return {"", floating, sizeof(T)};
  return {"", std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T)};
}

template <class T>
T from_bits(std::uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1U) != 0;
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
std::uint64_t to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(+value);
  }
}

/// Calls `visit(T{})` with the one of `Types` that `type` names, or refuses the instruction.
template <class... Types, class Visit>
void with_type(TypeList<Types...> /*allowed*/, const Decoder& decoder, ptx::Type type,
               Visit visit) {
  if (type.kind == ptx::Type::Kind::bits) type.kind = ptx::Type::Kind::unsigned_integer;
  const bool packed = type.name.ends_with("x2") || type.name == "tf32";
  const auto attempt = [&]<class T>(T value) {
    if (packed || type.kind != ptx_type<T>().kind || type.size != sizeof(T)) return false;
    visit(value);
    return true;
  };
  if (!(attempt(Types{}) || ...)) decoder.unsupported();
}

/// The same, with the instruction's next type.
template <class... Types, class Visit>
void with_type(TypeList<Types...> allowed, Decoder& decoder, Visit visit) {
  with_type(allowed, decoder, decoder.take_type(), visit);
}

/// As a lambda's first parameter, receives Instruction::mode instead of an operand.
struct Mode {
  std::uint32_t value;
};

template <class Operation, bool TakesMode, class... Sources>
struct Lanewise {
  static void run(const Instruction& instruction, Warp& warp, LaneMask lanes) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      Row& result = warp[instruction.slots[0]];
      const std::array<const Row*, sizeof...(I)> rows{&warp[instruction.slots[I + 1]]...};
      const Mode mode{instruction.mode};
      for_each_lane(lanes, [&](unsigned lane) {
        if constexpr (TakesMode) {
          result[lane] = to_bits(Operation{}(mode, from_bits<Sources>((*rows[I])[lane])...));
        } else {
          result[lane] = to_bits(Operation{}(from_bits<Sources>((*rows[I])[lane])...));
        }
      });
    }(std::index_sequence_for<Sources...>{});
  }

  static void decode(Decoder& decoder, std::uint32_t mode) {
    decoder.require_operands(1 + sizeof...(Sources));
    std::size_t next = 0;
    decoder.emit({.action = run,
                  .slots = {decoder.destination(decoder.operand(next++)),
                            decoder.source(decoder.operand(next++), ptx_type<Sources>())...},
                  .mode = mode});
  }
};

template <class Operation, class Result, class... Sources>
Lanewise<Operation, false, Sources...> lanewise_for(Result (Operation::*)(Sources...) const);
template <class Operation, class Result, class... Sources>
Lanewise<Operation, true, Sources...> lanewise_for(Result (Operation::*)(Mode, Sources...) const);

template <class Operation>
using LanewiseOf = decltype(lanewise_for(&Operation::operator()));

/// Emits "first operand = operation(the other operands)". The lambda's types say how to read them.
template <class Operation>
void compute(Decoder& decoder, Operation /*stateless*/, std::uint32_t mode = 0) {
  LanewiseOf<Operation>::decode(decoder, mode);
}

/// Emits the same on slots that the caller chose; the result's comes first.
template <class Operation>
void compute_on(Decoder& decoder, decltype(Instruction::slots) slots, Operation /*stateless*/,
                std::uint32_t mode = 0) {
  decoder.emit({.action = LanewiseOf<Operation>::run, .slots = slots, .mode = mode});
}

}  // namespace ptxrt::emulator
