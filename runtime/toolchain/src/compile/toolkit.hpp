// Finding the CUDA toolkit's compilers and headers.
#pragma once

#include <filesystem>
#include <optional>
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

/// A program of the toolkit, such as "ptxas", if it has that.
std::optional<std::filesystem::path> toolkit_program(std::string_view name);

/// A program in one of several folders, which colons separate. Relative folders are left out.
std::optional<std::filesystem::path> program_in(std::string_view folders, std::string_view name);
std::optional<std::filesystem::path> program_on_path(std::string_view name);

/// The CUDA version that a program prints for --version. Throws an Error of kind no_compiler.
Version version_of(const std::filesystem::path& program);

/// The architectures that a program's output names as sm_NN, without suffixes and oldest first.
std::vector<Arch> architectures_in(std::string_view text);

/// Throws an Error of kind no_compiler if the file does not open.
support::SharedLibrary open_toolkit_library(const std::filesystem::path& file);

/// The include folders of the toolkit that a library belongs to.
std::vector<std::filesystem::path> toolkit_include_dirs(const std::filesystem::path& library);

}  // namespace ptxrt::detail
