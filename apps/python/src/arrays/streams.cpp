#include "arrays/streams.hpp"

#include <bit>
#include <deque>

#include "arrays/call.hpp"
#include "base/interrupt.hpp"

namespace ptxrt::python {
namespace {

struct Held {
  Event done;
  nb::object owner;
};

/// By stream, oldest first. Never destroyed, since it would outlive the interpreter. The GIL
/// guards it.
std::map<CUstream_st*, std::deque<Held>>& held_arrays() {
  static auto& held = *new std::map<CUstream_st*, std::deque<Held>>;
  return held;
}

bool has_ended(const Event& event) {
  try {
    return event.is_done();
  } catch (const Error&) {
    return true;  // A fault ends all work, and the next wait reports it.
  }
}

Event recorded_on(const Context& context, const Stream& stream) {
  Event event = context.create_event({.timing = false});
  event.record(stream);
  return event;
}

}  // namespace

Stream stream_from(const Context& context, nb::handle stream) {
  if (nb::isinstance<BoundStream>(stream)) return nb::cast<const BoundStream&>(stream).stream;
  nb::object number = nb::borrow(stream);
  if (nb::hasattr(stream, "__cuda_stream__")) {
    number = stream.attr("__cuda_stream__")()[1];
  } else if (nb::hasattr(stream, "cuda_stream")) {
    number = stream.attr("cuda_stream");
  }
  std::uintptr_t handle = 0;
  if (!nb::try_cast(number, handle, false)) {
    throw nb::type_error(format("stream is a {}, but must be a stream of ptxrt, PyTorch or CuPy, "
                                "or a cudaStream_t as an int",
                                type_text(stream))
                             .c_str());
  }
  return context.borrow_stream(std::bit_cast<CUstream_st*>(handle));
}

void order_after(const Context& context, const Stream& follower, const Stream& leader) {
  follower.wait(recorded_on(context, leader));
}

void hold_until_done(const Context& context, const Stream& stream, nb::object owner) {
  release_finished();
  held_arrays()[stream.native()].push_back({recorded_on(context, stream), std::move(owner)});
}

void release_finished() {
  std::vector<Held> finished;  // Destroyed last, since an owner's destructor may call ptxrt.
  for (auto& [stream, queue] : held_arrays()) {
    for (; !queue.empty() && has_ended(queue.front().done); queue.pop_front())
      finished.push_back(std::move(queue.front()));
  }
  std::erase_if(held_arrays(), [](const auto& entry) { return entry.second.empty(); });
}

void wait_for(const Stream& stream) {
  // Polling would invalidate a capture, in which synchronize() throws the proper error.
  if (!Scope::is_capturing()) poll_until([&] { return stream.is_done(); });
  {
    const nb::gil_scoped_release unlocked;
    stream.synchronize();
  }
  release_finished();
}

void wait_for(const Context& context) {
  if (Scope::is_capturing()) {
    // Only the capturing thread gets an error; another would wait for the capture's end.
    const nb::gil_scoped_release unlocked;
    context.synchronize();
  } else {
    run_abandonably([context] { context.synchronize(); });
  }
  release_finished();
}

}  // namespace ptxrt::python
