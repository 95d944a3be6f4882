// Streams of other libraries, and the arrays that must outlive the work on a stream.
#pragma once

#include "base/casters.hpp"

namespace ptxrt::python {

/// ptxrt.Stream and ptxrt.Event.
struct BoundStream {
  Context context;
  Stream stream;
};
struct BoundEvent {
  Context context;
  Event event;
};

/// The stream that a `stream=` argument names: a ptxrt.Stream, an object with __cuda_stream__ or
/// cuda_stream, or a cudaStream_t as an int.
Stream stream_from(const Context& context, nb::handle stream);

/// Makes later work on `follower` wait for the work that is now queued on `leader`.
void order_after(const Context& context, const Stream& follower, const Stream& leader);

/// Keeps `owner` until the work that is now queued on `stream` is done.
void hold_until_done(const Context& context, const Stream& stream, nb::object owner);

/// Lets go of each owner whose work is done.
void release_finished();

/// Each waits without the GIL, and until Ctrl-C at most.
void wait_for(const Stream& stream);
void wait_for(const Context& context);

}  // namespace ptxrt::python
