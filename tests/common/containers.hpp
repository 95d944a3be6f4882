// Fatbins and host files, written without NVIDIA's tools.
#pragma once

#include <string>
#include <vector>

#include "ptxrt/image.hpp"

namespace ptxrt::test {

struct Packed {
  Image image;
  Compression compression = Compression::none;
};

std::string fatbin_of(const std::vector<Packed>& images);

/// A host object file with one section.
std::string object_with(const std::string& content, const std::string& section = ".nv_fatbin");

/// An archive as GNU ar writes it, of members given by name and content.
std::string archive_of(const std::vector<std::pair<std::string, std::string>>& members);

}  // namespace ptxrt::test
