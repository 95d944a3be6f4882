#pragma once

#include "arrays/call.hpp"

namespace ptxrt::python {

/// ptxrt.Function: a kernel, and what its parameters take from Python.
class Kernel {
 public:
  Kernel(Context context, Function function);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Function& function() const { return function_; }

  /// Converts the values to the parameters' types, adds the arrays to `call` and prepares it.
  /// Throws an ArgumentError that speaks of Python's types.
  [[nodiscard]] ArgumentList convert(const nb::args& values, Call& call) const;

  /// `config.stream` is ignored.
  void launch(const nb::args& values, LaunchConfig config, nb::handle stream) const;

  /// The error of the launch check, with the Python types of what was passed.
  [[nodiscard]] ArgumentError reworded(const ArgumentError& error, const nb::args& values) const;

 private:
  struct Slot {
    const Parameter* parameter;
    bool takes_pointer;
    Dtype pointee;
    Access access;
  };

  static ArrayRef array_for(const Slot& slot, nb::handle value, Call& call);
  static void add_value(const Slot& slot, nb::handle value, ArgumentList& list);
  [[nodiscard]] ArgumentError refusal(const std::string& headline, const nb::args& values,
                                      std::optional<std::size_t> number) const;

  Context context_;
  Function function_;
  std::vector<Slot> slots_;
};

}  // namespace ptxrt::python
