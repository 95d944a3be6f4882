#include "differential/instructions/warp_probe.hpp"

#include <bit>
#include <cmath>

#include "differential/instructions/matrix_data.hpp"
#include "ptxrt/ptxrt.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

using support::format;

/// A thread reads and writes 64-bit words, of which a 32-bit register takes the lower half.
class WarpKernel {
 public:
  explicit WarpKernel(const WarpProbe& probe)
      : probe_(probe),
        inputs_{{'a', probe.a, Role::a},
                {'b', probe.b, Role::b},
                {'c', probe.c, Role::c},
                {'e', {probe.a.type == "tf32" ? "sparse_tf32" : "sparse", 1}, Role::a}} {}

  [[nodiscard]] Values run(const Context& context) const {
    const std::size_t trials = probe_.only_moves ? 1 : matrix_trials;
    Values input;
    const auto append = [&](const Values& words) {
      input.insert(input.end(), words.begin(), words.end());
    };
    for (std::size_t trial = 0; trial < trials; ++trial) {
      for (const auto& [name, fragment, role] : inputs_)
        append(matrix_data(fragment.type, role, trial, fragment.registers * probe_.threads));
      append(matrix_data(probe_.a.type, Role::a, trial, shared_words() / 2));
      append(matrix_data(probe_.b.type, Role::b, trial, shared_words() / 2));
    }
    const auto output = context.zeros<std::uint64_t>(trials * output_rows() * probe_.threads);
    context.load(Image::from_string(ptx(input.size() / trials)))
        .function("probe")
        .launch({.grid = trials, .block = probe_.threads}, context.upload(input), output);
    Values results = output.download();
    // The emulator does not follow which payload an FP64 NaN keeps.
    for (std::uint64_t& result : results) {
      if (probe_.d.type == "f64" && std::isnan(std::bit_cast<double>(result)))
        result = ~std::uint64_t{0};
    }
    return results;
  }

 private:
  struct Input {
    char name;
    Fragment fragment;
    Role role;
  };

  static unsigned width_of(const Fragment& fragment) { return fragment.type == "f64" ? 64 : 32; }
  [[nodiscard]] std::size_t shared_words() const {
    return probe_.has_shared ? WarpProbe::shared_bytes / 8 : 0;
  }
  [[nodiscard]] std::size_t output_rows() const {
    return probe_.d.registers != 0 ? probe_.d.registers : 16;
  }

  /// Declares a fragment's registers, and puts their list in the code.
  static std::string declare(char name, const Fragment& fragment, std::string& code) {
    std::string list;
    for (std::size_t i = 0; i < fragment.registers; ++i)
      list += format("{}{}{}", i == 0 ? "" : ", ", name, i);
    if (const auto at = code.find(std::string{'$', name}); at != std::string::npos)
      code.replace(at, 2, "{" + list + "}");
    return format(".reg .b{} {}<{}>;\n", width_of(fragment), name, fragment.registers + 1);
  }

  [[nodiscard]] std::string ptx(std::size_t input_words) const {
    const std::size_t row_bytes = std::size_t{8} * probe_.threads;
    std::string code = probe_.code;
    std::string text =
        format(R"({}.shared .align 1024 .b8 tile[{}];
      .entry probe(.param .u64 input, .param .u64 output) {{
      .reg .b32 t, s, own, trial, at; .reg .b64 in, out, word, x, y; .reg .pred p;
      mov.u32 t, %tid.x; mov.u32 trial, %ctaid.x; mov.u32 s, tile; mad.lo.u32 own, t, 8, s;
      ld.param.u64 in, [input]; mad.wide.u32 in, trial, {}, in; mad.wide.u32 in, t, 8, in;
      ld.param.u64 out, [output]; mad.wide.u32 out, trial, {}, out; mad.wide.u32 out, t, 8, out;
      )",
               probe_header, WarpProbe::shared_bytes, 8 * input_words, output_rows() * row_bytes);
    std::size_t row = 0;
    for (const auto& [name, fragment, role] : inputs_) {
      text += declare(name, fragment, code);
      for (std::size_t i = 0; i < fragment.registers; ++i)
        text += format("ld.global.b{} {}{}, [in + {}];\n", width_of(fragment), name, i,
                       row++ * row_bytes);
    }
    for (std::size_t at = 0; at < 8 * shared_words(); at += row_bytes)
      text += format("ld.global.b64 word, [in + {}]; st.shared.b64 [own + {}], word;\n",
                     row++ * row_bytes, at);
    text += declare('d', probe_.d, code);
    for (std::size_t i = 0; i < std::min(probe_.c.registers, probe_.d.registers); ++i)
      text += format("mov.b{} d{}, c{};\n", width_of(probe_.d), i, i);
    text += "fence.proxy.async; bar.sync 0;\n" + code + "\nbar.sync 0;\n";
    for (std::size_t i = 0; i < output_rows(); ++i) {
      text += probe_.d.registers != 0
                  ? format("st.global.b{} [out + {}], d{};\n", width_of(probe_.d), i * row_bytes, i)
                  : format("ld.shared.b64 word, [own + {0}]; st.global.b64 [out + {0}], word;\n",
                           i * row_bytes);
    }
    return text + "}\n";
  }

  WarpProbe probe_;
  std::vector<Input> inputs_;
};

}  // namespace

Probe to_probe(const WarpProbe& probe) {
  return {probe.label,
          [kernel = WarpKernel(probe)](const Context& context) { return kernel.run(context); }};
}

}  // namespace ptxrt::test
