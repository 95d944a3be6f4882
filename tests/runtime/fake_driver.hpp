// A driver for tests: the emulator's table, with entries replaced or taken away.
#pragma once

#include <cstring>
#include <deque>

#include "core/device_state.hpp"
#include "core/installed_driver.hpp"
#include "emulator/emulator.hpp"

namespace ptxrt::test {

/// A copy of the emulator's table that lasts as long as devices do, with NVIDIA's capabilities.
inline driver::Table& new_table() {
  static auto* const tables = new std::deque<driver::Table>;
  driver::Table& table = tables->emplace_back(emulator::table());
  table.capabilities = {};
  table.function_attribute.function = [](int* value, CUfunction_attribute which,
                                         CUfunction function) {
    *value = 0;
    const CUresult result = emulator::table().function_attribute(value, which, function);
    return result == CUDA_ERROR_NOT_SUPPORTED ? CUDA_SUCCESS : result;
  };
  return table;
}

template <int Number>
void set_version(driver::Table& table) {
  table.get_version.function = [](int* version) {
    *version = Number;
    return CUDA_SUCCESS;
  };
}

inline Device device_of(const driver::Table& table, Arch arch = 80) {
  return detail::open_device(table, emulator::device_for(emulator::configure({.arch = arch})));
}

/// The options of a call of cuModuleLoadDataEx, as a driver uses them.
class JitCall {
 public:
  JitCall(unsigned count, const CUjit_option* keys, void** values) {
    for (unsigned i = 0; i < count; ++i) {
      const unsigned key = reinterpret_cast<const unsigned*>(keys)[i];
      slots_[key] = &values[i];
      numbers_[key] = reinterpret_cast<std::uintptr_t>(values[i]);
    }
  }

  [[nodiscard]] std::optional<std::size_t> number(unsigned key) const {
    return numbers_.contains(key) ? std::optional(numbers_.at(key)) : std::nullopt;
  }

  void set_time(float ms) const { std::memcpy(slots_.at(CU_JIT_WALL_TIME), &ms, sizeof ms); }

  /// Cuts the text to the buffer, whose size is the next option.
  void write_log(unsigned buffer_key, std::string_view text) const {
    auto* buffer = static_cast<char*>(*slots_.at(buffer_key));
    buffer[text.copy(buffer, number(buffer_key + 1).value_or(1) - 1)] = '\0';
  }

 private:
  std::map<unsigned, void**> slots_;
  std::map<unsigned, std::size_t> numbers_;  ///< As given: a load writes over the logs' sizes.
};

}  // namespace ptxrt::test
