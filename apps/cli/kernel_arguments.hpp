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
  /// Parses one argument. Reads its input file, and checks that its output file can be written.
  /// `tables` must outlive the result.
  static std::unique_ptr<KernelArgument> parse(const std::string& text, const TableFlags& tables);

  KernelArgument() = default;
  KernelArgument(const KernelArgument&) = delete;
  KernelArgument(KernelArgument&&) = delete;
  KernelArgument& operator=(const KernelArgument&) = delete;
  KernelArgument& operator=(KernelArgument&&) = delete;
  virtual ~KernelArgument() = default;

  virtual void add_to(ArgumentList& list, const Context& context) = 0;

  /// A buffer's number of elements; 0 for any other argument.
  [[nodiscard]] virtual std::size_t size() const { return 0; }

  /// The bytes of a scalar, a struct or an input buffer; nullopt for any other argument.
  [[nodiscard]] virtual std::optional<std::vector<std::byte>> content() const { return {}; }

  /// Adds a buffer to the tuner's options. An output consumes the first of `expected_files` as its
  /// expected values. Call add_to() first.
  virtual void add_to_tuning(TuneOptions& /*options*/,
                             std::span<const std::string>& /*expected_files*/) {}

  /// The path of the argument's output; empty if it has none.
  [[nodiscard]] virtual std::string output_name() const { return {}; }
  [[nodiscard]] bool prints() const { return output_name() == "-"; }

  /// Writes the buffer to its output file, or for the name "-" to `printed` or the JSON. Call it
  /// after the launch.
  virtual void write_output(std::ostream& /*printed*/, Json& /*outputs*/) {}
};

/// The kernel arguments of `run` and `tune`, with the module variables to set and the options for
/// reading their files.
class KernelArguments {
 public:
  void declare(Options& options);

  /// Parses the arguments and reads their files. Returns the Output for the command's messages,
  /// which is stderr if a buffer's values are printed on stdout.
  Output parse(Output& output);

  /// Adds what does not come from the command line. --set overrides such a variable.
  void add(std::unique_ptr<KernelArgument> argument) { parsed_.push_back(std::move(argument)); }
  void add(TunedVariable variable) { variables_.push_back(std::move(variable)); }

  [[nodiscard]] const std::vector<TunedVariable>& variables() const { return variables_; }

  /// Fills the module's variables. Returns a warning for each that --set fills only in part.
  [[nodiscard]] std::vector<Diagnostic> set_variables(const Module& module) const;

  /// The warnings of set_variables(), for the variables that the module has.
  [[nodiscard]] std::vector<Diagnostic> check_variables(const Module& module) const;

  /// Whether some buffer's values are printed. Call parse() first.
  [[nodiscard]] bool prints() const;

  /// The paths of the output files. Call parse() first.
  [[nodiscard]] std::vector<std::string> output_files() const;

  [[nodiscard]] ArgumentList upload(const Context& context) const;
  [[nodiscard]] const auto& all() const { return parsed_; }

  /// Writes or prints the output buffers, and sets the JSON key `outputs`.
  void write_output(Output& output) const;

 private:
  std::vector<std::string> texts_;
  std::vector<std::string> assignments_;
  TableFlags tables_;
  std::vector<TunedVariable> variables_;
  std::vector<std::unique_ptr<KernelArgument>> parsed_;
};

}  // namespace ptxrt::cli
