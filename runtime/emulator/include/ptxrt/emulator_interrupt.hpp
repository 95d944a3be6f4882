#pragma once

namespace ptxrt {

/// Ends the kernels that the emulator is running now, each with a fault that says so. A signal
/// handler may call it.
void interrupt_emulator() noexcept;

}  // namespace ptxrt
