#include "deferred.hpp"

#include <algorithm>

#include "compile/code_digest.hpp"
#include "compile/machine_code.hpp"
#include "compile/recipe.hpp"
#include "ptxrt/ptx/compatibility.hpp"

namespace ptxrt::embed {
namespace {

std::vector<Arch> ptx_targets(const Request& request) {
  std::vector<Arch> targets;
  for (const auto& [kind, arch] : request.outputs) {
    if (kind != ImageKind::ptx)
      throw Error(ErrorKind::usage, "--scope takes only virtual architectures");
    targets.push_back(arch.value_or(nvrtc_info().architectures.front()));
  }
  return targets;
}

/// The target whose PTX a load on the GPU would choose: the newest that runs.
std::optional<Arch> target_for(std::span<const Arch> targets, Arch gpu) {
  std::optional<Arch> best;
  for (const Arch target : targets) {
    if (target.ptx_runs_on(gpu) && best < target) best = target;
  }
  return best;
}

DeferredImage defer(const std::filesystem::path& source, const CompileOptions& options,
                    std::optional<Arch> cubin_for) {
  const Arch target = options.arch.value();
  detail::Recipe recipe{source, options.include_dirs, options.defines, {}, target, cubin_for};
  // The program will run in another folder than this tool.
  for (const std::string& flag : options.flags) {
    recipe.flags.push_back(
        flag.starts_with("-I") ? "-I" + std::filesystem::absolute(flag.substr(2)).string() : flag);
  }
  const Version toolkit = nvrtc_info().version;
  if (cubin_for) {
    return {ImageKind::cubin, detail::cubin_target(target, *cubin_for), Version{}, toolkit.major,
            detail::write_recipe(recipe)};
  }
  return {ImageKind::ptx, target, ptx::newest_isa(toolkit).value_or(Version{}), 0,
          detail::write_recipe(recipe)};
}

}  // namespace

Images make_images_for(const Request& request, std::span<const Arch> gpus) {
  const std::filesystem::path& file = request.sources.front();
  const Source source = Source::read(file);
  const std::vector<Arch> targets = ptx_targets(request);
  Images result;
  for (const auto& variant : request.variants) {
    CompileOptions options = options_for(request, variant);
    for (const auto& header : detail::included_files(source, options))
      result.headers.insert(std::filesystem::absolute(header));

    for (const Arch target : targets) {
      options.arch = target;
      const auto loads_it = [&](Arch gpu) { return target_for(targets, gpu) == target; };
      std::optional<Image> ptx;
      if (std::ranges::any_of(gpus, loads_it)) {
        ptx = compile_and_report(request, source, options, result);
        result.images.push_back({variant, *ptx});
      } else {
        result.images.push_back({variant, defer(file, options, std::nullopt)});
      }

      for (const Arch gpu : request.assemble_for) {
        if (!loads_it(gpu)) continue;
        if (ptx && std::ranges::count(gpus, gpu.number, &Arch::number) != 0) {
          result.images.push_back({variant, detail::machine_code(source, options, *ptx, gpu)});
        } else {
          result.images.push_back({variant, defer(file, options, gpu)});
        }
      }
    }
  }
  return result;
}

}  // namespace ptxrt::embed
