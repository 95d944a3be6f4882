#include "kernel_arguments.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "matrix/files.hpp"
#include "matrix/numbers.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;
using Parsed = std::unique_ptr<KernelArgument>;
using Content = std::optional<std::vector<std::byte>>;

constexpr std::string_view argument_forms =
    "T=VALUE, bytes=HEX, null, in:T=FILE, out:T:COUNT=FILE or inout:T=FILE,OUTFILE, with T one of "
    "i8 to i64, u8 to u64, f32, f64";

[[noreturn]] void refuse(std::string_view text, std::string_view problem) {
  throw Error(ErrorKind::usage, format("argument '{}': {}", support::excerpt(text, 80), problem));
}

Content copy_of(std::span<const std::byte> bytes) {
  return std::vector(bytes.begin(), bytes.end());
}

template <class T>
matrix::Matrix<T> read_buffer_file(std::string_view path, const TableFlags& tables) {
  return matrix::read_matrix<T>(
      path, tables.for_file(std::string(path), "a buffer of f64 keeps more digits"));
}

class ValueArgument final : public KernelArgument {
 public:
  explicit ValueArgument(std::function<void(ArgumentList&)> add, Content content = {})
      : add_(std::move(add)), content_(std::move(content)) {}
  void add_to(ArgumentList& list, const Context& /*context*/) override { add_(list); }
  [[nodiscard]] Content content() const override { return content_; }

 private:
  std::function<void(ArgumentList&)> add_;
  Content content_;
};

template <class T>
class BufferArgument final : public KernelArgument {
 public:
  /// Without `initial`, the buffer starts as `count` zeros.
  BufferArgument(std::optional<matrix::Matrix<T>> initial, std::size_t count,
                 std::string_view output, const TableFlags& tables)
      : initial_(std::move(initial)), count_(count), output_(output), tables_(tables) {
    if (!output_.empty() && output_ != "-") writer_.emplace(output_);
  }

  void add_to(ArgumentList& list, const Context& context) override {
    buffer_ = initial_ ? context.upload(initial_->values) : context.zeros<T>(count_);
    list.add(buffer_);
  }

  [[nodiscard]] std::size_t size() const override {
    return initial_ ? initial_->values.size() : count_;
  }

  [[nodiscard]] Content content() const override {
    return output_.empty() ? copy_of(std::as_bytes(std::span(initial_->values))) : Content();
  }

  void add_to_tuning(TuneOptions& options, std::span<const std::string>& expected_files) override {
    if (output_.empty()) return options.scratch.push_back(buffer_);
    auto& list = initial_ ? options.in_outs : options.outputs;
    if (expected_files.empty()) return list.push_back(buffer_);
    list.emplace_back(buffer_, read_buffer_file<T>(expected_files.front(), tables_).values);
    expected_files = expected_files.subspan(1);
  }

  [[nodiscard]] std::string output_name() const override { return output_; }

  void write_output(std::ostream& printed, Json& outputs) override {
    if (output_.empty()) return;
    matrix::Matrix<T> result = initial_ ? std::move(*initial_) : matrix::Matrix<T>(count_, 1);
    buffer_.download(result.values);
    Json& entry = outputs.emplace_back(Json{{"file", output_}, {"count", result.values.size()}});
    if (writer_) return writer_->write(result);

    std::string text;
    for (const T value : result.values) {
      matrix::append_number(text, value);
      text += '\n';
    }
    if (!(printed << text)) entry["values"] = result.values;
  }

 private:
  std::optional<matrix::Matrix<T>> initial_;
  std::size_t count_;
  std::string output_;
  const TableFlags& tables_;
  std::optional<matrix::MatrixWriter> writer_;
  Buffer<T> buffer_;
};

template <class T>
Parsed parse_scalar(std::string_view text, std::string_view value) {
  T number{};
  const auto problem = matrix::parse_value(value, number);
  if (problem == matrix::NumberProblem::malformed) refuse(text, "the value is not a number");
  if (problem == matrix::NumberProblem::out_of_range)
    refuse(text, "the value does not fit in " + matrix::type_name<T>());
  return std::make_unique<ValueArgument>([number](ArgumentList& list) { list.add(number); },
                                         copy_of(std::as_bytes(std::span(&number, 1))));
}

template <class T>
Parsed parse_typed(std::string_view text, const std::vector<std::string_view>& key,
                   std::string_view value, const TableFlags& tables) {
  if (key.size() == 1) return parse_scalar<T>(text, value);
  if (key[0] == "in" && key.size() == 2 && !value.empty()) {
    return std::make_unique<BufferArgument<T>>(read_buffer_file<T>(value, tables), 0, "", tables);
  }
  const auto files = support::split(value, ',');
  if (key[0] == "inout" && key.size() == 2 && files.size() == 2 && !files[0].empty() &&
      !files[1].empty()) {
    return std::make_unique<BufferArgument<T>>(read_buffer_file<T>(files[0], tables), 0, files[1],
                                               tables);
  }
  const auto count = support::parse_number<std::size_t>(key.back());
  if (key[0] == "out" && key.size() == 3 && count && !value.empty()) {
    return std::make_unique<BufferArgument<T>>(std::nullopt, *count, value, tables);
  }
  refuse(text, "a buffer is in:T=FILE, out:T:COUNT=FILE or inout:T=FILE,OUTFILE");
}

