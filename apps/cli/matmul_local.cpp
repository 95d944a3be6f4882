// ptxrt matmul, on one device.
#include "choose_device.hpp"
#include "matmul_report.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

/// C = A B, for each product of a batch.
template <Real T>
struct HostProduct {
  MatrixBatch<T> a{};
  MatrixBatch<T> b{};
  MatrixBatch<T> c{};
  MatmulShape shape{};

  [[nodiscard]] MatmulBatch batch() const {
    MatmulBatch strided{c.count.value_or(1)};
    if (a.is_single() && !c.is_single()) strided.stride_a = 0;
    if (b.is_single() && !c.is_single()) strided.stride_b = 0;
    return strided;
  }
};

/// Fills in C, and returns the kind of kernel that computed it.
template <Real T>
MatmulKernel multiply_on_device(const MatmulRequest& request, HostProduct<T>& host,
                                MatmulReport& report) {
  const MatmulShape& shape = host.shape;
  const MatmulBatch batch = host.batch();
  const Context context(choose_device(request.device));
  report.show_problem(context.device(), shape, host.c.count);
  report.finish("start", "Driver");

  const Blas blas(context, request.options);
  if (request.tuning.is_asked()) {
    const TuneReport trials = blas.tune_batched<T>(shape, batch, {.progress = show_progress});
    report.keep_tuning(trials);
    report.finish("tune", "Generic");
  }
  const Matmul<T> product = blas.plan_batched<T>(shape, batch);
  report.show_kernel(product.name(), product.selection());
  report.finish("load", "Driver");

  host.c.stacked = matrix::Matrix<T>(batch.count * shape.m, shape.n);
  auto a = context.allocate<T>(host.a.stacked.values.size());
  auto b = context.allocate<T>(host.b.stacked.values.size());
  auto c = context.allocate<T>(host.c.stacked.values.size());
  report.finish("allocate", "GPU");
  a.upload(host.a.stacked.values);
  b.upload(host.b.stacked.values);
  report.finish("copy in", "Copy");
  product(a, b, c);
  context.synchronize();
  report.finish("compute", "Compute");
  c.download(host.c.stacked.values);
  report.finish("copy out", "Copy");
  a = {};
  b = {};
  c = {};
  report.finish("free", "GPU");
  return product.kernel();
}

/// Compares each product with its matrix of `expected` if there are `digits`, and else with
/// OpenBLAS's.
template <Real T>
matrix::Verdict verify_batch(const HostProduct<T>& host, const MatrixBatch<double>& expected,
                             const std::optional<matrix::Digits>& digits, MatmulKernel kernel) {
  matrix::Verdict all;
  std::array<matrix::Matrix<T>, 3> copies;
  matrix::Matrix<double> reference;
  for (std::size_t i = 0; i < host.c.count.value_or(1); ++i) {
    const auto& a = host.a.at(i, copies[0]);
    const auto& b = host.b.at(i, copies[1]);
    if (!digits) reference = matrix::reference_product(a, b);
    matrix::Verdict verdict = verify_product(a, b, host.c.at(i, copies[2]),
                                             digits ? expected.at(i, reference) : reference, digits,
                                             arithmetic_of(kernel));
    if (verdict.first_bad && host.c.count) verdict.first_bad->product = i;
    all.merge(verdict);
  }
  return all;
}

template <Real T>
Status run_locally(const MatmulRequest& request, MatmulReport& report) {
  HostProduct<T> host;
  host.a.stacked = request.read_input<T>(0, &host.a.count);
  host.b.stacked = request.read_input<T>(1, &host.b.count);
  host.shape = request.shape_of(host.a.dimensions(), host.b.dimensions());
  host.c.count = request.batch_of(host.a.dimensions(), host.b.dimensions());
  MatrixBatch<double> expected;
  std::optional<matrix::Digits> digits;
  if (!request.expected.empty()) {
    expected.stacked = request.read_expected(digits.emplace(), &expected.count);
    request.require_expected_fits(host.shape, expected.dimensions(), host.c.count);
  }
  const auto writer = writer_for(request.output, host.c.count);
  report.finish("import", "IO");

  const MatmulKernel kernel = multiply_on_device(request, host, report);
  const matrix::Verdict verdict = verify_batch(host, expected, digits, kernel);
  report.finish("verify", "Generic");
  if (writer) {
    writer->write(host.c.stacked);
    report.finish("export", "IO");
  }
  return report.show_verdict(verdict, host.c.stacked.values.size());
}

}  // namespace

Status multiply_locally(const MatmulRequest& request, MatmulReport& report) {
  return request.in_double ? run_locally<double>(request, report)
                           : run_locally<float>(request, report);
}

}  // namespace ptxrt::cli
