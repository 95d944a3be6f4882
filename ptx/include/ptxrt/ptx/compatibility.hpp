// The rules by which a driver accepts PTX for a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::ptx {

/// The oldest CUDA version whose driver can JIT-compile PTX ISA version `isa`.
Version cuda_for_isa(Version isa);

/// The newest PTX ISA version that a driver for `cuda` accepts; nullopt for an unknown major
/// version.
std::optional<Version> newest_isa(Version cuda);

/// The PTX ISA version that introduced `target`; nullopt for an unknown target.
std::optional<Version> oldest_isa(Arch target);

/// A driver's CUDA version with its release branch, if known: "CUDA 12.4 (r550)".
std::string describe_driver(Version cuda);

/// The CUDA version of a driver branch: 12.4 for 550. Past newest_branch(), it is a lower bound.
std::optional<Version> cuda_for_branch(int branch);

/// The newest driver branch whose CUDA version ptxrt knows.
int newest_branch();

/// Whether ptxrt knows which CUDA version introduced `isa`. If not, cuda_for_isa() is a lower
/// bound.
bool is_known_isa(Version isa);

/// The GPU and the driver on which PTX is to be loaded.
struct Platform {
  Arch gpu{};
  std::optional<Version> driver{};  ///< The driver's CUDA version; nullopt means any driver.
};

/// The reasons why the PTX will not load on `platform`, each with a hint. Checks the version, the
/// target, the address size and undefined symbols, but does not assemble the code.
std::vector<Diagnostic> obstacles(const Outline& outline, const std::string& file,
                                  const Platform& platform);

/// An error if the platform's driver is too old or too new for its GPU, so that no code loads at
/// all.
std::optional<Diagnostic> obstacle(const Platform& platform);

}  // namespace ptxrt::ptx
