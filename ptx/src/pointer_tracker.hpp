#pragma once

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptxrt/ptx/declaration.hpp"

namespace ptxrt::ptx {

/// Finds the 64-bit parameters that a kernel uses as addresses, which PTX's types do not tell:
///
///     ld.param.u64        %rd1, [x];
///     cvta.to.global.u64  %rd2, %rd1;
///
/// It is shown a body's tokens in order, and marks a parameter only if nothing named the register
/// as a destination in between.
class PointerTracker {
 public:
  explicit PointerTracker(std::vector<Variable>& parameters) {
    for (auto& parameter : parameters) {
      if (parameter.size() == 8 && !parameter.elements && !parameter.pointer) {
        candidates_.emplace(parameter.name, &parameter);
      }
    }
  }

  void see(const Token& token) {
    if (candidates_.empty() || token.line == ignored_line_) return;
    if (token.kind == TokenKind::word) {
      if (!in_guard_ && count_ < words_.size()) words_.at(count_++) = token.text;
      in_guard_ = false;
    } else if (token.kind == TokenKind::dotted) {
      // .loc ends with its line, and has no semicolon.
      if (token.text == ".loc") ignored_line_ = token.line;
      global_ = global_ || token.text == ".global";
    } else if (token.is('@') || token.is(':') || token.is(';')) {
      if (token.is(';')) finish_instruction();
      in_guard_ = token.is('@');
      start_instruction();
    }
  }

 private:
  void start_instruction() {
    count_ = 0;
    global_ = false;
  }

  void finish_instruction() {
    if (count_ < 2) return;
    const auto& [opcode, destination, source] = words_;
    if (count_ == 3 && opcode == "cvta" && global_) {
      if (const auto held = holders_.find(source); held != holders_.end()) {
        held->second->pointer = true;
      }
    }
    if (!holders_.empty()) holders_.erase(destination);
    if (count_ == 3 && opcode == "ld") {
      if (const auto loaded = candidates_.find(source); loaded != candidates_.end()) {
        holders_[destination] = loaded->second;
      }
    }
  }

  std::unordered_map<std::string_view, Variable*> candidates_;  ///< By parameter name.
  std::unordered_map<std::string_view, Variable*> holders_;     ///< By register name.
  std::array<std::string_view, 3> words_{};
  std::size_t count_ = 0;
  std::size_t ignored_line_ = 0;
  bool global_ = false;
  bool in_guard_ = false;
};

}  // namespace ptxrt::ptx
