// From a CUresult to an exception.
#pragma once

#include <string>
#include <string_view>

#include "driver/table.hpp"
#include "ptxrt/driver_error.hpp"

namespace ptxrt::driver {

/// Whether the result is a kernel fault, which is sticky: it fails every later call.
bool is_fault(CUresult result);

/// "an illegal memory access"; null for a result that ptxrt does not know.
const char* meaning_of(CUresult result);

/// "an illegal memory access (CUDA_ERROR_ILLEGAL_ADDRESS)".
std::string describe(const Table& table, CUresult result);

/// What the driver logged about its latest failure with this result, each line after "\n  ".
std::string logged_details(const Table& table, CUresult result);

/// Throws a DriverError that reads "`action` failed: ...".
[[noreturn]] void throw_result(const Table& table, CUresult result, std::string_view action);

/// Calls an entry that needs no context, and throws unless it succeeds.
template <class... Parameters, class... Arguments>
void call(const Table& table, const Entry<Parameters...>& entry, Arguments... arguments) {
  const CUresult result = table.forked ? CUDA_ERROR_NOT_INITIALIZED : entry(arguments...);
  if (result != CUDA_SUCCESS) throw_result(table, result, entry.symbol);
}

}  // namespace ptxrt::driver
