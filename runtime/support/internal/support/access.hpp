#pragma once

#include <utility>

#include "ptxrt/native.hpp"

namespace ptxrt::detail {

struct Access {
  template <class Public, class... Arguments>
  static Public make(Arguments&&... arguments) {
    return Public(std::forward<Arguments>(arguments)...);
  }

  template <class Public>
  static const auto& state(const Public& object) {
    return object.state_;
  }
};

}  // namespace ptxrt::detail
