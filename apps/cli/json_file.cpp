#include "json_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

std::string read_maybe_compressed(const std::string& path, std::size_t limit_bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError(path, 0, support::format("cannot read: {}", std::strerror(errno)));
  constexpr unsigned chunk_bytes = 1U << 18U;
  std::string text;
  for (int count = 1; count > 0;) {
    const std::size_t before = text.size();
    text.resize(before + chunk_bytes);
    count = gzread(file.get(), &text[before], chunk_bytes);
    text.resize(before + std::max(count, 0));
    if (text.size() > limit_bytes)
      throw InputError(path, 0, "the JSON is larger than " + support::human_bytes(limit_bytes));
  }
  int status = Z_OK;
  std::string_view reason = gzerror(file.get(), &status);
  support::consume(reason, path + ": ");
  if (status != Z_OK) throw InputError(path, 0, support::format("cannot read: {}", reason));
  return text;
}

}  // namespace

Json read_json_file(const std::string& path, std::size_t limit_bytes,
                    const std::function<void(const std::string&, const Json&)>& consume) {
  // The parser is quadratic in the keys of an object, and in the objects of an array.
  constexpr std::size_t max_parts = 20'000;
  constexpr int max_depth = 32;

  std::string top_key;
  std::size_t parts = 0;
  std::size_t parts_before = 0;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > max_depth) throw InputError(path, 0, "the JSON is nested too deeply");
    if (event == key && depth == 1) top_key = parsed;
    if (event == object_start && depth == 2) parts_before = parts;
    if ((event == key || event == object_start) && ++parts > max_parts)
      throw InputError(path, 0, support::format("the JSON has more than {} keys", max_parts));
    if (event != object_end || depth != 2 || !consume) return true;
    consume(top_key, parsed);
    parts = parts_before;
    return false;
  };
  try {
    return Json::parse(support::without_byte_order_mark(read_maybe_compressed(path, limit_bytes)),
                       watch);
  } catch (const Json::exception& error) {
    std::string_view reason = error.what();
    support::take_until(reason, ']');
    throw InputError(path, 0, "not JSON:" + support::excerpt(reason, 200));
  }
}

bool JsonField::has(const std::string& key) const {
  return json_->contains(key) && !(*json_)[key].is_null();
}

JsonField JsonField::operator[](const std::string& key) const {
  if (!has(key)) refuse(support::format("lacks \"{}\"", key));
  return {(*json_)[key], *file_, path_.empty() ? key : path_ + "." + key};
}

std::vector<JsonField> JsonField::items(const std::string& key) const {
  std::vector<JsonField> all;
  if (!has(key)) return all;
  const JsonField array = (*this)[key];
  if (!array.json().is_array()) array.refuse("must be an array");
  for (const Json& item : array.json())
    all.emplace_back(item, *file_, support::format("{}[{}]", array.path_, all.size()));
  return all;
}

std::string JsonField::text() const {
  if (!json_->is_string()) refuse("must be a string");
  return *json_;
}

std::string JsonField::text_or(const std::string& key, const char* otherwise) const {
  return has(key) ? (*this)[key].text() : otherwise;
}

double JsonField::number() const {
  if (!json_->is_number()) refuse("must be a number");
  return *json_;
}

std::string JsonField::as_written() const { return json_->is_string() ? text() : json_->dump(); }

void JsonField::refuse(std::string_view problem) const {
  throw InputError(*file_, 0,
                   support::format("{} {}", path_.empty() ? "the file" : path_, problem));
}

}  // namespace ptxrt::cli
