#include "common/messages.hpp"

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

namespace ptxrt::stand_in {

void tell_once(const std::string& message) {
  // Neither is destroyed, since a program's static objects may call CUDA until the very end.
  static auto& mutex = *new std::mutex;
  static auto& told = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (told.insert(message).second)
    static_cast<void>(std::fprintf(stderr, "ptxrt: %s\n", message.c_str()));
}

void refuse_program(const std::string& message) {
  static_cast<void>(std::fflush(stdout));
  tell_once(message);
  std::_Exit(2);
}

int tell_not_provided(const char* call) {
  tell_once(std::string("the emulator does not provide ") + call);
  return CUDA_ERROR_NOT_SUPPORTED;
}

}  // namespace ptxrt::stand_in
