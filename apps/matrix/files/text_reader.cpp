#include "text_reader.hpp"

#include <utility>

#include "ptxrt/error.hpp"
#include "read_state.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {
namespace {

constexpr std::size_t text_chunk_bytes = std::size_t{1} << 17U;

/// Whether the line starts with #N/A, #DIV/0! or the like, which must not turn its row into a
/// comment.
bool is_spreadsheet_error(std::string_view line) {
  const auto word = line.substr(0, line.find_first_of(",; \t"));
  if (word == "#N/A" || word == "#NV") return true;
  return word.size() > 2 && word[0] == '#' && word[1] >= 'A' && word[1] <= 'Z' &&
         (word.back() == '!' || word.back() == '?');
}

bool is_comment(std::string_view line) {
  return (line.starts_with('#') && !is_spreadsheet_error(line)) ||
         (line.starts_with('%') && !is_banner(line));
}

}  // namespace

bool is_banner(std::string_view line) {
  const std::string start = support::lower_case(support::trim(line).substr(0, 20));
  return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket matrix");
}

TextReader::TextReader(ByteSource source, const ReadState& state)
    : name_(state.path().string()), file_(std::move(source)), file_bytes_(file_->size()) {
  separate_by(blanks);
  refill();
  if (support::is_utf16(buffer_)) {
    // Converted whole, so that no character is cut at the end of a piece.
    if (file_) state.append_rest(*file_, buffer_);
    file_.emplace(support::without_byte_order_mark(std::exchange(buffer_, {})));
    file_bytes_ = file_->size();
    refill();
  }
  buffer_ = support::without_byte_order_mark(std::move(buffer_));
  if (std::string_view(buffer_).substr(0, 64).find('\0') != std::string_view::npos) {
    throw InputError(name_, 0,
                     "the file is not text: it is binary, compressed, or UTF-16 without a "
                     "byte-order mark");
  }
}

TextReader TextReader::look_ahead() {
  while (buffer_.size() - position_ < text_chunk_bytes && refill()) {
  }
  TextReader copy;
  copy.name_ = name_;
  copy.separate_by(separator_);
  copy.buffer_ = buffer_.substr(position_, text_chunk_bytes);
  copy.dropped_ = dropped_ + position_;
  copy.line_start_ = line_start_;
  copy.line_ = line_;
  copy.in_line_ = in_line_;
  return copy;
}

void TextReader::separate_by(char separator) {
  separator_ = separator;
  roles_.fill(Role::text);
  for (const char c : {' ', '\t', '\v', '\f', '\x1A'}) roles_.at(c) = Role::padding;  // DOS's end
  roles_['\n'] = roles_['\r'] = Role::line_end;
  if (separator != blanks) roles_.at(static_cast<unsigned char>(separator)) = Role::separator;
}

bool TextReader::may_hold(std::size_t cells) const {
  // Each but the last takes a digit and a separator.
  return !file_bytes_ || cells <= *file_bytes_ / 2 + 1;
}

std::optional<double> TextReader::progress() const {
  if (!file_bytes_) return std::nullopt;
  return static_cast<double>(dropped_ + position_) / static_cast<double>(*file_bytes_);
}

bool TextReader::refill() {
  if (!file_) return false;
  dropped_ += position_;
  buffer_.erase(0, std::exchange(position_, 0));

  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + text_chunk_bytes);
  const std::size_t count = file_->read(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + count);
  if (count < text_chunk_bytes) file_.reset();
  return true;
}

inline void TextReader::finish_line() {
  do {
    while (position_ < buffer_.size() && role_at(position_) != Role::line_end) ++position_;
  } while (buffer_.size() - position_ < 2 && refill());
  if (position_ == buffer_.size()) return;
  position_ += buffer_[position_] == '\r' && buffer_[position_ + 1] == '\n' ? 2 : 1;
  line_start_ = dropped_ + position_;
  ++line_;
}

std::string_view TextReader::rest_of_line() const {
  std::size_t end = position_;
  while (end < buffer_.size() && role_at(end) != Role::line_end) ++end;
  return std::string_view(buffer_).substr(position_, end - position_);
}

bool TextReader::next_line() {
  if (std::exchange(in_line_, true)) finish_line();
  for (;; finish_line()) {
    skip_padding();
    if (position_ == buffer_.size()) return false;
    if (role_at(position_) == Role::line_end) continue;
    const char first = buffer_[position_];
    if ((first != '#' && first != '%') || !is_comment(rest_of_line())) return true;
    comments_.add(line_);
  }
}

std::vector<std::string> TextReader::leading_comments() {
  std::vector<std::string> comments;
  for (skip_padding(); is_comment(rest_of_line()); skip_padding()) {
    comments.emplace_back(rest_of_line());
    finish_line();
  }
  return comments;
}

/// Consumes a quoted cell, which may span lines. Returns nullopt, without moving, unless the quotes
/// enclose the whole cell.
std::optional<std::string_view> TextReader::take_quoted() {
  const auto ahead = std::string_view(buffer_).substr(position_, longest_cell);
  std::size_t close = ahead.find('"', 1);
  while (close != std::string_view::npos && ahead.substr(close).starts_with("\"\"")) {
    close = ahead.find('"', close + 2);
  }
  if (close == std::string_view::npos) return std::nullopt;

  std::size_t end = position_ + close + 1;
  while (separator_ != blanks && role_at(end) == Role::padding) ++end;
  if (role_at(end) == Role::text && end < buffer_.size()) return std::nullopt;

  for (std::size_t at = 1; at < close; ++at) {
    if (ahead[at] != '\n') continue;
    ++line_;
    line_start_ = dropped_ + position_ + at + 1;
  }
  position_ = end;
  return support::trim(ahead.substr(1, close - 1));
}

void TextReader::refuse_long_cell() const {
  throw InputError(name_, line_,
                   support::format("'{}' is not a number", support::excerpt(rest_of_line())),
                   location().column);
}

}  // namespace ptxrt::matrix
