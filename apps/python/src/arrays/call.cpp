#include "arrays/call.hpp"

#include <algorithm>

#include "arrays/streams.hpp"

namespace ptxrt::python {
namespace {

constinit thread_local Scope* innermost_scope = nullptr;

bool has_negative_stride(const ArrayRef& array) {
  for (std::size_t axis = 0; array.strides != nullptr && axis < array.shape.size(); ++axis) {
    if (array.strides[axis] < 0 && array.shape[axis] > 1) return true;
  }
  return false;
}

std::string device_text(const Device& device) {
  return device.is_emulated() ? "the emulator"
                              : format("cuda:{}, {}", device.ordinal(), device.name());
}

}  // namespace

Scope::Scope(const Context& context, Stream stream, nb::list used)
    : context_(context.native()),
      stream_(std::move(stream)),
      used_(std::move(used)),
      outer_(std::exchange(innermost_scope, this)) {}

Scope::Scope(const Context& context, const Staging& staging)
    : context_(context.native()),
      stream_(context.default_stream()),
      staging_(&staging),
      outer_(std::exchange(innermost_scope, this)) {}

Scope::~Scope() { innermost_scope = outer_; }

bool Scope::is_capturing() { return innermost_scope != nullptr && innermost_scope->used_; }

Call::Call(const Context& context, nb::handle stream, HostArrays host_arrays)
    : context_(context), host_arrays_(host_arrays), is_stream_named_(!stream.is_none()) {
  if (innermost_scope != nullptr && innermost_scope->context_ == context.native())
    scope_ = innermost_scope;
  if (is_stream_named_) {
    stream_ = stream_from(context, stream);
  } else {
    stream_ = scope_ != nullptr ? scope_->stream_ : context.default_stream();
  }
  is_stream_fixed_ = is_stream_named_ || scope_ != nullptr;
}

ArrayRef Call::add(nb::handle value, Access access) {
  const Producer* producer = Producer::of(value);
  if (producer == nullptr) throw BadArgument(format("is a {}, not an array", type_text(value)));
  // A capturing stream cannot wait for work outside the capture.
  ArrayRef array = producer->view(value, Scope::is_capturing() ? nullptr : stream_.native());
  admit(*producer, value, array, access);
  return array;
}

ArrayRef Call::add(nb::handle value, Access access, std::string_view name) {
  try {
    return add(value, access);
  } catch (const BadStrides& problem) {
    throw BadStrides(format("{} {}", name, problem.what()));
  } catch (const BadArgument& problem) {
    throw BadArgument(format("{} {}", name, problem.what()));
  }
}

std::optional<ArrayRef> Call::add_scratch(const ArrayRef& like, std::size_t bytes) {
  const Producer* producer = Producer::of(like.owner);
  if (producer == nullptr) return {};
  std::optional<ArrayRef> scratch = producer->allocate(like.device, bytes);
  if (scratch) admit(*producer, scratch->owner, *scratch, Access::write);
  return scratch;
}

void Call::admit(const Producer& producer, nb::handle value, const ArrayRef& array, Access access) {
  check_device(array);
  if (has_negative_stride(array)) require_dense(array);
  if (access == Access::write && array.is_read_only)
    throw BadArgument("is a read-only array, but may be written; only a pointer to const takes it");

  if (array.is_on_host()) staging_.add(array, access != Access::read && !array.is_read_only);
  if (array.buffer != nullptr) return;
  if (scope_ == nullptr) {
    if (!array.is_on_host()) follow(producer, array);
  } else if (scope_->used_) {
    nb::list(*scope_->used_).append(nb::make_tuple(value, array.owner));
  }
}

void Call::check_device(const ArrayRef& array) const {
  const Device device = context_.device();
  const auto [type, ordinal] = array.device;
  if (array.buffer != nullptr) {
    if (array.buffer->context.native() == context_.native()) return;
    throw BadArgument(format("is a Buffer of another context, on {}, but the call runs on {}",
                             device_text(array.buffer->context.device()), device_text(device)));
  }
  if (array.address == 0 && array.size() != 0) throw BadArgument("is an array without memory");
  if (array.is_on_host()) {
    if (device.is_emulated() || host_arrays_ == HostArrays::copied) return;
    throw BadArgument(
        format("is a host array, but the call runs on {}; move it there first, as with "
               "Context.upload() or Tensor.cuda()",
               device_text(device)));
  }
  if (type == dlpack::cuda && ordinal == device.ordinal()) return;
  if ((type == dlpack::cuda_host || type == dlpack::cuda_managed) && !device.is_emulated()) return;
  throw BadArgument(format(
      "is on {}, but the call runs on {}",
      type == dlpack::cuda ? format("cuda:{}", ordinal) : format("DLPack device type {}", type),
      device_text(device)));
}

void Call::follow(const Producer& producer, const ArrayRef& array) {
  if (producer.has_current_stream()) {
    CUstream_st* const current = producer.current_stream(context_.device().ordinal());
    if (!is_stream_fixed_) stream_ = context_.borrow_stream(current);
    is_stream_fixed_ = true;
    // The library itself reuses the array's memory only after the work on its current stream.
    if (current == stream_.native()) return;
    if (std::ranges::count(other_streams_, current, &Stream::native) == 0)
      other_streams_.push_back(context_.borrow_stream(current));
  }
  is_stream_fixed_ = true;
  kept_.push_back(array.owner);
}

void Call::prepare() {
  for (const Stream& other : other_streams_) order_after(context_, stream_, other);
  if (staging_.empty()) return;
  const nb::gil_scoped_release unlocked;
  staging_.upload(context_, stream_, scope_ != nullptr ? scope_->staging_ : nullptr);
}

View<std::byte> Call::memory(const ArrayRef& array) const {
  if (array.buffer != nullptr) return array.buffer->memory;
  if (array.is_on_host()) return staging_.find(array.address, array.span_bytes());
  return context_.borrow_memory(std::bit_cast<std::byte*>(array.address), array.span_bytes());
}

void Call::finish() {
  if (context_.device().is_emulated()) check_signals();
  if (!kept_.empty()) hold_until_done(context_, stream_, nb::cast(kept_));
  // Who names a stream also orders what follows, or else two named streams could not overlap.
  if (!is_stream_named_) {
    for (const Stream& other : other_streams_) order_after(context_, other, stream_);
  }
  if (staging_.empty()) return;
  if (Scope::is_capturing()) return staging_.download(stream_);
  wait_for(stream_);
  const nb::gil_scoped_release unlocked;
  staging_.download(stream_);
  stream_.synchronize();
}

}  // namespace ptxrt::python
