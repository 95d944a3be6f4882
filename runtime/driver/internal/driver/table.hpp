// The Driver API as one table of entry points, served by libcuda.so.1 or by the emulator.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "driver/capabilities.hpp"
#include "ptxrt/version.hpp"
#include "support/shared_library.hpp"

namespace ptxrt::driver {

constexpr Version oldest_supported{12, 0};

/// 12.4 from 12040, which is how CUDA_VERSION and cuDriverGetVersion write it.
constexpr Version cuda_version(int number) { return {number / 1000, number % 1000 / 10}; }

/// One entry point, looked up by its exported symbol. Unlike a name in cuda.h, a symbol such as
/// cuMemAlloc_v2 has the same signature in every release.
template <class... Arguments>
struct Entry {
  using Function = CUresult(Arguments...);

  Entry(const support::SharedLibrary* library, const char* name, Version introduced)
      : function(library != nullptr ? library->find<Function>(name) : nullptr),
        symbol(name),
        since(std::max(introduced, oldest_supported)) {}

  explicit operator bool() const { return function != nullptr; }
  CUresult operator()(Arguments... arguments) const { return function(arguments...); }

  Function* function;  ///< Null if this driver lacks it.
  const char* symbol;
  Version since;
};

struct Table {
  /// The library that the entry points are looked up in. Without one they start as null.
  const support::SharedLibrary* from = nullptr;

  /// Set in a process that was forked after the driver had started. Nothing may be called there.
  bool forked = false;

  Capabilities capabilities{};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name
#define PTXRT_ENTRY(member, name, suffix, version, ...) \
  Entry<__VA_ARGS__> member{from, #name #suffix, cuda_version(version)};
#include "driver/entry_points.inc"
};

/// The path of the library behind a table, which identifies its build; empty if there is none.
inline std::string library_of(const Table& table) {
  return table.from != nullptr ? table.from->path_of(table.init.symbol) : "";
}

/// While a stream is captured in global or thread-local mode, a call that allocates or releases
/// invalidates the capture, unless the calling thread's own mode is relaxed. This guard relaxes the
/// mode for its scope.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Table& table) : table_(table) { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture(RelaxedCapture&&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(RelaxedCapture&&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() noexcept {
    if (!table_.forked) table_.exchange_capture_mode(&mode_);
  }

  const Table& table_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The legacy and the per-thread stream, which belong to whichever context is current.
inline bool is_implicit(CUstream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 2; }

// CUjit_option values that cuda.h names only from CUDA 12.3 and 12.4.
constexpr int jit_min_blocks_per_sm = 31;
constexpr int jit_max_threads_per_block = 32;

}  // namespace ptxrt::driver
