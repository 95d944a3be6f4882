#include "images.hpp"

#include <algorithm>
#include <functional>
#include <iostream>

#include "compile/machine_code.hpp"
#include "image/container.hpp"
#include "ptxrt/toolchain/bind.hpp"
#include "ptxrt/toolchain/inspect.hpp"
#include "ptxrt/toolchain/link.hpp"
#include "ptxrt/variant.hpp"
#include "support/format.hpp"

namespace ptxrt::embed {
namespace {

/// Throws unless PTX or a container would load. If this toolkit cannot tell, it only warns.
void require_loads(const Image& image, std::optional<Arch> gpu = {}) {
  if (image.kind() == ImageKind::cubin) return;
  try {
    const CheckResult result = check(image, {.arch = gpu});
    if (result.ok) return;
    throw Error(ErrorKind::compile, image.name() + " would not load",
                result.inspection.diagnostics);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler && error.kind() != ErrorKind::unsupported) throw;
    std::cerr << "ptxrt-embed: warning: " << error.what() << '\n';
  }
}

/// Makes a cubin of PTX, for a GPU that can run it.
using Assembler = std::function<Image(const Image& ptx, Arch gpu)>;

/// The position of the PTX that a load on the GPU would choose: the newest that runs.
std::optional<std::size_t> ptx_for(const std::vector<Image>& images, Arch gpu) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const auto target = images[i].target();
    const bool runs = images[i].kind() == ImageKind::ptx && target && target->ptx_runs_on(gpu);
    if (runs && (!best || images[*best].target() < target)) best = i;
  }
  return best;
}

/// For each GPU, adds the cubin of the PTX that a load there would choose.
void add_cubins(std::vector<Image>& images, std::span<const Arch> gpus,
                const Assembler& assembler) {
  for (const Arch gpu : gpus) {
    if (const auto best = ptx_for(images, gpu)) images.push_back(assembler(images[*best], gpu));
  }
}

/// NVRTC does not look at inline PTX unless it goes on to machine code. So this assembles each PTX
/// image that add_cubins() will not, for its errors alone.
void check_other_ptx(const std::vector<Image>& images, std::span<const Arch> gpus,
                     const Assembler& assembler) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const auto uses_it = [&](Arch gpu) { return ptx_for(images, gpu) == i; };
    if (images[i].kind() == ImageKind::ptx && std::ranges::none_of(gpus, uses_it))
      assembler(images[i], images[i].target().value());
  }
}

/// The fatbins of host files as one image, without their host code.
Images container_images(const Request& request, const std::vector<Image>& files) {
  std::string fatbins;
  for (const Image& file : files) {
    const detail::Container* container = detail::container_of(file);
    if (container == nullptr) {
      throw InputError(file.name(), 0,
                       "of a target's several files, only objects and fatbins can be embedded "
                       "together; give each PTX file or cubin a target of its own");
    }
    fatbins += detail::part_of(*container, container->fatbins()).content();
  }
  if (fatbins.empty())
    throw InputError(files.front().name(), 0, "there is no device code to embed");
  const Image image = Image::from_string(std::move(fatbins), files.front().name());

  // A container was built for its own targets, so ARCHITECTURES and ASSEMBLE_FOR can only be
  // checked.
  std::vector<std::optional<Arch>> gpus(request.assemble_for.begin(), request.assemble_for.end());
  for (const Output& output : request.outputs) {
    if (output.arch && std::ranges::count(gpus, output.arch) == 0) gpus.push_back(output.arch);
  }
  if (gpus.empty()) gpus.emplace_back();
  for (const auto& gpu : gpus) {
    if (!request.options.relocatable) require_loads(image, gpu);
  }
  return {.images = {{"", image}}, .kernels = image.kernels()};
}

