#include "fuzz/readers.hpp"

#include <algorithm>

#include "fuzz/invariants.hpp"
#include "ptxrt/inspect.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/body.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "ptxrt/ptx/text.hpp"

namespace ptxrt::test {
namespace {

void exercise(const std::vector<Signature>& kernels) {
  for (const auto& kernel : kernels) {
    require(to_string(kernel).ends_with(')'), "a signature prints");
    require(plain_name(kernel.demangled).size() <= kernel.demangled.size(),
            "a plain name is a part");
  }
}

}  // namespace

bool exercise_ptx(std::string_view bytes) {
  return accepted("input", [&] {
    const std::string text = ptx::clean(std::string(bytes), "input");
    require(
        std::ranges::all_of(text, [](unsigned char c) { return c != 0 && c != '\r' && c < 0x80; }),
        "cleaned text is plain ASCII");
    const ptx::Outline outline = ptx::parse_outline(text, "input");
    exercise(ptx::signatures(outline));

    auto diagnostics = ptx::obstacles(outline, "input", {80, Version{12, 2}});
    diagnostics.push_back({.file = "input", .line = text.size() % 50});
    ptx::annotate(diagnostics, "input", text, outline);
    for (const auto& routine : outline.routines) ptx::parse_body(routine, "input");
    for (const auto& variable : outline.variables) {
      if (!variable.initializer.empty()) ptx::parse_initializer(variable, "input");
    }
  });
}

bool exercise_log(std::string_view bytes) {
  const CompilerLog log = parse_compiler_log(bytes, "input");
  for (const auto& diagnostic : log.diagnostics) {
    require(to_string(diagnostic).find('\x1B') == std::string::npos,
            "no control codes get through");
  }
  for (const auto& kernel : log.kernels)
    require(!describe_usage(kernel).empty(), "a kernel has figures");
  return std::ranges::any_of(log.kernels, [](const KernelResources& kernel) {
    return kernel.registers.has_value() && kernel.spill_bytes.has_value();
  });
}

bool exercise_binary(std::string_view bytes) {
  return accepted("input", [&] {
    if (identify(bytes) == ImageKind::fatbin) {
      require(!read_fatbin(bytes, "input").empty(), "a fatbin has entries");
      return;
    }
    const Cubin cubin = read_cubin(bytes, "input");
    require(cubin.size <= bytes.size(), "a cubin lies within its bytes");
    exercise(cubin.kernels);
  });
}

bool exercise_container(std::string_view bytes) {
  try {
    const Image file = Image::from_string(std::string(bytes), "input");
    const auto entries = file.entries();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const Image image = file.extract(i);
      require(image.kind() == entries[i].kind || entries[i].kind == ImageKind::lto_ir,
              "an image is what its entry says");
    }
    exercise(file.kernels());
    const Inspection inspection = inspect(
        file, {.arch = 80, .signatures_only = true, .driver = Version{12, 2}, .every_image = true});
    require(inspection.images.size() == entries.size(), "inspect lists every image");
    return true;
  } catch (const InputError& error) {
    require(error.file().starts_with("input"), "an error names the file");
    return false;
  }
}

}  // namespace ptxrt::test
