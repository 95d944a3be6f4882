#include "fuzz/readers.hpp"
#include "ptxrt/ptxrt.hpp"

namespace ptxrt::test {
namespace {

/// Arguments for any kernel: `memory` for each 8-byte parameter, and 5 for each other.
ArgumentList arguments_for(const Signature& kernel, const Buffer<int>& memory) {
  ArgumentList arguments;
  for (const Parameter& parameter : kernel.parameters) {
    std::vector<std::byte> bytes(parameter.size);
    if (!bytes.empty()) bytes.front() = std::byte{5};
    const int* address = memory.data();
    arguments.add(parameter.size == sizeof address ? as_bytes(address) : RawBytes{bytes});
  }
  return arguments;
}

}  // namespace

bool exercise_emulator(std::string_view bytes) {
  const bool sanitize = bytes.size() % 2 == 0;
  try {
    const Context context(
        Device::emulator({.sanitize = sanitize, .instruction_budget = 20'000, .threads = 1}));
    const Image image = Image::from_string(std::string(bytes));
    const Module module = context.load(image);
    const auto memory = context.zeros<int>(16384);
    for (const Signature& kernel : image.kernels()) {
      module.function(kernel.name)
          .launch({.grid = 2, .block = 64, .shared_bytes = 256}, arguments_for(kernel, memory));
    }
    context.synchronize();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace ptxrt::test
