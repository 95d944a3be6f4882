#include "compile/load_options.hpp"

#include <algorithm>
#include <array>

#include "image/compatibility.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

struct NumberOption {
  std::string_view name;
  std::optional<unsigned> LoadOptions::*member;
  unsigned least;
  unsigned most;
};

constexpr auto number_options = std::to_array<NumberOption>({
    {"threads_per_block", &LoadOptions::threads_per_block, 1, 1024},
    {"max_threads_per_block", &LoadOptions::max_threads_per_block, 1, 1024},
    {"min_blocks_per_sm", &LoadOptions::min_blocks_per_sm, 1, 32},
    {"max_registers", &LoadOptions::max_registers, 16, 255},
    {"optimization_level", &LoadOptions::optimization_level, 0, 4},
});

struct FlagOption {
  std::string_view name;
  bool LoadOptions::*member;
};

constexpr auto flag_options = std::to_array<FlagOption>({
    {"line_info", &LoadOptions::line_info},
    {"debug_info", &LoadOptions::debug_info},
    {"force_compile", &LoadOptions::force_compile},
});

constexpr std::array<std::string_view, 3> load_cache_names{"l1_and_l2", "l2_only", "none"};

[[noreturn]] void refuse(const std::string& problem) {
  throw Error(ErrorKind::usage, "JIT option " + problem);
}

void check_range(const NumberOption& option, std::optional<unsigned> value, std::string_view text) {
  if (value && *value >= option.least && *value <= option.most) return;
  refuse(format("{} is '{}', but must be a number from {} to {}", option.name, text, option.least,
                option.most));
}

bool parse_flag(std::string_view name, std::string_view value) {
  if (value.empty() || value == "1" || value == "true" || value == "on") return true;
  if (value == "0" || value == "false" || value == "off") return false;
  refuse(format("{} is '{}', but must be 1 or 0", name, value));
}

void check_combination(const LoadOptions& options) {
  if (options.threads_per_block && options.target) {
    refuse("threads_per_block cannot be combined with target; use max_threads_per_block instead");
  }
  if (options.max_threads_per_block && (options.max_registers || options.threads_per_block))
    refuse("max_threads_per_block has no effect beside max_registers or threads_per_block");
  if (options.min_blocks_per_sm && !options.max_threads_per_block)
    refuse("min_blocks_per_sm needs max_threads_per_block");
  if (options.debug_info && options.optimization_level > 0U) {
    refuse("debug_info needs optimization_level 0");
  }
}

}  // namespace

void LoadOptions::set(std::string_view assignment) {
  std::string name(support::take_until(assignment, '='));
  std::ranges::replace(name, '-', '_');
  const std::string_view value = assignment;

  const auto* number = std::ranges::find(number_options, name, &NumberOption::name);
  const auto* flag = std::ranges::find(flag_options, name, &FlagOption::name);
  if (number != number_options.end()) {
    const auto parsed = support::parse_number<unsigned>(value);
    check_range(*number, parsed, value);
    this->*number->member = parsed;
  } else if (flag != flag_options.end()) {
    this->*flag->member = parse_flag(name, value);
  } else if (name == "target") {
    target = Arch(value);
  } else if (name == "load_cache") {
    const auto* mode = std::ranges::find(load_cache_names, value);
    if (mode == load_cache_names.end()) {
      refuse(format("load_cache is '{}', but must be one of {}", value,
                    support::join(load_cache_names, ", ")));
    }
    load_cache = static_cast<LoadCache>(mode - load_cache_names.begin());
  } else {
    const auto name_of = [](const auto& option) { return option.name; };
    refuse(format("'{}' does not exist; there are {}, target, load_cache, {}", name,
                  support::join(number_options, ", ", name_of),
                  support::join(flag_options, ", ", name_of)));
  }
}

void detail::validate(const LoadOptions& options) {
  for (const auto& option : number_options) {
    if (const auto value = options.*option.member)
      check_range(option, value, std::to_string(*value));
  }
  check_combination(options);
}

void detail::validate(const LoadOptions& options, const ptx::Platform& platform) {
  validate(options);
  if (options.target && !options.target->cubin_runs_on(platform.gpu)) {
    refuse(format("target is {}, but machine code for that does not run on this {} device",
                  to_string(*options.target), to_string(platform.gpu)));
  }
  constexpr Version bounds_since{12, 4};
  if (options.max_threads_per_block && platform.driver && *platform.driver < bounds_since) {
    throw_driver_too_old(*platform.driver, "the JIT option max_threads_per_block", bounds_since);
  }
}

}  // namespace ptxrt
