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
#include "ptxrt/managed.hpp"
#include "ptxrt/module.hpp"
#include "ptxrt/stream.hpp"
#include "ptxrt/texture.hpp"

namespace ptxrt {

/// The device's memory, as cuMemGetInfo reports it.
struct MemoryInfo {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
};

struct ContextOptions {
  /// Overrides default_cache(). With Cache::in_memory(), ptxrt writes nothing to disk for a load.
  std::optional<Cache> cache{};
};

/// A device's primary context, which the CUDA runtime API and its libraries use too. Cheap to copy.
/// Any thread may use a Context and the objects that it creates: each call makes the context
/// current, and then restores the thread's own. Those objects keep the context alive.
class Context {
 public:
  Context() : Context(Device::preferred()) {}
  explicit Context(const Device& device, ContextOptions options = {});

  /// Wraps a CUcontext that the application owns. It must outlive the Context and all its objects.
  static Context borrow(CUctx_st* native, ContextOptions options = {});

  /// Borrows the calling thread's current context. Throws if it has none.
  static Context current(ContextOptions options = {});

  [[nodiscard]] Device device() const;
  [[nodiscard]] Cache cache() const;

  /// Loads an image; the driver JIT-compiles PTX. A failure throws a LoadError, which has the
  /// report.
  [[nodiscard]] Module load(const Image& image, const LoadOptions& options = {}) const;

  /// Compiles `source` for this device with NVRTC, and loads the result. `options.output` is
  /// ignored: a GPU gets a cubin, or PTX if `jit` sets any option, since only the driver's JIT
  /// applies those.
  [[nodiscard]] Module load(const Source& source, CompileOptions options = {},
                            const LoadOptions& jit = {}) const;

  /// Allocates `count` uninitialised elements of device memory.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
    return Buffer<T>(allocate_region(count, sizeof(T)));
  }

