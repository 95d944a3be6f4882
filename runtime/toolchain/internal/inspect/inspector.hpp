// The steps that inspect() and check() share.
#pragma once

#include "image/selection.hpp"
#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt::detail {

/// An inspection of `image` that has these signatures, and no resource usage yet.
Inspection list_kernels(const Image& image, const std::vector<Signature>& kernels);

/// Fills in `images`, without their kernels.
void list_images(Inspection& inspection, const Loader& loader);

/// Adds the variables and the undefined symbols of PTX or a cubin.
void add_symbols(Inspection& inspection, const Image& image);

/// Gives each kernel its resource usage and its occupancy curve. `from` names who measured them.
void add_resource_usage(Inspection& inspection, const std::vector<KernelResources>& figures,
                        std::string from, std::size_t dynamic_shared_bytes);

struct Analysis {
  Inspection inspection;

  /// Why an image with no known error cannot be said to load, such as a missing assembler.
  std::optional<Error> doubt{};
};

Analysis analyse(const Image& image, const InspectOptions& options);
Analysis analyse(const Source& source, CompileOptions compile_options, InspectOptions options);

/// analyse() for PTX or a cubin. Finding no kernel that matches the options' pattern is no error.
Analysis analyse_code(const Image& image, const InspectOptions& options);

/// analyse() for a container: analyse_code() for the selected image of each fatbin.
Analysis analyse_container(const Image& image, const Container& file,
                           const InspectOptions& options);

}  // namespace ptxrt::detail
