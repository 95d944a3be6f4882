// Blas: matrix products into arrays that the caller has.
#include "api/blas.hpp"

#include <algorithm>
#include <deque>

#include "api/bindings.hpp"
#include "api/tuning.hpp"
#include "arrays/matrices.hpp"
#include "arrays/numpy.hpp"
#include "base/options.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::python {
namespace {

/// The plans of a Blas whose calls bring their workspaces. The GIL guards them.
template <class T>
class PlanCache {
 public:
  Matmul<T> find(const Blas& blas, const MatmulShape& shape, const MatmulBatch& batch) {
    for (const Entry& entry : entries_) {
      if (entry.shape == shape && entry.batch == batch) return entry.matmul;
    }
    Matmul<T> matmul = [&] {
      const nb::gil_scoped_release unlocked;
      return blas.plan_batched<T>(shape, batch);
    }();
    if (entries_.size() == max_entries) entries_.pop_front();
    entries_.push_back({shape, batch, matmul});
    return matmul;
  }

 private:
  static constexpr std::size_t max_entries = 32;

  struct Entry {
    MatmulShape shape;
    MatmulBatch batch;
    Matmul<T> matmul;
  };
  std::deque<Entry> entries_;
};

struct BoundBlas {
  Context context;
  Blas blas;
  nb::object allocator;  ///< Invalid if the Blas has a workspace of its own.
  std::tuple<PlanCache<float>, PlanCache<double>> plans{};
};

void create_blas(BoundBlas* self, const Context& context, const nb::kwargs& given) {
  Keywords keywords("Blas()", given);
  MatmulOptions options{.jit = take_jit(keywords)};
  const nb::handle allocator = keywords.find("allocator");
  options.allocate_workspace = !allocator;
  keywords
      .choose("kernel", options.kernel,
              {{"auto", MatmulKernel::automatic},
               {"split", MatmulKernel::split},
               {"mma", MatmulKernel::mma},
               {"fma", MatmulKernel::fma},
               {"int8", MatmulKernel::int8},
               {"tiled", MatmulKernel::tiled},
               {"naive", MatmulKernel::naive}})
      .take("tile", options.tile)
      .take("variant", options.variant)
      .take("tuning", options.tuning)
      .take("max_workspace_bytes", options.max_workspace_bytes)
      .finish();
  new (self) BoundBlas{context, Blas(context, options), nb::borrow(allocator)};
}

/// Queues c = alpha a b + beta c. `lend(bytes)` adds a workspace to the call, for a Blas that has
/// none of its own.
template <class Lend>
void queue_product(BoundBlas& self, Call& call, const Matrices& a, const Matrices& b,
                   const Matrices& c, double alpha, double beta, Lend lend) {
  c.require_row_major();
  const MatmulShape shape{c.rows,          c.columns, a.columns, a.is_transposed,
                          b.is_transposed, a.leading, b.leading, c.leading};
  const MatmulBatch batch =
      c.count == 1 ? MatmulBatch{} : MatmulBatch{c.count, a.stride, b.stride, c.stride};

  with_real(c.array.dtype, "matmul", [&]<class T>(T) {
    if (c.array.size() == 0) return;
    std::optional<Matmul<T>> planned;
    std::optional<ArrayRef> workspace;
    if (self.allocator) {
      planned = std::get<PlanCache<T>>(self.plans).find(self.blas, shape, batch);
      if (const std::size_t bytes = planned->workspace_bytes(); bytes != 0) workspace = lend(bytes);
    }
    call.prepare();
    const MatmulCall how{alpha, beta, call.stream(),
                         workspace ? call.memory(*workspace) : View<std::byte>{}};
    call.run([&, x = a.view<T>(call), y = b.view<T>(call), z = c.view<T>(call)] {
      if (planned) return (*planned)(x, y, z, how);
      self.blas.matmul_batched(shape, batch, x, y, z, how);
    });
  });
}

ArrayRef add_workspace(const BoundBlas& self, Call& call, std::size_t bytes) {
  return call.add(self.allocator(bytes), Access::write, "matmul: the workspace");
}

void multiply(BoundBlas& self, nb::handle left, nb::handle right, nb::handle out, double alpha,
              double beta, nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices c(call, out, Access::write, "matmul: out");
  const Matrices a(call, left, Access::read, "matmul: a", &c);
  const Matrices b(call, right, Access::read, "matmul: b", &c);
  if (a.columns != b.rows || a.rows != c.rows || b.columns != c.columns) {
    throw BadArgument(format("matmul: the product of shapes {} and {} cannot have shape {}",
                             a.array.shape_text(), b.array.shape_text(), c.array.shape_text()));
  }
  queue_product(self, call, a, b, c, alpha, beta,
                [&](std::size_t bytes) { return add_workspace(self, call, bytes); });
}

/// The shape of `a`, up to its last axis.
std::span<const std::int64_t> outer_shape(const Matrices& a) {
  return a.array.shape.first(a.array.shape.size() - 1);
}

/// tensor.new_empty(*outer, columns). DLPack could allocate this too, but a tensor that PyTorch
/// imports cannot be resized, and record_stream() ignores it.
nb::object new_empty(nb::handle tensor, std::span<const std::int64_t> outer, std::size_t columns) {
  static const nb::handle name = PyUnicode_InternFromString("new_empty");
  const nb::object sizes = nb::steal(PyTuple_New(std::ssize(outer) + 1));
  if (!sizes) throw nb::python_error();
  Py_ssize_t axis = 0;
  for (const std::int64_t size : outer)
    PyTuple_SetItem(sizes.ptr(), axis++, nb::int_(size).release().ptr());
  PyTuple_SetItem(sizes.ptr(), axis, nb::int_(columns).release().ptr());
  nb::object made = nb::steal(PyObject_CallObject(nb::getattr(tensor, name).ptr(), sizes.ptr()));
  if (!made) throw nb::python_error();
  return made;
}

TuneReport tune_blas(BoundBlas& self, std::size_t m, std::size_t n, std::size_t k,
                     const nb::kwargs& given) {
  Keywords keywords("tune()", given);
  TuneOptions options = take_search_options(keywords);
  MatmulShape shape{m, n, k};
  MatmulBatch batch;
  nb::object dtype = "float32"_s;
  keywords.take("dtype", dtype)
      .take("transpose_a", shape.transpose_a)
      .take("transpose_b", shape.transpose_b)
      .take("batch", batch.count)
      .finish();
  Call call(self.context, nb::none());
  // An interrupted tuning may have a winner too, so the plans go however it ends.
  const std::unique_ptr<BoundBlas, void (*)(BoundBlas*)> forget_plans(
      &self, [](BoundBlas* tuned) { tuned->plans = {}; });
  return with_real(dtype_from_numpy(numpy("dtype")(dtype)), "matmul", [&]<class T>(T) {
    return run_tuning(call, options, [&](const TuneOptions& complete) {
      return self.blas.tune_batched<T>(shape, batch, complete);
    });
  });
}

}  // namespace

