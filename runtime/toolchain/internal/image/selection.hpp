// Which of several images a driver loads. The one rule serves fatbins, Bundles and lists of images.
#pragma once

#include <tuple>

#include "image/container.hpp"
#include "ptxrt/ptx/compatibility.hpp"

namespace ptxrt::detail {

/// The GPU and the driver that are to load an image. The defaults describe NVIDIA's driver.
struct Loader {
  ptx::Platform platform{};
  bool runs_machine_code = true;
  bool has_full_isa = true;
  bool wants_jit = false;  ///< JIT options are set, and those have no effect on a cubin.
};

/// Whether a cubin meets the GPU only by binary compatibility with a Tegra GPU on one side, which
/// NVIDIA does not promise.
bool crosses_tegra(Arch cubin, Arch gpu);

/// How well an image suits a loader; higher is better.
using Rank = std::tuple<int, Arch, Version>;

/// Nothing if the image cannot run on the GPU. `cuda_major` is that of a cubin's toolkit, or 0.
std::optional<Rank> rank_of(const ImageEntry& image, const Loader& loader, int cuda_major = 0);

/// The entry that the loader takes from a fatbin; null if none runs on its GPU.
const container::Entry* selected_entry(const Fatbin& fatbin, const Loader& loader);

/// The PTX in a fatbin that is likeliest to be the origin of its cubin for `arch`; null if none is.
const container::Entry* ptx_beside(const Fatbin& fatbin, Arch arch);

/// Extracts an entry. A cubin's `extern "C"` kernels get their parameters' types from the PTX
/// beside it, since machine code keeps only sizes.
Image extract_with_types(const Container& file, const Fatbin& fatbin,
                         const container::Entry& entry);

/// Whether loading the image on `gpu` needs the JIT compiler or the driver's cache.
bool needs_jit(const Image& image, Arch gpu);

}  // namespace ptxrt::detail
