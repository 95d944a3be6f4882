// A file in memory, for compilers that take only paths. ptxas cuts its output short in silence on a
// full disk, and NVRTC crashes, so neither is given a file on one.
#pragma once

#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace ptxrt::support {

/// An anonymous file, which goes away with its last descriptor however the process ends. Failures
/// are Errors of kind no_compiler, since they say nothing about the code that is being compiled.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});

  /// The descriptor is above those of the standard streams, and is closed on exec.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

  /// A path that opens the file in this process, and in a child that has inherited the descriptor.
  [[nodiscard]] std::string path() const;

  [[nodiscard]] std::string read() const;

 private:
  Descriptor descriptor_;
};

}  // namespace ptxrt::support
