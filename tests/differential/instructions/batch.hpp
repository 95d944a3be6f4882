// Runs forms on a device.
#pragma once

#include "differential/instructions/families.hpp"
#include "differential/instructions/form.hpp"
#include "differential/instructions/samples.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::test {

/// Forms whose sources have the same types. They share one kernel, with a thread for each sample.
class Batch {
 public:
  static constexpr unsigned block_threads = 64;

  /// `samples` must be a multiple of block_threads.
  Batch(std::string_view header, std::vector<Form> forms, std::size_t samples);

  [[nodiscard]] const std::vector<Form>& forms() const { return forms_; }
  [[nodiscard]] std::string ptx() const;

  /// For each form, its result on each sample.
  [[nodiscard]] std::vector<Values> run(const Context& context) const;

  [[nodiscard]] std::uint64_t operand(std::size_t index, std::size_t sample) const {
    return operands_[index * samples_ + sample];
  }

 private:
  std::string_view header_;
  std::vector<Form> forms_;
  std::size_t samples_;
  Values operands_;
};

std::vector<Batch> batches_of(std::string_view header, std::vector<Form> forms,
                              std::size_t samples);

}  // namespace ptxrt::test
