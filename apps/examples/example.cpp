#include "example.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>

#include "matrix/verify.hpp"

namespace example {
namespace {

[[noreturn]] void refuse(const std::string& problem) {
  throw ptxrt::Error(ptxrt::ErrorKind::usage, problem + " (see --help)");
}

std::size_t to_number(const std::string& option, const std::string& text) {
  int number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1) {
    refuse(option + " is '" + text + "', but must be a whole number from 1 to 2147483647");
  }
  return number;
}

std::map<std::string, std::string> parse(std::span<char*> words, std::string_view usage) {
  std::map<std::string, std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string option = words[i];
    const auto is_declared = [&](const char* rest) {
      return usage.find("[" + option + rest) != std::string_view::npos;
    };
    if (option.find(' ') != std::string::npos || !(is_declared("]") || is_declared(" ")))
      refuse("'" + option + "' is not an option");
    std::string& value = values[option];
    if (is_declared("]")) continue;
    if (++i == words.size()) refuse(option + " needs a value");
    value = words[i];
    if (is_declared(" N]")) to_number(option, value);
  }
  return values;
}

ptxrt::Device choose_device(const std::optional<std::string>& name) {
  if (name) return ptxrt::Device::named(*name);
  const char* variable = std::getenv("PTXRT_DEVICE");
  if ((variable != nullptr && *variable != '\0') || !ptxrt::Device::all().empty())
    return ptxrt::Device::preferred();
  std::fputs("there is no GPU, so this runs on the CPU emulator\n", stderr);
  return ptxrt::Device::emulator();
}

}  // namespace

Arguments::Arguments(std::span<char*> words, std::string_view usage)
    : values_(parse(words, usage)), device_(choose_device(text("--device"))) {}

std::optional<std::string> Arguments::text(const std::string& option) const {
  return has(option) ? std::optional(values_.at(option)) : std::nullopt;
}

std::size_t Arguments::number(const std::string& option, Default otherwise) const {
  if (has(option)) return to_number(option, values_.at(option));
  return device_.is_emulated() ? otherwise.emulator : otherwise.gpu;
}

int run(Program program, std::span<char*> command_line, std::string_view usage) {
  const std::string name = std::filesystem::path(command_line.front()).filename();
  const std::string options = "[--device NUMBER|emulator] " + std::string(usage);
  if (std::ranges::count(command_line, std::string_view("--help")) != 0) {
    std::printf("usage: %s %s\n", name.c_str(), options.c_str());
    return 0;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Line-buffered, through a pipe too.
  try {
    const Arguments arguments(command_line.subspan(1), options);
    std::printf("device: %s\n", to_string(arguments.device()).c_str());
    const bool right = program(ptxrt::Context(arguments.device()), arguments);
    std::puts(right ? "correct" : "WRONG");
    return right ? 0 : 1;
  } catch (const std::exception& error) {
    const bool too_large = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                           dynamic_cast<const std::length_error*>(&error) != nullptr;
    std::fprintf(stderr, "%s: %s\n", name.c_str(),
                 too_large ? "the host has no memory for this size" : error.what());
    return 2;
  }
}

double wall_ms(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double best_ms(const std::function<double()>& timed) {
  const double first = timed();
  return first > 500 ? first : std::min({first, timed(), timed()});
}

template <class T>
bool is_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  const auto verdict = verify_product(a, b, c, reference_product(a, b));
  if (const auto& bad = verdict.first_bad) {
    std::printf("%zu of %zu elements are wrong: C(%zu, %zu) is %.9g, but should be %.9g\n",
                verdict.bad_count, c.values.size(), bad->row, bad->column, bad->actual,
                bad->expected);
  } else if (verdict.inconclusive_count != 0) {
    std::printf("in %zu of %zu elements, rounding could hide a missing term\n",
                verdict.inconclusive_count, c.values.size());
  }
  return verdict.correct();
}

template bool is_product(const Matrix<float>&, const Matrix<float>&, const Matrix<float>&);
template bool is_product(const Matrix<double>&, const Matrix<double>&, const Matrix<double>&);

}  // namespace example
