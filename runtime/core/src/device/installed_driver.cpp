#include "core/installed_driver.hpp"

#include <pthread.h>

#include "driver/result.hpp"
#include "emulator/emulator.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using driver::oldest_supported;
using driver::Table;
using support::format;

constexpr std::string_view without_a_gpu =
    "to run on the CPU instead, ask for the device 'emulator', as PTXRT_DEVICE=emulator does";

Table open_libcuda() {
  static const auto* const library = new support::SharedLibrary("libcuda.so.1");
  if (!*library) {
    throw Error(ErrorKind::no_device,
                format("no NVIDIA driver was found ({})\n  {}", library->problem(), without_a_gpu));
  }
  Table table{library};
  if (library->find<void()>(driver::stand_in_symbol) != nullptr)
    table.capabilities = emulator::table().capabilities;
  initialise_driver(table);
  return table;
}

}  // namespace

void initialise_driver(const Table& table) {
  const CUresult result = table.init ? table.init(0) : CUDA_ERROR_STUB_LIBRARY;
  if (result != CUDA_SUCCESS) {
    throw DriverError(ErrorKind::no_device,
                      format("no usable GPU: {}\n  {}", describe(table, result), without_a_gpu),
                      result);
  }
  if (const Version version = driver_version(table); version < oldest_supported) {
    throw Error(ErrorKind::no_device,
                format("the driver is for {}, but ptxrt needs one for {} or later",
                       ptx::describe_driver(version), ptx::describe_driver(oldest_supported)));
  }
}

Version driver_version(const Table& table) {
  int number = 0;
  driver::call(table, table.get_version, &number);
  return driver::cuda_version(number);
}

const Table& installed_driver() {
  const support::ForkGuard opening;
  static Table table = open_libcuda();
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { table.forked = true; });
  if (table.forked) throw_result(table, CUDA_ERROR_NOT_INITIALIZED, "using the GPU");
  return table;
}

}  // namespace ptxrt::detail
