#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/diagnostic.hpp"

namespace ptxrt {

enum class ErrorKind {
  usage,          ///< An invalid option or function argument.
  input,          ///< A file that cannot be read or written, or whose content is malformed.
  not_found,      ///< A name that matches no kernel or variable, or several.
  launch,         ///< A launch whose configuration or arguments the kernel or the device rejects.
  compile,        ///< Code that does not compile or link.
  load,           ///< Code that the device will not load.
  fault,          ///< A kernel failed while it ran, as by an illegal address.
  out_of_memory,  ///< Device or pinned memory ran out.
  no_device,      ///< No usable driver or GPU.
  no_compiler,    ///< NVRTC, nvJitLink or ptxas is missing, too old, or could not finish.
  unsupported,    ///< The driver, the device or the emulator lacks a feature.
  driver,         ///< Any other failure of a driver call.
};

/// The enumerator's name.
std::string_view to_string(ErrorKind kind);

/// The base class of ptxrt's exceptions. what() is summary() followed by diagnostics().
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, std::string summary, std::vector<Diagnostic> diagnostics = {});

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  [[nodiscard]] const std::string& summary() const noexcept { return summary_; }
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const noexcept { return diagnostics_; }

 private:
  ErrorKind kind_;
  std::string summary_;
  std::vector<Diagnostic> diagnostics_;
};

/// A file that cannot be read, written or parsed. The message reads "file:line:column: problem".
class InputError : public Error {
 public:
  /// `line` and `column` count from 1; 0 means unknown.
  InputError(std::string file, std::size_t line, std::string_view problem, std::size_t column = 0);

  [[nodiscard]] const std::string& file() const noexcept { return file_; }
  [[nodiscard]] std::size_t line() const noexcept { return line_; }
  [[nodiscard]] std::size_t column() const noexcept { return column_; }
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }

 private:
  std::string file_;
  std::string problem_;
  std::size_t line_;
  std::size_t column_;
};

/// A name that matches no kernel or variable, or more than one.
class NameError : public Error {
 public:
  NameError(std::string message, std::vector<std::string> candidates)
      : Error(ErrorKind::not_found, std::move(message)), candidates_(std::move(candidates)) {}

  /// The demangled names that all match or, if none does, the most similar ones.
  [[nodiscard]] const std::vector<std::string>& candidates() const noexcept { return candidates_; }

 private:
  std::vector<std::string> candidates_;
};

}  // namespace ptxrt
