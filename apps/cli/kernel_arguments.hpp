// Kernel arguments as they are written on a command line.
#pragma once

#include <memory>

#include "command.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::cli {

/// A scalar T=VALUE, a struct bytes=HEX, `null`, or a buffer: in:T=FILE, out:T:COUNT=FILE or
/// inout:T=FILE,OUTFILE.
class KernelArgument {
 public:
  /// Reads any input file, and makes sure that any output file can be written.
  static std::unique_ptr<KernelArgument> parse(const std::string& text);

  KernelArgument() = default;
  KernelArgument(const KernelArgument&) = delete;
  KernelArgument(KernelArgument&&) = delete;
  KernelArgument& operator=(const KernelArgument&) = delete;
  KernelArgument& operator=(KernelArgument&&) = delete;
  virtual ~KernelArgument() = default;

  virtual void add_to(ArgumentList& list, const Context& context) = 0;

  /// Whether its output is named "-".
  [[nodiscard]] virtual bool prints() const { return false; }

  /// After the launch: writes the output file, or gives the values to `printed` and to `outputs`.
  virtual void deliver(std::ostream& /*printed*/, Json& /*outputs*/) {}
};

}  // namespace ptxrt::cli
