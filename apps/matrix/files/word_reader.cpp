#include "word_reader.hpp"

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 18U;
constexpr std::size_t longest_word = 4096;

/// \x1A is DOS's end of file.
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1A'; }

}  // namespace

WordReader::WordReader(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  refill();
  if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    while (refill()) {
    }
  }
  buffer_ = support::without_byte_order_mark(std::move(buffer_));
}

bool WordReader::refill() {
  buffer_.erase(0, position_);
  position_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + piece_bytes);
  buffer_.resize(kept + file_.read(std::span(buffer_).subspan(kept)));
  return buffer_.size() > kept;
}

std::optional<Word> WordReader::next() {
  for (;; ++position_) {
    if (position_ == buffer_.size() && !refill()) return std::nullopt;
    const char c = buffer_[position_];
    if (!is_blank(c)) break;
    if (c == '\r' || (c == '\n' && !after_return_)) ++line_;
    column_ = c == '\r' || c == '\n' ? 1 : column_ + 1;
    after_return_ = c == '\r';
  }
  after_return_ = false;

  std::size_t length = 1;
  while ((position_ + length < buffer_.size() || refill()) &&
         !is_blank(buffer_[position_ + length])) {
    if (++length <= longest_word) continue;
    throw InputError(name_, line_,
                     support::format("'{}' is not a number",
                                     support::excerpt(std::string_view(buffer_).substr(position_))),
                     column_);
  }
  const Word word{{&buffer_[position_], length}, line_, column_};
  position_ += length;
  column_ += length;
  return word;
}

}  // namespace ptxrt::matrix
