#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ptxrt/argument.hpp"
#include "ptxrt/ceil_div.hpp"
#include "ptxrt/compiler_log.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/signature.hpp"
#include "ptxrt/stream.hpp"

namespace ptxrt {

class Selection;

namespace detail {
struct FunctionState;
}

/// The dimensions of a grid or a block, like CUDA's dim3. It takes any integer type and keeps 64
/// bits, so that the launch check sees a negative or oversized value instead of a wrapped one.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr Dim3() = default;

  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X width, Y height = 1, Z depth = 1)
      : x(static_cast<std::int64_t>(width)),
        y(static_cast<std::int64_t>(height)),
        z(static_cast<std::int64_t>(depth)) {}

  bool operator==(const Dim3&) const = default;
};

/// The dimensions as text, such as "16 x 16 x 1".
std::string to_string(const Dim3& extent);

/// A launch configuration, like CUDA's <<<grid, block, shared_bytes, stream>>>.
struct LaunchConfig {
  Dim3 grid{};   ///< In blocks.
  Dim3 block{};  ///< In threads.

  /// Dynamic shared memory per block. Above 48 KiB, the launch raises the kernel's limit by itself.
  std::size_t shared_bytes = 0;

  Stream stream{};

  /// The size of a thread block cluster, in blocks. Each dimension must divide the grid's.
  Dim3 cluster{};

  /// Cooperative launch: all blocks are resident at once, so the whole grid can synchronise.
  /// Function::max_resident_blocks() gives the largest grid.
  bool cooperative = false;

  /// Programmatic dependent launch: the kernel may start before the previous kernel on the stream
  /// has ended, and must execute `griddepcontrol.wait` before it accesses that kernel's results.
  bool programmatic = false;
};

/// A launch that ptxrt's checks refused before it reached the driver.
class LaunchError : public Error {
 public:
  LaunchError(std::string message, std::string kernel, std::optional<std::size_t> argument = {})
      : Error(ErrorKind::launch, std::move(message)),
        kernel_(std::move(kernel)),
        argument_(argument) {}

  [[nodiscard]] const std::string& kernel() const noexcept { return kernel_; }

  /// The position of the wrong argument, counted from 1; nullopt if no single argument is wrong.
  [[nodiscard]] std::optional<std::size_t> argument() const noexcept { return argument_; }

 private:
  std::string kernel_;
  std::optional<std::size_t> argument_;
};

/// A launch that was refused for its kernel arguments, not for its launch configuration.
class ArgumentError : public LaunchError {
 public:
  using LaunchError::LaunchError;
};

/// A kernel of a loaded module. It keeps the module alive, is cheap to copy, and is usable from any
/// thread.
class Function {
 public:
  /// Checks the arguments and the launch configuration, and queues the kernel. Throws a LaunchError
  /// if a check fails. Allocates nothing.
  template <class... Arguments>
  void launch(const LaunchConfig& config, const Arguments&... arguments) const {
    launch_on(config.stream, config, arguments...);
  }

  void launch(const LaunchConfig& config, const ArgumentList& arguments) const {
    launch_on(config.stream, config, arguments);
  }

  [[nodiscard]] const Signature& signature() const;
  [[nodiscard]] const KernelResources& resources() const;

  /// The most threads that a block can have, given the kernel's registers and launch bounds.
  [[nodiscard]] std::size_t max_threads_per_block() const;

  /// The number of blocks that can be resident on the whole device, given the block size, shared
  /// memory and cluster size in `config`.
  [[nodiscard]] std::size_t max_resident_blocks(const LaunchConfig& config) const;

  /// Throws the LaunchError that launch() would throw for this configuration, without launching.
  void check(const LaunchConfig& config) const;

  /// Raises the kernel's dynamic shared-memory limit to at least `bytes`, as launch() does when
  /// needed. Never lowers it: another thread may be about to launch with more.
  void reserve_shared(std::size_t bytes) const;

  [[nodiscard]] CUfunc_st* native() const;

 private:
  friend detail::Access;
  friend Selection;
  explicit Function(std::shared_ptr<detail::FunctionState> state) : state_(std::move(state)) {}

  /// As launch(), with `stream` in place of the configuration's own.
  template <class... Arguments>
  void launch_on(const Stream& stream, const LaunchConfig& config,
                 const Arguments&... arguments) const {
    const std::array<detail::Argument, sizeof...(Arguments)> described{
        detail::describe(arguments)...};
    std::array<void*, sizeof...(Arguments)> slots{};
    for (std::size_t i = 0; i != slots.size(); ++i) slots[i] = detail::slot_of(described[i]);
    launch_described(stream, config, described, slots.data());
  }

  void launch_on(const Stream& stream, const LaunchConfig& config,
                 const ArgumentList& arguments) const {
    launch_described(stream, config, arguments.arguments_, arguments.slots_.data());
  }

  void launch_described(const Stream& stream, const LaunchConfig& config,
                        std::span<const detail::Argument> arguments, void* const* slots) const;

  std::shared_ptr<detail::FunctionState> state_;
};

}  // namespace ptxrt
