#include "diagnostics/hints.hpp"

#include <array>

#include "support/strings.hpp"

namespace ptxrt {
namespace {

struct Hint {
  std::string_view phrase;
  std::string_view advice;
};

constexpr std::string_view missing_header =
    "add its folder to the include path; of the standard library, NVRTC has only what libcu++ "
    "(<cuda/std/...>) provides, and nvcc has all";
constexpr std::string_view host_code =
    "NVRTC compiles device code only: mark it __device__, remove it, or compile with nvcc";
constexpr std::string_view device_runtime =
    "a kernel that launches kernels must be compiled as relocatable code (--relocatable), and "
    "linked with the toolkit's lib64/libcudadevrt.a: ptxrt link FILE libcudadevrt.a -o OUT";
constexpr std::string_view missing_definition =
    "link with the code that defines it (ptxrt link, or ptxrt::link)";

constexpr auto hints = std::to_array<Hint>({
    {"cannot open source file", missing_header},
    {"could not open source file", missing_header},
    {"not allowed in JIT mode", host_code},
    {"device-side kernel launch could not be processed", device_runtime},
    {"requires separate compilation mode", device_runtime},
    {"__cudaCDP", device_runtime},
    {"Not a name of any known instruction",
     "check the spelling, and that the file's .version has this instruction"},
    {"not supported on .target", "raise the target; wgmma and setmaxnreg need sm_90a"},
    {"requires .target", "raise the target, or avoid this feature on older GPUs"},
    {"requires PTX ISA .version", "raise the file's .version"},
    {"Unsupported .version", "use a newer driver or toolkit, or rebuild with an older toolkit"},
    {"Registers are spilled",
     "allow more registers, by a higher cap or a smaller block, or keep fewer values live"},
    {"uses too much shared data",
     "static shared memory stops at 48 KiB; declare it extern and give its size at launch"},
    {"formal parameter space overflowed", "pass large arguments through a buffer"},
    {"too much parameter space", "pass large arguments through a buffer"},
    {"Unresolved extern", missing_definition},
    {"Undefined reference", missing_definition},
    {"Multiple definition", "define it in one input only, or make it static or inline"},
    {"'setmaxnreg' ignored",
     "give the kernel __launch_bounds__(threads, 1), and load it as PTX without linking"},
    {"Optimized debugging not supported", "debug information needs optimisation level 0"},
});

}  // namespace

std::string_view hint_for(std::string_view message) {
  for (const auto& hint : hints) {
    if (support::contains(message, hint.phrase)) return hint.advice;
  }
  return {};
}

std::string_view hint_for_undefined(std::string_view symbol) {
  return symbol.starts_with("__cudaCDP")
             ? device_runtime
             : "link the file with the code that defines it (ptxrt link, or ptxrt::link)";
}

}  // namespace ptxrt
