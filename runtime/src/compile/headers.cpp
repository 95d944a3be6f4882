#include "compile/headers.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

namespace fs = std::filesystem;
using support::consume;
using support::format;

constexpr auto cxx_headers = std::to_array<std::string_view>(
    {"array", "bit", "cassert", "cfloat", "climits", "cmath", "complex", "concepts", "cstddef",
     "cstdint", "functional", "initializer_list", "limits", "tuple", "type_traits", "utility"});

/// NVRTC itself declares printf, memcpy, malloc and the maths functions.
constexpr auto c_headers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"assert.h", "#include <cuda/std/cassert>"},
    {"float.h", "#include <cuda/std/cfloat>"},
    {"limits.h", "#include <cuda/std/climits>"},
    {"math.h", "#include <cmath>"},
    {"stddef.h", "#include <cuda/std/cstddef>"},
    {"stdint.h", "#include <cstdint>"},
    {"stdio.h", ""},
    {"stdlib.h", ""},
    {"string.h", ""},
    {"cstdio", "namespace std { using ::printf; }"},
    {"cstdlib", "namespace std { using ::abs; using ::free; using ::malloc; using ::size_t; }"},
    {"cstring", "namespace std { using ::memcpy; using ::memset; using ::size_t; }"},
});

/// What libcu++ leaves to the host's C library, or lacks in older toolkits.
std::string supplement(std::string_view header) {
  if (header != "cmath") return {};
  std::string text =
      "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7F800000)\n#endif\n"
      "#ifndef NAN\n#define NAN __int_as_float(0x7FFFFFFF)\n#endif\n"
      "#ifndef M_PI\n#define M_PI 3.14159265358979323846\n#endif\n"
      "#if __CUDACC_VER_MAJOR__ < 13\nnamespace std {";
  for (const auto name : support::split("abs acos asin atan atan2 cbrt ceil copysign cos cosh erf "
                                        "exp exp2 expm1 fabs floor fma fmax "
                                        "fmin fmod hypot isfinite isinf isnan ldexp log log10 "
                                        "log1p log2 pow rint round signbit sin "
                                        "sinh sqrt tan tanh trunc",
                                        ' ')) {
    text += format(" using ::{};", name);
  }
  return text + " }\n#endif\n";
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// The name in `#include "name"` or `#include <name>`, with its opening character.
std::optional<std::string_view> included_name(std::string_view line) {
  line = support::trim(line);
  if (!consume(line, "#")) return std::nullopt;
  line = support::trim(line);
  if (!consume(line, "include")) return std::nullopt;
  line = support::trim(line);
  if (!line.starts_with('"') && !line.starts_with('<')) return std::nullopt;
  return line.substr(0, line.find_first_of("\">", 1));
}

}  // namespace

std::map<std::string, std::string> with_standard_headers(const Source& source,
                                                         const CompileOptions& options) {
  auto headers = source.headers;
  const auto supply = [&](std::string_view name, const std::string& text) {
    const auto has_it = [&](const fs::path& folder) { return is_file(folder / name); };
    if (has_it(fs::path(source.name).parent_path()) ||
        std::ranges::any_of(options.include_dirs, has_it))
      return;
    headers.emplace(name, "#pragma once\n" + text + "\n");
  };
  for (const auto name : cxx_headers) {
    supply(name, format("#include <cuda/std/{}>\n{}namespace cuda {{ namespace std {{}} }}\n"
                        "namespace std {{ using namespace ::cuda::std; }}",
                        name, supplement(name)));
  }
  for (const auto& [name, text] : c_headers) supply(name, std::string(text));
  return headers;
}

std::vector<fs::path> traced_headers(std::string_view trace,
                                     const std::map<std::string, std::string>& in_memory) {
  // Each event reads {"args":{"detail":"PATH"},"dur":N,"name":"Processing Header File",...}.
  constexpr std::string_view event = R"("name":"Processing Header File")";
  constexpr std::string_view key = R"({"detail":")";
  std::set<fs::path> files;
  for (auto at = trace.find(event); at != std::string_view::npos; at = trace.find(event, at + 1)) {
    const auto start = trace.rfind(key, at) + key.size();
    std::string name(trace.substr(start, trace.rfind("\"}", at) - start));
    for (auto slash = name.find('\\'); slash != std::string::npos;
         slash = name.find('\\', slash + 1)) {
      name.erase(slash, 1);
    }
    if (!in_memory.contains(name) && is_file(name))
      files.insert(fs::absolute(name).lexically_normal());
  }
  return {files.begin(), files.end()};
}

std::vector<fs::path> scanned_headers(const Source& source, std::span<const fs::path> folders) {
  std::set<fs::path> files;
  std::vector<std::pair<fs::path, std::string>> pending(source.headers.begin(),
                                                        source.headers.end());
  pending.emplace_back(source.name, source.text);
  while (!pending.empty()) {
    const auto [includer, text] = std::move(pending.back());
    pending.pop_back();
    for (const auto line : support::split(text, '\n')) {
      const auto spelled = included_name(line);
      if (!spelled || source.headers.contains(std::string(spelled->substr(1)))) continue;
      std::vector<fs::path> places(folders.begin(), folders.end());
      if (spelled->starts_with('"')) places.insert(places.begin(), includer.parent_path());
      const auto place = std::ranges::find_if(
          places, [&](const fs::path& p) { return is_file(p / spelled->substr(1)); });
      if (place == places.end()) continue;
      const auto file = fs::absolute(*place / spelled->substr(1)).lexically_normal();
      if (files.insert(file).second) pending.emplace_back(file, support::read_file(file));
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace ptxrt::detail
