#include "compile/headers.hpp"

#include <algorithm>
#include <array>

#include "compile/includes.hpp"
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
    {"float.h", "#include <cfloat>"},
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

/// Macros as NAME=VALUE, of which libcu++ defines none or only some under NVRTC.
constexpr std::string_view math_macros =
    "INFINITY=__int_as_float(0x7F800000) NAN=__int_as_float(0x7FFFFFFF) HUGE_VALF=INFINITY "
    "HUGE_VAL=((double)INFINITY) M_E=2.7182818284590452354 M_LOG2E=1.4426950408889634074 "
    "M_LOG10E=0.43429448190325182765 M_LN2=0.69314718055994530942 M_LN10=2.30258509299404568402 "
    "M_PI=3.14159265358979323846 M_PI_2=1.57079632679489661923 M_PI_4=0.78539816339744830962 "
    "M_1_PI=0.31830988618379067154 M_2_PI=0.63661977236758134308 "
    "M_2_SQRTPI=1.12837916709551257390 M_SQRT2=1.41421356237309504880 "
    "M_SQRT1_2=0.70710678118654752440";
constexpr std::string_view float_macros =
    "FLT_RADIX=2 FLT_MANT_DIG=24 FLT_DIG=6 FLT_DECIMAL_DIG=9 FLT_MIN_EXP=(-125) FLT_MAX_EXP=128 "
    "FLT_MIN_10_EXP=(-37) FLT_MAX_10_EXP=38 FLT_MAX=0x1.fffffep127F FLT_MIN=0x1p-126F "
    "FLT_TRUE_MIN=0x1p-149F FLT_EPSILON=0x1p-23F DBL_MANT_DIG=53 DBL_DIG=15 DBL_DECIMAL_DIG=17 "
    "DBL_MIN_EXP=(-1021) DBL_MAX_EXP=1024 DBL_MIN_10_EXP=(-307) DBL_MAX_10_EXP=308 "
    "DBL_MAX=0x1.fffffffffffffp1023 DBL_MIN=0x1p-1022 DBL_TRUE_MIN=0x1p-1074 DBL_EPSILON=0x1p-52";

/// The functions of <cmath> that NVRTC declares in the global namespace.
constexpr std::string_view math_functions =
    "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 "
    "expm1 "
    "fabs fdim floor fma fmax fmin fmod frexp hypot isfinite isinf isnan ldexp lgamma llrint "
    "llround log log10 log1p log2 lrint lround modf nearbyint nextafter pow remainder rint round "
    "scalbn signbit sin sinh sqrt tan tanh tgamma trunc";

/// Programmatic dependent launch, which CUDA 13's NVRTC declares only for relocatable code.
constexpr std::string_view dependent_launch_name = "ptxrt/dependent_launch.hpp";
constexpr std::string_view dependent_launch = R"(
__device__ inline void cudaGridDependencySynchronize() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
__device__ inline void cudaTriggerProgrammaticLaunchCompletion() {
  asm volatile("griddepcontrol.launch_dependents;");
}
)";

std::string definitions(std::string_view macros) {
  return support::join(support::split(macros, ' '), "", [](std::string_view value) {
    const auto name = support::take_until(value, '=');
    return format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  });
}

std::string global_math_in_std() {
  const auto declare = [](std::string_view name) { return format("using ::{};", name); };
  return format("namespace std {{ {} }}\n",
                support::join(support::split(math_functions, ' '), " ", declare));
}

/// The stand-in for a C++ header: libcu++'s, and what that leaves to the host's C library.
std::string forwarding_header(std::string_view name) {
  std::string supplement;
  if (name == "cfloat") supplement = definitions(float_macros);
  if (name == "cmath") {
    supplement = format("{}#if __CUDACC_VER_MAJOR__ < 13\n{}#endif\n", definitions(math_macros),
                        global_math_in_std());
  }
  return format(
      "#pragma once\n#include <cuda/std/{}>\n{}namespace cuda {{ namespace std {{}} }}\n"
      "namespace std {{ using namespace ::cuda::std; }}\n",
      name, supplement);
}

