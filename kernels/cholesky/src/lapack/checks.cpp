#include "checks.hpp"

#include "support/format.hpp"

namespace ptxrt::ops::potrf {
namespace {

using support::count_of;
using support::format;

BatchLayout whole(const View<const std::byte>& memory) {
  return {{1, memory.size(), memory.size(), memory.address()}};
}

}  // namespace

CallChecker::CallChecker(const Context& context, std::string_view routine, Size batch)
    : context_(context), routine_(routine), batch_(batch) {
  validate_batch_count(routine, batch, "matrices");
}

void CallChecker::refuse(const std::string& problem) const {
  throw Error(ErrorKind::usage, format("{}: {}", routine_, problem));
}

Operand CallChecker::check(char name, const Argument& argument, Size rows, Size columns) {
  const auto index = static_cast<Size>(name - 'A');
  const std::string_view title = std::string_view("ABC").substr(index, 1);
  const ErrorLabels labels{routine_, name, std::string_view("ldaldbldc").substr(3 * index, 3)};
  const MatrixLayout first{rows, columns, argument.ld != 0 ? argument.ld : columns};
  const BatchLayout layout{first, batch_, argument.stride.value_or(rows * first.pitch)};
  validate(labels, layout);
  Operand operand{
      argument.type, View<std::byte>(argument.memory.region()), first.pitch, {layout.stride}};

  if (argument.is_pointer_array) {
    if (const Size count = argument.memory.size() / sizeof(void*); count != batch_)
      refuse(format("{} has {}, but the batch is {}", name, count_of(count, "pointer"), batch_));
    claim({title, whole(argument.memory)}, argument.memory);
    operand.batch = {.stride = 1, .is_indirect = true};
    return operand;
  }
  if (argument.is_written && overlaps_itself(layout)) {
    refuse(format("with a stride of {}, the matrices of {} overlap; {} would keep them apart",
                  layout.stride, name, first.span()));
  }
  claim({title, locate(labels, layout, argument.ld != 0 || argument.stride, argument.type,
                       ByteRange::of(argument.memory))},
        argument.memory);
  return operand;
}

void CallChecker::check_output(std::string_view name, const View<const std::byte>& memory,
                               Size element_bytes) {
  if (memory.empty()) return;
  if (const Size count = memory.size() / element_bytes; count != batch_)
    refuse(format("{} has {}, but the batch is {}", name, count_of(count, "element"), batch_));
  claim({name, whole(memory)}, memory);
}

void CallChecker::claim(const Claim& claim, const View<const std::byte>& memory) {
  // The description is built on the stack, since a repeated call allocates nothing.
  std::array<char, 32> text{};
  char* end = text.data();
  for (const std::string_view word : {routine_, std::string_view(": "), claim.name})
    end = std::ranges::copy(word, end).out;
  context_.require_owns(memory, std::string_view(text.data(), end));
  for (const Claim& earlier : std::span(claims_).first(claim_count_)) {
    if (overlap(earlier.bytes, claim.bytes))
      refuse(format("{} overlaps {}; give it memory of its own", claim.name, earlier.name));
  }
  claims_.at(claim_count_++) = claim;
}

}  // namespace ptxrt::ops::potrf
