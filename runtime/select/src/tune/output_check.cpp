#include "tune/output_check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using Bytes = std::span<const std::byte>;

template <class T>
T element_at(Bytes bytes, std::size_t index) {
  T value{};
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return value;
}

/// The median magnitude of a sample of the finite elements. Unlike a mean, it ignores outliers.
template <class T>
double median_magnitude(Bytes bytes) {
  const std::size_t count = bytes.size() / sizeof(T);
  std::vector<double> sample;
  for (std::size_t i = 0; i < count; i += (count / 8192) | 1U) {
    if (const T value = element_at<T>(bytes, i); std::isfinite(value))
      sample.push_back(std::abs(value));
  }
  std::ranges::sort(sample);
  return sample.empty() ? 0 : sample[(sample.size() - 1) / 2];
}

template <class T>
std::string compare_as(Bytes actual, Bytes expected, double tolerance) {
  double floor = 0;
  if constexpr (std::is_floating_point_v<T>) floor = median_magnitude<T>(expected);
  for (std::size_t i = 0; i < actual.size() / sizeof(T); ++i) {
    const T got = element_at<T>(actual, i);
    const T wanted = element_at<T>(expected, i);
    bool agrees = got == wanted;
    if constexpr (std::is_floating_point_v<T>) {
      agrees = agrees || (std::isnan(got) && std::isnan(wanted)) ||
               (std::isfinite(wanted) &&
                std::abs(got - wanted) <= tolerance * (std::abs(wanted) + floor));
    }
    if (!agrees) return support::format("element {} is {}, not {}", i, got, wanted);
  }
  return {};
}

template <class T>
std::size_t count_nans(Bytes bytes) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < bytes.size() / sizeof(T); ++i)
    count += std::isnan(element_at<T>(bytes, i)) ? 1 : 0;
  return count;
}

bool are_same(Bytes a, Bytes b) {
  return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
}

cache::Digest digest_of_bytes(Bytes bytes) {
  return cache::Digest::of({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

OutputCheck::OutputCheck(const Context& context, TunedBuffer buffer, std::string name, Role role)
    : buffer_(std::move(buffer)), name_(std::move(name)), role_(role) {
  context.require_owns(buffer_.memory_, name_);
  if (buffer_.expected_ && buffer_.expected_->size() != buffer_.memory_.size()) {
    throw Error(ErrorKind::usage,
                support::format("{} has {} elements, but {} are expected of it", name_,
                                buffer_.memory_.size() / buffer_.element_bytes_,
                                buffer_.expected_->size() / buffer_.element_bytes_));
  }
  original_ = context.allocate<std::byte>(buffer_.memory_.size());
  original_.copy_from(buffer_.memory_);
}

void OutputCheck::prepare() const { role_ == Role::output ? buffer_.memory_.fill({}) : restore(); }

void OutputCheck::restore() const { buffer_.memory_.copy_from(original_); }

cache::Digest OutputCheck::digest() const {
  return cache::key_of(name_, buffer_.element_, original_.size(),
                       digest_of_bytes(role_ == Role::output ? Bytes() : original_.download()),
                       digest_of_bytes(buffer_.expected_ ? *buffer_.expected_ : Bytes()));
}

void OutputCheck::adopt_as_expected() {
  if (!needs_reference()) return;
  const Bytes content = buffer_.expected_.emplace(buffer_.memory_.download());
  is_untouched_ = !content.empty() &&
                  are_same(content, role_ == Role::output ? std::vector<std::byte>(content.size())
                                                          : original_.download());
  if (buffer_.element_ == Element::float32) nans_ = count_nans<float>(content);
  if (buffer_.element_ == Element::float64) nans_ = count_nans<double>(content);
}

std::string OutputCheck::doubt() const {
  if (nans_ != 0) {
    return support::format("the reference gives NaN in {} of {}",
                           support::count_of(nans_, "element"), name_);
  }
  if (!is_untouched_) return {};
  return support::format("the reference leaves {} {}, so that a wrong variant could pass", name_,
                         role_ == Role::output ? "all zeros" : "unchanged");
}

std::string OutputCheck::first_difference(std::optional<double> tolerance) {
  if (!buffer_.expected_) return {};
  downloaded_.resize(buffer_.memory_.size());
  buffer_.memory_.download(downloaded_);
  const Bytes actual = downloaded_;
  const Bytes expected = *buffer_.expected_;
  if (are_same(actual, expected)) return {};
  const std::string difference = [&]() -> std::string {
    switch (buffer_.element_) {
      case Element::float32:
        return compare_as<float>(actual, expected, tolerance.value_or(1e-4));
      case Element::float64:
        return compare_as<double>(actual, expected, tolerance.value_or(1e-10));
      case Element::int32:
        return compare_as<std::int32_t>(actual, expected, 0);
      default:
        const std::size_t same = std::ranges::mismatch(actual, expected).in1 - actual.begin();
        return same == actual.size()
                   ? ""
                   : support::format("element {} differs", same / buffer_.element_bytes_);
    }
  }();
  return difference.empty() ? "" : support::format("in {}, {}", name_, difference);
}

}  // namespace ptxrt::detail