/// Has NVRTC read a header from memory if it would misread the file. Every spelling of the file's
/// name forwards to one copy under its full path, so #pragma once and nested includes work.
void mend(CompileJob& job, const std::string& name, const std::set<fs::path>& files) {
  const fs::path file = fs::absolute(*files.begin()).lexically_normal();
  const auto is_same = [&](const fs::path& other) { return fs::equivalent(file, other); };
  // A header in memory answers every #include of its name, so the name must mean just one file.
  if (!support::is_file(file) || !std::ranges::all_of(files, is_same)) return;
  std::string text = Source::read(file).text;
  if (text == support::read_file(file)) return;
  job.headers[name] = "#include \"" + file.string() + "\"\n";
  job.headers[file] = std::move(text);
  job.mended_files.insert(file);
}

/// NVRTC refuses the host functions that cuda.h declares, although kernels use only its types.
bool mend_cuda_h(CompileJob& job) {
  for (const fs::path& folder : job.toolkit_dirs) {
    const fs::path file = folder / "cuda.h";
    if (!support::is_file(file) || !job.mended_files.insert(file).second) continue;
    job.headers["cuda.h"] = support::replaced(support::read_file(file), "#define CUDAAPI\n",
                                              "#define CUDAAPI __device__\n");
    return true;
  }
  return false;
}

/// NVRTC applies -D to its own built-in header, where a name such as T is a template's parameter. A
/// header that is included after that one defines the macros for the user's code alone.
bool define_macros_later(CompileJob& job) {
  constexpr const char* name = "ptxrt/defines.hpp";
  std::string text;
  std::erase_if(job.flags, [&](std::string_view flag) {
    if (!support::consume(flag, "-D") || !support::contains(flag, "=")) return false;
    const std::string_view macro = support::take_until(flag, '=');
    text += format("#define {} {}\n", macro, flag);
    return true;
  });
  if (text.empty()) return false;
  job.headers[name] = std::move(text);
  job.flags.insert(job.flags.begin(), format("--pre-include={}", name));
  return true;
}

}  // namespace

bool has_stand_in(std::string_view name) {
  return std::ranges::count(cxx_headers, name) != 0 ||
         std::ranges::any_of(c_headers, [&](const auto& header) { return header.first == name; });
}

void supply_headers(CompileJob& job, const std::vector<fs::path>& include_dirs) {
  const HeadersByName own = users_headers(job);
  for (const auto& [name, files] : own) mend(job, name, files);

  const auto supply = [&](std::string_view name, std::string text) {
    const auto has_it = [&](const fs::path& folder) { return support::is_file(folder / name); };
    if (!own.contains(std::string(name)) && std::ranges::none_of(include_dirs, has_it))
      job.headers.emplace(name, std::move(text));
  };
  for (const auto name : cxx_headers) supply(name, forwarding_header(name));
  for (const auto& [name, text] : c_headers) supply(name, format("#pragma once\n{}\n", text));
  job.headers.emplace("ptxrt/record_writer.hpp", record_writer_text);
}

bool work_around(CompileJob& job, std::string_view log) {
  using support::contains;
  bool changed = contains(log, "/cuda.h(") && contains(log, "JIT mode") && mend_cuda_h(job);
  if (log.starts_with("__nv_nvrtc_builtin_header.h(") && define_macros_later(job)) changed = true;

  if ((contains(log, "\"cudaGridDependencySynchronize\" is undefined") ||
       contains(log, "\"cudaTriggerProgrammaticLaunchCompletion\" is undefined")) &&
      job.headers.emplace(dependent_launch_name, dependent_launch).second) {
    job.flags.push_back(format("--pre-include={}", dependent_launch_name));
    changed = true;
  }

  // libcu++'s sqrt is another function than the global one, so `using std::sqrt` and `using
  // namespace std` clash. With nvcc they are one. The plain <cmath> lacks libcu++'s overloads.
  const auto cmath = job.headers.find("cmath");
  if (contains(log, "(declared implicitly)") && contains(log, "cuda::std::") &&
      cmath != job.headers.end() && cmath->second == forwarding_header("cmath")) {
    cmath->second = "#pragma once\n" + definitions(math_macros) + global_math_in_std();
    changed = true;
  }
  return changed;
}

}  // namespace ptxrt::detail
