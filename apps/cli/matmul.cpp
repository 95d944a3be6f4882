// ptxrt matmul
#include "ptxrt/kernels/matmul.hpp"

#include <ostream>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "matrix/numbers.hpp"
#include "matrix/verify.hpp"
#include "numerical.hpp"
#include "phases.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using matrix::Matrix;
using matrix::shortest;
using support::format;

constexpr std::array kernels{MatmulKernel::automatic, MatmulKernel::split, MatmulKernel::mma,
                             MatmulKernel::fma,       MatmulKernel::tiled, MatmulKernel::naive};

template <class T>
struct Problem {
  Matrix<T> a;
  Matrix<T> b;
  Matrix<double> expected{};
  std::optional<matrix::Digits> digits{};  ///< Set if `expected` comes from a file.

  [[nodiscard]] MatmulShape shape() const { return {a.rows, b.columns, a.columns}; }
};

template <class T>
Status show_verdict(const matrix::Verdict& verdict, std::string_view reference, std::size_t count,
                    Output& output) {
  output.json["correct"] = verdict.correct();
  output.json["reference"] = reference;
  output.json["first_mismatch"] = nullptr;
  if (!verdict.first_bad) {
    output.text << format("correct: matches {} (the largest error is {:.2g}% of its tolerance)\n",
                          reference, 100 * verdict.worst_ratio);
    return Status::yes;
  }
  const matrix::Mismatch& bad = *verdict.first_bad;
  output.text << format(
      "wrong: C at row {}, column {} (from 0) is {}, but {} has {} (tolerance {:.2g}); {} of {} "
      "elements differ\n",
      bad.row, bad.column, shortest(static_cast<T>(bad.actual)), reference, shortest(bad.expected),
      bad.tolerance, verdict.bad_count, count);
  output.json["first_mismatch"] = {{"row", bad.row},
                                   {"column", bad.column},
                                   {"actual", bad.actual},
                                   {"expected", bad.expected},
                                   {"tolerance", bad.tolerance}};
  return Status::no;
}

class MatmulCommand {
 public:
  void declare(Options& options) {
    options.add({"-i,--input", "A,B", "The two matrix files; without them, random ones"}, inputs_);
    options.add({"-e,--expected", "FILE", "The right product; without it, OpenBLAS's"}, expected_);
    options.add({"-o,--output", "FILE", "Where to write the product"}, output_);
    options.add({"-t,--type", "", "Accepted for libwb's sake", false, {"matrix"}}, libwb_type_);
    options.add({"-s,--session", "ID", "Accepted for libwb's sake"}, libwb_session_);
    options.add({"--dtype", "", "The type to compute in; f32 by default", false, {"f32", "f64"}},
                dtype_);
    options.add({"--kernel", "", "auto by default; tiled with --tile or without files", false,
                 names_of(kernels)},
                kernel_);
    options.add({"--tile", "8|16|32", "The tile of tiled and naive; 16 by default"}, tile_);
    tuning_.declare(options);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    declare_jit(options, jit_);
  }

  Status run(Output& output) {
    return dtype_ == "f64" ? run_as<double>(output) : run_as<float>(output);
  }

 private:
  [[nodiscard]] MatmulOptions matmul_options() const {
    const bool textbook = (inputs_.empty() && !tuning_.any()) || tile_;
    MatmulOptions options{
        .kernel = named(kernels, kernel_)
                      .value_or(textbook ? MatmulKernel::tiled : MatmulKernel::automatic),
        .jit = parse_jit(jit_),
        .tuning = tuning_.results()};
    if (!tile_) return options;
    if (options.kernel != MatmulKernel::tiled && options.kernel != MatmulKernel::naive) {
      throw Error(ErrorKind::usage,
                  format("--tile applies to tiled and naive, not to {}", kernel_));
    }
    if (*tile_ != 8 && *tile_ != 16 && *tile_ != 32) {
      throw Error(ErrorKind::usage, format("--tile is {}, but must be 8, 16 or 32", *tile_));
    }
    options.tile = static_cast<unsigned>(*tile_);
    return options;
  }

