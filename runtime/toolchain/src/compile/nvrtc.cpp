#include "compile/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "compile/signal_keeper.hpp"
#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "support/logging.hpp"

namespace ptxrt {
namespace {

using support::format;

class Nvrtc {
  std::filesystem::path path_ = detail::nvrtc_tool().file();
  support::SharedLibrary library_ = detail::open_toolkit_library(path_);

  template <class Function>
  Function* require(const char* symbol) const {
    auto* function = library_.find<Function>(symbol);
    if (function != nullptr) return function;
    throw Error(ErrorKind::no_compiler, format("{} lacks {}", path_.string(), symbol));
  }

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name
#define PTXRT_NVRTC(member, symbol) decltype(&(symbol)) member = require<decltype(symbol)>(#symbol)
  PTXRT_NVRTC(version, nvrtcVersion);
  PTXRT_NVRTC(error_name, nvrtcGetErrorString);
  PTXRT_NVRTC(arch_count, nvrtcGetNumSupportedArchs);
  PTXRT_NVRTC(archs, nvrtcGetSupportedArchs);
  PTXRT_NVRTC(create, nvrtcCreateProgram);
  PTXRT_NVRTC(destroy, nvrtcDestroyProgram);
  PTXRT_NVRTC(add_name, nvrtcAddNameExpression);
  PTXRT_NVRTC(compile, nvrtcCompileProgram);
  PTXRT_NVRTC(lowered_name, nvrtcGetLoweredName);
  PTXRT_NVRTC(log_size, nvrtcGetProgramLogSize);
  PTXRT_NVRTC(log, nvrtcGetProgramLog);
  PTXRT_NVRTC(ptx_size, nvrtcGetPTXSize);
  PTXRT_NVRTC(ptx, nvrtcGetPTX);
  PTXRT_NVRTC(cubin_size, nvrtcGetCUBINSize);
  PTXRT_NVRTC(cubin, nvrtcGetCUBIN);
  PTXRT_NVRTC(lto_ir_size, nvrtcGetLTOIRSize);
  PTXRT_NVRTC(lto_ir, nvrtcGetLTOIR);
#undef PTXRT_NVRTC

  CompilerInfo info{.name = "NVRTC", .path = path_};

  Nvrtc() {
    check(version(&info.version.major, &info.version.minor));
    int count = 0;
    check(arch_count(&count));
    std::vector<int> numbers(count);
    check(archs(numbers.data()));
    std::ranges::sort(numbers);
    info.architectures.assign(numbers.begin(), numbers.end());

    // NVRTC opens its builtins library by bare name, which works only if it is loaded already.
    const support::SharedLibrary builtins(path_.parent_path() /
                                          ("libnvrtc-builtins.so." + to_string(info.version)));
    support::log(LogLevel::debug, "opened NVRTC {} at {}{}", to_string(info.version),
                 path_.string(), builtins ? "" : ", without its builtins library beside it");
  }

  void check(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    throw Error(ErrorKind::compile, format("{} failed: {}", path_.string(), error_name(result)));
  }

  std::string fetch(nvrtcProgram program, decltype(log_size) get_size, decltype(log) get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size != 0) check(get(program, bytes.data()));
    return bytes;
  }
};

const Nvrtc& nvrtc() {
  return support::singleton([] { return Nvrtc(); });
}

struct ProgramDestroyer {
  void operator()(nvrtcProgram program) const { nvrtc().destroy(&program); }
};
using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, ProgramDestroyer>;

Program create_program(const detail::CompileJob& job) {
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const auto& [name, text] : job.headers) {
    header_names.push_back(name.c_str());
    header_texts.push_back(text.c_str());
  }
  nvrtcProgram program = nullptr;
  nvrtc().check(nvrtc().create(&program, job.text.c_str(), job.name.c_str(),
                               static_cast<int>(job.headers.size()), header_texts.data(),
                               header_names.data()));
  return Program(program);
}

}  // namespace

detail::Tool& detail::nvrtc_tool() {
  return support::singleton(
      [] { return Tool(find_toolkit_library("nvrtc"), [] { return nvrtc().info; }); });
}

const CompilerInfo& nvrtc_info() { return detail::nvrtc_tool().info(default_cache()); }

detail::CompilerOutput detail::run_nvrtc(const CompileJob& job) {
  const Nvrtc& api = nvrtc();
  const Program program = create_program(job);
  for (const auto& name : job.names) api.check(api.add_name(program.get(), name.c_str()));

  std::vector<const char*> flags;
  for (const auto& flag : job.flags) flags.push_back(flag.c_str());
  // NVRTC's own cache would start the driver, and a hit in it has no log.
  if (api.info.version >= Version{12, 9}) flags.push_back("-no-cache");
  [[maybe_unused]] const IgnoreLeaks ignore_leaks{};
  const SignalKeeper keep_signals(reinterpret_cast<const void*>(api.compile));
  const nvrtcResult status =
      api.compile(program.get(), static_cast<int>(flags.size()), flags.data());

  CompilerOutput result{.log = api.fetch(program.get(), api.log_size, api.log)};
  result.log.resize(std::min(result.log.size(), result.log.find('\0')));
  // Running out of memory and a broken installation are not errors in the source.
  if (status == NVRTC_ERROR_OUT_OF_MEMORY)
    throw Error(ErrorKind::out_of_memory, "NVRTC ran out of host memory compiling " + job.name);
  if (status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
    throw Error(ErrorKind::no_compiler, "NVRTC is not installed whole: " + result.log);
  if (status != NVRTC_SUCCESS) {
    result.failure = api.error_name(status);
    // If only the assembler failed there is PTX, which its messages refer to.
    std::size_t size = 0;
    if (api.ptx_size(program.get(), &size) == NVRTC_SUCCESS && size > 1) {
      result.ptx = api.fetch(program.get(), api.ptx_size, api.ptx);
    }
    return result;
  }
  if (job.output == ImageKind::lto_ir) {
    result.code = api.fetch(program.get(), api.lto_ir_size, api.lto_ir);
  } else {
    result.code = api.fetch(program.get(), api.ptx_size, api.ptx);
  }
  if (job.output == ImageKind::cubin) {
    result.ptx = std::exchange(result.code, api.fetch(program.get(), api.cubin_size, api.cubin));
  }
  for (const auto& name : job.names) {
    const char* symbol = nullptr;
    api.check(api.lowered_name(program.get(), name.c_str(), &symbol));
    result.lowered_names.emplace(name, symbol);
  }
  return result;
}

}  // namespace ptxrt
