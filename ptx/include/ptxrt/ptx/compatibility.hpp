// The rules by which a driver accepts PTX for a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::ptx {

/// The oldest CUDA version whose driver reads this version of PTX.
Version cuda_for_isa(Version isa);

/// The newest PTX that a driver reads; nothing for a major version of CUDA that ptxrt does not
/// know.
std::optional<Version> newest_isa(Version cuda);

/// The oldest PTX that may name this target; nothing for a target that ptxrt does not know.
std::optional<Version> oldest_isa(Arch target);

/// "CUDA 12.4 (r550)", with the driver's branch where it is known.
std::string describe_driver(Version cuda);

/// The CUDA version of a driver branch: 12.4 for 550.
std::optional<Version> cuda_for_branch(int branch);

/// Where PTX is to be loaded.
struct Platform {
  Arch gpu{};
  std::optional<Version> driver{};  ///< Its CUDA version; without one, any driver will do.
};

/// Each reason, short of assembling it, why the file will not load there, with what to do.
std::vector<Diagnostic> obstacles(const Outline& outline, const std::string& file,
                                  const Platform& platform);

/// Why no code at all will load there: the driver is older than the GPU.
std::optional<Diagnostic> obstacle(const Platform& platform);

}  // namespace ptxrt::ptx
