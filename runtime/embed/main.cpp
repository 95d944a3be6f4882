// ptxrt-embed: the build step behind ptxrt_add_kernels(). It compiles one file for each variant and
// target, and writes C++ that holds the images.
#include <iostream>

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

std::vector<Built> build(const Request& request) {
  if (request.source.extension() != ".cu") return {{"", Image::read(request.source)}};
  const Source source = Source::read(request.source);
  std::vector<Built> built;
  for (const auto& variant : request.variants) {
    CompileOptions options = request.options;
    for (const auto define : support::split(variant, ' ')) {
      if (!define.empty()) add_define(options, define);
    }
    for (const Output& output : request.outputs) {
      options.output = output.kind;
      options.arch = output.arch;
      const Compilation compiled = compile(source, options);
      for (const auto& diagnostic : compiled.report.diagnostics) std::cerr << diagnostic << '\n';
      built.push_back({variant, compiled.image});
    }
  }
  return built;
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
  return format(
      "{{{}, ptxrt::ImageKind::{}, {{{}, ptxrt::Arch::Scope({})}}, {{{}, {}}},\n{{{}, {}}}}}",
      literal(built.variant), to_string(image.kind()), arch.number, static_cast<int>(arch.scope),
      isa.major, isa.minor, literal(image.content()), image.content().size());
}

void run(const Request& request) {
  const auto built = build(request);
  const std::string stem = request.source.stem().string();
  const std::string function = stem + "_bundle";
  support::write_file(request.header, format("#pragma once\n#include <ptxrt/bundle.hpp>\n"
                                             "namespace {} {{ const ptxrt::Bundle& {}(); }}\n",
                                             request.name_space, function));
  support::write_file(
      std::filesystem::path(request.header).replace_extension(".cpp"),
      format("#include {}\n\nconst ptxrt::Bundle& {}::{}() {{\n"
             "static constexpr ptxrt::Bundle::Entry entries[] = {{\n{}}};\n"
             "static constexpr ptxrt::Bundle bundle({}, entries);\nreturn bundle;\n}}\n",
             literal(request.header.filename().string()), request.name_space, function,
             support::join(built, ",\n", entry), literal(stem)));
}

}  // namespace
}  // namespace ptxrt::embed

int main(int count, const char* const* arguments) {
  try {
    ptxrt::embed::run(ptxrt::embed::parse_request(std::span(arguments, count).subspan(1)));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "ptxrt-embed: " << error.what() << '\n';
    return 1;
  }
}
