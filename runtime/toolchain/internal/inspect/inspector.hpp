// The steps that inspect() and check() share.
#pragma once

#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt::detail {

/// An inspection of `image` that has these signatures, and no resource usage yet.
Inspection list_kernels(const Image& image, const std::vector<Signature>& kernels);

/// Gives each kernel its resource usage and its occupancy curve. `from` names who measured them.
void add_resource_usage(Inspection& inspection, const std::vector<KernelResources>& figures,
                        std::string from, std::size_t dynamic_shared_bytes);

struct Analysis {
  Inspection inspection;
  std::optional<Error> not_assembled{};  ///< Why an image with no known error was not assembled.
};

Analysis analyse(const Image& image, const InspectOptions& options, std::optional<Version> driver);
Analysis analyse(const Source& source, CompileOptions compile_options, InspectOptions options,
                 std::optional<Version> driver);

}  // namespace ptxrt::detail
