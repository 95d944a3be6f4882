#pragma once

#include <map>
#include <optional>

#include "emulator/emulator.hpp"
#include "emulator/grid.hpp"

namespace ptxrt::emulator {

struct Kernel {
  std::string symbol{};
  Program program{};
  std::string refusal{};  ///< Why the emulator cannot run it; empty if it can.
  std::size_t max_threads = 0;
  std::size_t dynamic_shared_limit = 0;
};

/// Loaded PTX: its variables in device memory, and its kernels decoded.
class Module {
 public:
  /// Throws a Failure whose message is the error log, as a driver would refuse the same PTX.
  Module(std::string_view text, const Model& model, std::optional<unsigned> max_threads,
         GlobalMemory& memory);

  [[nodiscard]] auto& kernels() { return kernels_; }

  /// Null if there is none.
  [[nodiscard]] const Segment* variable(std::string_view name) const;

 private:
  struct Freer {
    GlobalMemory* memory;
    void operator()(const Segment* segment) const { memory->free(segment->base); }
  };

  std::map<std::string, std::unique_ptr<const Segment, Freer>, std::less<>> variables_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace ptxrt::emulator
