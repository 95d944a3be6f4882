// Holds each line of a list of entry points to NVIDIA's typedef for that entry point. Define
// PTXRT_ENTRY_POINTS as the list's file, and then include this one.
#include <cudaTypedefs.h>

#include <type_traits>

#include "driver/table.hpp"

namespace {

// A toolkit that is older than an entry point has no typedef for it. ::PFN_cuName then finds one of
// these stand-ins, since qualified lookup enters an unnamed namespace only as a last resort.
#define PTXRT_ENTRY(member, name, suffix, version, ...) \
  using PFN_##name##_v##version [[maybe_unused]] = void;
#include PTXRT_ENTRY_POINTS

template <class Typedef, class Ours, int Introduced>
constexpr bool matches_typedef =
    std::is_same_v<Typedef, Ours> || (std::is_void_v<Typedef> && CUDA_VERSION < Introduced);

}  // namespace

#define PTXRT_ENTRY(member, name, suffix, version, ...)                                         \
  static_assert(matches_typedef<::PFN_##name##_v##version, CUresult (*)(__VA_ARGS__), version>, \
                #name " does not match PFN_" #name "_v" #version " in cudaTypedefs.h");
#include PTXRT_ENTRY_POINTS
