// Lapack: the Cholesky family, in place on arrays that the caller has.
#include "ptxrt/kernels/lapack.hpp"

#include "api/bindings.hpp"
#include "arrays/matrices.hpp"
#include "base/options.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

struct BoundLapack {
  Context context;
  std::tuple<Lapack<float>, Lapack<double>> handles;

  /// Prepares `call`, and calls `use` with the handle for the result's type.
  template <class Use>
  void with_handle(Call& call, const Matrices& result, const char* function, Use use) const {
    with_real(result.array.dtype, function, [&]<class T>(T) {
      call.prepare();
      call.run([&] { use(std::get<Lapack<T>>(handles)); });
    });
  }
};

template <class T>
LapackMatrix<T> lapack_matrix(const Call& call, const Matrices& matrices) {
  return {matrices.view<T>(call), matrices.leading,
          matrices.count > 1 ? std::optional(matrices.stride) : std::nullopt};
}

/// The triangle that memory holds, since column-major upper is row-major lower.
Uplo stored_triangle(const Matrices& matrices, bool upper) {
  return upper != matrices.is_transposed ? Uplo::upper : Uplo::lower;
}

OtherTriangle other_triangle(std::string_view name) {
  if (name == "keep") return OtherTriangle::keep;
  if (name == "zero") return OtherTriangle::zero;
  if (name == "mirror") return OtherTriangle::mirror;
  throw BadArgument(format("other is '{}', but must be one of keep, zero, mirror", name));
}

void require_order(const Matrices& square, std::size_t n) {
  if (square.rows == n && square.columns == n) return;
  throw BadArgument(format("{} has shape {}, but its matrices must be {} x {}", square.name,
                           square.array.shape_text(), n, n));
}

/// An optional output with an element for each matrix.
template <class T>
std::optional<ArrayRef> add_outcomes(Call& call, nb::handle value, const char* name,
                                     std::size_t count) {
  if (value.is_none()) return std::nullopt;
  ArrayRef array = call.add(value, Access::write, name);
  if (array.dtype == nb::dtype<T>() && array.size() == count && array.is_dense()) return array;
  throw BadArgument(format("{} is {} of shape {}, but must be {} contiguous {}", name,
                           name_of(array.dtype), array.shape_text(), count,
                           name_of(nb::dtype<T>())));
}

void potrf(const BoundLapack& self, nb::handle matrix, bool upper, std::string_view other,
           nb::handle failed_pivots, nb::handle log_determinants, nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices a(call, matrix, Access::write, "potrf: a");
  require_order(a, a.rows);
  const auto pivots = add_outcomes<int>(call, failed_pivots, "potrf: failed_pivots", a.count);
  const auto logs =
      add_outcomes<double>(call, log_determinants, "potrf: log_determinants", a.count);
  const PotrfShape shape{a.rows, a.count, stored_triangle(a, upper), other_triangle(other)};
  self.with_handle(call, a, "potrf", [&]<class T>(const Lapack<T>& lapack) {
    lapack.potrf(shape, lapack_matrix<T>(call, a),
                 {pivots ? call.memory(*pivots).as<int>() : View<int>{},
                  logs ? call.memory(*logs).as<double>() : View<double>{}, call.stream()});
  });
}

void potri(const BoundLapack& self, nb::handle matrix, bool upper, std::string_view other,
           nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices a(call, matrix, Access::write, "potri: factor");
  require_order(a, a.rows);
  const PotrfShape shape{a.rows, a.count, stored_triangle(a, upper), other_triangle(other)};
  self.with_handle(call, a, "potri", [&]<class T>(const Lapack<T>& lapack) {
    lapack.potri(shape, lapack_matrix<T>(call, a), call.stream());
  });
}

PotrsShape solve_shape(const Matrices& a, const Matrices& b, bool upper) {
  require_order(a, b.rows);
  return {b.rows, b.columns, b.count, stored_triangle(a, upper), b.is_transposed};
}

void potrs(const BoundLapack& self, nb::handle factor, nb::handle sides, bool upper,
           nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices b(call, sides, Access::write, "potrs: b");
  const Matrices a(call, factor, Access::read, "potrs: factor", &b);
  const PotrsShape shape = solve_shape(a, b, upper);
  self.with_handle(call, b, "potrs", [&]<class T>(const Lapack<T>& lapack) {
    lapack.potrs(shape, lapack_matrix<T>(call, a), lapack_matrix<T>(call, b), call.stream());
  });
}

void trsm(const BoundLapack& self, nb::handle triangle, nb::handle sides, bool upper, bool left,
          bool transpose, bool unit_diagonal, double alpha, nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices b(call, sides, Access::write, "trsm: b");
  const Matrices a(call, triangle, Access::read, "trsm: a", &b);
  b.require_row_major();
  require_order(a, left ? b.rows : b.columns);
  const TrsmShape shape{b.rows,
                        b.columns,
                        b.count,
                        left ? TrsmSide::left : TrsmSide::right,
                        stored_triangle(a, upper),
                        transpose != a.is_transposed,
                        unit_diagonal};
  self.with_handle(call, b, "trsm", [&]<class T>(const Lapack<T>& lapack) {
    lapack.trsm(shape, lapack_matrix<T>(call, a), lapack_matrix<T>(call, b),
                {alpha, call.stream()});
  });
}

void syrk(const BoundLapack& self, nb::handle left, nb::handle out, bool upper,
          std::string_view other, double alpha, double beta, nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices c(call, out, Access::write, "syrk: c");
  const Matrices a(call, left, Access::read, "syrk: a", &c);
  require_order(c, a.rows);
  const SyrkShape shape{a.rows,          a.columns,
                        c.count,         stored_triangle(c, upper),
                        a.is_transposed, other_triangle(other)};
  self.with_handle(call, c, "syrk", [&]<class T>(const Lapack<T>& lapack) {
    lapack.syrk(shape, lapack_matrix<T>(call, a), lapack_matrix<T>(call, c),
                {alpha, beta, call.stream()});
  });
}

