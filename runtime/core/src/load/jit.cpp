#include "load/jit.hpp"

#include <cstring>
#include <random>

#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "load/driver_options.hpp"
#include "support/access.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using driver::Table;

/// The key and value arrays of cuModuleLoadDataEx. A number travels in the place of a pointer, and
/// the driver writes its results over the same places.
class OptionArrays {
 public:
  std::size_t add(int key, std::uintptr_t value) {
    keys_.push_back(key);
    values_.push_back(reinterpret_cast<void*>(value));  // NOLINT(performance-no-int-to-ptr)
    return values_.size() - 1;
  }

  void add_log(int buffer_key, int size_key, std::string& buffer) {
    add(buffer_key, reinterpret_cast<std::uintptr_t>(buffer.data()));
    add(size_key, buffer.size());
  }

  [[nodiscard]] float float_at(std::size_t place) const {
    float value = 0;
    std::memcpy(&value, &values_[place], sizeof value);
    return value;
  }

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(keys_.size()); }
  void** values() { return values_.data(); }

  /// The keys are stored as integers, since an older cuda.h's enum cannot hold the newer ones.
  CUjit_option* keys() { return reinterpret_cast<CUjit_option*>(keys_.data()); }

 private:
  std::vector<unsigned> keys_;
  std::vector<void*> values_;
};

/// The PTX that a cubin was made from, if this process made it.
std::optional<driver::PtxInputs> ptx_inputs_of(const Image& image) {
  driver::PtxInputs inputs{.linked = true};
  for (const Image& input : Access::state(image)->link_inputs) {
    if (input.kind() == ImageKind::ptx) inputs.files.push_back({input.name(), input.content()});
    inputs.has_machine_code = inputs.has_machine_code || input.kind() != ImageKind::ptx;
  }
  return inputs.files.empty() ? std::nullopt : std::optional(inputs);
}

JitResult attempt(const std::shared_ptr<ContextState>& context, const Image& image,
                  const char* code, const LoadOptions& options, std::size_t log_bytes) {
  JitResult result{.module = make_owned(context, &Table::module_unload, ReleaseMode::deferred),
                   .info_log = std::string(log_bytes, '\0'),
                   .error_log = std::string(log_bytes, '\0')};
  OptionArrays arrays;
  for (const auto& [key, value] : driver_options(options)) arrays.add(key, value);
  arrays.add(CU_JIT_LOG_VERBOSE, 1);
  arrays.add_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, result.info_log);
  arrays.add_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, result.error_log);
  const auto inputs = context->capabilities().links_ptx ? ptx_inputs_of(image) : std::nullopt;
  if (inputs) arrays.add(driver::jit_ptx_inputs, reinterpret_cast<std::uintptr_t>(&*inputs));
  const std::size_t time = arrays.add(CU_JIT_WALL_TIME, 0);

  result.code = context->try_call(&Table::module_load, result.module->receive(), code,
                                  arrays.size(), arrays.keys(), arrays.values());
  if (result.code != CUDA_SUCCESS) *result.module->receive() = nullptr;
  result.jit_ms = arrays.float_at(time);
  for (std::string* log : {&result.info_log, &result.error_log}) {
    *log = log->substr(0, log->find('\0'));
  }
  return result;
}

/// Appends a random comment. The driver's cache is keyed by the text, so that forces a compile.
std::string made_unique(std::string_view ptx) {
  std::random_device random;
  return support::format("{}\n// {:08x}{:08x}\n", ptx, random(), random());
}

}  // namespace

JitResult jit(const std::shared_ptr<ContextState>& context, const Image& image,
              const LoadOptions& options) {
  const support::Activity activity("loading", image.name());
  const bool is_ptx = image.kind() == ImageKind::ptx;
  // A cached fatbin cannot be compiled again for a longer log, so its log buffers start large.
  std::size_t log_bytes = std::size_t{32} * 1024 + 1024 * Access::state(image)->kernels.size();
  if (image.kind() == ImageKind::fatbin && needs_jit(image, context->properties().arch))
    log_bytes += 4 * image.content().size();
  constexpr std::size_t max_log_bytes = std::size_t{1} << 31U;

  for (bool force = options.force_compile;; force = true) {
    const std::string unique = force && is_ptx ? made_unique(image.content()) : "";
    // An image's content is a std::string, and so has the NUL that PTX needs.
    JitResult result =
        attempt(context, image, unique.empty() ? image.content().data() : unique.c_str(), options,
                std::min(log_bytes, max_log_bytes));
    const bool cut = std::max(result.info_log.size(), result.error_log.size()) + 1 >= log_bytes;
    if (!cut || (!is_ptx && result.code == CUDA_SUCCESS)) return result;
    log_bytes *= 8;
  }
}

}  // namespace ptxrt::detail
