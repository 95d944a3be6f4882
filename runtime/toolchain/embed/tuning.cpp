#include "tuning.hpp"

#include <algorithm>
#include <iostream>

#include "compile/code_digest.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::embed {
namespace {

/// Those of the request's variants that are part of a winner. If it lists none, the winners.
std::vector<std::string> winning_variants(const Request& request) {
  std::vector<std::string> variants;
  const auto add = [&](const std::string& variant) {
    if (std::ranges::count(variants, variant) == 0) variants.push_back(variant);
  };
  for (const std::string& listed : request.variants) {
    for (const Winner& winner : request.winners) {
      if (winner.variant.includes(Variant::parse(listed)))
        add(listed.empty() ? to_string(winner.variant) : listed);
    }
  }
  return variants;
}

}  // namespace

std::string code_digest_of(const Request& request) {
  const std::filesystem::path& file = request.sources.front();
  if (file.extension() == ".cu") return detail::code_digest(Source::read(file), request.options);
  if (request.sources.size() > 1) return {};
  const Image image = Image::read(file);
  return is_container(image.kind()) ? "" : detail::code_digest({image.content()});
}

std::string apply_tuning(Request& request, const std::string& code_digest) {
  if (request.tuning.empty()) {
    if (request.winners_only) throw Error(ErrorKind::usage, "WINNERS_ONLY needs TUNING");
    return {};
  }
  std::erase_if(request.winners, [&](const Winner& winner) {
    return !winner.code_digest.empty() && !code_digest.empty() && winner.code_digest != code_digest;
  });
  const std::string source = request.sources.front();
  if (request.winners.empty()) {
    const std::string problem = support::format(
        "{} has no winner for {} with these DEFINES and OPTIONS; if either has changed, tune again",
        request.tuning.string(), source);
    if (request.winners_only) throw Error(ErrorKind::usage, problem);
    std::cerr << "ptxrt-embed: warning: " << problem << '\n';
  }
  if (request.winners_only) request.variants = winning_variants(request);
  if (request.variants.empty()) {
    throw Error(ErrorKind::usage, support::format("none of the VARIANTS of {} has won in {}",
                                                  source, request.tuning.string()));
  }
  return support::without_byte_order_mark(support::read_file(request.tuning));
}

}  // namespace ptxrt::embed