nb::object try_matmul(nb::handle blas, nb::handle left, nb::handle right, nb::handle out) {
  auto& self = nb::cast<BoundBlas&>(blas);
  Call call(self.context, nb::none(), HostArrays::copied);
  try {
    const Matrices a(call, left, Access::read, "a");
    const Matrices b(call, right, Access::read, "b", &a);
    if (a.array.shape.size() != b.array.shape.size() || a.columns != b.rows) return nb::none();
    nb::object result =
        out.is_none() ? new_empty(left, outer_shape(a), b.columns) : nb::borrow(out);
    const Matrices c(call, result, Access::write, "out", &a);
    if (!std::ranges::equal(outer_shape(c), outer_shape(a)) || c.columns != b.columns)
      return nb::none();
    queue_product(self, call, a, b, c, 1, 0, [&](std::size_t bytes) {
      // After a failure, the allocator raises the library's own error.
      std::optional<ArrayRef> scratch = call.add_scratch(a.array, bytes);
      return scratch ? std::move(*scratch) : add_workspace(self, call, bytes);
    });
    return result;
  } catch (const BadArgument&) {
    return nb::none();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage) throw;
    return nb::none();
  }
}

void bind_blas(nb::module_& module) {
  nb::class_<BoundBlas>(module, "Blas",
                        "Matrix products, as through a BLAS handle. Without an allocator its calls "
                        "share one workspace, so keep them on one stream.")
      .def("__init__", &create_blas,
           nb::sig("def __init__(self, context: Context, /, "
                   "**options: typing.Unpack[ptxrt.options.BlasOptions]) -> None"))
      .def("matmul", &multiply, "a"_a, "b"_a, "out"_a, nb::kw_only(), "alpha"_a = 1.0,
           "beta"_a = 0.0, "stream"_a = nb::none(),
           nb::sig("def matmul(self, a: ptxrt.options.Array, b: ptxrt.options.Array, "
                   "out: ptxrt.options.Array, *, alpha: float = 1.0, beta: float = 0.0, "  //
                   PTXRT_STREAM ") -> None"),
           "Queues out = alpha * a @ b + beta * out. Leading dimensions are a batch.")
      .def("_try_matmul", &try_matmul)
      .def("tune", &tune_blas,
           nb::sig("def tune(self, m: int, n: int, k: int, /, "
                   "**options: typing.Unpack[ptxrt.options.BlasTuneOptions]) -> TuneReport"),
           "Times the variants that suit a shape. Later products of similar shapes use the winner.")
      .def_prop_ro("tuning", [](const BoundBlas& self) { return self.blas.tuning(); });
}

}  // namespace ptxrt::python
