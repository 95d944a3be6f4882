// How an instruction's meaning is written once for all its types: as a lambda over one lane.
//
//     with_type(Integers{}, decoder, [&]<class T>(T) { compute(decoder, [](T a) -> T { ... }); });
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "decoder.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {

template <class... Types>
struct TypeList {};

using Unsigned = TypeList<std::uint16_t, std::uint32_t, std::uint64_t>;
using Integers =
    TypeList<std::uint16_t, std::uint32_t, std::uint64_t, std::int16_t, std::int32_t, std::int64_t>;
using Floats = TypeList<float, double>;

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

/// As with_type(allowed, decoder, type, visit), for the instruction's next type modifier.
template <class... Types, class Visit>
void with_type(TypeList<Types...> allowed, Decoder& decoder, Visit visit) {
  with_type(allowed, decoder, decoder.take_type(), visit);
}

/// As a lambda's first parameter, receives Instruction::mode instead of an operand.
struct Mode {
  std::uint32_t value;

  [[nodiscard]] bool has(std::uint32_t bits) const { return (value & bits) != 0; }
};

/// As a lambda's first parameter, any small struct but Mode travels in Instruction::immediate.
template <class Settings>
concept InstructionSettings = std::is_class_v<Settings> && std::is_trivially_copyable_v<Settings> &&
                              sizeof(Settings) <= sizeof(Instruction::immediate);

template <InstructionSettings Settings>
Instruction with_settings(Instruction instruction, const Settings& settings) {
  if constexpr (std::is_same_v<Settings, Mode>) {
    instruction.mode = settings.value;
  } else {
    std::memcpy(&instruction.immediate, &settings, sizeof(settings));
  }
  return instruction;
}

template <InstructionSettings Settings>
Settings settings_of(const Instruction& instruction) {
  if constexpr (std::is_same_v<Settings, Mode>) {
    return {instruction.mode};
  } else {
    Settings settings;
    std::memcpy(static_cast<void*>(&settings), &instruction.immediate, sizeof(settings));
    return settings;
  }
}

using Slots = decltype(Instruction::slots);

/// The handler that applies `Operation` to each lane. `Settings` is void if there are none.
template <class Operation, class Settings, class... Sources>
struct Lanewise {
  static void run(const Instruction& instruction, Warp& warp, LaneMask lanes) {
    run_on(instruction, warp, lanes, std::index_sequence_for<Sources...>{});
  }

  /// The slots of the instruction's operands, in order.
  static Slots slots(Decoder& decoder) {
    decoder.require_operands(1 + sizeof...(Sources));
    std::size_t next = 0;
    return {decoder.destination(decoder.operand(next++)),
            decoder.source(decoder.operand(next++), ptx_type<Sources>())...};
  }

 private:
  static auto bound(const Instruction& instruction) {
    if constexpr (std::is_void_v<Settings>) {
      return Operation{};
    } else {
      return [settings = settings_of<Settings>(instruction)](Sources... sources) {
        return Operation{}(settings, sources...);
      };
    }
  }

  template <std::size_t... I>
  static void run_on(const Instruction& instruction, Warp& warp, LaneMask lanes,
                     std::index_sequence<I...> /*sources*/) {
    const auto operation = bound(instruction);
    [[maybe_unused]] const std::array<const RegisterRow*, sizeof...(I)> rows{
        &warp[instruction.slots[I + 1]]...};
    RegisterRow& result = warp[instruction.slots[0]];
    for_each_lane(lanes, [&](unsigned lane) {
      result[lane] = to_bits(operation(from_bits<Sources>((*rows[I])[lane])...));
    });
  }
};

template <class Operation, class Result, class First, class... Others>
std::conditional_t<std::is_class_v<First>, Lanewise<Operation, First, Others...>,
                   Lanewise<Operation, void, First, Others...>>
lanewise_for(Result (Operation::*)(First, Others...) const);

template <class Operation, class Result>
Lanewise<Operation, void> lanewise_for(Result (Operation::*)() const);

template <class Operation>
using LanewiseOf = decltype(lanewise_for(&Operation::operator()));

/// Emits "first slot = operation(the other slots)". The lambda's types say how to read them.
template <class Operation>
void compute_on(Decoder& decoder, const Slots& slots, Operation /*stateless*/,
                std::uint32_t mode = 0) {
  decoder.emit({.handler = LanewiseOf<Operation>::run, .slots = slots, .mode = mode});
}

template <class Operation, InstructionSettings Settings>
void compute_on(Decoder& decoder, const Slots& slots, Operation /*stateless*/, Settings settings) {
  decoder.emit(with_settings({.handler = LanewiseOf<Operation>::run, .slots = slots}, settings));
}

/// As compute_on(), with the slots of the instruction's own operands.
template <class Operation, class... Settings>
void compute(Decoder& decoder, Operation operation, Settings... settings) {
  compute_on(decoder, LanewiseOf<Operation>::slots(decoder), operation, settings...);
}

}  // namespace ptxrt::emulator