PosvMixedResult posv_mixed(const BoundLapack& self, nb::handle matrix, nb::handle sides, bool upper,
                           nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const Matrices b(call, sides, Access::write, "posv_mixed: b");
  const Matrices a(call, matrix, Access::write, "posv_mixed: a", &b);
  if (b.array.dtype != nb::dtype<double>())
    throw BadArgument(format("posv_mixed takes float64, but not {}", name_of(b.array.dtype)));
  const PotrsShape shape = solve_shape(a, b, upper);
  PosvMixedResult result;
  call.prepare();
  call.run([&] {
    result = std::get<Lapack<double>>(self.handles)
                 .posv_mixed(shape, lapack_matrix<double>(call, a), lapack_matrix<double>(call, b),
                             call.stream());
  });
  return result;
}

}  // namespace

#define PTXRT_ARRAY ": ptxrt.options.Array, "
#define PTXRT_OTHER "other: typing.Literal['keep', 'zero', 'mirror'] = 'keep', "

void bind_lapack(nb::module_& module) {
  Record<PosvMixedResult>(module, "PosvMixedResult", "The outcome of Lapack.posv_mixed().")
      .field("refined", &PosvMixedResult::refined, "If False, `a` now holds its FP64 factor.")
      .field("steps", &PosvMixedResult::steps, "The solves with the FP32 factor.")
      .field("failed_pivot", &PosvMixedResult::failed_pivot, "With one, `b` is unchanged.");

  const auto stream = "stream"_a = nb::none();
  nb::class_<BoundLapack>(module, "Lapack",
                          "The Cholesky family, in place. Leading dimensions are a batch. Calls "
                          "share one workspace, so give each stream its own Lapack.")
      .def(
          "__init__",
          [](BoundLapack* self, const Context& context, const std::optional<nb::dict>& jit) {
            const LapackOptions options{load_options_in(jit.value_or(nb::dict()))};
            new (self) BoundLapack{
                context, {Lapack<float>(context, options), Lapack<double>(context, options)}};
          },
          "context"_a, nb::kw_only(), "jit"_a = nb::none(),
          nb::sig("def __init__(self, context: Context, *, "
                  "jit: ptxrt.options.JitOptions | None = None) -> None"))
      .def(
          "potrf", &potrf, "a"_a, nb::kw_only(), "upper"_a = false, "other"_a = "keep",
          "failed_pivots"_a = nb::none(), "log_determinants"_a = nb::none(), stream,
          nb::sig("def potrf(self, a" PTXRT_ARRAY "*, upper: bool = False, " PTXRT_OTHER
                  "failed_pivots: ptxrt.options.Array | None = None, "
                  "log_determinants: ptxrt.options.Array | None = None, " PTXRT_STREAM ") -> None"),
          "Replaces `a` by its Cholesky factor; `other` says what becomes of the other triangle. "
          "`failed_pivots` (int32) gets LAPACK's info, and `log_determinants` is float64.")
      .def("potrs", &potrs, "factor"_a, "b"_a, nb::kw_only(), "upper"_a = false, stream,
           nb::sig("def potrs(self, factor" PTXRT_ARRAY "b" PTXRT_ARRAY
                   "*, upper: bool = False, " PTXRT_STREAM ") -> None"),
           "Replaces `b` by the solution of A x = b, given A's factor.")
      .def("potri", &potri, "factor"_a, nb::kw_only(), "upper"_a = false, "other"_a = "keep",
           stream,
           nb::sig("def potri(self, factor" PTXRT_ARRAY
                   "*, upper: bool = False, " PTXRT_OTHER PTXRT_STREAM ") -> None"),
           "Replaces A's factor by A's inverse.")
      .def("trsm", &trsm, "a"_a, "b"_a, nb::kw_only(), "upper"_a, "left"_a = true,
           "transpose"_a = false, "unit_diagonal"_a = false, "alpha"_a = 1.0, stream,
           nb::sig("def trsm(self, a" PTXRT_ARRAY "b" PTXRT_ARRAY
                   "*, upper: bool, left: bool = True, transpose: bool = False, "
                   "unit_diagonal: bool = False, alpha: float = 1.0, " PTXRT_STREAM ") -> None"),
           "Replaces `b` by the solution of op(a) x = alpha b, or of x op(a) = alpha b.")
      .def("syrk", &syrk, "a"_a, "c"_a, nb::kw_only(), "upper"_a = false, "other"_a = "keep",
           "alpha"_a = 1.0, "beta"_a = 0.0, stream,
           nb::sig("def syrk(self, a" PTXRT_ARRAY "c" PTXRT_ARRAY
                   "*, upper: bool = False, " PTXRT_OTHER
                   "alpha: float = 1.0, beta: float = 0.0, " PTXRT_STREAM ") -> None"),
           "Queues c = alpha * a @ a.T + beta * c, in one triangle.")
      .def("posv_mixed", &posv_mixed, "a"_a, "b"_a, nb::kw_only(), "upper"_a = false, stream,
           nb::sig("def posv_mixed(self, a" PTXRT_ARRAY "b" PTXRT_ARRAY
                   "*, upper: bool = False, " PTXRT_STREAM ") -> PosvMixedResult"),
           "Replaces `b` by the solution of one float64 system, by an FP32 factor and iterative "
           "refinement. It waits for the stream.");
}

#undef PTXRT_ARRAY
#undef PTXRT_OTHER

}  // namespace ptxrt::python
