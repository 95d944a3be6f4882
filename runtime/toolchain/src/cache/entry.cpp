#include "cache/entry.hpp"

#include "support/strings.hpp"

namespace ptxrt::cache {
namespace {

constexpr std::string_view first_line = "ptxrt cache 1\n";

std::string checksum(const std::string& file_name, std::string_view body) {
  return to_bytes(key_of("checksum", file_name, Digest::of(body)));
}

}  // namespace

std::string encode(const std::string& file_name, const Entry& entry) {
  const std::string body = to_bytes(entry);
  return std::string(first_line) + checksum(file_name, body) + body;
}

std::optional<Entry> decode(const std::string& file_name, std::string_view bytes) {
  if (!support::consume(bytes, first_line) || bytes.size() < sizeof(Digest)) return std::nullopt;
  const std::string_view body = bytes.substr(sizeof(Digest));
  if (!bytes.starts_with(checksum(file_name, body))) return std::nullopt;
  try {
    Entry entry;
    Reader{body}(entry);
    return entry;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace ptxrt::cache