  /// Allocates `count` elements of device memory, and sets them to T{} before it returns.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> zeros(std::size_t count) const {
    Buffer<T> buffer = allocate<T>(count);
    const Stream queue = buffer.region().for_waiting({});
    buffer.fill(T{}, queue);
    buffer.region().wait(queue);
    return buffer;
  }

  /// Stream-ordered allocation from the device's memory pool, as cudaMallocAsync. The buffer is
  /// freed on the same stream when its last view is destroyed. Neither step synchronises, so the
  /// caller must order any use on another stream between the two.
  template <DeviceValue T>
  [[nodiscard]] Buffer<T> allocate_async(std::size_t count, const Stream& stream = {}) const {
    return Buffer<T>(allocate_async_region(count, sizeof(T), stream));
  }

  /// A view of `count` elements that the application allocated and will free. Throws unless this
  /// context's kernels can access them.
  template <DeviceValue T>
  [[nodiscard]] View<T> borrow_memory(T* device_pointer, std::size_t count) const {
    return View<T>(
        borrow_region(reinterpret_cast<std::uintptr_t>(device_pointer), count, sizeof(T)));
  }

  /// Allocates a buffer, and copies a vector, an array or a span into it before it returns.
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

  /// Allocates `count` uninitialised elements of pinned host memory.
  template <DeviceValue T>
  [[nodiscard]] PinnedBuffer<T> allocate_pinned(std::size_t count) const {
    return PinnedBuffer<T>(allocate_pinned_region(count, sizeof(T)));
  }

  /// Allocates `count` uninitialised elements of managed memory, which may exceed the device's own.
  template <DeviceValue T>
  [[nodiscard]] ManagedBuffer<T> allocate_managed(std::size_t count) const {
    return ManagedBuffer<T>(allocate_managed_region(count, sizeof(T)));
  }

  /// Allocates uninitialised elements, with each row aligned for coalesced access and for a
  /// texture.
  template <DeviceValue T>
  [[nodiscard]] PitchedBuffer<T> allocate_pitched(const Extent& extent) const {
    return {allocate_pitched_region(extent, sizeof(T)), extent};
  }

  /// Allocates an uninitialised CUDA array, for textures and surfaces.
  template <DeviceValue T>
  [[nodiscard]] Array<T> allocate_array(const Extent& extent,
                                        const ArrayOptions& options = {}) const {
    return Array<T>(allocate_untyped_array(extent, with_format_of<T>(options), sizeof(T)));
  }

  /// A texture of an array, of pitched memory of two dimensions, or of linear memory for
  /// tex1Dfetch.
  template <DeviceValue T>
  [[nodiscard]] Texture create_texture(const Array<T>& array,
                                       const TextureOptions& options = {}) const {
    return texture_of(array.untyped(), options);
  }
  template <DeviceValue T>
  [[nodiscard]] Texture create_texture(const PitchedBuffer<T>& memory,
                                       const TextureOptions& options = {}) const {
    return texture_of(memory.region(), memory.extent(), with_format_of<T>(options), sizeof(T));
  }
  template <DeviceValue T>
  [[nodiscard]] Texture create_texture(const View<T>& memory,
                                       const TextureOptions& options = {}) const {
    return texture_of(memory.region(), {}, with_format_of<T>(options), sizeof(T));
  }

  template <DeviceValue T>
  [[nodiscard]] Surface create_surface(const Array<T>& array) const {
    return surface_of(array.untyped());
  }

  /// Another context's memory, as a view that this context's kernels and copies take. It enables
  /// peer access, and throws an Error of kind unsupported unless Device::can_access() allows that.
  template <DeviceValue T>
  [[nodiscard]] View<T> map_peer(const View<T>& memory) const {
    return View<T>(map_peer_region(memory.region()));
  }

  /// Whether host memory is pinned, by allocate_pinned() or by the application's own CUDA calls.
  [[nodiscard]] bool is_pinned(std::span<const std::byte> host) const;

  /// Throws if `view` belongs to another context. A launch makes this check for its arguments, but
  /// not for an address inside a struct. `what` names the view in the message.
  template <class T>
  void require_owns(const View<T>& view, std::string_view what) const {
    require_owns(view.region(), what);
  }

  /// The device's free and total memory. Destroyed buffers count as free, even while their release
  /// is deferred.
  [[nodiscard]] MemoryInfo memory() const;

  /// The stream for work that names no other. It is not CUDA's legacy default stream, but an
  /// ordinary blocking stream: ordered with the legacy stream, and independent of all others.
  [[nodiscard]] Stream default_stream() const;
  [[nodiscard]] Stream create_stream(const StreamOptions& options = {}) const;
  [[nodiscard]] Event create_event(const EventOptions& options = {}) const;

  /// Wraps a cudaStream_t or a cudaEvent_t that the application owns and will destroy. A null
  /// stream is CUDA's legacy default stream.
  [[nodiscard]] Stream borrow_stream(CUstream_st* native) const;
  [[nodiscard]] Event borrow_event(CUevent_st* native) const;

  /// Stream capture: records the work that `enqueue` queues into a CUDA graph, without running it.
  /// `enqueue` may take the capturing stream as its argument; during the call, that stream is also
  /// this thread's default stream.
  template <class Enqueue>
  [[nodiscard]] Graph capture(Enqueue&& enqueue) const {
    if constexpr (std::invocable<Enqueue, const Stream&>) {
      return Graph(*this, std::ref(enqueue));
    } else {
      return Graph(*this, [&enqueue](const Stream& /*stream*/) { enqueue(); });
    }
  }

  /// Times the work that `enqueue` queues on `stream`, between two events, and waits for it.
  template <std::invocable Enqueue>
  double time_ms(Enqueue&& enqueue, const Stream& stream = {}) const {
    const Event start = create_event();
    const Event stop = create_event();
    start.record(stream);
    std::forward<Enqueue>(enqueue)();
    stop.record(stream);
    return stop.elapsed_ms_since(start);
  }

  /// Waits for the work on all streams, and throws if a kernel faulted. Then frees the memory of
  /// destroyed buffers and unloads destroyed modules.
  void synchronize() const;

  /// The message of the first kernel fault in this context, which names the last kernels launched;
  /// nullopt if no call has seen a fault.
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
  [[nodiscard]] detail::Region allocate_managed_region(std::size_t count,
                                                       std::size_t element_bytes) const;
  [[nodiscard]] detail::Region allocate_pitched_region(const Extent& extent,
                                                       std::size_t element_bytes) const;
  [[nodiscard]] detail::Region map_peer_region(const detail::Region& memory) const;
  [[nodiscard]] detail::UntypedArray allocate_untyped_array(const Extent& extent,
                                                            const ArrayOptions& options,
                                                            std::size_t element_bytes) const;
  [[nodiscard]] Texture texture_of(const detail::UntypedArray& array,
                                   const TextureOptions& options) const;
  [[nodiscard]] Texture texture_of(const detail::Region& memory, const Extent& extent,
                                   const TextureOptions& options, std::size_t element_bytes) const;
  [[nodiscard]] Surface surface_of(const detail::UntypedArray& array) const;

  template <class T, class Options>
  static Options with_format_of(Options options) {
    if (!options.format) options.format = detail::texel_format<std::remove_const_t<T>>;
    return options;
  }

  std::shared_ptr<detail::ContextState> state_;
  ContextOptions options_;
};

}  // namespace ptxrt
