#pragma once

#include <random>
#include <string>
#include <string_view>

namespace ptxrt::test {

/// Mutates `original` in a few places, `rounds` times over, and returns how many of the results
/// `exercise` accepts. A mutation overwrites, removes, repeats or truncates.
inline int count_accepted_mutations(int rounds, std::string_view original,
                                    bool (*exercise)(std::string_view)) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes(original);
    for (unsigned edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
      const std::size_t at = random() % bytes.size();
      const auto kind = random() % 8;
      if (kind < 5)
        bytes[at] = kind < 3 ? original[random() % original.size()] : static_cast<char>(random());
      if (kind == 5) bytes.erase(at, random() % 40);
      if (kind == 6) bytes.insert(at, original.substr(random() % original.size(), random() % 40));
      if (kind == 7) bytes.resize(at);
    }
    accepted += exercise(bytes) ? 1 : 0;
  }
  return accepted;
}

}  // namespace ptxrt::test
