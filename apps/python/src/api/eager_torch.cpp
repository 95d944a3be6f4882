// _EagerTorch: ptxrt.matmul() in PyTorch's plain eager mode. An idle GPU waits for all that comes
// before the launch, so no Python code runs there, and PyTorch's names are looked up only once.
#include <algorithm>

#include "api/bindings.hpp"
#include "api/blas.hpp"
#include "arrays/array.hpp"

namespace ptxrt::python {
namespace {

nb::object imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

bool is_true(const nb::object& value) { return static_cast<bool>(nb::bool_(value)); }

/// Empty if DLPack cannot describe the tensor, as with a sparse, a nested or a meta tensor.
std::optional<ArrayRef> try_view(nb::handle tensor) {
  const Producer* producer = Producer::of(tensor);
  if (producer == nullptr || !producer->has_exchange_table()) return {};
  try {
    return producer->view(tensor, nullptr);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return {};
  }
}

/// The GIL guards it.
class EagerTorch {
 public:
  /// `blas_of(tensor)` is the ptxrt.Blas for that tensor's device.
  explicit EagerTorch(nb::object blas_of) : blas_of_(std::move(blas_of)) {}

  /// Whether no tracer, mode, transform or profiler needs to see a call. Dynamo is left to Python.
  [[nodiscard]] bool is_unobserved() const {
    return std::ranges::none_of(observers_, [](const auto& is_on) { return is_true(is_on()); }) &&
           nb::cast<int>(nb::getattr(forward_ad_, current_level_)) < 0 &&
           !is_true(nb::getattr(profiler_, is_profiler_enabled_));
  }

  /// Whether this is a tensor of no subclass, which needs no gradient and whose memory has its
  /// values.
  [[nodiscard]] bool is_plain(nb::handle value) const {
    return (value.type().is(tensor_) || value.type().is(parameter_)) &&
           !(is_true(nb::getattr(value, requires_grad_)) && is_true(is_grad_enabled_())) &&
           !is_true(is_neg_(value));
  }

  /// As try_matmul(), for the operator's implementation.
  nb::object multiply(nb::handle left, nb::handle right, nb::handle out) {
    const std::optional<ArrayRef> a = try_view(left);
    const std::optional<ArrayRef> b = try_view(right);
    if (!a || !b || a->shape.size() < 2 || a->shape.size() != b->shape.size()) return nb::none();
    if (!out.is_none() && !try_view(out)) return nb::none();
    if (a->is_on_host()) return try_matmul(blas_of_(left), left, right, out);
    if (a->device.device_type != dlpack::cuda) return nb::none();
    nb::object& blas = blas_by_gpu_[a->device.device_id];
    if (!blas) blas = blas_of_(left);
    return try_matmul(nb::borrow(blas), left, right, out);
  }

  /// As multiply(), but also None if the call must go through PyTorch's dispatcher.
  nb::object matmul(nb::handle left, nb::handle right, nb::handle out) {
    if (!is_unobserved() || !is_plain(left) || !is_plain(right)) return nb::none();
    if (out.is_none()) return multiply(left, right, out);
    if (!is_plain(out)) return nb::none();
    nb::object product = multiply(left, right, out);
    // Autograd refuses a saved tensor whose version has changed.
    if (!product.is_none()) increment_version_(out);
    return product;
  }

 private:
  nb::object blas_of_;
  std::map<int, nb::object> blas_by_gpu_;

  std::array<nb::object, 4> observers_{imported("torch._C", "_is_torch_function_mode_enabled"),
                                       imported("torch._C", "_len_torch_dispatch_stack"),
                                       imported("torch._C", "_are_functorch_transforms_active"),
                                       imported("torch._C", "_is_tracing")};
  nb::object forward_ad_ = imported("torch.autograd", "forward_ad");
  nb::object profiler_ = imported("torch.autograd", "profiler");
  nb::object tensor_ = imported("torch", "Tensor");
  nb::object parameter_ = imported("torch.nn", "Parameter");
  nb::object is_grad_enabled_ = imported("torch", "is_grad_enabled");
  nb::object increment_version_ = imported("torch.autograd.graph", "increment_version");
  nb::object is_neg_ = tensor_.attr("is_neg");

  nb::object current_level_ = interned("_current_level");
  nb::object is_profiler_enabled_ = interned("_is_profiler_enabled");
  nb::object requires_grad_ = interned("requires_grad");
};

}  // namespace

void bind_eager_torch(nb::module_& module) {
  nb::class_<EagerTorch>(module, "_EagerTorch")
      .def(nb::init<nb::object>())
      .def("is_unobserved", &EagerTorch::is_unobserved)
      .def("is_plain", &EagerTorch::is_plain)
      .def("multiply", &EagerTorch::multiply, "a"_a, "b"_a, "out"_a.none())
      .def("matmul", &EagerTorch::matmul, "a"_a, "b"_a.none(), "out"_a.none());
}

}  // namespace ptxrt::python
