// ptxrt cholesky
#include <ostream>

#include "cholesky_input.hpp"
#include "cholesky_table.hpp"
#include "cholesky_verdict.hpp"
#include "choose_device.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "matrix/files.hpp"
#include "matrix/numbers.hpp"
#include "numerical.hpp"
#include "output_names.hpp"
#include "phases.hpp"
#include "ptxrt/kernels/lapack.hpp"
#include "support/format.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// The matrices in `memory`, which has the dimensions of `like`.
template <class T>
MatrixBatch<T> downloaded(const View<T>& memory, const MatrixBatch<T>& like) {
  MatrixBatch<T> matrices{{like.stacked.rows, like.stacked.columns}, like.count};
  memory.download(matrices.stacked.values);
  return matrices;
}

template <class T>
std::vector<CholeskyResult> factor_batch(const Context& context, const Lapack<T>& lapack,
                                         const PotrfShape& shape, const View<T>& memory) {
  const auto pivots = context.allocate<int>(shape.batch);
  const auto logs = context.allocate<double>(shape.batch);
  lapack.potrf(shape, memory, {pivots, logs});
  const std::vector<int> failed = pivots.download();
  std::vector<CholeskyResult> results;
  for (const double log : logs.download()) {
    const int pivot = failed[results.size()];
    results.push_back({pivot != 0 ? std::optional<std::size_t>(pivot) : std::nullopt, log});
  }
  return results;
}

class CholeskyCommand {
 public:
  void declare(Options& options) {
    input_.declare(options);
    options.add({"-o,--output", "U", "Where to write the factor"}, output_);
    options.add({"--solution", "X", "Where to write the solution"}, solution_);
    options.add({"--inverse", "FILE", "Where to write the inverse of A"}, inverse_);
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
    check_output_names({output_, solution_, inverse_, tuning_.path()}, input_.files());
    options_ = {.kernel = named(cholesky_kernels, kernel_).value_or(CholeskyKernel::automatic),
                .jit = parse_jit(jit_),
                .tuning = tuning_.results()};
    phases_ = {};
    CholeskyProblem<T> problem{input_.matrices<T>(), {}};
    const Dimensions size = problem.a.dimensions();
    problem.b = input_.right_hand_sides<T>(size);
    if (!solution_.empty() && !problem.b)
      throw Error(ErrorKind::usage, "--solution needs --solve B");
    if (!problem.a.is_single() &&
        (compare_ || tuning_.any() || options_.kernel != CholeskyKernel::automatic))
      throw Error(ErrorKind::usage,
                  "--kernel, --compare, --tune and --tuning are for one matrix, not a batch");
    const auto u_file = writer_for(output_, size.batch);
    const auto x_file = writer_for(solution_, size.batch);
    const auto inverse_file = writer_for(inverse_, size.batch);
    phases_.finish("import", "IO");

    const Context context(choose_device(device_));
    describe(output.json, context.device());
    output.json.update(
        {{"dtype", matrix::type_name<T>()}, {"n", size.rows}, {"batch", or_null(size.batch)}});
    output.text << format("device: {0}\nA is {1}{2} x {2}\n", to_string(context.device()),
                          size.batch ? format("a batch of {}, each ", *size.batch) : "", size.rows);
    phases_.finish("start", "Driver");

    const Factorisation<T> found = factor(context, problem, output);
    bool correct = verify_cholesky(problem, found, output);
    if (!found.has_failed()) phases_.finish("verify", "Generic");
    if (correct && (u_file || x_file || inverse_file)) {
      if (u_file) u_file->write(found.u.stacked);
      if (x_file) x_file->write(found.x.value().stacked);
      if (inverse_file) inverse_file->write(found.inverse.value().stacked);
      phases_.finish("export", "IO");
    }
    output.text << "time:\n";
    phases_.show(output);
    if (compare_ || input_.is_absent())
      correct &= compare_versions(context, problem.a.stacked, options_, output);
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

  /// One matrix takes the kernel that the options choose, and a batch takes Lapack's.
  template <class T>
  Factorisation<T> factor(const Context& context, const CholeskyProblem<T>& problem,
                          Output& output) {
    const std::size_t n = problem.a.dimensions().rows;
    const std::size_t batch = problem.a.count.value_or(1);
    const auto kernel = batch == 1 ? std::optional(load<T>(context, n, output)) : std::nullopt;
    const Lapack<T> lapack(context, {options_.jit});
    const support::Activity activity("factoring");
    const auto memory = context.upload(problem.a.stacked.values);
    phases_.finish("copy in", "Copy");
    Factorisation<T> found;
    if (kernel) {
      (*kernel)(memory);
      found.results = {kernel->result(memory)};
    } else {
      found.results =
          factor_batch<T>(context, lapack, {n, batch, Uplo::upper, OtherTriangle::zero}, memory);
    }
    phases_.finish("factor", "Compute");
    if (found.has_failed()) return found;
    if (problem.b) {
      const auto rhs = context.upload(problem.b->stacked.values);
      lapack.potrs({n, problem.b->stacked.columns, batch}, memory, rhs);
      found.x = downloaded(rhs, *problem.b);
      phases_.finish("solve", "Compute");
    }
    found.u = downloaded(memory, problem.a);
    phases_.finish("copy out", "Copy");
    if (inverse_.empty()) return found;
    lapack.potri({n, batch, Uplo::upper, OtherTriangle::mirror}, memory);
    found.inverse = downloaded(memory, problem.a);
    phases_.finish("invert", "Compute");
    return found;
  }

  CholeskyInput input_;
  std::string output_;
  std::string solution_;
  std::string inverse_;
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
          "Factor positive-definite matrices as U'U, solve or invert, and check the result",
          "ptxrt cholesky -i A.mtx --dtype f64 -o U.npy --solve B.csv --solution X.csv",
          prepare<CholeskyCommand>};
}

}  // namespace ptxrt::cli
