#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "ptxrt/error.hpp"
#include "support/files.hpp"

namespace ptxrt::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// What `action` throws. If it throws nothing, the test fails.
template <class Expected = Error, class Action>
Expected thrown_by(Action action) {
  try {
    static_cast<void>(action());
  } catch (const Expected& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

template <class Action>
std::string message_of(Action action) {
  return thrown_by(action).what();
}

/// `body` as a whole PTX file that every supported driver loads.
std::string ptx_file(std::string_view body, std::string_view target = "sm_70");

class ScratchFolder : public support::TemporaryFolder {
 public:
  /// Makes a file, and any folders on the way, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view content) const;
  [[nodiscard]] std::string read(std::string_view name) const;
};

/// Sets an environment variable, or removes it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable(ScopedVariable&&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ScopedVariable& operator=(ScopedVariable&&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Captures the library's log, until the end of the scope.
struct CapturedLog {
  CapturedLog();
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog(CapturedLog&&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  CapturedLog& operator=(CapturedLog&&) = delete;
  ~CapturedLog();

  std::vector<std::string> lines;
};

/// The checkout; PTXRT_SOURCE_DIR overrides it for tests that were built elsewhere.
std::filesystem::path source_dir();

/// Runs `check` in a new process, and expects it to pass. This is for checks that leave a process
/// unusable, as a kernel fault does.
void in_new_process(const std::function<void()>& check);

}  // namespace ptxrt::test
