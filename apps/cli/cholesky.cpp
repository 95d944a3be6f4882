// ptxrt cholesky
#include <algorithm>
#include <cmath>
#include <ostream>

#include "cholesky_input.hpp"
#include "cholesky_table.hpp"
#include "choose_device.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "matrix/files.hpp"
#include "matrix/numbers.hpp"
#include "matrix/residual.hpp"
#include "numerical.hpp"
#include "output_names.hpp"
#include "phases.hpp"
#include "support/format.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using matrix::Matrix;
using support::format;

template <class T>
struct Factorisation {
  CholeskyResult result;
  Matrix<T> u;
  Matrix<T> x;  ///< Empty unless there are right-hand sides.
};

/// Explains a failed pivot: by an element of A if one is plainly at fault.
template <class T>
std::string cause_of_failure(const Matrix<T>& a, std::size_t pivot) {
  const std::size_t k = pivot - 1;
  for (std::size_t i = 0; i <= k; ++i) {
    if (!std::isfinite(a(i, k)) || (i == k && a(k, k) <= 0))
      return format("row {}, column {} is {}", i + 1, pivot, matrix::shortest(a(i, k)));
  }
  return format("the leading {0} x {0} block is indefinite, or singular to the precision of {1}",
                pivot, sizeof(T) == sizeof(float) ? "f32; try --dtype f64" : "f64");
}

/// Prints whether the check `what` passes with this error ratio, and returns that.
bool show_check(std::string_view what, double ratio, Output& output) {
  output.text
      << (ratio <= 1
              ? format("correct: {} (the largest error is {:.2g}% of its tolerance)\n", what,
                       100 * ratio)
              : format(
                    "wrong: {} does not hold (the largest error is {:.2g} times its tolerance)\n",
                    what, ratio));
  return ratio <= 1;
}

class CholeskyCommand {
 public:
  void declare(Options& options) {
    input_.declare(options);
    options.add({"-o,--output", "U", "Where to write the factor"}, output_);
    options.add({"--solution", "X", "Where to write the solution"}, solution_);
    options.add({"--dtype", "", "The type to compute in; f32 by default", false, {"f32", "f64"}},
                dtype_);
    options.add({"--kernel", "", "auto by default", false, names_of(cholesky_kernels)}, kernel_);
    options.flag("--compare",
                 "Time all three kernels beside LAPACK; the default without -i or --size",
                 compare_);
    tuning_.declare(options);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    declare_jit(options, jit_);
  }

  Status run(Output& output) {
    return dtype_ == "f64" ? run_as<double>(output) : run_as<float>(output);
  }

 private:
  template <class T>
  Status run_as(Output& output) {
    check_output_names({output_, solution_, tuning_.path()}, input_.files());
    options_ = {.kernel = named(cholesky_kernels, kernel_).value_or(CholeskyKernel::automatic),
                .jit = parse_jit(jit_),
                .tuning = tuning_.results()};
    phases_ = {};
    const Matrix<T> a = input_.matrix<T>();
    const auto b = input_.right_hand_sides<T>(a.rows);
    if (!solution_.empty() && !b) throw Error(ErrorKind::usage, "--solution needs --solve B");
    const auto u_file = writer_for(output_);
    const auto x_file = writer_for(solution_);
    phases_.finish("import", "IO");

    const Context context(choose_device(device_));
    describe(output.json, context.device());
    output.json.update({{"dtype", matrix::type_name<T>()}, {"n", a.rows}});
    output.text << format("device: {0}\nA is {1} x {1}\n", to_string(context.device()), a.rows);
    phases_.finish("start", "Driver");

    const Factorisation<T> found = factor(context, load<T>(context, a.rows, output), a, b);
    bool correct = verify(a, b, found, output);
    if (correct && (u_file || x_file)) {
      if (u_file) u_file->write(found.u);
      if (x_file) x_file->write(found.x);
      phases_.finish("export", "IO");
    }
    output.text << "time:\n";
    phases_.show(output);
    if (compare_ || input_.is_absent()) correct &= compare_versions(context, a, options_, output);
    output.json["correct"] = correct;
    return correct ? Status::yes : Status::no;
  }

  template <class T>
  Cholesky<T> load(const Context& context, std::size_t n, Output& output) {
    if (tuning_.is_asked()) {
      const Cholesky<T> untuned(context, {n}, options_);
      tuning_.keep(untuned.tune({.progress = show_progress}), output);
      options_.tuning = untuned.tuning();
      phases_.finish("tune", "Generic");
    }
    Cholesky<T> kernel(context, {n}, options_);
    phases_.finish("load", "Driver");
    show_kernel(kernel.name(), kernel.selection(), output);
    return kernel;
  }

  template <class T>
  Factorisation<T> factor(const Context& context, const Cholesky<T>& kernel, const Matrix<T>& a,
                          const std::optional<Matrix<T>>& b) {
    const support::Activity activity("factoring");
    const auto memory = context.upload(a.values);
    phases_.finish("copy in", "Copy");
    kernel(memory);
    Factorisation<T> found{kernel.result(memory), {}, {}};
    phases_.finish("factor", "Compute");
    if (found.result.failed_pivot) return found;
    if (b) {
      const auto rhs = context.upload(b->values);
      kernel.solve(memory, rhs, {b->columns});
      found.x = {b->rows, b->columns};
      rhs.download(found.x.values);
      phases_.finish("solve", "Compute");
    }
    found.u = {a.rows, a.rows};
    memory.download(found.u.values);
    phases_.finish("copy out", "Copy");
    return found;
  }

  template <class T>
  bool verify(const Matrix<T>& a, const std::optional<Matrix<T>>& b, const Factorisation<T>& found,
              Output& output) {
    const auto [failed_pivot, log_determinant] = found.result;
    output.json.update({{"failed_pivot", or_null(failed_pivot)},
                        {"log_determinant", nullptr},
                        {"residual", nullptr}});
    if (failed_pivot) {
      output.text << format("not positive definite: pivot {} (from 1) fails\n  {}\n", *failed_pivot,
                            cause_of_failure(a, *failed_pivot));
      return false;
    }
    const double residual = factor_residual(a, found.u);
    output.json.update({{"log_determinant", log_determinant}, {"residual", residual}});
    output.text << format("log-determinant: {:.{}g}\nresidual: {:.2g}\n", log_determinant,
                          std::numeric_limits<T>::digits10 + 1, residual);
    bool correct = show_check("U'U = A", factor_error_ratio(a, found.u), output);
    if (b) correct &= show_check("A X = B", solution_error_ratio(a, found.x, *b), output);
    phases_.finish("verify", "Generic");
    return correct;
  }

  CholeskyInput input_;
  std::string output_;
  std::string solution_;
  std::string dtype_;
  std::string kernel_;
  bool compare_ = false;
  TuningFlags tuning_;
  std::string device_;
  std::vector<std::string> jit_;
  CholeskyOptions options_;
  Phases phases_;
};

}  // namespace

Command cholesky_command() {
  return {"cholesky",
          "Factor a positive-definite matrix as U'U, solve with it, and check the result",
          "ptxrt cholesky -i A.mtx --dtype f64 -o U.npy --solve B.csv --solution X.csv",
          prepare<CholeskyCommand>};
}

}  // namespace ptxrt::cli
