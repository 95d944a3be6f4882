// Binds each entry point of the list to its body, and keeps the error log that the bodies write.
#include <array>

#include "api/api.hpp"
#include "driver/result.hpp"
#include "emulator/emulator.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

/// The calling thread's latest failure, in the format of NVIDIA's error log. It has no destructor,
/// since a static object may call the driver after thread-locals are gone.
constinit thread_local std::array<char, 2048> error_log{};

CUresult log_failure(CUresult code, const char* message) {
  copy_text(support::format("{:.2000}\nReturning {} from the emulator\n", message,
                            static_cast<int>(code)),
            error_log.data(), error_log.size());
  return code;
}

template <auto Body, class... Parameters>
void bind_entry(driver::Entry<Parameters...>& entry) {
  entry.function = [](Parameters... arguments) noexcept {
    try {
      Body(arguments...);
      return CUDA_SUCCESS;
    } catch (...) {
      return current_failure();
    }
  };
}

driver::Table make_table() {
  driver::Table table{.capabilities = {.runs_machine_code = false,
                                       .newest_full_isa = 90,
                                       .caches_jit = false,
                                       .runs_asynchronously = false,
                                       .recovers_from_faults = true,
                                       .links_ptx = true}};
#define PTXRT_ENTRY(member, ...) bind_entry<api::member>(table.member);
#include "driver/entry_points.inc"
  return table;
}

}  // namespace

CUresult current_failure() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return log_failure(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    return log_failure(CUDA_ERROR_UNKNOWN, error.what());
  }
}

const driver::Table& table() {
  return support::singleton([] { return make_table(); });
}

void api::get_error_string(CUresult result, const char** text) {
  deref(text) = result == CUDA_SUCCESS ? "no error" : driver::meaning_of(result);
  require_valid(*text != nullptr, "the result is not known");
}

void api::dump_logs(unsigned* /*iterator*/, char* buffer, std::size_t* size, unsigned flags) {
  require_valid(flags == 0, "the flags must be 0");
  const std::size_t capacity = deref(size);
  *size = copy_text(error_log.data(), &deref(buffer), capacity);
}

}  // namespace ptxrt::emulator
