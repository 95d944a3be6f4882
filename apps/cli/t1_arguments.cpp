// The kernel arguments that a T1 file describes.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <iostream>
#include <random>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "t1_file.hpp"

namespace ptxrt::cli {
namespace {

using support::format;
using Bytes = std::vector<std::byte>;

struct T1Type {
  enum class Kind { integer, real, opaque };

  Kind kind;
  std::size_t lane_bytes;
  std::size_t lanes = 1;  ///< 4 for float4.

  static T1Type of(const JsonField& argument) {
    const std::string name = argument["Type"].text();
    const std::size_t digits = std::min(name.find_first_of("123456789"), name.size());
    const std::string stem = name.substr(0, digits);
    const auto number = support::parse_number<std::size_t>(name.substr(digits));
    const std::size_t lanes = number.value_or(1);
    if (name == "bool") return {Kind::integer, 1};
    if ((stem == "int" || stem == "uint") && std::has_single_bit(number.value_or(32)) &&
        number.value_or(32) >= 8 && lanes <= 64)
      return {Kind::integer, number.value_or(32) / 8};
    if (stem == "float" && lanes <= 16) return {Kind::real, 4, lanes};
    if (stem == "double" && lanes <= 16) return {Kind::real, 8, lanes};
    if (stem == "half" && lanes <= 16) return {Kind::opaque, 2, lanes};
    if (name != "custom") argument["Type"].refuse("must be a type of T1, such as float or int32");
    const double size = argument["TypeSize"].number();
    if (size < 1 || size > 4096) argument["TypeSize"].refuse("must be from 1 to 4096");
    return {Kind::opaque, static_cast<std::size_t>(size)};
  }

  [[nodiscard]] std::size_t bytes() const { return lane_bytes * lanes; }

  void store(double value, std::byte* lane) const {
    const auto single = static_cast<float>(value);
    if (kind == Kind::real && lane_bytes == 4) {
      std::memcpy(lane, &single, lane_bytes);
    } else if (kind == Kind::real) {
      std::memcpy(lane, &value, lane_bytes);
    } else {
      const std::int64_t whole = std::llround(std::floor(value));
      std::memcpy(lane, &whole, lane_bytes);
    }
  }
};

class T1Argument final : public KernelArgument {
 public:
  enum class Role { scalar, input, output };

  T1Argument(T1Type type, Role role, Bytes content, std::optional<Bytes> expected)
      : type_(type), role_(role), content_(std::move(content)), expected_(std::move(expected)) {}

  void add_to(ArgumentList& list, const Context& context) override {
    if (role_ == Role::scalar) {
      list.add(RawBytes{content_});
    } else {
      list.add(buffer_ = context.upload(content_));
    }
  }

  [[nodiscard]] std::size_t size() const override {
    return role_ == Role::scalar ? 0 : content_.size() / type_.bytes();
  }

  void add_to_tuning(TuneOptions& options, std::span<const std::string>& /*files*/) override {
    if (role_ == Role::input) options.scratch.emplace_back(buffer_);
    if (role_ != Role::output) return;
    const bool is_real = type_.kind == T1Type::Kind::real;
    options.in_outs.push_back(is_real && type_.lane_bytes == 8 ? checked_as<double>()
                              : is_real                        ? checked_as<float>()
                              : type_.lane_bytes == 4          ? checked_as<std::int32_t>()
                                                               : checked_as<std::byte>());
  }

 private:
  template <class T>
  [[nodiscard]] TunedBuffer checked_as() const {
    if (!expected_) return buffer_.as<T>();
    return {buffer_.as<T>(),
            {reinterpret_cast<const T*>(expected_->data()), expected_->size() / sizeof(T)}};
  }

  T1Type type_;
  Role role_;
  Bytes content_;
  std::optional<Bytes> expected_;
  Buffer<std::byte> buffer_;
};

class T1ArgumentReader {
 public:
  T1ArgumentReader(const JsonField& kernel, const std::filesystem::path& folder,
                   const Variant& constants, TuningJob& job)
      : kernel_(kernel), folder_(folder), constants_(constants), job_(job) {}

  /// Returns the bytes of dynamic shared memory.
  std::size_t read(KernelArguments& arguments) {
    std::size_t shared_bytes = 0;
    for (const JsonField& argument : kernel_.items("Arguments")) {
      const std::string memory = argument["MemoryType"].text();
      const T1Type type = T1Type::of(argument);
      if (memory == "Local") {
        shared_bytes += count_of(argument) * type.bytes();
        continue;
      }
      if (memory != "Scalar" && memory != "Vector" && memory != "Symbol")
        argument["MemoryType"].refuse("must be Scalar, Vector, Local or Symbol");
      const bool is_single = memory == "Scalar" || (memory == "Symbol" && !argument.has("Size"));
      Bytes content = filled(argument, type, is_single ? 1 : count_of(argument));
      // Kernel Tuner passes such a buffer, and also copies it to the variable of its name.
      if (memory == "Symbol" || argument.text_or("MemType", "") == "Constant")
        arguments.add(TunedVariable(argument["Name"].text(), content));
      if (memory != "Symbol") arguments.add(make(argument, type, is_single, std::move(content)));
    }
    for (const JsonField& reference : kernel_.items("ReferenceArguments")) {
      if (std::ranges::count(checked_, reference["TargetName"].text()) == 0)
        reference["TargetName"].refuse("names no vector among the arguments");
    }
    return shared_bytes;
  }

