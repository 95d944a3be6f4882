// Running a kernel with a bug on the emulator.
#pragma once

#include "common/devices.hpp"

namespace ptxrt::test {

/// The message of the fault that stops `body`; empty if there is none. By default the body runs in
/// 2 blocks of 64 threads, as line 2 of bug.cu, with `t` as the thread, `p` as 10 zeroed ints and
/// `fresh` as 10 that nothing has written.
inline std::string fault_of(const std::string& body, EmulatorOptions options = {},
                            CompileOptions how = {},
                            const LaunchConfig& config = {
                                .grid = 2, .block = 64, .shared_bytes = 32}) {
  if (options.arch == EmulatorOptions{}.arch)
    options.arch = 87;  // A device of its own, since a fault is sticky.
  how.line_info = true;
  const Context context(Device::emulator(options));
  const auto zeroed = context.zeros<int>(10);
  const Source source{"bug.cu",
                      "__global__ void k(int* p, int* fresh) { [[maybe_unused]] const int t = "
                      "threadIdx.x;\n" +
                          body + "}"};
  context.load(source, how).function("k").launch(config, zeroed, context.allocate<int>(10));
  try {
    context.synchronize();
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::fault);
    EXPECT_EQ(thrown_by([&] { return zeroed.download(); }).kind(), ErrorKind::fault);
    return error.what();
  }
}

}  // namespace ptxrt::test
