#include "compile/toolkit.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "ptxrt/error.hpp"
#include "ptxrt/toolchain/toolkit_roots.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

namespace fs = std::filesystem;
using support::format;

constexpr std::array majors{13, 12};

struct AddedRoots {
  support::Mutex mutex;
  std::vector<fs::path> roots;
};

AddedRoots& added_roots() {
  return support::singleton([] { return AddedRoots(); });
}

std::vector<fs::path> likely_roots() {
  std::vector<fs::path> roots;
  const auto add = [&roots](const fs::path& root) {
    if (!root.empty() && std::ranges::count(roots, root) == 0) roots.push_back(root);
  };
  add(support::environment("CUDA_HOME").value_or(""));
  add(support::environment("CUDA_PATH").value_or(""));
  add(PTXRT_BUILT_WITH_TOOLKIT);
  add("/usr/local/cuda");
  const std::string listed = support::environment("PTXRT_CUDA_ROOTS").value_or("");
  for (const fs::path root : support::split(listed, ':')) add(root);
  const std::lock_guard lock(added_roots().mutex);
  for (const fs::path& root : added_roots().roots) add(root);
  return roots;
}

std::optional<fs::path> find_under(const fs::path& root, std::string_view name) {
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
    for (const int major : majors) {
      std::error_code missing;
      auto file = fs::canonical(root / folder / format("lib{}.so.{}", name, major), missing);
      if (!missing) return file;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_on_loader_path(std::string_view name) {
  for (const int major : majors) {
    void* handle = dlopen(format("lib{}.so.{}", name, major).c_str(), RTLD_LAZY);
    const link_map* entry = nullptr;
    if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, &entry) == 0) {
      return fs::weakly_canonical(entry->l_name);
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path find_toolkit_library(std::string_view name) {
  if (const auto root = support::environment("PTXRT_CUDA_HOME")) {
    if (auto file = find_under(*root, name)) return *file;
    throw Error(ErrorKind::no_compiler,
                format("lib{}.so (CUDA 12 or 13) is not under {}, which PTXRT_CUDA_HOME names",
                       name, *root));
  }
  const auto roots = likely_roots();
  for (const auto& root : roots) {
    if (auto file = find_under(root, name)) return *file;
  }
  if (auto file = find_on_loader_path(name)) return *file;
  throw Error(
      ErrorKind::no_compiler,
      format("lib{}.so (CUDA 12 or 13) is not under {} or on the loader's path\n  install "
             "the CUDA toolkit, or set PTXRT_CUDA_HOME to its folder",
             name, support::join(roots, ", ", [](const fs::path& p) { return p.string(); })));
}

std::optional<fs::path> toolkit_program(std::string_view name) {
  const auto chosen = support::environment("PTXRT_CUDA_HOME");
  // The first toolkit decides, so that a program and a library never come from different ones.
  for (const auto& root : chosen ? std::vector<fs::path>{*chosen} : likely_roots()) {
    // conda keeps programs two folders above the libraries' root.
    const bool in_targets = root.parent_path().filename() == "targets";
    for (const auto& folder : {root / "bin", in_targets ? root / "../../bin" : root / "bin"}) {
      if (access((folder / name).c_str(), X_OK) == 0) return (folder / name).lexically_normal();
    }
    if (find_under(root, "nvrtc")) break;
  }
  return std::nullopt;
}

std::optional<fs::path> program_in(std::string_view folders, std::string_view name) {
  for (const fs::path folder : support::split(folders, ':')) {
    fs::path file = folder / name;
    if (file.is_absolute() && support::is_file(file) && access(file.c_str(), X_OK) == 0)
      return file;
  }
  return std::nullopt;
}

std::optional<fs::path> program_on_path(std::string_view name) {
  return program_in(support::environment("PATH").value_or(""), name);
}

Version version_of(const fs::path& program) {
  const std::string banner = support::run_program(program, {"--version"});
  std::string_view rest =
      std::string_view(banner).substr(std::min(banner.find("release "), banner.size()));
  support::consume(rest, "release ");
  if (const auto version = Version::parse(support::take_until(rest, ','))) return *version;
  throw Error(ErrorKind::no_compiler, format("{} does not tell its version", program.string()));
}

std::vector<Arch> architectures_in(std::string_view text) {
  std::set<Arch> named;
  for (auto at = text.find("sm_"); at != std::string_view::npos; at = text.find("sm_", at + 1)) {
    const auto end = text.find_first_not_of("0123456789", at + 3);
    if (const auto arch = Arch::parse(text.substr(at, end - at))) named.insert(*arch);
  }
  if (named.empty()) {
    throw Error(ErrorKind::no_compiler,
                "a compiler does not tell its architectures: " + support::excerpt(text, 200));
  }
  return {named.begin(), named.end()};
}

support::SharedLibrary open_toolkit_library(const fs::path& file) {
  support::SharedLibrary library(file);
  if (!library) throw Error(ErrorKind::no_compiler, "cannot open " + library.problem());
  return library;
}

std::vector<fs::path> toolkit_include_dirs(const fs::path& library) {
  // A toolkit; CUDA 13's place for libcu++; Debian's packages; CUDA 12's wheels.
  constexpr std::array layouts{"../include",
                               "../include/cccl",
                               "../../include",
                               "../../cuda_runtime/include",
                               "../../cuda_cccl/include",
                               "../../cuda_nvcc/include"};
  std::vector<fs::path> found;
  for (const char* layout : layouts) {
    const auto folder = (library.parent_path() / layout).lexically_normal();
    const auto holds = [&folder](const char* header) {
      std::error_code ignored;
      return fs::exists(folder / header, ignored);
    };
    if (holds("cuda_fp16.h") || holds("cuda/std") || holds("crt/mma.h")) found.push_back(folder);
  }
  return found;
}

}  // namespace ptxrt::detail

void ptxrt::add_toolkit_root(std::filesystem::path root) {
  const std::lock_guard lock(detail::added_roots().mutex);
  detail::added_roots().roots.push_back(std::move(root));
}
