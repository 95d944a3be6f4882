// Kernel arguments as they are written on a command line.
#pragma once

#include <memory>

#include "command.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

/// A scalar T=VALUE, a struct bytes=HEX, `null`, or a buffer: in:T=FILE, out:T:COUNT=FILE or
/// inout:T=FILE,OUTFILE.
class KernelArgument {
 public:
  /// Reads any input file, and makes sure that any output file can be written.
  static std::unique_ptr<KernelArgument> parse(const std::string& text, const TableFlags& tables);

  KernelArgument() = default;
  KernelArgument(const KernelArgument&) = delete;
  KernelArgument(KernelArgument&&) = delete;
  KernelArgument& operator=(const KernelArgument&) = delete;
  KernelArgument& operator=(KernelArgument&&) = delete;
  virtual ~KernelArgument() = default;

  virtual void add_to(ArgumentList& list, const Context& context) = 0;

  /// The number of elements; 0 unless it is a buffer.
  [[nodiscard]] virtual std::size_t size() const { return 0; }

  /// After add_to(): lists a buffer that the kernel writes, with the next of `expected_files`.
  virtual void list_in(TuneOptions& /*options*/, std::span<const std::string>& /*expected_files*/) {
  }

  /// The name of its output, if it has one.
  [[nodiscard]] virtual std::string output_name() const { return {}; }
  [[nodiscard]] bool prints() const { return output_name() == "-"; }

  /// After the launch: writes the output file, or gives the values to `printed` and to `outputs`.
  virtual void deliver(std::ostream& /*printed*/, Json& /*outputs*/) {}
};

/// The positional arguments of a command that launches.
class KernelArguments {
 public:
  void declare(Options& options);

  /// Reads the inputs. Returns where the command's remarks go: printed values have stdout to
  /// themselves.
  Output parse(Output& output);

  /// After parse(): whether the values of an output are printed.
  [[nodiscard]] bool prints() const;

  /// After parse(): those that the outputs go to.
  [[nodiscard]] std::vector<std::string> output_files() const;

  [[nodiscard]] ArgumentList upload(const Context& context) const;
  [[nodiscard]] const auto& all() const { return parsed_; }

  /// Writes or prints the outputs, and sets `outputs`.
  void deliver(Output& output) const;

 private:
  std::vector<std::string> texts_;
  TableFlags tables_;
  std::vector<std::unique_ptr<KernelArgument>> parsed_;
};

}  // namespace ptxrt::cli
