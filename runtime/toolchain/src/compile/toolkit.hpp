// Finding the CUDA toolkit's compilers and headers.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/version.hpp"
#include "support/shared_library.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace ptxrt::detail {

/// NVRTC and nvJitLink lose some memory as they work. LeakSanitizer overlooks it while this lives.
#ifdef __SANITIZE_ADDRESS__
using IgnoreLeaks = __lsan::ScopedDisabler;
#else
struct IgnoreLeaks {};
#endif

/// The file of a toolkit library such as "nvrtc", found without opening it where that is possible.
/// Throws an Error of kind no_compiler that says where it looked.
std::filesystem::path find_toolkit_library(std::string_view name);

/// As find_toolkit_library(), for a program such as "ptxas".
std::filesystem::path find_toolkit_program(std::string_view name);

/// What a toolkit generates code for, oldest first, for tools that cannot be asked.
std::vector<Arch> architectures_of(Version toolkit);

/// Throws an Error of kind no_compiler if the file does not open.
support::SharedLibrary open_toolkit_library(const std::filesystem::path& file);

/// The include folders of the toolkit that a library belongs to.
std::vector<std::filesystem::path> toolkit_include_dirs(const std::filesystem::path& library);

}  // namespace ptxrt::detail
