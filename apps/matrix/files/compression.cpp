#include "compression.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::matrix {
namespace {

using support::format;

[[noreturn]] void refuse_oversized(const ReadState& state) {
  state.fail({}, format("it decompresses to more than the limit of {}: decompress it first",
                        support::human_bytes(state.decompressed_limit_bytes())));
}

/// Runs zlib over `input`, which has gzip's framing or none, and gives `consume` each piece.
void inflate_chunks(std::string_view input, bool is_gzip, const ReadState& state,
                    const std::function<void(std::string_view)>& consume) {
  z_stream stream{};
  if (inflateInit2(&stream, is_gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);

  std::string chunk(std::size_t{1} << 18U, '\0');
  for (;;) {
    const auto offered = static_cast<uInt>(std::min(input.size(), chunk.size()));
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) state.fail({}, "the compressed data is cut short");
    if (status != Z_OK && status != Z_STREAM_END) {
      state.fail({}, format("the compressed data is damaged: {}",
                            stream.msg != nullptr ? stream.msg : zError(status)));
    }
    input.remove_prefix(offered - stream.avail_in);
    consume({chunk.data(), chunk.size() - stream.avail_out});
    if (status != Z_STREAM_END) continue;
    // Another gzip member may follow, or zeros that fill a block.
    if (!is_gzip || input.find_first_not_of('\0') == std::string_view::npos) return;
    inflateReset(&stream);
  }
}

std::string inflated(std::string_view input, bool is_gzip, const ReadState& state) {
  const support::Activity activity("decompressing", state.path().native());
  // The first pass only measures, so that an oversized file is refused before it takes any memory.
  std::size_t size = 0;
  inflate_chunks(input, is_gzip, state, [&](std::string_view chunk) {
    size += chunk.size();
    if (size > state.decompressed_limit_bytes()) refuse_oversized(state);
  });
  std::string output;
  output.reserve(size);
  inflate_chunks(input, is_gzip, state, [&](std::string_view chunk) { output += chunk; });
  return output;
}

/// Finds the one member of a ZIP archive. The offsets are those of PKWARE's APPNOTE, section 4.3.
class NpzArchive {
 public:
  NpzArchive(std::string bytes, const ReadState& state) : bytes_(std::move(bytes)), state_(state) {}

  std::string take_only_member() {
    constexpr std::size_t stored = 0;
    const std::size_t entry = find_only_entry();
    const std::size_t method = field(entry + 10, 2);
    const std::size_t checksum = field(entry + 16, 4);
    const std::size_t size = member_size(entry);
    const std::size_t start = 30 + field(26, 2) + field(28, 2);
    if (start > entry || (method == stored && size > entry - start)) refuse_damaged();

    if (method == stored) {
      bytes_.resize(start + size);
      bytes_.erase(0, start);
    } else if (method == Z_DEFLATED) {
      if (size > state_.decompressed_limit_bytes()) refuse_oversized(state_);
      bytes_ = inflated(std::string_view(bytes_).substr(start, entry - start), false, state_);
    } else {
      state_.fail({}, format("the archive uses compression method {}, not deflate", method));
    }
    if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes_.data()), bytes_.size()) != checksum)
      state_.fail({}, "the archive is damaged: the array's checksum is wrong");
    return std::move(bytes_);
  }

 private:
  [[noreturn]] void refuse_damaged() const {
    state_.fail({}, "the archive is damaged or cut short");
  }

  /// The little-endian integer of `width` bytes at `offset`.
  [[nodiscard]] std::size_t field(std::size_t offset, std::size_t width) const {
    if (offset + width > bytes_.size()) refuse_damaged();
    std::size_t value = 0;
    while (width-- > 0) value = value << 8U | static_cast<unsigned char>(bytes_[offset + width]);
    return value;
  }

  /// The offset of the member's entry in the central directory.
  [[nodiscard]] std::size_t find_only_entry() const {
    if (!bytes_.starts_with("PK")) state_.fail({}, "not an .npz archive: it must start with PK");
    const std::size_t end_record = bytes_.rfind("PK\5\6");
    if (end_record == std::string::npos) refuse_damaged();
    if (const std::size_t count = field(end_record + 10, 2); count != 1) {
      state_.fail({}, format("the archive holds {} arrays, and only one is read: save the matrix "
                             "alone, as a dense array",
                             count));
    }
    const std::size_t entry = bytes_.rfind("PK\1\2", end_record);
    if (entry == std::string::npos) refuse_damaged();
    return entry;
  }

  /// The member's decompressed size. A size past 32 bits comes first in the ZIP64 extra field,
  /// after the name.
  [[nodiscard]] std::size_t member_size(std::size_t entry) const {
    const std::size_t size = field(entry + 24, 4);
    if (size != 0xFFFFFFFFU) return size;
    std::size_t extra = entry + 46 + field(entry + 28, 2);
    while (field(extra, 2) != 1) extra += 4 + field(extra + 2, 2);
    return field(extra + 4, 8);
  }

  std::string bytes_;
  const ReadState& state_;
};

}  // namespace

std::string gunzip(ByteSource source, const ReadState& state) {
  std::string bytes;
  state.append_rest(source, bytes);
  if (!bytes.starts_with("\x1F\x8B")) state.fail({}, "not a gzip file, though it is named .gz");
  return inflated(bytes, true, state);
}

std::string only_array_of_npz(ByteSource source, const ReadState& state) {
  std::string bytes;
  state.append_rest(source, bytes);
  return NpzArchive(std::move(bytes), state).take_only_member();
}

}  // namespace ptxrt::matrix