  template <class T>
  [[nodiscard]] Problem<T> import() const {
    if (inputs_.empty()) {
      if (!expected_.empty()) throw Error(ErrorKind::usage, "-e needs the inputs too: give -i A,B");
      return {matrix::random_matrix<T>(128, 64, 1), matrix::random_matrix<T>(64, 192, 2)};
    }
    const auto files = support::split(inputs_, ',');
    if (files.size() != 2 || files[0].empty() || files[1].empty()) {
      throw Error(ErrorKind::usage,
                  format("-i is '{}', but must be two files with a comma between", inputs_));
    }
    Problem<T> problem{matrix::read_matrix<T>(files[0]), matrix::read_matrix<T>(files[1])};
    const auto& [a, b, expected, digits] = problem;
    if (a.columns != b.rows) {
      throw Error(
          ErrorKind::input,
          format("the dimensions disagree: {} is {} x {}, so {} needs {} rows, but is {} x {}",
                 files[0], a.rows, a.columns, files[1], a.columns, b.rows, b.columns));
    }
    if (expected_.empty()) return problem;

    problem.expected = matrix::read_matrix<double>(expected_, &problem.digits.emplace());
    if (expected.rows != a.rows || expected.columns != b.columns) {
      throw Error(ErrorKind::input,
                  format("the dimensions disagree: the product is {} x {}, but {} is {} x {}",
                         a.rows, b.columns, expected_, expected.rows, expected.columns));
    }
    return problem;
  }

  template <class T>
  Matrix<T> multiply(const Problem<T>& problem, const MatmulOptions& options, Output& output) {
    const std::size_t m = problem.a.rows;
    const std::size_t n = problem.b.columns;
    const std::size_t k = problem.a.columns;
    const Context context(choose_device(device_));
    describe(output.json, context.device());
    output.json.update({{"dtype", matrix::type_name<T>()}, {"m", m}, {"n", n}, {"k", k}});
    output.text << format("device: {}\nA is {} x {}, B is {} x {}\n", to_string(context.device()),
                          m, k, k, n);
    phases_.finish("start", "Driver");

    const Blas blas(context, options);
    if (tuning_.is_asked()) {
      const TuneReport report = blas.tune<T>(problem.shape(), {.progress = show_progress});
      tuning_.keep(report, blas.tuning(), output);
      phases_.finish("tune", "Generic");
    }
    const Matmul<T> product = blas.plan<T>(problem.shape());
    phases_.finish("load", "Driver");
    show_kernel(product.name(), product.selection(), output);

    auto a = context.allocate<T>(m * k);
    auto b = context.allocate<T>(k * n);
    auto c = context.allocate<T>(m * n);
    Matrix<T> result(m, n);
    phases_.finish("allocate", "GPU");
    a.upload(problem.a.values);
    b.upload(problem.b.values);
    phases_.finish("copy in", "Copy");
    product(a, b, c);
    context.synchronize();
    phases_.finish("compute", "Compute");
    c.download(result.values);
    phases_.finish("copy out", "Copy");
    a = {};
    b = {};
    c = {};
    phases_.finish("free", "GPU");
    return result;
  }

  template <class T>
  Status run_as(Output& output) {
    const MatmulOptions options = matmul_options();
    phases_ = {};
    Problem<T> problem = import <T>();
    const auto writer = writer_for("-o", output_);
    phases_.finish("import", "IO");

    const Matrix<T> c = multiply(problem, options, output);
    if (!problem.digits) problem.expected = matrix::reference_product(problem.a, problem.b);
    const auto verdict = verify_product(problem.a, problem.b, c, problem.expected, problem.digits);
    phases_.finish("verify", "Generic");
    if (writer) {
      writer->write(c);
      phases_.finish("export", "IO");
    }
    output.text << "time:\n";
    phases_.show(output);
    return show_verdict<T>(verdict, problem.digits ? expected_ : "OpenBLAS", c.values.size(),
                           output);
  }

  std::string inputs_;
  std::string expected_;
  std::string output_;
  std::string libwb_type_;
  std::string libwb_session_;
  std::string dtype_;
  std::string kernel_;
  std::optional<std::size_t> tile_;
  TuningFlags tuning_;
  std::string device_;
  std::vector<std::string> jit_;
  Phases phases_;
};

}  // namespace

Command matmul_command() {
  return {"matmul", "Multiply two matrices, show what the JIT did, and check the result",
          "ptxrt matmul -i A.raw,B.raw -e C.raw", prepare<MatmulCommand>};
}

}  // namespace ptxrt::cli
