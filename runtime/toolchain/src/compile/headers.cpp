#include "compile/headers.hpp"

#include <algorithm>
#include <array>

#include "record_writer_text.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

namespace fs = std::filesystem;
using support::format;

constexpr auto cxx_headers = std::to_array<std::string_view>(
    {"array", "bit", "cassert", "cfloat", "climits", "cmath", "complex", "concepts", "cstddef",
     "cstdint", "functional", "initializer_list", "limits", "tuple", "type_traits", "utility"});

/// Stand-ins for C headers. NVRTC itself declares printf, memcpy, malloc and the maths functions.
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

}  // namespace

std::map<std::string, std::string> with_standard_headers(const Source& source,
                                                         const CompileOptions& options) {
  auto headers = source.headers;
  const auto supply = [&](std::string_view name, const std::string& text) {
    const auto has_it = [&](const fs::path& folder) { return support::is_file(folder / name); };
    // Angle brackets do not look beside the source.
    const bool only_in_brackets = support::contains(source.text, format("<{}>", name)) &&
                                  !support::contains(source.text, format("\"{}\"", name));
    if ((!only_in_brackets && has_it(fs::path(source.name).parent_path())) ||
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
  headers.emplace("ptxrt/record_writer.hpp", record_writer_text);
  return headers;
}

}  // namespace ptxrt::detail
