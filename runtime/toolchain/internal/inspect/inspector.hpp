// The steps that inspect() and check() share.
#pragma once

#include "ptxrt/inspect.hpp"

namespace ptxrt::detail {

struct Examination {
  Inspection inspection;
  std::optional<Error> unjudged{};  ///< Why an image with no known fault was not assembled.
};

Examination examine(const Image& image, const InspectOptions& options,
                    std::optional<Version> driver);
Examination examine(const Source& source, CompileOptions compile_options, InspectOptions options,
                    std::optional<Version> driver);

}  // namespace ptxrt::detail
