// The header of a .npy file: a magic string, a version, a length, and then a Python dictionary.
#include <algorithm>

#include "formats.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

using support::excerpt;
using support::format;

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t longest_preamble = 12;
constexpr std::size_t longest_dictionary = std::size_t{1} << 20U;

struct Preamble {
  std::size_t bytes;
  std::size_t data_offset;
};

Preamble parse_preamble(std::string_view bytes, const std::string& name) {
  const auto refusal = [&](std::string_view problem) { return InputError(name, 0, problem); };
  if (bytes.empty()) throw refusal("the file is empty");
  if (bytes.starts_with("PK")) throw refusal("this is an .npz archive: name it .npz");
  if (!bytes.starts_with(npy_magic))
    throw refusal("not a NumPy file: it must start with \\x93NUMPY");
  if (bytes.size() < longest_preamble) throw refusal("the file ends within its header");

  const auto byte = [&](std::size_t at) -> std::size_t { return bytes[at] & 0xFF; };
  const std::size_t version = byte(6);
  if (version < 1 || version > 3) throw refusal(format(".npy version {} is not known", version));
  std::size_t length = byte(8) | byte(9) << 8U;
  if (version > 1) length |= byte(10) << 16U | byte(11) << 24U;
  if (length < 2 || length > longest_dictionary) {
    throw refusal(format("the header is damaged: its length is given as {} bytes", length));
  }
  const std::size_t size = version == 1 ? 10 : longest_preamble;
  return {size, size + length};
}

std::string too_many_dimensions(std::size_t count) {
  return format("the array has {} dimensions, but a matrix has two", count);
}

/// Reads "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }".
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  NpyHeader parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    for_each_until("}", [&] {
      const std::string_view key = take_string();
      if (std::erase(missing, key) == 0) {
        fail(format("the header has an unknown or repeated key, '{}'", excerpt(key)));
      }
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
    });
    if (!missing.empty()) fail(format("the header lacks '{}'", missing.front()));
    if (!support::trim(rest_).empty()) fail_at("its end");
    return header_;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { throw InputError(name_, 0, problem); }

  [[noreturn]] void fail_at(std::string_view expected) const {
    fail(format("the header is damaged: expected {}, but found '{}'", expected, excerpt(rest_)));
  }

  bool accept(std::string_view token) {
    rest_ = support::trim(rest_);
    return support::consume(rest_, token);
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_at(format("'{}'", token));
  }

  template <class ReadItem>
  void for_each_until(std::string_view close, ReadItem read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view take_string() {
    if (accept("'")) return support::take_until(rest_, '\'');
    if (accept("\"")) return support::take_until(rest_, '"');
    fail_at("a string");
  }

  void read_type() {
    if (accept("[")) fail("structured arrays are not supported: save one field");
    const std::string_view description = take_string();
    std::string_view code = description;
    if (code.starts_with('<')) header_.byte_order = std::endian::little;
    if (code.starts_with('>')) header_.byte_order = std::endian::big;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('c')) fail("complex matrices are not supported");
    if (code == "b1") code = "u1";

    const auto known = support::split("f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8", ' ');
    if (std::ranges::count(known, code) == 0) {
      fail(
          format("elements of type '{}' are not supported: use a float or an integer of up to 64 "
                 "bits",
                 excerpt(description)));
    }
    header_.type = {static_cast<ElementType::Kind>(code[0]),
                    static_cast<std::size_t>(code[1] - '0')};
  }

  void read_order() {
    header_.column_major = accept("True");
    if (!header_.column_major && !accept("False")) fail_at("True or False");
  }

  std::size_t take_extent() {
    const auto digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const auto extent = support::parse_number<std::size_t>(digits);
    if (!extent) fail_at("a size");
    rest_.remove_prefix(digits.size());
    support::consume(rest_, "L");  // Python 2's long
    return *extent;
  }

  void read_shape() {
    std::vector<std::size_t> extents;
    expect("(");
    for_each_until(")", [&] { extents.push_back(take_extent()); });
    if (extents.size() == 3) {
      if (!is_countable({extents[0], extents[1]})) fail("the array is more than any memory holds");
      header_.batch = extents[0];
      extents = {extents[0] * extents[1], extents[2]};
    }
    if (extents.size() > 2) fail(too_many_dimensions(extents.size()));
    extents.resize(2, 1);
    header_.rows = extents[0];
    header_.columns = extents[1];
    if (!is_countable({header_.rows, header_.columns})) {
      fail(format("{} x {} is more than any memory holds", header_.rows, header_.columns));
    }
  }

  std::string_view rest_;
  const std::string& name_;
  NpyHeader header_;
};

template <class Source>
void read_up_to(std::size_t size, Source& file, std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(size);
  bytes.resize(before + file.read(std::span(bytes).subspan(before)));
}

NpyHeader parse_header(std::string_view bytes, const std::string& name, bool takes_batches) {
  const auto [start, end] = parse_preamble(bytes, name);
  if (bytes.size() < end) throw InputError(name, 0, "the file ends within its header");
  NpyHeader header = DictionaryParser(bytes.substr(start, end - start), name).parse();
  if (header.batch && !takes_batches) throw InputError(name, 0, too_many_dimensions(3));
  if (header.batch == 0U) throw InputError(name, 0, "the batch has no matrices");
  header.data_offset = end;
  return header;
}

template <class Source>
NpyHeader read_header_from(Source& file, const std::string& name, bool takes_batches) {
  std::string bytes;
  read_up_to(longest_preamble, file, bytes);
  read_up_to(parse_preamble(bytes, name).data_offset, file, bytes);
  const NpyHeader header = parse_header(bytes, name, takes_batches);

  const auto size = file.size();
  if (!size || *size == header.data_offset + header.data_bytes()) return header;
  throw InputError(
      name, 0,
      format("the header promises {} x {} values of {} in {} bytes, but {} follow", header.rows,
             header.columns, header.type.name(), header.data_bytes(), *size - header.data_offset));
}

}  // namespace

NpyHeader parse_npy_header(std::string_view bytes, const std::string& name) {
  return parse_header(bytes, name, false);
}

NpyHeader read_npy_header(support::InputFile& file, const std::string& name) {
  return read_header_from(file, name, false);
}

NpyHeader read_npy_header(ByteSource& source, const std::string& name, bool takes_batches) {
  return read_header_from(source, name, takes_batches);
}

std::string build_npy_header(const NpyHeader& header) {
  constexpr std::size_t preamble_bytes = 10;
  constexpr std::size_t alignment = 64;
  const char order = header.byte_order == std::endian::little ? '<' : '>';
  const std::string rows = header.batch
                               ? format("{}, {}", *header.batch, header.rows / *header.batch)
                               : std::to_string(header.rows);
  std::string dictionary =
      format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}, {}), }}",
             header.type.bytes == 1 ? '|' : order, static_cast<char>(header.type.kind),
             header.type.bytes, header.column_major ? "True" : "False", rows, header.columns);
  dictionary.append(alignment - 1 - (preamble_bytes + dictionary.size()) % alignment, ' ');
  dictionary += '\n';

  std::string bytes(npy_magic);
  bytes += {1, 0, static_cast<char>(dictionary.size()), static_cast<char>(dictionary.size() >> 8U)};
  return bytes + dictionary;
}

}  // namespace ptxrt::matrix
