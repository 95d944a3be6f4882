// The data of a NumPy .npy file.
#include "matrix/npy.hpp"

#include <algorithm>

#include "formats.hpp"
#include "support/format.hpp"

namespace ptxrt::matrix {
namespace {

using support::format;

double from_half(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const auto fraction = static_cast<double>(bits & 0x3FFU);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

class NpyReader {
 public:
  NpyReader(ByteSource source, const ReadState& state)
      : state_(state),
        file_(std::move(source)),
        header_(read_npy_header(file_, state.path(), state.takes_batches())) {}

  Shape read() {
    const Shape shape{header_.rows, header_.columns};
    state_.require_room(shape, {});
    state_.stored_as(header_.type);
    if (header_.batch) state_.note_batch(*header_.batch);
    const std::span memory = state_.elements().make_zeros(shape.count());
    is_as_in_memory() ? fill(memory) : convert_all();

    // A pipe's length is known only now.
    if (char extra = 0; file_.read({&extra, 1}) != 0) fail_for_length("more");
    if (const auto what = rounded_values(header_.type, state_.elements().type(), has_rounded_))
      state_.note_rounding(0, *what);
    return shape;
  }

 private:
  [[nodiscard]] bool is_as_in_memory() const {
    return header_.type == state_.elements().type() && !header_.column_major &&
           header_.byte_order == std::endian::native;
  }

  [[noreturn]] void fail_for_length(std::string_view amount) const {
    state_.fail(
        {}, format("the header promises {} bytes, but {} follow", header_.data_bytes(), amount));
  }

  void fill(std::span<char> bytes) {
    if (!bytes.empty() && file_.read(bytes) != bytes.size()) fail_for_length("fewer");
  }

  void convert_all() {
    constexpr std::size_t chunk_bytes = std::size_t{1} << 16U;
    std::string chunk;
    for (std::size_t left = header_.data_bytes(); left != 0; left -= chunk.size()) {
      chunk.resize(std::min(left, chunk_bytes));
      fill(chunk);
      for (std::size_t at = 0; at < chunk.size(); at += header_.type.bytes) {
        store(decode_npy_element(&chunk[at], header_));
        advance();
      }
    }
  }

  void store(long double value) {
    const auto set = [&](auto& elements) {
      const std::size_t index = stacked_row() * header_.columns + column_;
      const NumberProblem problem = elements.set(index, value);
      if (!header_.type.is_real()) has_rounded_ = has_rounded_ || elements.get(index) != value;
      return problem;
    };
    if (state_.visit(set) == NumberProblem::none) return;
    state_.fail({}, format("{:.20g} at row {}, column {} (from 0) does not fit in {}", value,
                           stacked_row(), column_, state_.elements().type().name()));
  }

  /// In Fortran order, a batch's matrices take turns.
  [[nodiscard]] std::size_t stacked_row() const {
    if (!header_.column_major || !header_.batch) return row_;
    return row_ % *header_.batch * (header_.rows / *header_.batch) + row_ / *header_.batch;
  }

  void advance() {
    std::size_t& fast = header_.column_major ? row_ : column_;
    std::size_t& slow = header_.column_major ? column_ : row_;
    if (++fast < (header_.column_major ? header_.rows : header_.columns)) return;
    fast = 0;
    ++slow;
  }

  const ReadState& state_;
  ByteSource file_;
  NpyHeader header_;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
  bool has_rounded_ = false;  ///< Some integer was rounded by its conversion to floating point.
};

}  // namespace

long double decode_npy_element(const char* element, const NpyHeader& header) {
  const std::size_t size = header.type.bytes;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const char byte = element[header.byte_order == std::endian::big ? i : size - 1 - i];
    bits = bits << 8U | static_cast<unsigned char>(byte);
  }
  if (header.type.kind == ElementType::Kind::unsigned_integer) return bits;
  if (header.type.kind == ElementType::Kind::signed_integer) {
    const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
    return static_cast<std::int64_t>((bits ^ sign) - sign);
  }
  if (size == 2) return from_half(bits);
  if (size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::optional<std::string> rounded_values(ElementType stored, ElementType target,
                                          bool has_rounded_integer) {
  const bool narrows = stored.is_real() && target.is_real() && stored.bytes > target.bytes;
  if (!narrows && !has_rounded_integer) return std::nullopt;
  return format("the file's {} values", stored.name());
}

Shape read_npy(ByteSource source, const ReadState& state) {
  return NpyReader(std::move(source), state).read();
}

void write_npy(const MatrixView& matrix, support::OutputFile& file) {
  file.write(build_npy_header({.rows = matrix.shape.rows,
                               .columns = matrix.shape.columns,
                               .type = matrix.type,
                               .batch = matrix.batch}));
  file.write(matrix.bytes);
}

}  // namespace ptxrt::matrix
