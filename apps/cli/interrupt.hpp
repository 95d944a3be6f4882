#pragma once

namespace ptxrt::cli {

/// Has Ctrl-C and the other signals that end a program remove its unfinished files first.
void clean_up_when_interrupted();

}  // namespace ptxrt::cli
