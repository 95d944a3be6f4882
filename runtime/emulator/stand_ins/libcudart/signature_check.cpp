// Holds the calls and the device properties of the toolkit's own version to its headers.
#include <cuda_runtime_api.h>

#include <cstddef>
#include <type_traits>

#include "common/exports.hpp"

#define PTXRT_CUDART_MAJOR (CUDART_VERSION / 1000)
#include "libcudart/device_properties.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define PTXRT_PROPERTY(type, name, ...)                                                    \
  static_assert(                                                                           \
      offsetof(ptxrt::cudart::DeviceProperties, name) == offsetof(cudaDeviceProp, name) && \
          sizeof(ptxrt::cudart::DeviceProperties::name) == sizeof(cudaDeviceProp::name),   \
      #name " is not where cudaDeviceProp has it");
#include "libcudart/device_properties.inc"
// NOLINTEND(bugprone-macro-parentheses)
static_assert(sizeof(ptxrt::cudart::DeviceProperties) == sizeof(cudaDeviceProp));

namespace {

template <class Ours, class Theirs>
constexpr bool is_passed_alike() {
  using Our = std::remove_pointer_t<Ours>;
  using Their = std::remove_pointer_t<Theirs>;
  // A handle points to an incomplete type, and `void*` to none.
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs> &&
                requires { sizeof(Our) + sizeof(Their); }) {
    if (sizeof(Our) != sizeof(Their)) return false;
  }
  return sizeof(Ours) == sizeof(Theirs) && std::is_class_v<Ours> == std::is_class_v<Theirs>;
}

template <class... Ours, class... Theirs>
constexpr bool is_same_call(void (* /*ours*/)(Ours...), cudaError_t (* /*theirs*/)(Theirs...)) {
  return (is_passed_alike<Ours, Theirs>() && ...);
}

/// What `::cudaName` finds if the toolkit's headers lack the call.
struct Unknown {};

template <class Ours>
constexpr bool is_same_call(Ours /*ours*/, Unknown /*theirs*/) {
  return true;
}

#define PTXRT_OWN(name, symbol, ...) [[maybe_unused]] constexpr Unknown symbol;
#define PTXRT_SAME(member, symbol, ...) PTXRT_OWN(member, symbol, )
#define PTXRT_HAS_VERSION(major) ((major) == PTXRT_CUDART_MAJOR)
#pragma push_macro("cudaGetDeviceProperties")
#undef cudaGetDeviceProperties
#include "libcudart/entry_points.inc"
#pragma pop_macro("cudaGetDeviceProperties")

}  // namespace

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define PTXRT_OWN(name, symbol, ...)                                                 \
  static_assert(is_same_call(static_cast<void (*)(__VA_ARGS__)>(nullptr), ::symbol), \
                #symbol " does not match cuda_runtime_api.h");
#define PTXRT_SAME(member, symbol, ...) PTXRT_OWN(member, symbol, __VA_ARGS__)
#define PTXRT_HAS_VERSION(major) ((major) == PTXRT_CUDART_MAJOR)
#include "libcudart/entry_points.inc"
