#include "ptxrt/ptx/compatibility.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/hints.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt::ptx {
namespace {

using support::format;

struct CudaRelease {
  Version cuda;
  Version isa;
  int branch;  ///< 0 if it is not known.
};

constexpr std::array<CudaRelease, 37> releases{{
    {{2, 2}, {1, 4}, 185},  {{3, 2}, {2, 2}, 260},  {{4, 0}, {2, 3}, 270},  {{5, 0}, {3, 1}, 304},
    {{6, 0}, {4, 0}, 331},  {{7, 5}, {4, 3}, 352},  {{8, 0}, {5, 0}, 367},  {{9, 0}, {6, 0}, 384},
    {{9, 2}, {6, 2}, 396},  {{10, 0}, {6, 3}, 410}, {{10, 1}, {6, 4}, 418}, {{10, 2}, {6, 5}, 440},
    {{11, 0}, {7, 0}, 450}, {{11, 1}, {7, 1}, 455}, {{11, 2}, {7, 2}, 460}, {{11, 3}, {7, 3}, 465},
    {{11, 4}, {7, 4}, 470}, {{11, 5}, {7, 5}, 495}, {{11, 6}, {7, 6}, 510}, {{11, 7}, {7, 7}, 515},
    {{11, 8}, {7, 8}, 520}, {{12, 0}, {8, 0}, 525}, {{12, 1}, {8, 1}, 530}, {{12, 2}, {8, 2}, 535},
    {{12, 3}, {8, 3}, 545}, {{12, 4}, {8, 4}, 550}, {{12, 5}, {8, 5}, 555}, {{12, 6}, {8, 5}, 560},
    {{12, 7}, {8, 6}, 565}, {{12, 8}, {8, 7}, 570}, {{12, 9}, {8, 8}, 575}, {{13, 0}, {9, 0}, 580},
    {{13, 1}, {9, 1}, 590}, {{13, 2}, {9, 2}, 595}, {{13, 3}, {9, 3}, 610}, {{13, 4}, {9, 4}, 0},
    {{13, 5}, {9, 5}, 0},
}};

/// For releases newer than the table, PTX 9.x is assumed to come with CUDA 13.x. PTX versions have
/// lagged behind CUDA's, but never run ahead, so the assumption may rule PTX out but not in.
constexpr int majors_apart = 4;

struct Target {
  int number;
  Version isa;
};

constexpr std::array<Target, 32> targets{{
    {10, {1, 0}},  {11, {1, 0}},  {12, {1, 2}},  {13, {1, 2}},  {20, {2, 0}},  {21, {2, 0}},
    {30, {3, 0}},  {32, {4, 0}},  {35, {3, 1}},  {37, {4, 1}},  {50, {4, 0}},  {52, {4, 1}},
    {53, {4, 2}},  {60, {5, 0}},  {61, {5, 0}},  {62, {5, 0}},  {70, {6, 0}},  {72, {6, 1}},
    {75, {6, 3}},  {80, {7, 0}},  {86, {7, 1}},  {87, {7, 4}},  {88, {9, 0}},  {89, {7, 8}},
    {90, {7, 8}},  {100, {8, 6}}, {101, {8, 6}}, {103, {8, 8}}, {107, {9, 4}}, {110, {9, 0}},
    {120, {8, 7}}, {121, {8, 8}},
}};

/// The last driver for the GPUs up to an architecture.
struct EndOfSupport {
  int number;
  Version cuda;
};

constexpr auto ends_of_support = std::to_array<EndOfSupport>({{37, {11, 4}}, {72, {13, 0}}});

std::optional<Diagnostic> isa_against_driver(const Directive<Version>& isa, Version driver) {
  const auto newest = newest_isa(driver);
  if (!newest || isa.value <= *newest) return std::nullopt;
  return Diagnostic{
      .line = isa.line,
      .message = format("the file is PTX {}, but a driver for {} reads PTX only up to {}",
                        to_string(isa.value), describe_driver(driver), to_string(*newest)),
      .hint = format("update the driver to {} or later, or rebuild with the CUDA {} toolkit or an "
                     "older one",
                     describe_driver(cuda_for_isa(isa.value)), to_string(driver))};
}

std::optional<Diagnostic> target_against_gpu(const Directive<Arch>& target, Arch gpu) {
  if (target.value.ptx_runs_on(gpu)) return std::nullopt;
  const Arch plain(target.value.number);
  std::string gpus = format("{} and later GPUs", to_string(plain));
  if (target.value.scope == Arch::Scope::exact) gpus = to_string(plain) + " alone";
  if (target.value.scope == Arch::Scope::family) gpus += " of the same family";
  return Diagnostic{
      .line = target.line,
      .message = format("the file targets {}, which runs on {}, but the GPU is {}",
                        to_string(target.value), gpus, to_string(Arch(gpu.number))),
      .hint = format("rebuild for {} or an older target without a suffix, or ship several targets",
                     to_string(Arch(gpu.number)))};
}

std::optional<Diagnostic> isa_against_target(const Directive<Version>& isa, Arch target) {
  const auto oldest = oldest_isa(target);
  if (!oldest || isa.value >= *oldest) return std::nullopt;
  return Diagnostic{.line = isa.line,
                    .message = format("the file is PTX {}, but its target {} needs PTX {} or later",
                                      to_string(isa.value), to_string(target), to_string(*oldest)),
                    .hint = format("write .version {}, or lower the target", to_string(*oldest))};
}

}  // namespace

