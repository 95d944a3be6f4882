// Reads JSON files that other tools wrote.
#pragma once

#include "json.hpp"

namespace ptxrt::cli {

/// Parses a file, which may be compressed with gzip. Each object in an array at the top, as in
/// {"results": [{...}]}, goes to `consume` if that is set, and is not kept.
Json read_json_file(const std::string& path, std::size_t limit_bytes,
                    const std::function<void(const std::string& key, const Json&)>& consume = {});

/// A part of a JSON file. Each accessor throws an InputError that names the part.
class JsonField {
 public:
  JsonField(const Json& json, const std::string& file, std::string path = {})
      : json_(&json), file_(&file), path_(std::move(path)) {}

  /// Whether this is an object with that key, and its value is not null.
  [[nodiscard]] bool has(const std::string& key) const;
  JsonField operator[](const std::string& key) const;

  /// The elements of the array under `key`; none if there is no such key.
  [[nodiscard]] std::vector<JsonField> items(const std::string& key) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text_or(const std::string& key, const char* otherwise) const;
  [[nodiscard]] double number() const;

  /// A string's text, or any other value as JSON.
  [[nodiscard]] std::string as_written() const;

  [[nodiscard]] const Json& json() const { return *json_; }

  /// For messages, as in "job.json: General.Name".
  [[nodiscard]] std::string origin() const { return *file_ + ": " + path_; }
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  const Json* json_;
  const std::string* file_;
  std::string path_;
};

}  // namespace ptxrt::cli
