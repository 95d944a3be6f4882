// The arrays and the stream of one call that queues work.
#pragma once

#include "arrays/staging.hpp"
#include "base/interrupt.hpp"

namespace ptxrt::python {

/// A graph capture or a tuning on this thread. Calls that name no stream use the scope's, whatever
/// their arrays' libraries would choose.
class Scope {
 public:
  /// A capture, which adds the arrays that its calls use to `used`.
  Scope(const Context& context, Stream stream, nb::list used);

  /// A tuning, whose calls use the copies of host arrays that are in `staging`.
  Scope(const Context& context, const Staging& staging);

  Scope(const Scope&) = delete;
  Scope(Scope&&) = delete;
  Scope& operator=(const Scope&) = delete;
  Scope& operator=(Scope&&) = delete;
  ~Scope();

  static bool is_capturing();

 private:
  friend class Call;

  CUctx_st* context_;
  Stream stream_;
  std::optional<nb::list> used_;
  const Staging* staging_ = nullptr;
  Scope* outer_;
};

/// With `unknown`, an array is taken to be written unless it is read-only.
enum class Access { read, write, unknown };

/// Whether a call on a GPU refuses host arrays or copies them. The emulator always copies them.
enum class HostArrays { refused, copied };

/// Use it in this order: add() for each array, prepare(), memory() for each array, run().
///
/// The stream is the one that was named, or else the current stream of the first array whose
/// library has one, or else the context's default stream. It waits for the current streams of the
/// other arrays' libraries, and those arrays are kept until the work is done.
class Call {
 public:
  /// `context` must outlive the Call. `stream` may be None.
  Call(const Context& context, nb::handle stream, HostArrays host_arrays = HostArrays::refused);

  /// Throws a BadArgument unless `value` is an array that this call can use.
  ArrayRef add(nb::handle value, Access access);

  /// As add(), but throws an Error that starts with `name`.
  ArrayRef add(nb::handle value, Access access, std::string_view name);

  /// Adds scratch memory from the library of `like`, on its device, if Producer::allocate() has
  /// any.
  std::optional<ArrayRef> add_scratch(const ArrayRef& like, std::size_t bytes);

  void prepare();

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] const Staging& staging() const { return staging_; }

  /// The array's memory on the device.
  [[nodiscard]] View<std::byte> memory(const ArrayRef& array) const;

  /// Calls `queue` without the GIL. If there are host arrays, it then waits, and they have the
  /// results.
  template <class Queue>
  void run(const Queue& queue) {
    {
      const EmulatorInterrupt interrupt(context_);
      const nb::gil_scoped_release unlocked;
      queue();
    }
    finish();
  }

 private:
  void admit(const Producer& producer, nb::handle value, const ArrayRef& array, Access access);
  void check_device(const ArrayRef& array) const;
  void follow(const Producer& producer, const ArrayRef& array);
  void finish();

  const Context& context_;
  const Scope* scope_ = nullptr;
  HostArrays host_arrays_;
  Stream stream_;
  bool is_stream_named_ = false;
  bool is_stream_fixed_ = false;
  Staging staging_;
  std::vector<Stream> other_streams_;
  std::vector<nb::object> kept_;
};

}  // namespace ptxrt::python
