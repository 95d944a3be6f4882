#include "npy_blocks.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "matrix/files.hpp"
#include "matrix/numbers.hpp"
#include "messages.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

class MpiFile {
 public:
  MpiFile(const std::filesystem::path& path, std::string name, int mode)
      : name_(std::move(name)), action_(mode == MPI_MODE_RDONLY ? "read" : "write") {
    constexpr const char* advice = "; every rank must be able to reach a .npy file";
    std::string for_mpi = path;
    // ROMIO takes what precedes a colon for the type of the file system, and Open MPI's own layer
    // knows no such prefix. Both accept the name of an open descriptor.
    if (for_mpi.find(':') != std::string::npos) {
      alias_.reset(std::fopen(path.c_str(), mode == MPI_MODE_RDONLY ? "rbe" : "r+be"));
      if (!alias_) fail(std::generic_category().message(errno) + advice);
      for_mpi = support::format("/proc/self/fd/{}", fileno(alias_.get()));
    }
    const int code = MPI_File_open(MPI_COMM_SELF, for_mpi.c_str(), mode, MPI_INFO_NULL, &file_);
    if (code != MPI_SUCCESS) fail(mpi::messages::describe(code) + advice);
  }
  MpiFile(const MpiFile&) = delete;
  MpiFile(MpiFile&&) = delete;
  MpiFile& operator=(const MpiFile&) = delete;
  MpiFile& operator=(MpiFile&&) = delete;
  ~MpiFile() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
  }

  [[nodiscard]] std::size_t size() const {
    MPI_Offset bytes = 0;
    check(MPI_File_get_size(file_, &bytes));
    return bytes;
  }

  void read(std::size_t offset, std::span<std::byte> bytes) const {
    transfer(MPI_File_read_at, offset, bytes);
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) const {
    transfer(MPI_File_write_at, offset, bytes);
  }

  /// Closes the file. A network file system may report a failed write only here.
  void close() { check(MPI_File_close(&file_)); }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(name_, 0, support::format("cannot {}: {}", action_, cause));
  }

 private:
  void check(int code) const {
    if (code != MPI_SUCCESS) fail(mpi::messages::describe(code));
  }

  /// Open MPI calls a transfer that stops short a success, and leaves the cause in errno.
  template <class Call, class Byte>
  void transfer(Call call, std::size_t offset, std::span<Byte> bytes) const {
    while (!bytes.empty()) {
      MPI_Status status{};
      errno = 0;
      const int code = call(file_, static_cast<MPI_Offset>(offset), bytes.data(),
                            static_cast<int>(bytes.size()), MPI_BYTE, &status);
      const int cause = errno;
      int done = 0;
      if (code == MPI_SUCCESS) MPI_Get_count(&status, MPI_BYTE, &done);
      if (done <= 0 && cause != 0) fail(std::generic_category().message(cause));
      check(code);
      if (done <= 0) fail("the file ends too soon");
      offset += done;
      bytes = bytes.subspan(done);
    }
  }

  std::string name_;
  std::string_view action_;
  support::File alias_;  ///< Open only where MPI knows the file by its descriptor.
  MPI_File file_ = MPI_FILE_NULL;
};

/// Elements of a block that are contiguous in the file.
struct FileRange {
  std::size_t file_offset;
  std::size_t first;  ///< The position of the first element in the block, in the file's order.
  std::size_t count;
};

/// Visits the block's contiguous ranges, none of which is longer than one MPI message.
void for_each_range(const matrix::NpyHeader& header, mpi::Block block,
                    const std::function<void(const FileRange&)>& visit) {
  if (header.column_major) block = {block.first_column, block.first_row, block.columns, block.rows};
  const std::size_t pitch = header.column_major ? header.rows : header.columns;
  const std::size_t unbroken = block.columns == pitch ? block.size() : block.columns;
  const std::size_t most = mpi::messages::piece_bytes / header.type.bytes;
  for (std::size_t done = 0; done < block.size();) {
    const std::size_t element = (block.first_row + done / block.columns) * pitch +
                                block.first_column + done % block.columns;
    const std::size_t count = std::min(most, unbroken - done % unbroken);
    visit({header.data_offset + element * header.type.bytes, done, count});
    done += count;
  }
}

