#include "compile/nvjitlink.hpp"

#include <array>
#include <memory>

#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "image/image_state.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "ptxrt/toolchain/link.hpp"
#include "support/access.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

/// nvJitLink.h is not used: it binds each call to its own toolkit's minor version.
class NvJitLink {
  std::filesystem::path path_ = detail::nvjitlink_tool().file();
  support::SharedLibrary library_ = detail::open_toolkit_library(path_);

  /// Looks up an entry point. Early CUDA 12 releases export only names with a version in them.
  template <class Function>
  Function* require(const char* name) const {
    for (const auto& symbol : {format("nvJitLink{}", name), format("__nvJitLink{}_12_0", name)}) {
      if (auto* function = library_.find<Function>(symbol.c_str())) return function;
    }
    throw Error(ErrorKind::no_compiler, format("{} lacks nvJitLink{}", path_.string(), name));
  }

 public:
  using Create = int(void**, unsigned, const char**);
  using Add = int(void*, int, const void*, std::size_t, const char*);
  using GetSize = int(void*, std::size_t*);
  using Get = int(void*, char*);

  struct Output {
    GetSize* size;
    Get* get;

    [[nodiscard]] std::string of(void* linker) const {
      std::size_t count = 0;
      if (size(linker, &count) != 0 || count == 0) return {};
      std::string bytes(count + 1, '\0');
      bytes.resize(get(linker, bytes.data()) == 0 ? count : 0);
      return bytes;
    }
  };

  Create* create = require<Create>("Create");
  int (*destroy)(void**) = require<int(void**)>("Destroy");
  Add* add = require<Add>("AddData");
  int (*complete)(void*) = require<int(void*)>("Complete");
  Output cubin{require<GetSize>("GetLinkedCubinSize"), require<Get>("GetLinkedCubin")};
  Output error_log{require<GetSize>("GetErrorLogSize"), require<Get>("GetErrorLog")};
  Output info_log{require<GetSize>("GetInfoLogSize"), require<Get>("GetInfoLog")};
  CompilerInfo info{.name = "nvJitLink", .version = {12, 0}, .path = path_};

  NvJitLink() {
    if (auto* version = library_.find<int(int*, int*)>("nvJitLinkVersion")) {
      version(&info.version.major, &info.version.minor);
    } else {
      // nvJitLinkVersion came in 12.3. Each version before it added entry points under its number.
      for (const int minor : {1, 2}) {
        const auto symbol = support::format("__nvJitLinkCreate_12_{}", minor);
        if (library_.find<Create>(symbol.c_str()) != nullptr) info.version.minor = minor;
      }
    }
    // Early versions accept any number. They are older than ptxrt's tables, which then answer.
    constexpr int past_last = 400;
    const bool accepts_any = accepts(past_last);
    const auto newest_isa = ptx::newest_isa(info.version);
    for (int number = 50; number < past_last; ++number) {
      const auto first_isa = ptx::oldest_isa(number);
      if (accepts_any ? first_isa && first_isa <= newest_isa : accepts(number))
        info.architectures.emplace_back(number);
    }
    if (info.architectures.empty())
      throw Error(ErrorKind::no_compiler, format("{} accepts no architecture", path_.string()));
  }

 private:
  /// nvJitLink cannot list its architectures, but refuses to make a linker for an unknown one.
  [[nodiscard]] bool accepts(Arch arch) const {
    const std::string flag = "-arch=" + to_string(arch);
    std::array options{flag.c_str(), "-no-cache"};
    [[maybe_unused]] const detail::IgnoreLeaks ignore_leaks{};
    void* linker = nullptr;
    const int status = create(&linker, info.version >= Version{12, 9} ? 2 : 1, options.data());
    if (linker != nullptr) destroy(&linker);
    return status == 0;
  }
};

const NvJitLink& nvjitlink() {
  return support::singleton([] { return NvJitLink(); });
}

struct LinkerDestroyer {
  void operator()(void* linker) const { nvjitlink().destroy(&linker); }
};

/// nvJitLinkInputType, in the order of ImageKind.
constexpr std::array input_types{2, 1, 4, 3, 5, 6};

/// Collects what a growing log has gained, so that each piece can be given its input's name.
class LogTail {
 public:
  explicit LogTail(const NvJitLink::Output& output) : output_(output) {}

  std::string next(void* linker, std::string_view name) {
    std::string whole = output_.of(linker);
    whole.resize(std::min(whole.size(), whole.find('\0')));
    const std::string gained = whole.starts_with(seen_) ? whole.substr(seen_.size()) : whole;
    seen_ = std::move(whole);
    return detail::with_input_renamed(gained, "application ptx input", name);
  }

 private:
  NvJitLink::Output output_;
  std::string seen_;
};

}  // namespace

detail::Tool& detail::nvjitlink_tool() {
  // Revision 2, since older cached entries may have a wrong version, or lack architectures.
  return support::singleton([] {
    return Tool(
        find_toolkit_library("nvJitLink"), [] { return nvjitlink().info; }, 2);
  });
}

const CompilerInfo& nvjitlink_info() { return detail::nvjitlink_tool().info(default_cache()); }

detail::ToolRun detail::run_nvjitlink(std::span<const Image> inputs,
                                      std::vector<std::string> flags) {
  const NvJitLink& api = nvjitlink();
  // nvJitLink's own cache would start the driver, and a hit in it has no log.
  if (api.info.version >= Version{12, 9}) flags.emplace_back("-no-cache");
  std::vector<const char*> options;
  options.reserve(flags.size());
  for (const auto& flag : flags) options.push_back(flag.c_str());

  [[maybe_unused]] const IgnoreLeaks ignore_leaks{};
  void* handle = nullptr;
  int status = api.create(&handle, static_cast<unsigned>(options.size()), options.data());
  const std::unique_ptr<void, LinkerDestroyer> linker(handle);
  if (!linker) return {.log = format("error   : nvJitLink refused {}", support::join(flags, " "))};

  ToolRun run;
  LogTail errors(api.error_log);
  LogTail notes(api.info_log);
  const auto collect = [&](std::string_view name) {
    run.log += errors.next(handle, name);
    run.log += notes.next(handle, name);
  };
  for (const Image& input : inputs) {
    if (status != 0) break;
    const ImageState& state = *Access::state(input);
    const std::size_t with_nul = state.kind == ImageKind::ptx ? 1 : 0;
    const std::string_view content = input.content();
    const std::size_t size = state.container ? content.size() : state.code_bytes + with_nul;
    status = api.add(handle, input_types.at(static_cast<std::size_t>(state.kind)), content.data(),
                     size, state.name.c_str());
    collect(state.name);
  }
  if (status == 0) status = api.complete(handle);
  collect(inputs.size() == 1 ? inputs[0].name() : "the linked code");

  if (status == 0) run.cubin = api.cubin.of(handle);
  run.succeeded = !run.cubin.empty();
  if (!run.succeeded && run.log.empty())
    run.log = format("error   : nvJitLink failed with code {}", status);
  return run;
}

}  // namespace ptxrt
