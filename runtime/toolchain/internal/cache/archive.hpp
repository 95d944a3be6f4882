// Serialisation that is the same on every machine: a number is 8 little-endian bytes, and a string
// or a container starts with its length. The member order in each fields() is the disk format.
#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::cache {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

auto fields(Is<Arch> auto& arch) { return std::tie(arch.number, arch.scope); }
auto fields(Is<Version> auto& version) { return std::tie(version.major, version.minor); }
auto fields(Is<Origin> auto& origin) { return std::tie(origin.file, origin.line); }

auto fields(Is<Diagnostic> auto& d) {
  return std::tie(d.severity, d.file, d.line, d.column, d.message, d.hint, d.excerpt, d.origin,
                  d.count);
}

auto fields(Is<KernelResources> auto& k) {
  return std::tie(k.name, k.registers, k.spill_bytes, k.spill_load_bytes, k.stack_bytes,
                  k.shared_bytes, k.constant_bytes, k.barriers, k.estimate);
}

auto fields(Is<CompileReport> auto& r) {
  return std::tie(r.name, r.compiler, r.arch, r.compile_ms, r.relocatable, r.log, r.diagnostics,
                  r.kernels, r.headers);
}

template <class T>
concept IntegerLike = std::integral<T> || std::is_enum_v<T>;

template <class T>
concept Record = requires(T& value) { fields(value); };

class Writer {
 public:
  template <class... Values>
  Writer& operator()(const Values&... values) {
    (put(values), ...);
    return *this;
  }

  [[nodiscard]] std::string& bytes() { return bytes_; }

 private:
  void put(IntegerLike auto value) {
    for (unsigned shift = 0; shift < 64; shift += 8) {
      bytes_ += static_cast<char>(static_cast<std::uint64_t>(value) >> shift);
    }
  }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(std::string_view text) { (*this)(text.size()).bytes_ += text; }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const std::filesystem::path& path) { put(path.native()); }
  void put(const Record auto& record) { std::apply(*this, fields(record)); }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }

  template <class T>
  void put(const std::map<std::string, T>& values) {
    put(values.size());
    for (const auto& [name, value] : values) (*this)(name, value);
  }

  std::string bytes_;
};

template <class... Values>
std::string to_bytes(const Values&... values) {
  return std::move(Writer()(values...).bytes());
}

/// Reads what a Writer wrote. Throws std::out_of_range if the bytes end too soon.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw std::out_of_range("the bytes end too soon");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (const char byte : take(8)) {
      value = value >> 8U | std::uint64_t{static_cast<unsigned char>(byte)} << 56U;
    }
    return value;
  }

  template <IntegerLike T>
  void get(T& value) {
    value = static_cast<T>(number());
  }
  void get(double& value) { value = std::bit_cast<double>(number()); }
  void get(std::string& text) { text = take(number()); }
  void get(std::filesystem::path& path) { path = take(number()); }
  void get(Record auto& record) { std::apply(*this, fields(record)); }

  template <class T>
  void get(std::optional<T>& value) {
    if (number() != 0) get(value.emplace());
  }

  template <class T>
  void get(std::vector<T>& values) {
    for (auto count = number(); count != 0; --count) get(values.emplace_back());
  }

  template <class T>
  void get(std::map<std::string, T>& values) {
    for (auto count = number(); count != 0; --count) get(values[std::string(take(number()))]);
  }

  std::string_view rest_;
};

}  // namespace ptxrt::cache
