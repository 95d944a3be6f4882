#include "common/variants.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::ops {
namespace {

bool has_code(const Bundle& bundle, std::string_view variant, const Device& device) {
  return std::ranges::any_of(bundle.entries(), [&](const Bundle::Entry& code) {
    return code.variant == variant && code.kind == ImageKind::ptx &&
           code.arch.ptx_runs_on(device.arch());
  });
}

}  // namespace

void MergedBundle::add(const Bundle& kernel) {
  entries_.insert(entries_.end(), kernel.entries().begin(), kernel.entries().end());
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const unsigned char digit : code_digest_.append(kernel.code_digest()))
    hash = (hash ^ digit) * 0x100000001B3;
  code_digest_ = support::format("{:016x}", hash);
}

void require_code(const Bundle& bundle, std::string_view variant, const Device& device) {
  if (has_code(bundle, variant, device)) return;
  const bool cuda_12_would_do = device.arch().number >= 70;
  throw Error(ErrorKind::unsupported,
              support::format("{} cannot run on {}: {}", bundle.name(), to_string(device),
                              cuda_12_would_do
                                  ? "ptxrt was built with a CUDA toolkit that starts at sm_75\n  "
                                    "build it with a CUDA 12 toolkit, which has sm_70"
                                  : "it needs sm_70 or later"));
}

std::vector<Variant> variants_with(std::string_view call, std::vector<Variant> variants,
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

}  // namespace ptxrt::ops