/// The GPUs for which PTX gets a cubin: those of ASSEMBLE_FOR, and the real ones of ARCHITECTURES.
std::vector<Arch> cubin_targets(const Request& request, const Image& ptx) {
  std::vector<Arch> gpus = request.assemble_for;
  for (const auto& [kind, arch] : request.outputs) {
    if (!arch || std::ranges::count(gpus, *arch) != 0) continue;
    std::string_view obstacle;
    if (kind == ImageKind::cubin && !detail::has_ptxas()) obstacle = "the toolkit has no ptxas";
    if (!ptx.target().value_or(*arch).ptx_runs_on(*arch))
      obstacle = "its .target does not run there";
    if (!obstacle.empty()) {
      std::cerr << support::format("ptxrt-embed: warning: {} gets no code for {}: {}\n", ptx.name(),
                                   to_string(*arch), obstacle);
    } else if (kind == ImageKind::cubin && !request.options.relocatable) {
      gpus.push_back(*arch);
    }
  }
  return gpus;
}

Images precompiled_images(const Request& request) {
  std::vector<Image> files;
  files.reserve(request.sources.size());
  for (const auto& path : request.sources) files.push_back(Image::read(path));
  const Image& image = files.front();
  if (files.size() > 1 || is_container(image.kind())) return container_images(request, files);
  if (image.kind() == ImageKind::lto_ir)
    throw InputError(image.name(), 0, "LTO-IR cannot be embedded; link it first");
  if (!request.options.relocatable) require_loads(image);
  std::vector<Image> images{image};
  const auto gpus =
      image.kind() == ImageKind::ptx ? cubin_targets(request, image) : std::vector<Arch>();
  add_cubins(images, gpus, [](const Image& ptx, Arch gpu) {
    ptxas_info();  // Throws if it is missing: nvJitLink's code can be far slower than the JIT's.
    return assemble(ptx, {.arch = gpu}).image;
  });
  Images result{.kernels = image.kernels()};
  for (Image& each : images) result.images.push_back({"", std::move(each)});
  return result;
}

Images compile_all(const Request& request) {
  const Source source = Source::read(request.sources.front());
  Images result;
  CompileOptions options;
  std::optional<Image> last;
  for (const auto& variant : request.variants) {
    options = options_for(request, variant);
    const Assembler assembler = [&](const Image& ptx, Arch gpu) {
      return detail::machine_code(source, options, ptx, gpu);
    };

    std::vector<Image> images;
    for (const Output& output : request.outputs) {
      options.output = output.kind;
      options.arch = output.arch;
      images.push_back(compile_and_report(request, source, options, result));
    }
    last = images.back();
    if (!options.relocatable) check_other_ptx(images, request.assemble_for, assembler);
    add_cubins(images, request.assemble_for, assembler);
    for (Image& image : images) result.images.push_back({variant, std::move(image)});
  }

  // Variants may differ in their C++ types, so the source's types are used only if there is one.
  result.kernels = request.variants.size() == 1 ? source_signatures(last.value(), source, options)
                                                : last.value().kernels();
  std::erase_if(result.kernels, [&](const Signature& kernel) {
    return std::ranges::any_of(result.images, [&](const VariantImage& built) {
      const auto& theirs = std::get<Image>(built.image).kernels();
      const auto found = std::ranges::find(theirs, kernel.name, &Signature::name);
      return found == theirs.end() || to_string(*found) != to_string(kernel);
    });
  });
  return result;
}

}  // namespace

CompileOptions options_for(const Request& request, const std::string& variant) {
  CompileOptions options = request.options;
  const Variant values = Variant::parse(variant);
  for (const auto& [name, value] : values.values()) options.defines[name] = value;
  return options;
}

Image compile_and_report(const Request& request, const Source& source,
                         const CompileOptions& options, Images& result) {
  const auto [image, report] = compile(source, options);
  for (const auto& diagnostic : report.diagnostics) std::cerr << diagnostic << '\n';
  if (request.warnings_are_errors &&
      std::ranges::count(report.diagnostics, Severity::warning, &Diagnostic::severity) != 0)
    throw Error(ErrorKind::compile,
                source.name + " has warnings, which this build treats as errors");
  result.headers.insert(report.headers.begin(), report.headers.end());
  return image;
}

Images make_images(const Request& request) {
  return request.sources.front().extension() == ".cu" ? compile_all(request)
                                                      : precompiled_images(request);
}

}  // namespace ptxrt::embed
