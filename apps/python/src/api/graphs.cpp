// CUDA graphs, by stream capture.
#include "api/bindings.hpp"
#include "arrays/arguments.hpp"
#include "arrays/streams.hpp"

namespace ptxrt::python {
namespace {

struct BoundGraph {
  Context context;
  Graph graph;

  /// Other libraries' arrays, each as (array, owner of its memory): those of the capture, and those
  /// of the latest update of each kernel.
  nb::list captured;
  nb::dict updated{};
};

BoundGraph capture_graph(const Context& context, const nb::callable& enqueue) {
  const nb::list used;
  const nb::gil_scoped_release unlocked;
  Graph graph = context.capture([&](const Stream& stream) {
    const nb::gil_scoped_acquire locked;
    const Scope scope(context, stream, used);
    enqueue();
  });
  const nb::gil_scoped_acquire locked;
  return {context, std::move(graph), used};
}

void launch_graph(const BoundGraph& self, nb::handle stream) {
  Call call(self.context, stream);
  // The first array decides the stream, as in a launch.
  if (!self.captured.empty() && !self.context.device().is_emulated())
    call.add(self.captured[0][0], Access::read);
  call.prepare();
  call.run([&] { self.graph.launch(call.stream()); });
  if (self.context.device().is_emulated() || self.captured.size() + self.updated.size() == 0)
    return;
  hold_until_done(self.context, call.stream(),
                  nb::make_tuple(self.captured, self.updated.values()));
}

void update_graph(const BoundGraph& self, std::size_t number, const nb::args& values,
                  std::optional<Dim3> grid, std::optional<Dim3> block,
                  std::optional<std::size_t> shared_bytes) {
  LaunchConfig config = self.graph.config(number);
  config.grid = grid.value_or(config.grid);
  config.block = block.value_or(config.block);
  config.shared_bytes = shared_bytes.value_or(config.shared_bytes);

  const nb::list used;
  const Scope scope(self.context, self.context.default_stream(), used);
  const Kernel kernel(self.context, self.graph.kernel(number));
  Call call(self.context, nb::none());
  const ArgumentList arguments = kernel.convert(values, call);
  if (!call.staging().empty())
    throw BadArgument("a graph's update takes no host array; pass a Buffer from Context.upload()");
  try {
    self.graph.update(number, config, arguments);
  } catch (const ArgumentError& error) {
    throw kernel.reworded(error, values);
  }
  self.updated[nb::int_(number)] = used;
}

}  // namespace

void bind_graphs(nb::module_& module, nb::class_<Context>& context) {
  nb::class_<BoundGraph>(module, "Graph", "A CUDA graph, which keeps its arrays alive.")
      .def("launch", &launch_graph, nb::kw_only(), "stream"_a = nb::none(),
           nb::sig("def launch(self, *, " PTXRT_STREAM ") -> None"), "Queues the whole graph.")
      .def("update", &update_graph, "number"_a, "arguments"_a, "grid"_a = nb::none(),
           "block"_a = nb::none(), "shared_bytes"_a = nb::none(),
           nb::sig("def update(self, number: int, *arguments: object, grid: ptxrt.options.Dim3 | "
                   "None = None, block: ptxrt.options.Dim3 | None = None, shared_bytes: int | None "
                   "= None) -> None"),
           "Replaces the arguments, and perhaps the shape, of a captured launch, counted from 0.")
      .def_prop_ro("kernel_count", [](const BoundGraph& self) { return self.graph.kernel_count(); })
      .def("__repr__", [](const BoundGraph& self) {
        return format("<ptxrt.Graph of {}>",
                      support::count_of(self.graph.kernel_count(), "kernel"));
      });

  context.def(
      "capture", &capture_graph, "enqueue"_a,
      nb::sig("def capture(self, enqueue: collections.abc.Callable[[], object]) -> Graph"),
      "Calls `enqueue`, and records the work that it queues through ptxrt instead of running it.");
}

}  // namespace ptxrt::python