void require_room_for(const std::string& path, const mpi::Block& block, matrix::ElementType type) {
  const std::size_t memory_bytes = matrix::host_memory_bytes();
  if (block.size() <= memory_bytes / type.bytes) return;
  throw InputError(path, 0,
                   support::format("a block of {} x {} values of {} takes {}, but the memory holds "
                                   "{}: use more machines",
                                   block.rows, block.columns, type.name(),
                                   support::human_bytes(block.size() * type.bytes),
                                   support::human_bytes(memory_bytes)));
}

/// Converts one range of `stored` elements into `values`. Returns whether a value was rounded.
template <class T>
bool convert_range(const std::string& path, const matrix::NpyHeader& header,
                   const mpi::Block& block, const FileRange& range, const char* stored,
                   matrix::Matrix<T>& values) {
  const std::size_t line = header.column_major ? block.rows : block.columns;
  bool has_rounded = false;
  for (std::size_t i = 0; i < range.count; ++i) {
    std::size_t row = (range.first + i) / line;
    std::size_t column = (range.first + i) % line;
    if (header.column_major) std::swap(row, column);
    const long double value = matrix::decode_npy_element(stored + i * header.type.bytes, header);
    const matrix::NumberProblem problem = matrix::narrow(value, values(row, column));
    has_rounded = has_rounded || (values(row, column) != value && !std::isnan(value));
    if (problem == matrix::NumberProblem::none) continue;
    throw InputError(path, 0,
                     support::format("{:.20g} at row {}, column {} (from 0) does not fit in {}",
                                     value, block.first_row + row, block.first_column + column,
                                     matrix::type_name<T>()));
  }
  return has_rounded;
}

/// Reads a whole block into `values`. Returns whether a value was rounded.
template <class T>
bool fill_block(const MpiFile& file, const std::string& path, const matrix::NpyHeader& header,
                const mpi::Block& block, matrix::Matrix<T>& values) {
  const bool is_as_in_memory = header.type == matrix::ElementType::of<T>() &&
                               !header.column_major && header.byte_order == std::endian::native;
  std::vector<char> stored;
  bool has_rounded = false;
  for_each_range(header, block, [&](const FileRange& range) {
    if (is_as_in_memory) {
      return file.read(range.file_offset,
                       std::as_writable_bytes(std::span(&values.values[range.first], range.count)));
    }
    stored.resize(range.count * header.type.bytes);
    file.read(range.file_offset, std::as_writable_bytes(std::span(stored)));
    has_rounded |= convert_range(path, header, block, range, stored.data(), values);
  });
  return has_rounded;
}

}  // namespace

template <class T>
matrix::Matrix<T> read_npy_block(const std::string& path, const matrix::NpyHeader& header,
                                 const mpi::Block& block, bool* has_rounded) {
  const MpiFile file(path, path, MPI_MODE_RDONLY);
  if (const std::size_t size = header.data_offset + header.data_bytes(); file.size() != size) {
    file.fail(support::format("it has {} bytes here, but rank 0 found {}", file.size(), size));
  }
  require_room_for(path, block, matrix::ElementType::of<T>());
  matrix::Matrix<T> values(block.rows, block.columns);
  if (fill_block(file, path, header, block, values) && has_rounded != nullptr) *has_rounded = true;
  return values;
}

template matrix::Matrix<float> read_npy_block(const std::string&, const matrix::NpyHeader&,
                                              const mpi::Block&, bool*);
template matrix::Matrix<double> read_npy_block(const std::string&, const matrix::NpyHeader&,
                                               const mpi::Block&, bool*);

void write_npy_header(const std::filesystem::path& path, const std::string& name,
                      const matrix::NpyHeader& header) {
  const std::string bytes = matrix::build_npy_header(header);
  MpiFile file(path, name, MPI_MODE_WRONLY);
  file.write(0, std::as_bytes(std::span(bytes)));
  file.close();
}

void write_npy_block(const std::filesystem::path& path, const std::string& name,
                     const matrix::NpyHeader& header, const mpi::Block& block,
                     std::span<const std::byte> elements) {
  MpiFile file(path, name, MPI_MODE_WRONLY);
  for_each_range(header, block, [&](const FileRange& range) {
    file.write(range.file_offset,
               elements.subspan(range.first * header.type.bytes, range.count * header.type.bytes));
  });
  file.close();
}

}  // namespace ptxrt::cli
