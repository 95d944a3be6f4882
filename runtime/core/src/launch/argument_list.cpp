#include "ptxrt/argument.hpp"

namespace ptxrt {

struct ArgumentList::Stored {
  std::string bytes;
  std::vector<detail::Region> memory;
};

void ArgumentList::append(detail::Argument argument) {
  const std::size_t size = argument.data != nullptr ? argument.size : sizeof argument.bits;
  auto stored = std::make_shared<const Stored>(
      Stored{{static_cast<const char*>(detail::slot_of(argument)), size},
             {argument.memory.begin(), argument.memory.end()}});
  argument.data = stored->bytes.data();
  argument.memory = stored->memory;

  // Reserving first means that an exception leaves the three vectors the same length.
  if (arguments_.size() == arguments_.capacity() || slots_.size() == slots_.capacity()) {
    arguments_.reserve(2 * arguments_.size() + 4);
    slots_.reserve(arguments_.capacity());
  }
  stored_.push_back(std::move(stored));
  arguments_.push_back(argument);
  slots_.push_back(detail::slot_of(argument));
}

}  // namespace ptxrt
