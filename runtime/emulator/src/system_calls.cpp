#include "system_calls.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "failure.hpp"
#include "sanitizer/findings.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {
namespace {

using CallArguments = std::array<std::uint64_t, 5>;

/// Reads memory at generic addresses, as one lane sees it.
struct LaneView {
  Warp& warp;
  unsigned lane;

  template <class T>
  [[nodiscard]] T read(Address address) const {
    T value{};
    std::memcpy(&value,
                warp.memory()
                    .translate(ptx::Space::generic, AccessKind::read, address, sizeof value, lane)
                    .host,
                sizeof value);
    return value;
  }

  [[nodiscard]] std::string text(Address address, std::size_t most = SIZE_MAX) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < most && read<char>(address) != '\0') text += read<char>(address++);
    return text;
  }
};

/// printf, with its arguments in device memory, each aligned to its size.
class Printer {
 public:
  Printer(const LaneView& view, Address arguments) : view_(view), next_(arguments) {}

  std::string print(std::string_view pattern) {
    while (!pattern.empty()) {
      output_ += take_while_not(pattern, '%');
      if (support::consume(pattern, "%")) convert(pattern);
    }
    return output_;
  }

  [[nodiscard]] unsigned arguments_taken() const { return taken_; }

  /// The first conversion that a GPU's printf does not know; empty if there is none.
  [[nodiscard]] const std::string& unportable() const { return unportable_; }

 private:
  static std::string_view take_prefix(std::string_view& text, std::size_t length) {
    const auto prefix = text.substr(0, length);
    text.remove_prefix(prefix.size());
    return prefix;
  }
  static std::string_view take_while_not(std::string_view& text, char end) {
    return take_prefix(text, text.find(end));
  }
  static std::string_view take_any(std::string_view& text, std::string_view of) {
    return take_prefix(text, text.find_first_not_of(of));
  }

  template <class T>
  T argument() {
    next_ = align_up(next_, sizeof(T)) + sizeof(T);
    ++taken_;
    return view_.read<T>(next_ - sizeof(T));
  }

  /// Reads a conversion's width or precision, clamped to 4096.
  int extent(std::string_view& pattern) {
    constexpr int most = 4096;
    if (support::consume(pattern, "*")) return std::clamp(argument<int>(), -most, most);
    const auto digits = take_any(pattern, "0123456789");
    return digits.empty() ? 0 : std::min(support::parse_number<int>(digits).value_or(most), most);
  }

  void convert(std::string_view& pattern) {
    const std::string_view whole = pattern;
    const std::string start = "%" + std::string(take_any(pattern, "-+ #0")) + "*.*";
    const int width = extent(pattern);
    const int precision = support::consume(pattern, ".") ? extent(pattern) : -1;
    const auto length = take_any(pattern, "hljztL");
    const std::string kind(take_prefix(pattern, 1));
    const auto append = [&](const std::string& ending, auto value) {
      const std::string spec = start + ending;
      std::string text(
          std::max(std::snprintf(nullptr, 0, spec.c_str(), width, precision, value), 0), ' ');
      static_cast<void>(
          std::snprintf(text.data(), text.size() + 1, spec.c_str(), width, precision, value));
      output_ += text;
    };
    const auto is_one_of = [&](std::string_view kinds) {
      return !kind.empty() && support::contains(kinds, kind);
    };

    const auto conversion = whole.substr(0, whole.size() - pattern.size());
    const bool is_portable = (length.empty() || length == "h" || length == "l" || length == "ll") &&
                             !support::contains(conversion, ".*");
    if (!is_portable && unportable_.empty()) unportable_ = "%" + std::string(conversion);
    if (is_one_of("diouxX") && !length.empty() && length[0] != 'h')
      return append("ll" + kind, argument<long long>());
    if (is_one_of("diouxX"))
      return append(std::string(length.substr(0, 2)) + kind, argument<int>());
    if (is_one_of("eEfFgGaA")) return append(kind, argument<double>());
    if (kind == "c") return append(kind, argument<int>());
    if (kind == "s")
      return append(kind,
                    view_.text(argument<Address>(), static_cast<std::size_t>(precision)).c_str());
    if (kind == "p") return append("s", pointer_text(argument<Address>()).c_str());
    output_ += "%";
    if (kind != "%") pattern = whole;
  }

  static std::string pointer_text(Address address) {
    return address == 0 ? "(nil)" : support::format("{:#x}", address);
  }

  LaneView view_;
  Address next_;
  unsigned taken_ = 0;
  std::string output_;
  std::string unportable_;
};

std::uint64_t print(Warp& warp, unsigned lane, const CallArguments& arguments) {
  if (arguments[0] == 0) return ~std::uint64_t{0};
  const LaneView view{warp, lane};
  Printer printer(view, arguments[1]);
  const std::string text = printer.print(view.text(arguments[0]));
  support::clear_activity_line();
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
  if (!printer.unportable().empty()) {
    const Kernel& kernel = warp.launch().kernel;
    warn_once(support::format("{}, {}: a GPU's printf does not know {}, and would garble this text",
                              kernel.name(), kernel.module->describe(warp.next_instruction() - 1),
                              printer.unportable()));
  }
  return printer.arguments_taken();
}

std::uint64_t fail_assertion(Warp& warp, unsigned lane, const CallArguments& arguments) {
  const LaneView view{warp, lane};
  throw Failure(CUDA_ERROR_ASSERT,
                support::format("the assertion `{}` at {}:{} failed, in {}",
                                view.text(arguments[0]), view.text(arguments[1]),
                                static_cast<std::uint32_t>(arguments[2]), view.text(arguments[3])));
}

std::uint64_t heap_allocate(Warp& warp, unsigned /*lane*/, const CallArguments& arguments) {
  return warp.launch().memory.allocate_on_heap(arguments[0]);
}

std::uint64_t heap_free(Warp& warp, unsigned /*lane*/, const CallArguments& arguments) {
  if (arguments[0] != 0) warp.launch().memory.free_on_heap(arguments[0]);
  return 0;
}

}  // namespace

SystemCall system_call(std::string_view name) {
  if (name == "vprintf") return print;
  if (name == "__assertfail") return fail_assertion;
  if (name == "malloc") return heap_allocate;
  return name == "free" ? heap_free : nullptr;
}

}  // namespace ptxrt::emulator
