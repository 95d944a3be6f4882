// NVIDIA's own runtime and libraries reach the driver through tables that are not documented. The
// stand-in has none, so a request for one shows that the program cannot run.
#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <filesystem>

#include "common/messages.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

/// The program or the library that has called the stand-in.
std::filesystem::path calling_file() {
  std::array<void*, 16> frames{};
  const int count = backtrace(frames.data(), frames.size());
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(calling_file), &own);
  bool is_past_own = false;  // A host sanitizer's frames may come first.
  for (void* frame : std::span(frames.data(), count)) {
    Dl_info info{};
    if (dladdr(frame, &info) == 0) continue;
    if (info.dli_fbase != own.dli_fbase && is_past_own) return info.dli_fname;
    is_past_own = info.dli_fbase == own.dli_fbase;
  }
  return "the program";
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

void api::get_export_table(const void** table, const CUuuid* /*id*/) {
  deref(table) = nullptr;
  const std::filesystem::path caller = calling_file();
  const std::string name = caller.filename();
  // The compilers ask only for the driver's cache, and work without it.
  if (starts_with_any(name, {"libnvrtc", "libnvJitLink", "libnvvm"}))
    throw Failure(CUDA_ERROR_NOT_FOUND, "");
  if (name.starts_with("libcudart")) {
    stand_in::refuse_program(support::format(
        "the program has loaded NVIDIA's {}, which needs a GPU\n"
        "  if it has an RPATH, link it with -Xlinker --enable-new-dtags; if a script sets "
        "LD_LIBRARY_PATH, keep the old value first",
        caller.string()));
  }
  if (starts_with_any(
          name, {"libcublas", "libcufft", "libcurand", "libcusolver", "libcusparse", "libcudnn",
                 "libcutensor", "libcupti", "libnccl", "libnpp", "libnvjpeg"})) {
    stand_in::refuse_program(
        support::format("the program uses {}, which runs only on a GPU\n"
                        "  the emulator runs a program's own kernels, and not NVIDIA's libraries",
                        name));
  }
  stand_in::refuse_program(support::format(
      "{} has NVIDIA's CUDA runtime linked in statically, and that needs a GPU\n"
      "  rebuild it with nvcc -cudart shared; in CMake, with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
      name));
}

}  // namespace ptxrt::emulator
