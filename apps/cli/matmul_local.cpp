// ptxrt matmul, on one device.
#include "choose_device.hpp"
#include "matmul_report.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

template <Real T>
std::pair<matrix::Matrix<T>, MatmulKernel> product_on_device(const MatmulRequest& request,
                                                             const MatmulShape& shape,
                                                             const matrix::Matrix<T>& host_a,
                                                             const matrix::Matrix<T>& host_b,
                                                             MatmulReport& report) {
  const Context context(choose_device(request.device));
  report.show_problem(context.device(), shape);
  report.finish("start", "Driver");

  const Blas blas(context, request.options);
  if (request.tuning.is_asked()) {
    const TuneReport trials = blas.tune<T>(shape, {.progress = show_progress});
    report.keep_tuning(trials);
    report.finish("tune", "Generic");
  }
  const Matmul<T> product = blas.plan<T>(shape);
  report.show_kernel(product.name(), product.selection());
  report.finish("load", "Driver");

  auto a = context.allocate<T>(shape.m * shape.k);
  auto b = context.allocate<T>(shape.k * shape.n);
  auto c = context.allocate<T>(shape.m * shape.n);
  matrix::Matrix<T> result(shape.m, shape.n);
  report.finish("allocate", "GPU");
  a.upload(host_a.values);
  b.upload(host_b.values);
  report.finish("copy in", "Copy");
  product(a, b, c);
  context.synchronize();
  report.finish("compute", "Compute");
  c.download(result.values);
  report.finish("copy out", "Copy");
  a = {};
  b = {};
  c = {};
  report.finish("free", "GPU");
  return {std::move(result), product.kernel()};
}

template <Real T>
Status run_locally(const MatmulRequest& request, MatmulReport& report) {
  const auto a = request.read_input<T>(0);
  const auto b = request.read_input<T>(1);
  const MatmulShape shape = request.shape_of({a.rows, a.columns}, {b.rows, b.columns});
  matrix::Matrix<double> expected;
  std::optional<matrix::Digits> digits;
  if (!request.expected.empty()) {
    expected = request.read_expected(digits.emplace());
    request.require_expected_fits(shape, {expected.rows, expected.columns});
  }
  const auto writer = writer_for(request.output);
  report.finish("import", "IO");

  const auto [c, kernel] = product_on_device(request, shape, a, b, report);
  if (!digits) expected = matrix::reference_product(a, b);
  const matrix::Verdict verdict = verify_product(a, b, c, expected, digits, arithmetic_of(kernel));
  report.finish("verify", "Generic");
  if (writer) {
    writer->write(c);
    report.finish("export", "IO");
  }
  return report.show_verdict(verdict, c.values.size());
}

}  // namespace

Status multiply_locally(const MatmulRequest& request, MatmulReport& report) {
  return request.in_double ? run_locally<double>(request, report)
                           : run_locally<float>(request, report);
}

}  // namespace ptxrt::cli
