#include "t1_file.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "expression.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

constexpr std::array<const char*, 3> t1_axes{"X", "Y", "Z"};

Expression expression_in(const JsonField& field, const Variant& constants = {}) {
  return {field.as_written(), {field.origin(), constants}};
}

void read_space(const JsonField& space, const Variant& constants, FamilyDefinition& family) {
  static_cast<void>(space["TuningParameters"]);
  for (const JsonField& parameter : space.items("TuningParameters"))
    family.parameters.push_back(
        {parameter["Name"].text(), expression_in(parameter["Values"]).values()});
  for (const JsonField& condition : space.items("Conditions"))
    family.conditions.push_back(expression_in(condition["Expression"], constants));
}

void read_search(const JsonField& file, TuningJob& job) {
  if (file.has("Search")) {
    const std::string name = support::lower_case(file["Search"]["Name"].text());
    if (name == "brute_force" || name == "deterministic") {
      job.options.strategy = SearchStrategy::exhaustive;
    } else if (name == "random_sample" || name == "random") {
      job.options.strategy = SearchStrategy::random;
    } else {
      std::cerr << format("ptxrt: note: the strategy '{}' is another tuner's, so auto is used\n",
                          support::excerpt(name));
    }
  }
  // A budget of trials alone has no limit in time.
  if (!file.items("Budget").empty()) job.options.budget_seconds = INFINITY;
  for (const JsonField& budget : file.items("Budget")) {
    const std::string type = budget["Type"].text();
    const double value = budget["BudgetValue"].number();
    if (value <= 0 || value > 1e18) budget["BudgetValue"].refuse("must be above 0");
    if (type == "TuningDuration") {
      job.options.budget_seconds = value;
    } else if (type == "ConfigurationCount") {
      job.options.max_trials = static_cast<std::size_t>(std::ceil(value));
    } else if (type == "ConfigurationFraction") {
      job.share_to_try = std::min(value, 1.0);
    } else {
      budget["Type"].refuse("must be TuningDuration, ConfigurationCount or ConfigurationFraction");
    }
  }
}

/// The launch configuration along one axis.
class T1Axis {
 public:
  T1Axis(const JsonField& kernel, std::size_t index, const Variant& constants)
      : block_(side_of(kernel["LocalSize"], index, constants)) {
    const auto has_divisors = [&](const char* axis) {
      return kernel.has(format("GridDiv{}", axis));
    };
    if (kernel.has("ProblemSize") && std::ranges::any_of(t1_axes, has_divisors)) {
      // Kernel Tuner's files have a GlobalSize only because the schema asks for one.
      for (const JsonField& divisor : kernel.items(format("GridDiv{}", t1_axes.at(index))))
        divisors_.push_back(expression_in(divisor, constants));
      if (divisors_.empty()) divisors_.push_back(block_);
    } else {
      global_ = side_of(kernel["GlobalSize"], index, constants);
      if (kernel.text_or("GlobalSizeType", "CUDA") == "OpenCL") divisors_.push_back(block_);
    }
  }

  [[nodiscard]] std::int64_t block(const Variant& variant) const {
    return evaluate_extent(block_, variant).x;
  }

  [[nodiscard]] std::int64_t grid(const Variant& variant, std::int64_t problem) const {
    std::int64_t blocks = global_ ? evaluate_extent(*global_, variant).x : problem;
    for (const Expression& divisor : divisors_) {
      const std::int64_t by = evaluate_extent(divisor, variant).x;
      blocks = by > 0 ? ceil_div(blocks, by) : 0;
    }
    return blocks;
  }

 private:
  /// KTT's sizes are whole numbers, and drop the remainder of a division.
  static Expression side_of(const JsonField& sizes, std::size_t index, const Variant& constants) {
    if (index != 0 && !sizes.has(t1_axes.at(index))) return "1";
    const JsonField side = sizes[t1_axes.at(index)];
    return {"int(" + expression_in(side, constants).text() + ")", {side.origin(), constants}};
  }

  Expression block_;
  std::optional<Expression> global_;  ///< Without it, the problem's size is divided.
  std::vector<Expression> divisors_;
};

