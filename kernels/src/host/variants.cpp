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
