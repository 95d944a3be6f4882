// Loading modules, and launching their kernels.
#include "api/bindings.hpp"
#include "arrays/arguments.hpp"
#include "arrays/numpy.hpp"
#include "base/options.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

struct BoundModule {
  Context context;
  Module module;
  std::map<std::string, nb::object, std::less<>> functions{};  ///< Those looked up so far.
};

BoundModule load_code(const Context& context, const Code& code, const nb::kwargs& given) {
  const bool is_source = std::holds_alternative<Source>(code);
  Keywords keywords(is_source ? "load()" : "load() of an Image", given);
  LoadOptions jit = take_load_options(keywords);
  CompileOptions compile;
  if (is_source) {
    compile = take_compile_options(keywords);
    jit.line_info = jit.debug_info = false;  // As JIT options they would rule out a cubin.
  }
  keywords.finish();
  return {context, abandonable([=] {
            return is_source ? context.load(std::get<Source>(code), compile, jit)
                             : context.load(std::get<Image>(code), jit);
          })};
}

nb::typed<nb::object, Kernel> function_named(BoundModule& self, std::string_view name) {
  if (const auto found = self.functions.find(name); found != self.functions.end())
    return found->second;
  return self.functions[std::string(name)] =
             nb::cast(Kernel(self.context, self.module.function(name)));
}

void bind_launch_config(nb::module_& module) {
  Record<LaunchConfig>(module, "LaunchConfig", "The shape of a launch; see Function.launch().")
      .field("grid", &LaunchConfig::grid)
      .field("block", &LaunchConfig::block)
      .field("shared_bytes", &LaunchConfig::shared_bytes)
      .field("cluster", &LaunchConfig::cluster)
      .field("cooperative", &LaunchConfig::cooperative)
      .field("programmatic", &LaunchConfig::programmatic)
      .type()
      .def(
          "__init__",
          [](LaunchConfig* self, Dim3 grid, Dim3 block, std::size_t shared_bytes, Dim3 cluster,
             bool cooperative, bool programmatic) {
            new (self)
                LaunchConfig{grid, block, shared_bytes, {}, cluster, cooperative, programmatic};
          },
          "grid"_a, "block"_a, nb::kw_only(), "shared_bytes"_a = 0, "cluster"_a = 1,
          "cooperative"_a = false, "programmatic"_a = false);
}

void bind_function(nb::module_& module) {
  nb::class_<Kernel>(module, "Function", "A kernel of a loaded module.")
      .def(
          "launch",
          [](const Kernel& self, const nb::args& values, Dim3 grid, Dim3 block,
             std::size_t shared_bytes, nb::handle stream, Dim3 cluster, bool cooperative,
             bool programmatic) {
            self.launch(values, {grid, block, shared_bytes, {}, cluster, cooperative, programmatic},
                        stream);
          },
          "arguments"_a, "grid"_a, "block"_a, "shared_bytes"_a = 0, "stream"_a = nb::none(),
          "cluster"_a = 1, "cooperative"_a = false, "programmatic"_a = false,
          nb::sig("def launch(self, *arguments: object, grid: ptxrt.options.Dim3, "
                  "block: ptxrt.options.Dim3, shared_bytes: int = 0, " PTXRT_STREAM ", "
                  "cluster: ptxrt.options.Dim3 = 1, cooperative: bool = False, "
                  "programmatic: bool = False) -> None"),
          "Checks the arguments against the kernel's signature, and queues the kernel.\n\n"
          "A number takes its parameter's type. A pointer takes a contiguous array, None or a\n"
          "DevicePointer. A struct takes a NumPy scalar, a ctypes struct or bytes. By default the\n"
          "stream is the current one of the arrays' library. Raises LaunchError.")
      .def(
          "max_resident_blocks",
          [](const Kernel& self, Dim3 block, std::size_t shared_bytes, Dim3 cluster) {
            return self.function().max_resident_blocks({{}, block, shared_bytes, {}, cluster});
          },
          "block"_a, nb::kw_only(), "shared_bytes"_a = 0, "cluster"_a = 1,
          "The blocks that fit on the device at once, which bounds a cooperative grid.")
      .def_prop_ro("signature", [](const Kernel& self) { return self.function().signature(); })
      .def_prop_ro("resources", [](const Kernel& self) { return self.function().resources(); })
      .def_prop_ro("max_threads_per_block",
                   [](const Kernel& self) { return self.function().max_threads_per_block(); })
      .def("__repr__", [](const Kernel& self) {
        return format("<ptxrt.Function {}>", to_string(self.function().signature()));
      });
}

}  // namespace

void bind_kernels(nb::module_& module, nb::class_<Context>& context) {
  Record<DevicePointer>(module, "DevicePointer", "A device address, to pass as a pointer.")
      .field("address", &DevicePointer::address)
      .type()
      .def(nb::init<std::uint64_t>(), "address"_a);
  bind_launch_config(module);
  bind_function(module);

  nb::class_<BoundModule>(module, "Module", "Device code that is loaded; see Context.load().")
      .def("__getitem__", &function_named,
           "The kernel with this symbol or C++ name, such as 'scale<float>'.")
      .def(
          "variable",
          [](const BoundModule& self, std::string_view name, nb::handle dtype) {
            return buffer_over(self.context, self.module.global<std::byte>(name), dtype);
          },
          "name"_a, "dtype"_a,
          nb::sig("def variable(self, name: str, dtype: numpy.typing.DTypeLike) -> Buffer"),
          "A __device__ or __constant__ variable, as a Buffer of one dimension.")
      .def_prop_ro("report", [](const BoundModule& self) { return self.module.report(); })
      .def_prop_ro("kernels", [](const BoundModule& self) { return self.module.kernels(); })
      .def_prop_ro("image", [](const BoundModule& self) { return self.module.image(); })
      .def("__repr__", [](const BoundModule& self) {
        return format("<ptxrt.Module {} with {}>", self.module.report().name,
                      support::count_of(self.module.kernels().size(), "kernel"));
      });

  context.def("load", &load_code,
              nb::sig("def load(self, code: Image | Source, /, "
                      "**options: typing.Unpack[ptxrt.options.LoadOptions]) -> Module"),
              "Loads an image, or compiles a source for this device and loads that.\n\n"
              "Raises CompileError or LoadError, each with its report.");
}

}  // namespace ptxrt::python
