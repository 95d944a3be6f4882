#pragma once

#include "reading.hpp"

namespace ptxrt::matrix {

/// The separator of the table at whose start `text` is: what a line like "sep=;" says, which is
/// passed over, or else what stands between the first numbers.
char find_separator(TextReader& text, const Reading& reading);

}  // namespace ptxrt::matrix
