// An array argument, from whichever library.
#pragma once

#include "arrays/dtype.hpp"

namespace ptxrt::python {

/// ptxrt.Buffer: device memory with an element type and a dense, row-major shape.
struct ShapedBuffer {
  Context context;
  View<std::byte> memory;
  nb::object numpy_dtype;
  Dtype dtype;
  std::vector<std::int64_t> shape;
};

/// A view of an array, and its owner.
struct ArrayRef {
  nb::object owner{};
  const ShapedBuffer* buffer = nullptr;  ///< Set if the owner is a ptxrt.Buffer.
  nb::dlpack::device device{};
  std::uint64_t address = 0;
  Dtype dtype{};
  std::size_t element_bytes = 0;
  std::span<const std::int64_t> shape{};
  const std::int64_t* strides = nullptr;  ///< In elements; null if dense and row-major.
  bool is_read_only = false;

  [[nodiscard]] bool is_on_host() const { return device.device_type == dlpack::cpu; }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::int64_t stride(std::size_t axis) const;
  [[nodiscard]] bool is_dense() const;

  /// The bytes from the first element to the end of the last. No stride may be negative.
  [[nodiscard]] std::size_t span_bytes() const;

  /// Such as "(3, 4)".
  [[nodiscard]] std::string shape_text() const;
  [[nodiscard]] std::string strides_text() const;
};

/// An array that a call cannot take. The text follows the argument's name, as in "is on cuda:1".
class BadArgument : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A BadArgument that a dense copy of the array would mend.
class BadStrides : public BadArgument {
 public:
  using BadArgument::BadArgument;
};

void require_dense(const ArrayRef& array);

/// How the arrays of one Python type are read.
class Producer {
 public:
  /// The producer of this value's type; null unless that is ptxrt.Buffer or supports DLPack.
  static const Producer* of(nb::handle value);

  /// Whether view() goes through DLPack's C exchange table, and so costs next to nothing.
  [[nodiscard]] bool has_exchange_table() const { return exchange_ != nullptr; }

  /// Whether the library has a current stream, and frees its arrays in that stream's order.
  [[nodiscard]] bool has_current_stream() const { return exchange_ != nullptr || stream_getter_; }
  [[nodiscard]] CUstream_st* current_stream(int ordinal) const;

  /// A library without a current stream makes `stream` wait until the array is ready.
  [[nodiscard]] ArrayRef view(nb::handle array, CUstream_st* stream) const;

  /// Bytes from the library's allocator, without the cost of a Python array. Empty if the library
  /// has no C exchange table, or fails.
  [[nodiscard]] std::optional<ArrayRef> allocate(nb::dlpack::device device,
                                                 std::size_t bytes) const;

 private:
  explicit Producer(nb::handle type);

  [[nodiscard]] ArrayRef view_by_capsule(nb::handle array, CUstream_st* stream) const;

  nb::object type_;
  bool is_buffer_;
  bool is_numpy_;
  const dlpack::ExchangeApi* exchange_ = nullptr;
  nb::object stream_getter_;
};

}  // namespace ptxrt::python
