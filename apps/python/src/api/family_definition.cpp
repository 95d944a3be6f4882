#include "api/family_definition.hpp"

#include "base/callback.hpp"

namespace ptxrt::python {
namespace {

std::vector<Tunable> take_parameters(Keywords& keywords) {
  nb::dict given;
  keywords.take("parameters", given);
  std::vector<Tunable> parameters;
  for (const auto [name, values] : given) {
    constexpr const char* wanted = "a dict from names to lists of numbers or strings";
    if (PyUnicode_Check(values.ptr()) || !nb::hasattr(values, "__iter__"))
      keywords.refuse("parameters", given, wanted);
    Tunable& parameter = parameters.emplace_back(Tunable{nb::str(name).c_str(), {}});
    for (const nb::handle value : values) {
      const auto text = setting_text(value);
      if (!text) keywords.refuse("parameters", given, wanted);
      parameter.values.emplace_back(*text);
    }
  }
  return parameters;
}

auto shape_callback(nb::handle given) {
  return [callback = Callback("shape", given)](const Variant& variant, const Dim3& problem) {
    return callback.with([&](nb::handle shape) {
      const nb::object result = shape(variant, problem);
      if (nb::isinstance<LaunchConfig>(result)) return nb::cast<LaunchConfig>(result);
      const auto [grid, block] = callback.result<std::pair<Dim3, Dim3>>(
          result, "a LaunchConfig, or (grid, block) of integers");
      return LaunchConfig{grid, block};
    });
  };
}

}  // namespace

FamilyDefinition take_family_definition(std::string kernel, const Code& code, Keywords& keywords) {
  FamilyDefinition definition{.kernel = std::move(kernel),
                              .parameters = take_parameters(keywords),
                              .compile = take_nested_compile(keywords)};
  std::visit([&](const auto& chosen) { definition.code = chosen; }, code);
  std::vector<std::string> conditions;
  keywords.take("conditions", conditions)
      .take("name", definition.name)
      .take("tuning_reach", definition.tuning_reach)
      .take("use_stale_tuning", definition.use_stale_tuning);
  definition.conditions.assign(conditions.begin(), conditions.end());

  if (const nb::handle given = keywords.find("shape")) definition.shape = shape_callback(given);
  if (const nb::handle given = keywords.find("constraint")) {
    definition.constraint = [callback = Callback("constraint", given)](const Variant& variant) {
      return callback.with(
          [&](nb::handle holds) { return static_cast<bool>(nb::bool_(holds(variant))); });
    };
  }
  if (const nb::handle given = keywords.find("cost")) {
    definition.cost = [callback = Callback("cost", given)](const Variant& variant,
                                                           const Dim3& problem) {
      return callback.with([&](nb::handle cost) {
        return callback.result<double>(cost(variant, problem), "a number");
      });
    };
  }
  if (const nb::handle given = keywords.find("jit")) {
    definition.jit = [callback = Callback("jit", given)](const Variant& variant) {
      return callback.with([&](nb::handle jit) {
        return load_options_in(callback.result<nb::dict>(jit(variant), "a dict of JIT options"));
      });
    };
  }
  return definition;
}

}  // namespace ptxrt::python
