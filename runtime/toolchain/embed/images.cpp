#include "images.hpp"

#include <algorithm>
#include <functional>
#include <iostream>

#include "ptxrt/toolchain/bind.hpp"
#include "ptxrt/toolchain/inspect.hpp"
#include "ptxrt/toolchain/link.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::embed {
namespace {

bool has_ptxas() {
  try {
    return !ptxas_info().path.empty();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    return false;
  }
}

/// Throws unless PTX assembles. If this toolkit is too old to tell, it only warns.
void require_assembles(const Image& image) {
  if (image.kind() != ImageKind::ptx) return;
  try {
    const CheckResult result = check(image);
    if (result.ok) return;
    throw Error(ErrorKind::compile, image.name() + " would not load",
                result.inspection.diagnostics);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    std::cerr << "ptxrt-embed: warning: " << error.what() << '\n';
  }
}

/// Makes a cubin of PTX, for a GPU that can run it.
using Assembler = std::function<Image(const Image& ptx, Arch gpu)>;

/// For each GPU, adds the cubin of the PTX that a load there would choose: the newest that runs.
void add_cubins(std::vector<Image>& images, std::span<const Arch> gpus,
                const Assembler& assembler) {
  for (const Arch gpu : gpus) {
    std::optional<Image> best;
    for (const Image& image : images) {
      const auto target = image.target();
      const bool runs = image.kind() == ImageKind::ptx && target && target->ptx_runs_on(gpu);
      if (runs && (!best || best->target() < target)) best = image;
    }
    if (best) images.push_back(assembler(*best, gpu));
  }
}

/// The cubin of `ptx`, which NVRTC made from `source`. ptxas alone takes a third of the time of
/// another compile. NVRTC steps in where ptxas is missing, and to name the source line of an error.
Image machine_code(const Source& source, CompileOptions options, const Image& ptx, Arch gpu) {
  options.output = ImageKind::cubin;
  options.arch = ptx.target().value().number == gpu.number ? ptx.target() : gpu;
  if (!has_ptxas()) return compile(source, options).image;
  try {
    return assemble(ptx, {.arch = gpu}).image;
  } catch (const CompileError&) {
    compile(source, options);
    throw;
  }
}

Images precompiled_images(const Request& request) {
  const Image image = Image::read(request.source);
  if (image.kind() != ImageKind::ptx && image.kind() != ImageKind::cubin) {
    throw InputError(image.name(), 0, "only .cu files, PTX and cubins can be embedded");
  }
  if (!request.options.relocatable) require_assembles(image);
  std::vector<Image> images{image};
  add_cubins(images, request.assemble_for, [](const Image& ptx, Arch gpu) {
    ptxas_info();  // Throws if it is missing: nvJitLink's code can be far slower than the JIT's.
    return assemble(ptx, {.arch = gpu}).image;
  });
  Images result{.kernels = image.kernels()};
  for (Image& each : images) result.images.push_back({"", std::move(each)});
  return result;
}

Images compile_all(const Request& request) {
  const Source source = Source::read(request.source);
  Images result;
  CompileOptions options;
  std::optional<Image> last;
  for (const auto& variant : request.variants) {
    options = request.options;
    const Variant values = Variant::parse(variant);
    for (const auto& [name, value] : values.values()) options.defines[name] = value;
    const Assembler assembler = [&](const Image& ptx, Arch gpu) {
      return machine_code(source, options, ptx, gpu);
    };

    std::vector<Image> images;
    for (const Output& output : request.outputs) {
      options.output = output.kind;
      options.arch = output.arch;
      const Compilation compiled = compile(source, options);
      for (const auto& diagnostic : compiled.report.diagnostics) std::cerr << diagnostic << '\n';
      // NVRTC does not look at inline PTX unless it goes on to machine code.
      if (output.kind == ImageKind::ptx && !options.relocatable)
        assembler(compiled.image, compiled.report.arch);
      result.headers.insert(compiled.report.headers.begin(), compiled.report.headers.end());
      images.push_back(compiled.image);
    }
    last = images.back();
    add_cubins(images, request.assemble_for, assembler);
    for (Image& image : images) result.images.push_back({variant, std::move(image)});
  }

  // Variants may differ in their C++ types, so the source's types are used only if there is one.
  result.kernels = request.variants.size() == 1 ? source_signatures(last.value(), source, options)
                                                : last.value().kernels();
  std::erase_if(result.kernels, [&](const Signature& kernel) {
    return std::ranges::any_of(result.images, [&](const VariantImage& built) {
      const auto& theirs = built.image.kernels();
      const auto found = std::ranges::find(theirs, kernel.name, &Signature::name);
      return found == theirs.end() || to_string(*found) != to_string(kernel);
    });
  });
  return result;
}

}  // namespace

Images make_images(const Request& request) {
  return request.source.extension() == ".cu" ? compile_all(request) : precompiled_images(request);
}

}  // namespace ptxrt::embed
