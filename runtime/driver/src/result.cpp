#include "driver/result.hpp"

#include <algorithm>
#include <array>

#include "support/fork.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

struct KnownResult {
  int code;
  ErrorKind kind;
  std::string_view name;
  const char* meaning;
};

// ptxrt names the errors itself, because cuGetErrorName fails in the toolkit's stub library.
constexpr auto known_results = std::to_array<KnownResult>({
    {1, ErrorKind::driver, "INVALID_VALUE", "an argument is out of range"},
    {2, ErrorKind::out_of_memory, "OUT_OF_MEMORY", "out of memory"},
    {3, ErrorKind::no_device, "NOT_INITIALIZED", "the driver is not initialised"},
    {4, ErrorKind::no_device, "DEINITIALIZED", "the driver has shut down"},
    {34, ErrorKind::no_device, "STUB_LIBRARY", "libcuda.so.1 is the toolkit's stub, not a driver"},
    {46, ErrorKind::no_device, "DEVICE_UNAVAILABLE",
     "the device is busy, or reserved for another process"},
    {100, ErrorKind::no_device, "NO_DEVICE", "the driver sees no GPU"},
    {101, ErrorKind::no_device, "INVALID_DEVICE", "there is no such device"},
    {200, ErrorKind::load, "INVALID_IMAGE", "the driver does not recognise the image"},
    {201, ErrorKind::driver, "INVALID_CONTEXT", "the context is not valid"},
    {209, ErrorKind::load, "NO_BINARY_FOR_GPU", "the image has no code for this GPU"},
    {214, ErrorKind::fault, "ECC_UNCORRECTABLE", "an uncorrectable memory error"},
    {215, ErrorKind::driver, "UNSUPPORTED_LIMIT", "the device has no such limit"},
    {217, ErrorKind::driver, "PEER_ACCESS_UNSUPPORTED", "the two devices cannot be peers"},
    {218, ErrorKind::load, "INVALID_PTX", "the PTX does not compile"},
    {221, ErrorKind::load, "JIT_COMPILER_NOT_FOUND",
     "the driver is installed without its JIT library, libnvidia-ptxjitcompiler"},
    {222, ErrorKind::load, "UNSUPPORTED_PTX_VERSION", "the PTX is newer than the driver"},
    {223, ErrorKind::load, "JIT_COMPILATION_DISABLED",
     "JIT compilation is off (CUDA_DISABLE_PTX_JIT)"},
    {226, ErrorKind::fault, "CONTAINED", "a contained hardware error"},
    {300, ErrorKind::load, "INVALID_SOURCE", "the code is for another GPU"},
    {301, ErrorKind::driver, "FILE_NOT_FOUND", "the file cannot be read"},
    {400, ErrorKind::driver, "INVALID_HANDLE", "a handle is not valid"},
    {401, ErrorKind::driver, "ILLEGAL_STATE", "the object is not in a state that allows this"},
    {500, ErrorKind::not_found, "NOT_FOUND", "there is no such symbol"},
    {600, ErrorKind::driver, "NOT_READY", "the work is not done yet"},
    {700, ErrorKind::fault, "ILLEGAL_ADDRESS", "an illegal memory access"},
    {701, ErrorKind::launch, "LAUNCH_OUT_OF_RESOURCES",
     "the launch needs more than the device has"},
    {702, ErrorKind::fault, "LAUNCH_TIMEOUT", "it ran for too long"},
    {705, ErrorKind::driver, "PEER_ACCESS_NOT_ENABLED", "peer access was never enabled"},
    {709, ErrorKind::driver, "CONTEXT_IS_DESTROYED", "the context has been destroyed or reset"},
    {710, ErrorKind::fault, "ASSERT", "an assertion failed"},
    {712, ErrorKind::driver, "HOST_MEMORY_ALREADY_REGISTERED",
     "some of the memory is pinned already"},
    {713, ErrorKind::driver, "HOST_MEMORY_NOT_REGISTERED", "the memory was never registered"},
    {714, ErrorKind::fault, "HARDWARE_STACK_ERROR", "a stack overflow"},
    {715, ErrorKind::fault, "ILLEGAL_INSTRUCTION", "an illegal instruction"},
    {716, ErrorKind::fault, "MISALIGNED_ADDRESS", "a misaligned memory access"},
    {717, ErrorKind::fault, "INVALID_ADDRESS_SPACE", "an access to the wrong address space"},
    {718, ErrorKind::fault, "INVALID_PC", "a jump to an invalid address"},
    {719, ErrorKind::fault, "LAUNCH_FAILED", "a trap or another exception"},
    {720, ErrorKind::launch, "COOPERATIVE_LAUNCH_TOO_LARGE",
     "not all of the blocks fit on the device at once"},
    {721, ErrorKind::fault, "TENSOR_MEMORY_LEAK", "tensor memory was not freed"},
    {800, ErrorKind::driver, "NOT_PERMITTED", "the call is not allowed here"},
    {801, ErrorKind::unsupported, "NOT_SUPPORTED", "not supported on this device"},
    {803, ErrorKind::no_device, "SYSTEM_DRIVER_MISMATCH",
     "the driver's library and its kernel module differ in version; a reboot usually mends that"},
    {804, ErrorKind::no_device, "COMPAT_NOT_SUPPORTED_ON_DEVICE",
     "this GPU does not support the forward-compatibility driver"},
    {810, ErrorKind::fault, "MPS_CLIENT_TERMINATED", "the MPS server ended this client"},
    {900, ErrorKind::usage, "STREAM_CAPTURE_UNSUPPORTED",
     "this cannot be done while a graph is captured"},
    {901, ErrorKind::usage, "STREAM_CAPTURE_INVALIDATED",
     "an earlier error has spoilt the capture"},
    {902, ErrorKind::driver, "STREAM_CAPTURE_MERGE", "the call would merge two captures"},
    {903, ErrorKind::driver, "STREAM_CAPTURE_UNMATCHED", "the capture began on another stream"},
    {904, ErrorKind::usage, "STREAM_CAPTURE_UNJOINED",
     "the capture's stream must wait for each stream that waited for it"},
    {905, ErrorKind::usage, "STREAM_CAPTURE_ISOLATION",
     "captured work cannot wait for work outside the graph"},
    {906, ErrorKind::usage, "STREAM_CAPTURE_IMPLICIT",
     "the legacy stream cannot be used while a blocking stream is captured"},
    {907, ErrorKind::usage, "CAPTURED_EVENT",
     "the event was recorded in a graph, and has no time of its own"},
    {908, ErrorKind::driver, "STREAM_CAPTURE_WRONG_THREAD", "the capture began on another thread"},
    {910, ErrorKind::driver, "GRAPH_EXEC_UPDATE_FAILURE",
     "the two graphs differ too much for an update"},
    {911, ErrorKind::fault, "EXTERNAL_DEVICE", "an error in another device"},
    {912, ErrorKind::launch, "INVALID_CLUSTER_SIZE",
     "the cluster does not suit the grid, the kernel or the device"},
    {999, ErrorKind::driver, "UNKNOWN", "an unknown error"},
});

