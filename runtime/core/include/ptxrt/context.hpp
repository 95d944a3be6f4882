#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>

#include "ptxrt/buffer.hpp"
#include "ptxrt/compile.hpp"
#include "ptxrt/device.hpp"
#include "ptxrt/graph.hpp"
#include "ptxrt/load.hpp"
#include "ptxrt/module.hpp"
#include "ptxrt/stream.hpp"

namespace ptxrt {

struct MemoryInfo {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
};

struct ContextOptions {
  /// Instead of default_cache(). With Cache::in_memory(), loads write nothing to disk.
  std::optional<Cache> cache{};
};

/// A device's primary context, which the CUDA runtime API and its libraries use too. Cheap to copy.
/// Any thread may use it and all that it makes: each call binds the context and then restores the
/// caller's own. Whatever it makes keeps it alive.
class Context {
 public:
  Context() : Context(Device::preferred()) {}
  explicit Context(const Device& device, ContextOptions options = {});

  /// Works in a CUcontext that the host made, and that must outlive all that is made here.
  static Context borrow(CUctx_st* native, ContextOptions options = {});

  /// Borrows the calling thread's current context. Throws if it has none.
  static Context current(ContextOptions options = {});

  [[nodiscard]] Device device() const;
  [[nodiscard]] Cache cache() const;

  /// Loads an image, compiling it if it is PTX. A LoadError says why not, and carries the report.
  [[nodiscard]] Module load(const Image& image, const LoadOptions& options = {}) const;

  /// Compiles for this device, whatever `options.output` says, and loads the result. JIT options
  /// are the driver's, so with any of them it is given PTX.
  [[nodiscard]] Module load(const Source& source, CompileOptions options = {},
                            const LoadOptions& jit = {}) const;

  /// `count` elements with indeterminate values.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
    return Buffer<T>(allocate_region(count, sizeof(T)));
  }

  /// `count` elements set to T{}, by the time the call returns.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> zeros(std::size_t count) const {
    Buffer<T> buffer = allocate<T>(count);
    const Stream queue = buffer.region().for_waiting({});
    buffer.fill(T{}, queue);
    buffer.region().wait(queue);
    return buffer;
  }

  /// As allocate(), but from the device's pool, without waiting now or later: the buffer exists
  /// from this point of `stream` until the point at which its last view goes. Use on any other
  /// stream must be ordered between the two.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> allocate_async(std::size_t count, const Stream& stream = {}) const {
    return Buffer<T>(allocate_async_region(count, sizeof(T), stream));
  }

  /// A view of memory that the host owns. Throws unless this context's kernels can reach it.
  template <DeviceValue T>
  [[nodiscard]] View<T> borrow_memory(T* device_pointer, std::size_t count) const {
    return View<T>(
        borrow_region(reinterpret_cast<std::uintptr_t>(device_pointer), count, sizeof(T)));
  }

  /// A new buffer with a copy of a vector, an array or a span, complete when the call returns.
  template <class Range>
    requires requires(const Range& range) { std::span(range); }
  [[nodiscard]] auto upload(const Range& host, const Stream& stream = {}) const {
    const std::span values(host);
    auto buffer = allocate<typename decltype(values)::value_type>(values.size());
    const Stream queue = buffer.region().for_waiting(stream);
    buffer.upload_async(values, queue);
    buffer.region().wait(queue);
    return buffer;
  }

  template <DeviceValue T>
  [[nodiscard]] PinnedBuffer<T> allocate_pinned(std::size_t count) const {
    return PinnedBuffer<T>(allocate_pinned_region(count, sizeof(T)));
  }

  /// Whether host memory is page-locked, by allocate_pinned() or by the host's own CUDA calls.
  [[nodiscard]] bool is_pinned(std::span<const std::byte> host) const;

  /// Throws if `view` is another context's memory, as a launch would; for code that hands its
  /// address on inside a struct. `what` names it in the message.
  template <class T>
  void require_owns(const View<T>& view, std::string_view what) const {
    require_owns(view.region(), what);
  }

  /// Memory of destroyed buffers counts as free, even while its release is deferred.
  [[nodiscard]] MemoryInfo memory() const;

  /// Where work goes unless another stream is given. It is a stream like any that create_stream()
  /// makes by default: ordered with CUDA's legacy stream, and independent of all others.
  [[nodiscard]] Stream default_stream() const;
  [[nodiscard]] Stream create_stream(const StreamOptions& options = {}) const;
  [[nodiscard]] Event create_event(const EventOptions& options = {}) const;

  /// A cudaStream_t or an event of the host's, which is never destroyed here. A null stream is the
  /// legacy one.
  [[nodiscard]] Stream borrow_stream(CUstream_st* native) const;
  [[nodiscard]] Event borrow_event(CUevent_st* native) const;

  /// Records, instead of running, the work that `enqueue` queues. It may take the stream as its
  /// argument; meanwhile that is this thread's default stream too.
  template <class Enqueue>
  [[nodiscard]] Graph capture(Enqueue&& enqueue) const {
    if constexpr (std::invocable<Enqueue, const Stream&>) {
      return Graph(*this, std::ref(enqueue));
    } else {
      return Graph(*this, [&enqueue](const Stream& /*stream*/) { enqueue(); });
    }
  }

  /// The device time that the work which `enqueue` puts on `stream` takes. Waits for it.
  template <std::invocable Enqueue>
  double time_ms(Enqueue&& enqueue, const Stream& stream = {}) const {
    const Event start = create_event();
    const Event stop = create_event();
    start.record(stream);
    std::forward<Enqueue>(enqueue)();
    stop.record(stream);
    return stop.elapsed_ms_since(start);
  }

  /// Waits for the work on all streams, and throws if any of it faulted. Then gives the memory of
  /// destroyed buffers and modules back to the driver.
  void synchronize() const;

  /// The first fault that any call has met, with the kernels that were launched just before it.
  [[nodiscard]] std::optional<std::string> fault() const;

  [[nodiscard]] CUctx_st* native() const;

 private:
  friend detail::Access;
  Context(std::shared_ptr<detail::ContextState> state, ContextOptions options)
      : state_(std::move(state)), options_(std::move(options)) {}

  void require_owns(const detail::Region& region, std::string_view what) const;
  [[nodiscard]] detail::Region allocate_region(std::size_t count, std::size_t element_bytes) const;
  [[nodiscard]] detail::Region allocate_pinned_region(std::size_t count,
                                                      std::size_t element_bytes) const;
  [[nodiscard]] detail::Region allocate_async_region(std::size_t count, std::size_t element_bytes,
                                                     const Stream& stream) const;
  [[nodiscard]] detail::Region borrow_region(std::uint64_t address, std::size_t count,
                                             std::size_t element_bytes) const;

  std::shared_ptr<detail::ContextState> state_;
  ContextOptions options_;
};

}  // namespace ptxrt
