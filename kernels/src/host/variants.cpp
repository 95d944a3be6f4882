#include "variants.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::dense {

std::string_view type_name(std::size_t real_bytes) {
  return real_bytes == sizeof(float) ? "f32" : "f64";
}

Variant of_type(std::size_t real_bytes) {
  return {{"REAL", real_bytes == sizeof(float) ? "float" : "double"}};
}

const Bundle& merged(std::string_view name, std::initializer_list<Bundle> bundles) {
  struct Whole {
    std::vector<Bundle::Entry> entries;
    Bundle bundle;
  };
  std::vector<Bundle::Entry> entries;
  for (const Bundle& bundle : bundles)
    std::ranges::copy(bundle.entries(), std::back_inserter(entries));
  const Bundle bundle(name, entries);
  return (new Whole{std::move(entries), bundle})->bundle;
}

bool has_code(const Bundle& bundle, std::string_view variant, const Device& device) {
  return std::ranges::any_of(bundle.entries(), [&](const Bundle::Entry& code) {
    return code.variant == variant && code.kind == ImageKind::ptx &&
           code.arch.ptx_runs_on(device.arch());
  });
}

void refuse_old_gpu(std::string_view what, const Device& device) {
  const bool cuda_12_would_do = device.arch().number >= 70;
  throw Error(ErrorKind::unsupported,
              support::format("{} cannot run on {}: {}", what, to_string(device),
                              cuda_12_would_do
                                  ? "ptxrt was built with a CUDA toolkit that starts at sm_75\n  "
                                    "build it with a CUDA 12 toolkit, which has sm_70"
                                  : "it needs sm_70 or later"));
}

std::vector<Variant> narrowed(std::string_view call, std::vector<Variant> variants,
                              const Variant& wanted) {
  std::vector<std::string> names;
  names.reserve(variants.size());
  for (const Variant& variant : variants) names.push_back(to_string(variant));
  std::erase_if(variants, [&](const Variant& variant) { return !variant.includes(wanted); });
  if (!variants.empty()) return variants;
  throw NameError(support::format("{} has no variant with {}\n  there are: {}", call,
                                  to_string(wanted), support::join(names, ", ")),
                  names);
}

}  // namespace ptxrt::dense
