#pragma once

#include <array>
#include <map>
#include <optional>

#include "emulator/emulator.hpp"
#include "linker.hpp"
#include "shared_layout.hpp"

namespace ptxrt::emulator {

class Module;

struct Kernel {
  const Module* module = nullptr;
  const Routine* routine = nullptr;
  /// Why the emulator cannot run the kernel or one of its callees; empty if it can.
  std::string unsupported_reason{};
  SharedLayout shared{};
  std::size_t static_shared_bytes = 0;
  bool prints = false;
  bool may_signal_host = false;
  Arch target{};                  ///< The `.target` of its PTX.
  bool runs_in_lockstep = false;  ///< True before sm_70, where code may rely on warp lockstep.
  std::size_t max_threads = 0;
  std::optional<std::array<unsigned, 3>> required_block{};
  std::optional<std::array<unsigned, 3>> required_cluster{};
  bool allows_large_clusters = false;  ///< Of more blocks than every GPU can hold.
  std::size_t dynamic_shared_limit = 0;
  int carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT;
  CUfunction handle = nullptr;

  [[nodiscard]] unsigned max_cluster_blocks() const { return allows_large_clusters ? 16 : 8; }

  /// As messages give it: demangled, without its parameters.
  [[nodiscard]] std::string name() const;

  /// Throws CUDA_ERROR_NOT_SUPPORTED if the emulator cannot run the kernel.
  void require_supported() const;
};

/// Loaded PTX: its variables in device memory, and its routines decoded.
class Module {
 public:
  /// Throws a Failure, whose message is the JIT error log, for PTX that a driver would refuse.
  Module(const driver::PtxInputs& inputs, const DeviceConfig& device,
         std::optional<unsigned> max_threads, GlobalMemory& memory);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] auto& kernels() { return kernels_; }

  /// The kernel with this symbol. Throws a Failure if it is missing or unsupported.
  Kernel& kernel(std::string_view symbol);

  /// The global or constant variable with this name; null if there is none.
  [[nodiscard]] const Segment* variable(std::string_view name) const {
    return variables_.find(name);
  }

  /// The texture or surface reference with this name; null if there is none.
  [[nodiscard]] const Segment* reference(std::string_view name) const {
    return variables_.find_reference(name);
  }

  [[nodiscard]] std::size_t constant_bytes() const { return variables_.constant_bytes(); }

  /// "PTX line 31", and with line information "PTX line 31 (scan.cu:7)".
  [[nodiscard]] std::string describe(std::uint32_t instruction) const;

  /// What tells one place in the code from another: the source line, or without one the PTX line.
  [[nodiscard]] std::string place_of(std::uint32_t instruction) const;

 private:
  struct File {
    std::string name;
    std::map<std::size_t, std::string> sources;
  };

  [[nodiscard]] Kernel make_kernel(std::size_t number, const ptx::Routine& text,
                                   const DeviceLimits& limits) const;

  Variables variables_;
  Program program_;
  std::vector<File> files_;
  bool has_machine_code_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace ptxrt::emulator
