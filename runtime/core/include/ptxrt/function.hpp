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

namespace detail {
struct FunctionState;
}

/// The extent of a grid or a block. It takes any integers and keeps 64 bits, so that a count which
/// is too large or negative reaches the launch check instead of wrapping.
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

/// "16 x 16 x 1".
std::string to_string(const Dim3& extent);

struct LaunchConfig {
  Dim3 grid{};
  Dim3 block{};
  std::size_t shared_bytes = 0;  ///< Dynamic. More than 48 KiB is opted into for the caller.
  Stream stream{};

  /// Blocks that run together and reach each other's shared memory. It must divide the grid.
  Dim3 cluster{};

  /// All blocks run at once, so that the whole grid can synchronise. See max_resident_blocks().
  bool cooperative = false;

  /// Programmatic dependent launch: the kernel may start before the one ahead of it on the stream
  /// has ended, and must run `griddepcontrol.wait` before it touches that one's results.
  bool programmatic = false;
};

/// A launch that was refused before it reached the driver.
class LaunchError : public Error {
 public:
  LaunchError(std::string message, std::string kernel, std::optional<std::size_t> argument = {})
      : Error(ErrorKind::launch, std::move(message)),
        kernel_(std::move(kernel)),
        argument_(argument) {}

  [[nodiscard]] const std::string& kernel() const noexcept { return kernel_; }

  /// The argument at fault, if one is, counted from 1 as in the message.
  [[nodiscard]] std::optional<std::size_t> argument() const noexcept { return argument_; }

 private:
  std::string kernel_;
  std::optional<std::size_t> argument_;
};

/// A launch that was refused for its arguments, and not for its shape.
class ArgumentError : public LaunchError {
 public:
  using LaunchError::LaunchError;
};

/// A kernel of a loaded module, which it keeps alive. Cheap to copy, and usable from any thread.
class Function {
 public:
  /// Checks the arguments and the shape, and queues the kernel. Allocates nothing.
  template <class... Arguments>
  void launch(const LaunchConfig& config, const Arguments&... arguments) const {
    const std::array<detail::Argument, sizeof...(Arguments)> described{
        detail::describe(arguments)...};
    std::array<void*, sizeof...(Arguments)> slots{};
    for (std::size_t i = 0; i != slots.size(); ++i) slots[i] = detail::slot_of(described[i]);
    launch_described(config, described, slots.data());
  }

  void launch(const LaunchConfig& config, const ArgumentList& arguments) const {
    launch_described(config, arguments.arguments_, arguments.slots_.data());
  }

  [[nodiscard]] const Signature& signature() const;
  [[nodiscard]] const KernelResources& resources() const;

  /// The largest block, given the kernel's registers and its own bounds.
  [[nodiscard]] std::size_t max_threads_per_block() const;

  /// How many blocks the device runs at once, given the config's block, shared memory and cluster.
  [[nodiscard]] std::size_t max_resident_blocks(const LaunchConfig& config) const;

  /// Throws the LaunchError that launch() would throw for this shape.
  void check(const LaunchConfig& config) const;

  /// Raises the kernel's dynamic shared-memory limit to at least `bytes`, as launch() does when it
  /// must. Never lowers it: another thread may be about to launch with more.
  void reserve_shared(std::size_t bytes) const;

  [[nodiscard]] CUfunc_st* native() const;

 private:
  friend detail::Access;
  explicit Function(std::shared_ptr<detail::FunctionState> state) : state_(std::move(state)) {}

  void launch_described(const LaunchConfig& config, std::span<const detail::Argument> arguments,
                        void* const* slots) const;

  std::shared_ptr<detail::FunctionState> state_;
};

}  // namespace ptxrt
