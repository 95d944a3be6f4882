// ptxrt-embed: the build step behind ptxrt_add_kernels(). For one source file, it writes C++
// that holds its images and typed launchers, and the list of headers that it read.
#include <zstd.h>

#include <iostream>

#include "deferred.hpp"
#include "images.hpp"
#include "ptxrt/toolchain/bind.hpp"
#include "ptxrt/toolchain/inspect.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "tuning.hpp"

namespace ptxrt::embed {
namespace {

using support::format;

/// A path, escaped for a makefile.
std::string for_make(const std::filesystem::path& path) {
  using support::replaced;
  return replaced(replaced(replaced(path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

/// A string literal, in pieces, for any bytes.
std::string literal(std::string_view bytes) {
  std::string text = "\"";
  std::size_t column = 0;
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      text += static_cast<char>(byte);
    } else {
      text += '\\';
      for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + (byte >> shift) % 8);
    }
    if (++column % 100 == 0) text += "\"\n\"";
  }
  return text + "\"";
}

std::string compressed(std::string_view bytes) {
  constexpr int level = 9;  // Higher levels save a tenth more, and take ten times as long.
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

/// As Bundle::Entry, which is in a layer above this tool.
struct Entry {
  std::string variant;
  ImageKind kind;
  Arch arch;
  Version isa;
  std::string content;
  int cuda_major;
  std::size_t uncompressed_bytes;
  bool is_deferred;
};

std::string initialiser(const Entry& entry) {
  return format(
      "{{{}, ptxrt::ImageKind::{}, {{{}, ptxrt::Arch::Scope({})}}, {{{}, {}}},\n{{{}, {}}}, {}, "
      "{}, {}}}",
      literal(entry.variant), to_string(entry.kind), entry.arch.number,
      static_cast<int>(entry.arch.scope), entry.isa.major, entry.isa.minor, literal(entry.content),
      entry.content.size(), entry.cuda_major, entry.uncompressed_bytes, entry.is_deferred);
}

std::string entry_of(const VariantImage& built, bool compress) {
  if (const auto* deferred = std::get_if<DeferredImage>(&built.image)) {
    return initialiser({built.variant, deferred->kind, deferred->arch, deferred->isa,
                        deferred->recipe, deferred->cuda_major, 0, true});
  }
  const auto& image = std::get<Image>(built.image);
  const auto driver =
      image.kind() == ImageKind::cubin ? inspect(image).driver_needed : std::nullopt;
  return initialiser({built.variant, image.kind(), image.target().value_or(Arch{}),
                      image.isa_version().value_or(Version{}),
                      compress ? compressed(image.content()) : std::string(image.content()),
                      driver.value_or(Version{}).major, compress ? image.content().size() : 0,
                      false});
}

void run(Request request) {
  // A build leaves the home folder alone, so it uses only a cache that it is pointed to.
  if (!support::environment("PTXRT_CACHE_DIR"))
    set_default_cache(request.cache.empty() ? Cache::in_memory()
                                            : Cache({.folder = request.cache}));

  const std::string digest = code_digest_of(request);
  const std::string tuning = apply_tuning(request, digest);
  const Images made =
      request.scope ? make_images_for(request, *request.scope) : make_images(request);
  const std::string& stem = request.stem;
  const std::string class_name =
      request.class_name.empty() ? binding_class_name(stem) : request.class_name;
  const auto beside_header = [&](const char* extension) {
    return std::filesystem::path(request.header).replace_extension(extension);
  };
  const auto entry = [&](const VariantImage& built) { return entry_of(built, request.compress); };
  support::write_file(request.header,
                      binding_header(made.kernels, {stem, request.name_space, true, class_name}));
  support::write_file(
      beside_header(".cpp"),
      format("#include {}\n\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
             "const ptxrt::Bundle& {}{}{}::bundle() {{\n"
             "static constexpr ptxrt::Bundle::Entry entries[] = {{\n{}}};\n"
             "static constexpr ptxrt::Bundle embedded({}, entries, {}, {{{}, {}}});\nreturn "
             "embedded;\n}}\n",
             '"' + request.header.filename().string() + '"', request.name_space,
             request.name_space.empty() ? "" : "::", class_name,
             support::join(made.images, ",\n", entry), literal(stem), literal(digest),
             literal(tuning), tuning.size()));
  support::write_file(beside_header(".d"), format("{}: {} {}\n", for_make(request.header),
                                                  support::join(request.sources, " ", for_make),
                                                  support::join(made.headers, " ", for_make)));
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
