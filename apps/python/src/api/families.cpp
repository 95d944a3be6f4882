// Kernel families: selecting a variant, and tuning.
#include "api/bindings.hpp"
#include "api/family_definition.hpp"
#include "api/tuning.hpp"
#include "arrays/arguments.hpp"
#include "arrays/numpy.hpp"
#include "arrays/streams.hpp"
#include "base/callback.hpp"

namespace ptxrt::python {
namespace {

/// A family is used and destroyed without the GIL, since its other threads call back into Python.
struct BoundFamily {
  static void destroy(const KernelFamily* family) {
    const nb::gil_scoped_release unlocked;
    delete family;
  }

  Context context;
  std::unique_ptr<const KernelFamily, decltype(&destroy)> family;
  std::vector<nb::handle> callbacks;  ///< Some that `family` owns, for the garbage collector.
};

int visit_callbacks(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  for (const nb::handle callback : nb::inst_ptr<BoundFamily>(self)->callbacks)
    Py_VISIT(callback.ptr());
  return 0;
}

struct BoundSelection {
  BoundSelection(const Context& context, Selection chosen)
      : selection(std::move(chosen)), kernel(context, selection.function()) {}

  Selection selection;
  Kernel kernel;
};

void create_family(BoundFamily* self, const Context& context, std::string kernel, const Code& code,
                   const nb::kwargs& given) {
  Keywords keywords("KernelFamily()", given);
  FamilyDefinition definition = take_family_definition(std::move(kernel), code, keywords);
  TuningResults tuning;
  keywords.take("tuning", tuning).finish();
  // `jit` is left out: a compile in the background may call it while the collector clears it.
  std::vector<nb::handle> callbacks;
  for (const char* name : {"shape", "cost", "constraint"}) callbacks.push_back(keywords.find(name));
  const nb::gil_scoped_release unlocked;
  new (self) BoundFamily{
      context,
      {new KernelFamily(context, std::move(definition), std::move(tuning)), &BoundFamily::destroy},
      std::move(callbacks)};
}

BoundSelection select_variant(const BoundFamily& self, const Dim3& problem,
                              const std::optional<Dim3>& block,
                              const std::optional<Variant>& values,
                              const std::optional<ProblemKeys>& given_keys) {
  if (block && values) throw Error(ErrorKind::usage, "best() takes block or values, but not both");
  const ProblemKeys keys = given_keys.value_or(ProblemKeys{});
  const nb::gil_scoped_release unlocked;
  if (block) return {self.context, self.family->with_block(*block, problem, keys)};
  if (values) return {self.context, self.family->with(*values, problem, keys)};
  return {self.context, self.family->best(problem, keys)};
}

/// An array that the tuned kernel writes, and perhaps a NumPy array of its expected values.
struct TunedArray {
  ArrayRef array;
  nb::object expected;
};

std::vector<TunedArray> take_arrays(Keywords& keywords, const char* name, Call& call) {
  std::vector<TunedArray> arrays;
  const nb::handle given = keywords.find(name);
  if (!given) return arrays;
  if (!PyList_Check(given.ptr()) && !PyTuple_Check(given.ptr()))
    keywords.refuse(name, given, "a list of arrays, or of pairs (array, expected values)");
  for (const nb::handle item : given) {
    const bool has_expected = PyTuple_Check(item.ptr()) && nb::len(item) == 2;
    const std::string label = format("tune(): {}[{}]", name, arrays.size());
    const nb::object value = has_expected ? item[0] : nb::borrow(item);
    TunedArray& added = arrays.emplace_back(TunedArray{call.add(value, Access::write, label), {}});
    if (!added.array.is_dense()) throw BadStrides(label + " must be contiguous");
    if (!has_expected) continue;
    const bool is_named = added.array.dtype != opaque;
    added.expected =
        dense_numpy(item[1], is_named ? nb::cast(name_of(added.array.dtype)) : nb::none());
  }
  return arrays;
}

template <class T>
TunedBuffer tuned_as(const View<std::byte>& memory, nb::handle expected) {
  if (!expected) return {memory.as<T>()};
  const std::span bytes = bytes_of(expected);
  return {memory.as<T>(), {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)}};
}

std::vector<TunedBuffer> tuned_buffers(const std::vector<TunedArray>& arrays, const Call& call) {
  std::vector<TunedBuffer> buffers;
  for (const auto& [array, expected] : arrays) {
    const auto make = suits(array.dtype, nb::dtype<float>())          ? tuned_as<float>
                      : suits(array.dtype, nb::dtype<double>())       ? tuned_as<double>
                      : suits(array.dtype, nb::dtype<std::int32_t>()) ? tuned_as<std::int32_t>
                      : suits(array.dtype, nb::dtype<std::int64_t>()) ? tuned_as<std::int64_t>
                                                                      : tuned_as<std::byte>;
    buffers.push_back(make(call.memory(array), expected));
  }
  return buffers;
}

void take_checks(Keywords& keywords, const Context& context, TuneOptions& options) {
  std::map<std::string, nb::object> variables;
  keywords.take("reference", options.reference)
      .take("tolerance", options.tolerance)
      .take("resume", options.resume)
      .take("variables", variables);
  for (const auto& [name, values] : variables)
    options.variables.emplace_back(name, bytes_of(dense_numpy(values)));
  if (const nb::handle given = keywords.find("verify")) {
    options.verify = [callback = Callback("verify", given), context](const Selection& kernel) {
      return callback.with([&](nb::handle verify) {
        const nb::object problem = verify(BoundSelection(context, kernel));
        return problem.is_none() ? "" : callback.result<std::string>(problem, "a str or None");
      });
    };
  }
}

TuneReport tune_family(const BoundFamily& self, const Dim3& problem, nb::handle run,
                       const nb::kwargs& given) {
  Keywords keywords("tune()", given);
  TuneOptions options = take_search_options(keywords);
  take_checks(keywords, self.context, options);
  ProblemKeys keys;
  keywords.take("keys", keys);
  Call call(self.context, nb::cast(BoundStream{self.context, self.context.default_stream()}));
  const auto outputs = take_arrays(keywords, "outputs", call);
  const auto in_outs = take_arrays(keywords, "in_outs", call);
  const auto scratch = take_arrays(keywords, "scratch", call);
  keywords.finish();
  const Callback callback("run", run);

  wait_for(self.context);  // The kernel's inputs may still be in the making on any stream.
  call.prepare();
  options.outputs = tuned_buffers(outputs, call);
  options.in_outs = tuned_buffers(in_outs, call);
  options.scratch = tuned_buffers(scratch, call);
  const Scope scope(self.context, call.staging());
  const auto launch = [&](const Selection& kernel) {
    callback.with([&](nb::handle launcher) { launcher(BoundSelection(self.context, kernel)); });
  };
  return run_tuning(call, std::move(options), [&](const TuneOptions& complete) {
    return self.family->tune(problem, keys, launch, complete);
  });
}

void bind_selection(nb::module_& module) {
  using Self = const BoundSelection&;
  nb::class_<BoundSelection>(module, "Selection", "A loaded variant, with its launch's shape.")
      .def(
          "launch",
          [](Self self, const nb::args& values, nb::handle stream) {
            self.kernel.launch(values, self.selection.config(), stream);
          },
          "arguments"_a, "stream"_a = nb::none(),
          nb::sig("def launch(self, *arguments: object, " PTXRT_STREAM ") -> None"),
          "As Function.launch(), with the family's shape for the problem.")
      .def_prop_ro("variant", [](Self self) { return self.selection.variant(); })
      .def_prop_ro("function", [](Self self) { return self.kernel; })
      .def_prop_ro("config", [](Self self) { return self.selection.config(); })
      .def_prop_ro("report", [](Self self) { return self.selection.module().report(); })
      .def_prop_ro(
          "selected_by", [](Self self) { return to_string(self.selection.selected_by()); },
          "'request', 'tuning', 'cost' or 'occupancy'.")
      .def_prop_ro("reason", [](Self self) { return self.selection.reason(); })
      .def("__repr__", [](Self self) {
        return format("<ptxrt.Selection {}>", to_string(self.selection.variant()));
      });
}

template <auto Method>
auto ask_family(const BoundFamily& self) {
  const nb::gil_scoped_release unlocked;
  return (*self.family.*Method)();
}

}  // namespace

