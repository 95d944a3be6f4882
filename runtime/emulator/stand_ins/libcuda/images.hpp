// Finds the PTX in whatever a program loads or links.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/capabilities.hpp"

namespace ptxrt::emulator {

/// The PTX of one module: a file, or several that are linked.
struct PtxFiles {
  std::vector<std::string> texts{};

  /// It points into this object.
  [[nodiscard]] driver::PtxInputs inputs() const;

  /// What cuLinkComplete gives in the place of a cubin. ptx_to_load() reads it.
  [[nodiscard]] std::string as_linked_image() const;
};

/// The PTX of an image in memory: PTX, a cubin, a fatbin, the wrapper that nvcc puts round a
/// fatbin, or a linked image. Throws CUDA_ERROR_NO_BINARY_FOR_GPU if it has none for the device.
PtxFiles ptx_to_load(const void* image);

/// As above, for an image of known size.
PtxFiles ptx_to_load(std::string_view bytes, const std::string& name);

/// The PTX of an input of a link, which may also be an object or a library.
PtxFiles ptx_to_link(std::string_view bytes, const std::string& name);

/// Throws CUDA_ERROR_FILE_NOT_FOUND if the file cannot be read.
std::string read_image_file(const char* path);

}  // namespace ptxrt::emulator
