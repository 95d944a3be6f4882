// A form is one spelling of an instruction, with all its modifiers and types chosen.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxrt::test {

/// Code that reads the registers a, b, c and e, and writes d. It may use t, of d's type, and the
/// predicate p.
struct Form {
  std::string code;
  std::string result;                ///< The type of d, such as "f32".
  std::vector<std::string> sources;  ///< The types of a, b, c and e, as far as they are used.
};

/// The lines that `patterns` stands for, where `{x|y}` is each of its choices in turn.
std::vector<std::string> expand_choices(std::string_view patterns);

/// A line for each group of forms, with choices. In a line's last
/// instruction, the first type is d's and the last is the sources', unless they say: `b:u32`.
std::vector<Form> expand_forms(std::string_view patterns);

/// The width of the register that holds a type; 8-bit types and predicates get 16 bits.
unsigned register_bits(std::string_view type);

}  // namespace ptxrt::test