void bind_families(nb::module_& module) {
  bind_selection(module);
  static const std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(visit_callbacks)}, {}}};
  nb::class_<BoundFamily>(module, "KernelFamily", nb::type_slots(slots.data()),
                          "The variants of a kernel, each compiled and loaded on first use.")
      .def("__init__", &create_family,
           nb::sig("def __init__(self, context: Context, kernel: str, code: Image | Source, /, "
                   "**options: typing.Unpack[ptxrt.options.FamilyOptions]) -> None"),
           "A parameter is a template argument if `kernel` has it, as in 'scale<TILE>', and "
           "otherwise a macro.")
      .def("best", &select_variant, "problem"_a, nb::kw_only(), "block"_a = nb::none(),
           "values"_a = nb::none(), "keys"_a = nb::none(),
           "Selects a variant for a problem of up to three sizes: by tuning results, or else by "
           "cost, or else by occupancy. `block` or `values` narrows the choice.")
      .def("tune", &tune_family,
           nb::sig("def tune(self, problem: ptxrt.options.Dim3, "
                   "run: collections.abc.Callable[[Selection], object], /, "
                   "**options: typing.Unpack[ptxrt.options.TuneOptions]) -> TuneReport"),
           "Checks and times variants. `run` must launch the Selection that it is given.")
      .def_prop_ro("variants", &ask_family<&KernelFamily::variants>)
      .def_prop_ro("variant_count", &ask_family<&KernelFamily::variant_count>,
                   "None if counting would take too long.")
      .def_prop_ro("tuning", &ask_family<&KernelFamily::tuning>,
                   "The results that it was given, and those measured since.");
}

}  // namespace ptxrt::python