Parsed parse_bytes(std::string_view text, std::string_view digits) {
  std::vector<std::byte> bytes;
  for (std::size_t at = 0; at < digits.size() || bytes.empty(); at += 2) {
    const auto byte = support::parse_number<std::uint8_t>(digits.substr(at, 2), 16);
    if (!byte || at + 2 > digits.size())
      refuse(text, "give two hexadecimal digits for each byte, in memory order");
    bytes.push_back(std::byte{*byte});
  }
  return std::make_unique<ValueArgument>([bytes](ArgumentList& list) { list.add(RawBytes{bytes}); },
                                         bytes);
}

template <class... Types>
Parsed parse_as_one_of(std::string_view text, const std::vector<std::string_view>& key,
                       std::string_view value, const TableFlags& tables) {
  const std::string_view type = key[key.size() > 1 ? 1 : 0];
  Parsed parsed;
  ((type == matrix::type_name<Types>() ? void(parsed = parse_typed<Types>(text, key, value, tables))
                                       : void()),
   ...);
  return parsed;
}

TunedVariable parse_assignment(const std::string& text, const TableFlags& tables) {
  std::string_view argument = text;
  const std::string name(support::take_until(argument, '='));
  const bool has_form = !name.empty() && support::contains(argument, "=") &&
                        !argument.starts_with("out:") && !argument.starts_with("inout:");
  if (has_form)
    return {name, KernelArgument::parse(std::string(argument), tables)
                      ->content()
                      .value_or(std::vector<std::byte>())};
  throw Error(ErrorKind::usage,
              format("--set is '{}', but must be NAME=T=VALUE, NAME=in:T=FILE or NAME=bytes=HEX",
                     support::excerpt(text, 80)));
}

}  // namespace

Parsed KernelArgument::parse(const std::string& text, const TableFlags& tables) {
  if (text == "null")
    return std::make_unique<ValueArgument>([](ArgumentList& list) { list.add(nullptr); });
  std::string_view value = text;
  const auto key = support::split(support::take_until(value, '='), ':');
  if (key.size() == 1 && key[0] == "bytes") return parse_bytes(text, value);
  Parsed parsed =
      parse_as_one_of<float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                      std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(text, key, value,
                                                                                 tables);
  if (parsed) return parsed;
  refuse(text, format("write {}", argument_forms));
}

void KernelArguments::declare(Options& options) {
  options.add({"arguments", "ARG...", format("{}. The output file - is stdout.", argument_forms)},
              texts_);
  options.add(
      {"--set", "NAME=ARG",
       "Fill a __constant__ or __device__ variable; ARG is T=VALUE, in:T=FILE or bytes=HEX"},
      assignments_);
  tables_.declare(options);
}

Output KernelArguments::parse(Output& output) {
  for (const auto& text : texts_) parsed_.push_back(KernelArgument::parse(text, tables_));
  for (const auto& text : assignments_) {
    TunedVariable variable = parse_assignment(text, tables_);
    std::erase_if(variables_, [&](const TunedVariable& v) { return v.name == variable.name; });
    variables_.push_back(std::move(variable));
  }
  const bool values_only = output.text && prints();
  return {values_only ? std::cerr : output.text, output.json, output.colour && !values_only};
}

std::vector<Diagnostic> KernelArguments::check_variables(const Module& module) const {
  std::vector<Diagnostic> warnings;
  for (const auto& [name, bytes] : variables_) {
    try {
      const std::size_t size = module.global<std::byte>(name).size();
      const std::string sizes =
          format("the variable {} has {} bytes, but is set to {}", name, size, bytes.size());
      if (bytes.size() > size) throw Error(ErrorKind::usage, sizes);
      if (bytes.size() < size) {
        warnings.push_back({.severity = Severity::warning,
                            .file = module.report().name,
                            .message = sizes + "; the rest keeps its initial value"});
      }
    } catch (const NameError&) {
      continue;  // Whoever sets it says so.
    }
  }
  return warnings;
}

std::vector<Diagnostic> KernelArguments::set_variables(const Module& module) const {
  std::vector<Diagnostic> warnings = check_variables(module);
  for (const auto& [name, bytes] : variables_)
    module.global<std::byte>(name).subview(0, bytes.size()).upload(bytes);
  return warnings;
}

bool KernelArguments::prints() const {
  return std::ranges::any_of(parsed_, &KernelArgument::prints);
}

std::vector<std::string> KernelArguments::output_files() const {
  std::vector<std::string> files;
  for (const auto& argument : parsed_) {
    if (!argument->prints()) files.push_back(argument->output_name());
  }
  return files;
}

ArgumentList KernelArguments::upload(const Context& context) const {
  ArgumentList list;
  for (const auto& argument : parsed_) argument->add_to(list, context);
  return list;
}

void KernelArguments::write_output(Output& output) const {
  Json& outputs = output.json["outputs"] = Json::array();
  for (const auto& argument : parsed_) argument->write_output(output.text, outputs);
}

}  // namespace ptxrt::cli