Version cuda_for_isa(Version isa) {
  const auto* found = std::ranges::lower_bound(releases, isa, {}, &CudaRelease::isa);
  return found != releases.end() ? found->cuda : Version{isa.major + majors_apart, isa.minor};
}

std::optional<Version> newest_isa(Version cuda) {
  const Version last = releases.back().cuda;
  if (cuda.major > last.major) return std::nullopt;
  if (cuda > last) return Version{cuda.major - majors_apart, cuda.minor};
  const auto* after = std::ranges::upper_bound(releases, cuda, {}, &CudaRelease::cuda);
  return after == releases.begin() ? Version{1, 0} : std::prev(after)->isa;
}

std::optional<Version> oldest_isa(Arch target) {
  const auto* found = std::ranges::find(targets, target.number, &Target::number);
  if (found == targets.end()) return std::nullopt;
  if (target.scope == Arch::Scope::exact) return std::max(found->isa, Version{8, 0});
  if (target.scope == Arch::Scope::family) return std::max(found->isa, Version{8, 8});
  return found->isa;
}

std::string describe_driver(Version cuda) {
  const auto* found = std::ranges::find(releases, cuda, &CudaRelease::cuda);
  if (found == releases.end() || found->branch == 0) return "CUDA " + to_string(cuda);
  return format("CUDA {} (r{})", to_string(cuda), found->branch);
}

std::optional<Version> cuda_for_branch(int branch) {
  std::optional<Version> cuda;
  for (const CudaRelease& release : releases) {
    if (release.branch != 0 && release.branch <= branch) cuda = release.cuda;
  }
  return cuda;
}

int newest_branch() { return std::ranges::max(releases, {}, &CudaRelease::branch).branch; }

bool is_known_isa(Version isa) { return isa <= releases.back().isa; }

std::optional<Diagnostic> obstacle(const Platform& platform) {
  const Arch gpu(platform.gpu.number);
  const auto* end =
      std::ranges::lower_bound(ends_of_support, gpu.number, {}, &EndOfSupport::number);
  if (end != ends_of_support.end() && platform.driver > end->cuda) {
    return Diagnostic{
        .message = format("a driver for {} no longer supports {} GPUs",
                          describe_driver(platform.driver.value_or(Version{})), to_string(gpu)),
        .hint = format("their last driver is for {}", describe_driver(end->cuda))};
  }
  const auto first_isa = oldest_isa(gpu);
  if (!platform.driver || !first_isa || *platform.driver >= cuda_for_isa(*first_isa)) {
    return std::nullopt;
  }
  return Diagnostic{.message = format("a driver for {} does not know {} GPUs",
                                      describe_driver(*platform.driver), to_string(gpu)),
                    .hint = format("they need a driver for {} or later",
                                   describe_driver(cuda_for_isa(*first_isa)))};
}

std::vector<Diagnostic> obstacles(const Outline& outline, const std::string& file,
                                  const Platform& platform) {
  std::vector<Diagnostic> found;
  const auto add = [&](std::optional<Diagnostic> diagnostic) {
    if (!diagnostic) return;
    diagnostic->file = file;
    found.push_back(std::move(*diagnostic));
  };
  add(obstacle(platform));
  if (outline.version && platform.driver) {
    add(isa_against_driver(*outline.version, *platform.driver));
  }
  if (outline.version && outline.target) {
    add(isa_against_target(*outline.version, outline.target->value));
  }
  if (outline.target) add(target_against_gpu(*outline.target, platform.gpu));
  if (outline.address_size && outline.address_size->value == 32) {
    add(Diagnostic{.line = outline.address_size->line,
                   .message = "the file uses 32-bit addresses, which a 64-bit program cannot load",
                   .hint = "rebuild it as 64-bit code"});
  }
  for (const auto& symbol : outline.undefined) {
    add(Diagnostic{
        .line = symbol.line,
        .message = format("'{}' is used but not defined", demangle(std::string(symbol.name))),
        .hint = std::string(hint_for_undefined(symbol.name))});
  }
  return found;
}

}  // namespace ptxrt::ptx