 private:
  std::unique_ptr<KernelArgument> make(const JsonField& argument, const T1Type& type,
                                       bool is_scalar, Bytes content) {
    using enum T1Argument::Role;
    std::optional<Bytes> expected;
    for (const JsonField& reference : kernel_.items("ReferenceArguments")) {
      if (is_scalar || reference["TargetName"].text() != argument.text_or("Name", "")) continue;
      expected = filled(reference, type, content.size() / type.bytes());
      checked_.push_back(argument["Name"].text());
      if (reference.has("ValidationThreshold")) note_threshold(reference);
    }
    const bool is_output = expected || argument.text_or("AccessType", "ReadOnly") != "ReadOnly" ||
                           (argument.has("Output") && argument["Output"].as_written() == "1");
    return std::make_unique<T1Argument>(type,
                                        is_scalar   ? scalar
                                        : is_output ? output
                                                    : input,
                                        std::move(content), std::move(expected));
  }

  /// The tuner has one relative tolerance, so the strictest threshold becomes that.
  void note_threshold(const JsonField& reference) {
    const double threshold = reference["ValidationThreshold"].number();
    if (reference.text_or("ValidationMethod", "") == "SideBySideRelativeComparison") {
      job_.options.tolerance = std::min(job_.options.tolerance.value_or(threshold), threshold);
    } else {
      std::cerr << format(
          "ptxrt: note: {} is an absolute error, and is not used; --tolerance sets a relative "
          "one\n",
          reference["ValidationThreshold"].origin());
    }
  }

  [[nodiscard]] std::size_t count_of(const JsonField& argument) const {
    const JsonField size = argument["Size"];
    const auto counts = Expression(size.as_written(), {size.origin(), constants_}).integers();
    constexpr std::int64_t max_count = std::int64_t{1} << 36U;
    if (counts.size() != 1 || counts.front() < 0 || counts.front() > max_count)
      size.refuse("must be a number of elements, from 0 to 2^36");
    return counts.front();
  }

  Bytes filled(const JsonField& argument, const T1Type& type, std::size_t count) {
    const std::string fill = argument.text_or("FillType", "Constant");
    if (fill == "BinaryRaw") return from_file(argument["DataSource"], count * type.bytes());
    if (fill != "Constant" && fill != "Random" && fill != "Generator")
      argument["FillType"].refuse("must be Constant, Random, Generator or BinaryRaw");
    const double value = argument.has("FillValue") ? argument["FillValue"].number()
                         : fill == "Random"        ? 1
                                                   : 0;
    const bool is_zero = fill == "Constant" && value == 0;
    if (type.kind == T1Type::Kind::opaque && !is_zero)
      argument["Type"].refuse("can be filled only with zeros, or by BinaryRaw");
    Bytes content(count * type.bytes());
    if (is_zero) return content;

    std::mt19937_64 random(
        argument.has("RandomSeed") ? std::llround(argument["RandomSeed"].number()) : ++seed_);
    std::optional<Expression> generator;
    if (fill == "Generator")
      generator.emplace(argument["DataSource"].text(),
                        ExpressionOptions{argument["DataSource"].origin(), constants_});
    const bool is_random = fill == "Random";
    for (std::size_t lane = 0; lane < count * type.lanes; ++lane) {
      const double element = generator   ? generated(*generator, lane, argument)
                             : is_random ? value * 0x1p-53 * static_cast<double>(random() >> 11U)
                                         : value;
      type.store(element, &content[lane * type.lane_bytes]);
    }
    return content;
  }

  static double generated(const Expression& generator, std::size_t index,
                          const JsonField& argument) {
    const auto values = generator.values({{"i", index}});
    const auto number =
        values.size() == 1 ? support::parse_number<double>(values[0].text) : std::nullopt;
    if (!number) argument["DataSource"].refuse("must give a number for each index i");
    return *number;
  }

  Bytes from_file(const JsonField& name, std::size_t bytes) {
    const std::string& path = job_.other_inputs.emplace_back(folder_ / name.text());
    const std::string text = support::read_file(path, bytes);
    if (text.size() != bytes)
      throw InputError(
          path, 0, format("the file has {} bytes, but the argument has {}", text.size(), bytes));
    const auto content = std::as_bytes(std::span(text));
    return {content.begin(), content.end()};
  }

  const JsonField& kernel_;
  const std::filesystem::path& folder_;
  const Variant& constants_;
  TuningJob& job_;
  std::vector<std::string> checked_;  ///< The arguments that have expected values.
  long long seed_ = 0;
};

}  // namespace

std::size_t read_t1_arguments(const JsonField& kernel, const std::filesystem::path& folder,
                              const Variant& constants, TuningJob& job,
                              KernelArguments& arguments) {
  return T1ArgumentReader(kernel, folder, constants, job).read(arguments);
}

}  // namespace ptxrt::cli
