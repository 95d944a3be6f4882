// Running the project's programs as a user does.
#pragma once

#include <nlohmann/json.hpp>

#include "common/devices.hpp"

namespace ptxrt::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

/// A scratch folder in which shell commands run, with the project's programs on the path.
class Shell : public ScratchFolder {
 public:
  /// Without `device`, the programs see no GPU.
  [[nodiscard]] Outcome run(const std::string& command,
                            const std::optional<Device>& device = {}) const;

  /// Expects exit status 2, and one line on stderr that has `cause` in it.
  void expect_refusal(const std::string& command, const std::string& cause) const;

  [[nodiscard]] std::filesystem::path cache() const { return cache_ / "cache"; }

 private:
  ScratchFolder cache_;
};

}  // namespace ptxrt::test
