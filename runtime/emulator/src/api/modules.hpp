#pragma once

#include <algorithm>
#include <cstring>

#include "api/context.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::emulator {

/// The option arrays of cuModuleLoadDataEx. A number travels in the place of a pointer, and the
/// driver writes its results over the same places.
class JitOptions {
 public:
  /// The keys are read as integers, since an older cuda.h's enum cannot hold the newer ones.
  JitOptions(unsigned count, const CUjit_option* keys, void** values) : values_(values) {
    require_valid(count == 0 || (keys != nullptr && values != nullptr), "the options are null");
    keys_ = {reinterpret_cast<const unsigned*>(keys), count};
    constexpr unsigned known =
        std::max<int>(CU_JIT_NUM_OPTIONS, driver::jit_max_threads_per_block + 1);
    for (const unsigned key : keys_)
      require_valid(key < known || key == driver::jit_ptx_inputs, "there is no such JIT option");
  }

  /// Null if the option was not given.
  template <class T>
  [[nodiscard]] T* pointer(unsigned key) const {
    void** const value = find(key);
    return value != nullptr ? static_cast<T*>(*value) : nullptr;
  }

  [[nodiscard]] std::optional<unsigned> number(unsigned key) const {
    void** const value = find(key);
    if (value == nullptr) return std::nullopt;
    return static_cast<unsigned>(std::bit_cast<std::uintptr_t>(*value));
  }

  /// Does nothing unless the caller asked for this result.
  template <class T>
  void set(unsigned key, T result) const {
    if (void** const value = find(key)) std::memcpy(value, &result, sizeof result);
  }

  /// Runs `work`, and then writes the logs and the time. The message of a Failure is the error log.
  template <class Work>
  void report_on(Work work) const {
    const support::Stopwatch stopwatch;
    write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    try {
      work();
    } catch (const Failure& failure) {
      write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, failure.what());
      throw;
    }
    write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
    set(CU_JIT_WALL_TIME, static_cast<float>(stopwatch.elapsed_ms()));
  }

 private:
  void write_log(unsigned buffer, unsigned size, std::string_view text) const {
    set(size, copy_text(text, pointer<char>(buffer), number(size).value_or(0)));
  }

  [[nodiscard]] void** find(unsigned key) const {
    const auto found = std::ranges::find(keys_, key);
    return found == keys_.end() ? nullptr : values_ + (found - keys_.begin());
  }

  std::span<const unsigned> keys_;
  void** values_;
};

/// Loads the PTX that the option jit_ptx_inputs gives, or without that option `image()`.
CUmodule load_module(const JitOptions& options, const std::function<driver::PtxInputs()>& image);

}  // namespace ptxrt::emulator