std::string find_kernel_file(const JsonField& name, const std::filesystem::path& folder) {
  for (const auto& place : {folder, folder / "..", std::filesystem::path()}) {
    if (support::is_file(place / name.text())) return place / name.text();
  }
  name.refuse(format("is '{}', which is neither beside the T1 file nor in the working folder",
                     support::excerpt(name.text(), 200)));
}

void read_kernel(const JsonField& kernel, const std::filesystem::path& folder, Variant constants,
                 TuningJob& job, KernelArguments& arguments) {
  if (kernel["Language"].text() != "CUDA") kernel["Language"].refuse("must be \"CUDA\"");
  job.family.kernel = kernel["KernelName"].text();
  job.file = find_kernel_file(kernel["KernelFile"], folder);
  for (const JsonField& flag : kernel.items("CompilerOptions"))
    job.family.compile.flags.push_back(flag.text());
  job.family.compile.flags.emplace_back("-Dkernel_tuner=1");
  const std::array axes{T1Axis(kernel, 0, constants), T1Axis(kernel, 1, constants),
                        T1Axis(kernel, 2, constants)};
  const Expression shared =
      kernel.has("SharedMemory") ? expression_in(kernel["SharedMemory"], constants) : "0";

  // In an argument's size, a parameter stands for the list of its values.
  for (const auto& [name, values] : job.family.parameters)
    constants.set(
        name, "['" + support::join(values, "', '", [](const Setting& s) { return s.text; }) + "']");
  const std::size_t local_bytes = read_t1_arguments(kernel, folder, constants, job, arguments);

  job.shape_text = kernel.as_written();
  job.family.shape = [axes, shared, local_bytes](const Variant& v, const Dim3& problem) {
    const auto& [x, y, z] = axes;
    return LaunchConfig{{x.grid(v, problem.x), y.grid(v, problem.y), z.grid(v, problem.z)},
                        {x.block(v), y.block(v), z.block(v)},
                        local_bytes + static_cast<std::size_t>(evaluate_extent(shared, v).x)};
  };
}

}  // namespace

void read_t1(const std::string& path, TuningJob& job, KernelArguments* arguments) {
  constexpr std::size_t max_bytes = std::size_t{16} << 20U;
  const Json json = read_json_file(path, max_bytes);
  const JsonField file(json, path);
  if (!file.has("ConfigurationSpace"))
    file.refuse("is not in the T1 format: it lacks \"ConfigurationSpace\"");
  job.other_inputs.push_back(path);

  Variant constants;
  std::optional<Dim3> problem;
  if (file.has("KernelSpecification") && file["KernelSpecification"].has("ProblemSize")) {
    problem = evaluate_extent(expression_in(file["KernelSpecification"]["ProblemSize"]), {});
    constants.set("ProblemSize", format("[{}, {}, {}]", problem->x, problem->y, problem->z));
  }
  read_space(file["ConfigurationSpace"], constants, job.family);
  read_search(file, job);
  if (arguments == nullptr) return;
  job.problem = problem;
  read_kernel(file["KernelSpecification"], std::filesystem::path(path).parent_path(), constants,
              job, *arguments);
}

Source t1_source(const TuningJob& job) {
  // A factor of 0 leaves the unrolling to the compiler, which is what a loop with no pragma gets.
  Source source = Source::read(job.file);
  std::string preamble;
  for (const auto& [name, values] : job.family.parameters) {
    const std::string pragma = "#pragma unroll " + name;
    if (!name.starts_with("loop_unroll_factor") || !support::contains(source.text, pragma))
      continue;
    const std::string macro = "PTXRT_UNROLL_" + name;
    preamble += format(
        "#if {0} == 0\n#define {1}\n#else\nconstexpr int {0}_ = {0};\n"
        "#define {1} _Pragma(\"unroll {0}_\")\n#endif\n",
        name, macro);
    source.text = support::replaced(std::move(source.text), pragma, macro);
  }
  if (!preamble.empty()) source.text.insert(0, preamble + "#line 1\n");
  return source;
}

}  // namespace ptxrt::cli
