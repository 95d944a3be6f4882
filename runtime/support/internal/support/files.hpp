#pragma once

#include <cstdio>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/activity.hpp"

namespace ptxrt::support {

struct FileCloser {
  void operator()(std::FILE* file) const;
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// A file or a pipe, read piece by piece. Failures are InputErrors that name it and the cause.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Fills `buffer`, unless the file ends first, and returns the number of bytes read.
  std::size_t read(std::span<char> buffer);

  /// The file's size in bytes; nothing for a pipe.
  [[nodiscard]] std::optional<std::size_t> size() const;

 private:
  std::filesystem::path path_;
  File file_;
  Activity reading_;
};

/// ".ptx" for "K.PTX".
std::string extension_of(const std::filesystem::path& path);

/// Whether there is a regular file at `path`.
bool is_file(const std::filesystem::path& path);

/// The working folder; empty if it has been removed.
std::filesystem::path working_folder();

/// The whole file. One larger than `limit_bytes` is refused, unread if its size is known.
std::string read_file(const std::filesystem::path& path,
                      std::size_t limit_bytes = std::numeric_limits<std::size_t>::max());

/// Replaces a file all at once or not at all: until commit(), what is written goes to a temporary
/// file beside it. Devices, pipes and /dev/stdout, which cannot be replaced, are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile(OutputFile&&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

  /// The temporary file, which other processes may write parts of before commit(). Empty for a
  /// device or a pipe.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path destination_;  ///< `path_` with links followed.
  std::filesystem::path temporary_;
  File file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new private folder, removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// For a program that is about to be killed: removes what every OutputFile and TemporaryFolder has
/// left unfinished. From then on, a thread that makes or ends one waits for ever.
void abandon_temporaries();

/// The value of an environment variable; nothing if it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace ptxrt::support