const KnownResult* look_up(int code) {
  const auto* found = std::ranges::find(known_results, code, &KnownResult::code);
  return found == known_results.end() ? nullptr : found;
}

ErrorKind kind_of(int code) {
  const KnownResult* known = look_up(code);
  return known != nullptr ? known->kind : ErrorKind::driver;
}

}  // namespace

std::string driver_error_name(int code) {
  if (code == 0) return "CUDA_SUCCESS";
  const KnownResult* known = look_up(code);
  return known != nullptr ? format("CUDA_ERROR_{}", known->name) : format("CUDA error {}", code);
}

namespace driver {

bool is_fault(CUresult result) { return kind_of(result) == ErrorKind::fault; }

const char* meaning_of(CUresult result) {
  const KnownResult* known = look_up(result);
  return known != nullptr ? known->meaning : nullptr;
}

std::string describe(const Table& table, CUresult result) {
  const char* meaning = meaning_of(result);
  if (meaning == nullptr &&
      (!table.get_error_string || table.get_error_string(result, &meaning) != CUDA_SUCCESS)) {
    meaning = "an unknown error";
  }
  return format("{} ({})", meaning, driver_error_name(result));
}

std::string logged_details(const Table& table, CUresult result) {
  if (!table.dump_logs) return {};
  constexpr std::size_t ring_bytes = 25600;
  std::string log(ring_bytes, '\0');
  std::size_t size = log.size();
  if (table.dump_logs(nullptr, log.data(), &size, 0) != CUDA_SUCCESS) return {};
  log.resize(std::min(size, log.find('\0')));

  // Each failure logs its reasons and then "Returning CODE (NAME) from CALL", all behind "[tags] ".
  std::string reasons;
  std::string latest;
  for (std::string_view rest = log; !rest.empty();) {
    auto line = support::take_until(rest, '\n');
    while (line.starts_with('[')) support::take_until(line, ']');
    line = support::trim(line);
    if (support::consume(line, "Returning ")) {
      latest = line.starts_with(format("{} ", static_cast<int>(result))) ? reasons : "";
      reasons.clear();
    } else if (!line.empty()) {
      reasons.append("\n  ").append(line);
    }
  }
  return latest;
}

void throw_result(const Table& table, CUresult result, std::string_view action) {
  if (table.forked) {
    throw DriverError(ErrorKind::no_device,
                      format("{} failed: this process was forked after CUDA had started, and the "
                             "driver does not survive that\n  fork before the first use of a GPU, "
                             "or exec in the child",
                             action),
                      result);
  }
  support::require_safe_fork();
  const auto headline = is_fault(result) ? "a kernel faulted" : format("{} failed", action);
  throw DriverError(
      kind_of(result),
      format("{}: {}{}", headline, describe(table, result), logged_details(table, result)), result);
}

}  // namespace driver
}  // namespace ptxrt
