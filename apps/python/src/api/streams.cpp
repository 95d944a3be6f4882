// Streams and events.
#include "arrays/streams.hpp"

#include "api/bindings.hpp"
#include "arrays/call.hpp"

namespace ptxrt::python {
namespace {

std::uintptr_t handle_of(const BoundStream& self) {
  return reinterpret_cast<std::uintptr_t>(self.stream.native());
}

void wait_for_event(const BoundEvent& self) {
  poll_until([&] { return self.event.is_done(); });
  self.event.synchronize();
  release_finished();
}

void bind_events(nb::module_& module) {
  nb::class_<BoundEvent>(module, "Event", "A CUDA event; see Context.create_event().")
      .def(
          "record",
          [](const BoundEvent& self, nb::handle stream) {
            self.event.record(Call(self.context, stream).stream());
          },
          "stream"_a = nb::none(), nb::sig("def record(self, " PTXRT_STREAM ") -> None"),
          "Records the event after the work that is queued on the stream so far.")
      .def("synchronize", &wait_for_event, "Waits for the work before the event.")
      .def_prop_ro("is_done", [](const BoundEvent& self) { return self.event.is_done(); })
      .def(
          "elapsed_ms_since",
          [](const BoundEvent& self, const BoundEvent& start) {
            wait_for_event(start);
            wait_for_event(self);
            return self.event.elapsed_ms_since(start.event);
          },
          "start"_a, "The device time from `start` to this event, after waiting for both.");
}

}  // namespace

void bind_streams(nb::module_& module, nb::class_<Context>& context) {
  bind_events(module);
  nb::class_<BoundStream>(module, "Stream", "A CUDA stream; see Context.create_stream().")
      .def(
          "synchronize", [](const BoundStream& self) { wait_for(self.stream); },
          "Waits for the work queued so far, and raises if a kernel faulted.")
      .def(
          "wait",
          [](const BoundStream& self, const BoundEvent& event) { self.stream.wait(event.event); },
          "event"_a, "Makes later work on this stream wait for the event.")
      .def_prop_ro("is_done", [](const BoundStream& self) { return self.stream.is_done(); })
      .def_prop_ro("priority", [](const BoundStream& self) { return self.stream.priority(); })
      .def_prop_ro("native", &handle_of, "The cudaStream_t, as for torch.cuda.ExternalStream.")
      .def("__cuda_stream__", [](const BoundStream& self) { return std::pair(0, handle_of(self)); })
      .def("__repr__",
           [](const BoundStream& self) { return format("<ptxrt.Stream {:#x}>", handle_of(self)); });

  context
      .def_prop_ro(
          "default_stream",
          [](const Context& self) {
            return BoundStream{self, self.default_stream()};
          },
          "The stream of work that has no other. It is ordered with CUDA's legacy default stream.")
      .def(
          "create_stream",
          [](const Context& self, bool non_blocking, int priority) {
            return BoundStream{self, self.create_stream({non_blocking, priority})};
          },
          nb::kw_only(), "non_blocking"_a = false, "priority"_a = 0,
          "A new stream. A higher priority is more urgent.")
      .def(
          "create_event",
          [](const Context& self, bool timing) {
            return BoundEvent{self, self.create_event({timing})};
          },
          nb::kw_only(), "timing"_a = true, "A new event.");
}

}  // namespace ptxrt::python
