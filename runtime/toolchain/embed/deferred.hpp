// The images of a build that compiles only some of them, and leaves the rest to their first use.
#pragma once

#include "images.hpp"

namespace ptxrt::embed {

/// The same entries as make_images() gives for a .cu file with PTX targets. Only those that one of
/// `gpus` would load are compiled, and the others are recipes. There are no typed launchers.
Images make_images_for(const Request& request, std::span<const Arch> gpus);

}  // namespace ptxrt::embed
