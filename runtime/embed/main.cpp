// ptxrt-embed: the build step behind ptxrt_add_kernels(). It compiles one file for each variant and
// target, and writes C++ that holds the images, typed launchers, and the list of headers it read.
#include <algorithm>
#include <iostream>
#include <set>

#include "ptxrt/bind.hpp"
#include "ptxrt/inspect.hpp"
#include "ptxrt/variant.hpp"
#include "request.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::embed {
namespace {

using support::format;

struct Built {
  std::string variant;
  Image image;
};

struct Product {
  std::vector<Built> images{};
  std::vector<Signature> kernels{};  ///< Those to write launchers for.
  std::set<std::filesystem::path> headers{};
};

/// A broken file must fail the build, not its user's load. Assembling is skipped only where this
/// toolkit cannot judge the file.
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

Product embed_as_it_is(const Request& request) {
  const Image image = Image::read(request.source);
  if (image.kind() != ImageKind::ptx && image.kind() != ImageKind::cubin) {
    throw InputError(image.name(), 0, "only .cu files, PTX and cubins can be embedded");
  }
  if (!request.options.relocatable) require_assembles(image);
  return {{{"", image}}, image.kernels()};
}

Product compile_all(const Request& request) {
  const Source source = Source::read(request.source);
  Product product;
  CompileOptions options;
  for (const auto& variant : request.variants) {
    options = request.options;
    const Variant values = Variant::parse(variant);
    for (const auto& [name, value] : values.values()) options.defines[name] = value;
    for (const Output& output : request.outputs) {
      options.output = output.kind;
      options.arch = output.arch;
      const Compilation compiled = compile(source, options);
      for (const auto& diagnostic : compiled.report.diagnostics) std::cerr << diagnostic << '\n';
      // NVRTC does not look at inline PTX unless it goes on to machine code.
      if (output.kind == ImageKind::ptx && !options.relocatable) {
        CompileOptions onward = options;
        onward.output = ImageKind::cubin;
        onward.arch = compiled.report.arch;
        compile(source, onward);
      }
      product.headers.insert(compiled.report.headers.begin(), compiled.report.headers.end());
      product.images.push_back({variant, compiled.image});
    }
  }

  // Variants may differ in their C++ types, so the source is asked only where there is one.
  const Image& last = product.images.back().image;
  product.kernels =
      request.variants.size() == 1 ? source_signatures(last, source, options) : last.kernels();
  std::erase_if(product.kernels, [&](const Signature& kernel) {
    return std::ranges::any_of(product.images, [&](const Built& built) {
      const auto& theirs = built.image.kernels();
      const auto found = std::ranges::find(theirs, kernel.name, &Signature::name);
      return found == theirs.end() || to_string(*found) != to_string(kernel);
    });
  });
  return product;
}

/// A path as a makefile has it.
std::string for_make(const std::filesystem::path& path) {
  using support::replaced;
  return replaced(replaced(replaced(path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

/// A string literal, in pieces, for any bytes.
std::string literal(std::string_view bytes) {
  std::string text = "\"";
  std::size_t column = 0;
  for (const char c : bytes) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    text += plain ? std::string(1, c) : format("\\{:03o}", static_cast<unsigned char>(c));
    if (++column % 100 == 0) text += "\"\n\"";
  }
  return text + "\"";
}

std::string entry(const Built& built) {
  const Image& image = built.image;
  const Arch arch = image.target().value_or(Arch{});
  const Version isa = image.isa_version().value_or(Version{});
  const auto driver =
      image.kind() == ImageKind::cubin ? inspect(image).driver_needed : std::nullopt;
  return format(
      "{{{}, ptxrt::ImageKind::{}, {{{}, ptxrt::Arch::Scope({})}}, {{{}, {}}},\n{{{}, {}}}, {}}}",
      literal(built.variant), to_string(image.kind()), arch.number, static_cast<int>(arch.scope),
      isa.major, isa.minor, literal(image.content()), image.content().size(),
      driver.value_or(Version{}).major);
}

void run(const Request& request) {
  const Product product =
      request.source.extension() == ".cu" ? compile_all(request) : embed_as_it_is(request);
  const std::string stem = request.source.stem().string();
  const auto beside_header = [&](const char* extension) {
    return std::filesystem::path(request.header).replace_extension(extension);
  };
  support::write_file(request.header,
                      binding_header(product.kernels, {stem, request.name_space, true}));
  support::write_file(
      beside_header(".cpp"),
      format("#include {}\n\nconst ptxrt::Bundle& {}{}{}::bundle() {{\n"
             "static constexpr ptxrt::Bundle::Entry entries[] = {{\n{}}};\n"
             "static constexpr ptxrt::Bundle embedded({}, entries);\nreturn embedded;\n}}\n",
             '"' + request.header.filename().string() + '"', request.name_space,
             request.name_space.empty() ? "" : "::", binding_class_name(stem),
             support::join(product.images, ",\n", entry), literal(stem)));
  support::write_file(beside_header(".d"),
                      format("{}: {} {}\n", for_make(request.header), for_make(request.source),
                             support::join(product.headers, " ", for_make)));
}

}  // namespace
}  // namespace ptxrt::embed

int main(int count, const char* const* arguments) {
  try {
    // A build leaves the home folder alone, so it uses only a cache that it is pointed to.
    if (!ptxrt::support::environment("PTXRT_CACHE_DIR")) {
      ptxrt::set_default_cache(ptxrt::Cache::in_memory());
    }
    ptxrt::embed::run(ptxrt::embed::parse_request(std::span(arguments, count).subspan(1)));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "ptxrt-embed: " << error.what() << '\n';
    return 1;
  }
}
