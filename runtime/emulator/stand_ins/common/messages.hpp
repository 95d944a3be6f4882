// What the stand-ins tell the user of a program.
#pragma once

#include <string>

namespace ptxrt::stand_in {

/// Writes a message to stderr, unless it has been written before.
void tell_once(const std::string& message);

/// Ends a program that the emulator cannot run at all, with the status of bad input. Such a program
/// would otherwise go on without its kernels, and might crash or seem to pass.
[[noreturn]] void refuse_program(const std::string& message);

/// Tells of a call that is not provided, and returns the code of both APIs for "not supported".
int tell_not_provided(const char* call);

/// What an exported call that is not provided does. Each stand-in defines it.
int not_provided(const char* call);

}  // namespace ptxrt::stand_in
