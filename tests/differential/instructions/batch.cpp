#include "differential/instructions/batch.hpp"

#include <map>

#include "support/format.hpp"

namespace ptxrt::test {
namespace {

/// The kernel's prologue, in instructions that every version of PTX has.
constexpr std::string_view kernel_start = R"(
.entry forms(.param .u64 operands, .param .u64 results) {
.reg .u32 thread, block, threads, word;
.reg .u64 offset, in, out;
cvt.u32.u16 thread, %tid.x;
cvt.u32.u16 block, %ctaid.x;
cvt.u32.u16 threads, %ntid.x;
mad.lo.u32 thread, block, threads, thread;
mul.wide.u32 offset, thread, 8;
ld.param.u64 in, [operands];
ld.param.u64 out, [results];
add.u64 in, in, offset;
add.u64 out, out, offset;
)";

std::string load_source(char name, std::string_view type, std::size_t offset) {
  if (type == "pred") {
    return support::format(
        ".reg .pred {0}; ld.global.u32 word, [in+{1}]; setp.ne.u32 {0}, word, 0;\n", name, offset);
  }
  return support::format(".reg .b{0} {1}; ld.global.b{0} {1}, [in+{2}];\n", register_bits(type),
                         name, offset);
}

std::string compute_and_store(const Form& form, std::size_t offset) {
  if (form.result == "pred") {
    return support::format(
        "{{ .reg .pred d, p; {}; selp.u32 word, 1, 0, d; st.global.u32 [out+{}], word; }}\n",
        form.code, offset);
  }
  return support::format("{{ .reg .b{0} d, t; {1}; st.global.b{0} [out+{2}], d; }}\n",
                         register_bits(form.result), form.code, offset);
}

}  // namespace

Batch::Batch(std::string_view header, std::vector<Form> forms, std::size_t samples)
    : header_(header),
      forms_(std::move(forms)),
      samples_(samples),
      operands_(sample_operands(forms_.at(0).sources, samples)) {}

std::string Batch::ptx() const {
  const std::size_t stride = samples_ * sizeof(std::uint64_t);
  std::string text = std::string(header_).append(kernel_start);
  const auto& sources = forms_[0].sources;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    text += load_source("abce"[i], sources[i], i * stride);
  }
  for (std::size_t i = 0; i < forms_.size(); ++i) text += compute_and_store(forms_[i], i * stride);
  return text + "}\n";
}

std::vector<Values> Batch::run(const Context& context) const {
  const Module module = context.load(Image::from_string(ptx(), "forms.ptx"));
  const auto output = context.zeros<std::uint64_t>(forms_.size() * samples_);
  const auto blocks = static_cast<unsigned>(samples_ / block_threads);
  module.function("forms").launch({.grid = blocks, .block = block_threads},
                                  context.upload(operands_), output);
  const Values all = output.download();
  std::vector<Values> results;
  for (std::size_t i = 0; i < all.size(); i += samples_) {
    results.emplace_back(all.data() + i, all.data() + i + samples_);
  }
  return results;
}

std::vector<Batch> batches_of(std::string_view header, std::vector<Form> forms,
                              std::size_t samples) {
  std::map<std::vector<std::string>, std::vector<Form>> by_sources;
  for (Form& form : forms) by_sources[form.sources].push_back(std::move(form));
  std::vector<Batch> batches;
  for (auto& [sources, alike] : by_sources) batches.emplace_back(header, std::move(alike), samples);
  return batches;
}

}  // namespace ptxrt::test
