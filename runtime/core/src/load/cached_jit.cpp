// The driver caches the machine code that it compiles, but not the log or the compile time. ptxrt's
// cache keeps those.
#include "cache/store.hpp"
#include "image/compatibility.hpp"
#include "load/driver_options.hpp"
#include "load/jit.hpp"

namespace ptxrt::detail {
namespace {

cache::Key jit_key(const ContextState& context, const Image& image, const LoadOptions& options) {
  std::optional<cache::Digest> build;
  try {
    const std::string library = driver::library_of(context.driver());
    if (!library.empty()) build = cache::Digest::of_build(library);
  } catch (const InputError&) {
    // An upgrade has removed the running driver's file, so only its version identifies it.
  }
  std::vector<unsigned> settings;
  for (const auto& [key, value] : driver_options(options)) {
    settings.insert(settings.end(), {static_cast<unsigned>(key), value});
  }
  const DeviceProperties& device = context.properties();
  return cache::Key("jit", build, device.driver, device.arch, settings,
                    cache::Digest::of(image.content()));
}

}  // namespace

JitResult cached_jit(const std::shared_ptr<ContextState>& context, const Image& image,
                     const LoadOptions& options, const Cache& cache) {
  const DeviceProperties& device = context->properties();
  if (!context->capabilities().caches_jit || !needs_jit(image, device.arch))
    return jit(context, image, options);

  JitResult result;
  const auto load = [&]() -> std::optional<cache::Entry> {
    result = jit(context, image, options);
    result.from_cache =
        result.code == CUDA_SUCCESS && result.jit_ms == 0 && result.info_log.empty();
    if (result.code != CUDA_SUCCESS || result.from_cache) return std::nullopt;
    return cache::Entry{.name = image.name(),
                        .arch = device.arch,
                        .compile_ms = result.jit_ms,
                        .payload = cache::to_bytes(result.info_log, result.error_log)};
  };
  // Other threads and processes wait during the first load, and then hit the driver's cache.
  const auto first = cache::store_of(cache).find_or_make(jit_key(*context, image, options), load,
                                                         options.force_compile);
  if (first) load();
  if (first && result.from_cache) {
    result.jit_ms = first->compile_ms;
    cache::Reader{first->payload}(result.info_log, result.error_log);
  }
  return result;
}

}  // namespace ptxrt::detail
