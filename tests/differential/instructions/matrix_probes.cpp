// The forms of the tensor-core instructions.
#include "differential/instructions/form.hpp"
#include "differential/instructions/matrix_data.hpp"
#include "differential/instructions/warp_probe.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

using support::contains;
using support::format;

/// An instruction's name, taken apart. A line of a list may have more words after the name.
struct MatrixSpelling {
  explicit MatrixSpelling(const std::string& line) {
    for (const auto word : support::split(line, ' ')) words.emplace_back(word);
    for (auto modifier : support::split(words.front(), '.')) {
      if (contains(" f16 bf16 tf32 f32 f64 e4m3 e5m2 s32 s8 u8 s4 u4 b1 ",
                   format(" {} ", modifier)))
        types.emplace_back(modifier);
      if (!contains(modifier, "k") || !support::consume(modifier, "m")) continue;
      m = support::parse_number<std::size_t>(support::take_until(modifier, 'n')).value();
      n = support::parse_number<std::size_t>(support::take_until(modifier, 'k')).value();
      k = support::parse_number<std::size_t>(modifier).value();
    }
  }

  [[nodiscard]] const std::string& name() const { return words.front(); }
  [[nodiscard]] bool is_sparse() const { return contains(name(), ".sp"); }

  std::vector<std::string> words;
  std::vector<std::string> types;
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
};

/// A warp's registers for this many elements.
Fragment fragment(const std::string& type, std::size_t elements) {
  return {type, elements * std::min(matrix_type_bits(type), 32U) / 32 / 32};
}

std::vector<Probe> probes_of(std::string_view patterns, WarpProbe (*make)(const MatrixSpelling&)) {
  std::vector<Probe> probes;
  for (const std::string& line : expand_choices(patterns)) {
    WarpProbe probe = make(MatrixSpelling(line));
    probe.label = line;
    probes.push_back(to_probe(probe));
  }
  return probes;
}

/// A sparse form is followed by its selector.
WarpProbe mma_probe(const MatrixSpelling& s) {
  const std::size_t products = s.m == 8 && s.types[1] == "f16" ? 4 : 1;
  return {"",
          s.name() + " $d, $a, $b, $c" + (s.is_sparse() ? ", e0, " + s.words[1] : "") + ";",
          fragment(s.types[1], products * s.m * s.k / (s.is_sparse() ? 2 : 1)),
          fragment(s.types[2], products * s.n * s.k),
          fragment(s.types[3], products * s.m * s.n),
          fragment(s.types[0], products * s.m * s.n)};
}

Fragment wmma_operand(const std::string& type, std::size_t elements) {
  return type == "f16" ? Fragment{type, 8} : fragment(type, elements);
}

/// A load or a store may be followed by its stride.
WarpProbe wmma_probe(const MatrixSpelling& s) {
  if (contains(s.name(), ".mma")) {
    const bool is_half = s.types.size() == 2;
    return {"",
            s.name() + " $d, $a, $b, $c;",
            wmma_operand(is_half ? "f16" : s.types[1], s.m * s.k),
            wmma_operand(is_half ? "f16" : s.types[2], s.n * s.k),
            fragment(s.types.back(), s.m * s.n),
            fragment(s.types[0], s.m * s.n)};
  }
  const std::string stride = s.words.size() > 1 ? ", " + s.words[1] : "";
  WarpProbe probe{.label = "",
                  .code = s.name() + " $d, [s]" + stride + ";",
                  .d = fragment(s.types[0], s.m * s.n),
                  .has_shared = true,
                  .only_moves = true};
  if (contains(s.name(), ".load.a")) probe.d = wmma_operand(s.types[0], s.m * s.k);
  if (contains(s.name(), ".load.b")) probe.d = wmma_operand(s.types[0], s.n * s.k);
  if (contains(s.name(), ".store")) {
    probe.code = s.name() + " [s], $c" + stride + ";";
    probe.c = std::exchange(probe.d, {"f32"});
  }
  return probe;
}

/// The descriptor of an operand in one half of shared memory, in the register `name`. Its `layout`
/// is the swizzle's bytes, and then any of: `t` for transposed, `+` for a start 32 bytes into the
/// swizzle's rows, and `^` for a pattern that starts 128 bytes late.
std::string describe_operand(char name, std::size_t start, std::string_view layout) {
  const std::uint64_t span = std::stoul(std::string(layout));
  const std::uint64_t mode = span == 16 ? 0 : std::countr_zero(256 / span);
  const bool is_late = contains(layout, "^");
  std::uint64_t leading = span == 128 ? 1024 : 2048;
  std::uint64_t stride = 8 * span;
  if (contains(layout, "t") && span != 16) leading = 32 * span;
  if (span == 16) leading = 1024;
  return format(
      "add.u32 at, s, {0}; and.b32 at, at, 0x3FFFF; shr.u32 at, at, 4; cvt.u64.u32 {1}, at; or.b64 "
      "{1}, {1}, {2:#x};\n",
      start + (contains(layout, "+") ? 32 : 0) + (is_late ? 128 : 0), name,
      mode << 62U | std::uint64_t{is_late} << 49U | stride >> 4U << 32U | leading >> 4U << 16U);
}

/// The name is followed by A's layout or `r` for registers, B's layout, and the scalar operands.
WarpProbe wgmma_probe(const MatrixSpelling& s) {
  const bool a_is_shared = s.words[1] != "r";
  std::string operands = (s.is_sparse() ? "e0, " : "") + s.words[3];
  if (matrix_type_bits(s.types[1]) == 16) {
    if (a_is_shared) operands += contains(s.words[1], "t") ? ", 1" : ", 0";
    operands += contains(s.words[2], "t") ? ", 1" : ", 0";
  }
  const Fragment sums = fragment(s.types[0], 16 * s.n);
  return {"",
          (a_is_shared ? describe_operand('x', 0, s.words[1]) : "") +
              describe_operand('y', WarpProbe::shared_bytes / 2, s.words[2]) +
              format("wgmma.fence.sync.aligned; {} $d, {}, y, {};\n"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
                     s.name(), a_is_shared ? "x" : "$a", operands),
          {s.types[1], 4},
          {s.types[2]},
          sums,
          sums,
          true,
          128,
          contains(s.name(), "n16k") || contains(s.name(), "n256k")};
}

WarpProbe move_probe(const MatrixSpelling& s) {
  const std::size_t count = contains(s.name(), ".x4") ? 4 : (contains(s.name(), ".x2") ? 2 : 1);
  const std::string scatter = "xor.b32 at, t, 21; mad.lo.u32 at, at, 48, s; " + s.name();
  WarpProbe probe{.label = "",
                  .code = s.name() + " d0, c0;",
                  .c = {"f32", count},
                  .d = {"f32", count},
                  .has_shared = true,
                  .only_moves = true};
  if (s.name().starts_with("ldmatrix")) probe.code = scatter + " $d, [at + 16];";
  if (s.name().starts_with("stmatrix")) {
    probe.code = scatter + " [at + 16], $c;";
    probe.d.registers = 0;
  }
  return probe;
}

}  // namespace

std::vector<Probe> mma_probes() {
  return probes_of(R"(
    mma.sync.aligned.m16n8k{8|16}.row.col.{f32.f16.f16.f32|f16.f16.f16.f16|f32.bf16.bf16.f32}
    mma.sync.aligned.m16n8k{4|8}.row.col.f32.tf32.tf32.f32
    mma.sync.aligned.m16n8k32.row.col.f32.{e4m3|e5m2}.{e4m3|e5m2}.f32
    mma.sync.aligned.m8n8k4.{row|col}.{row|col}.{f32.f16.f16.f32|f32.f16.f16.f16|f16.f16.f16.f16}
    mma.sync.aligned.{m8n8k4|m16n8k4|m16n8k8|m16n8k16}.row.col{|.rz|.rm|.rp}.f64.f64.f64.f64
    mma.sync.aligned.{m8n8k16|m16n8k16|m16n8k32}.row.col{|.satfinite}.s32.{s8.s8|u8.u8|s8.u8}.s32
    mma.sync.aligned.{m8n8k32|m16n8k32|m16n8k64}.row.col{|.satfinite}.s32.{s4.s4|u4.s4}.s32
    mma.sync.aligned.{m8n8k128|m16n8k128|m16n8k256}.row.col.s32.b1.b1.s32.{and|xor}.popc)",
                   mma_probe);
}

std::vector<Probe> sparse_mma_probes() {
  return probes_of(R"(
    mma.sp.sync.aligned.m16n8k16.row.col.{f32.f16.f16.f32|f16.f16.f16.f16|f32.bf16.bf16.f32} {0|3}
    mma.sp.sync.aligned.m16n8k32.row.col.{f32.f16.f16.f32|f16.f16.f16.f16|f32.bf16.bf16.f32} {0|1}
    mma.sp.sync.aligned.m16n8k{8|16}.row.col.f32.tf32.tf32.f32 {0|1}
    mma.sp.sync.aligned.m16n8k64.row.col.f32.{e4m3.e4m3|e5m2.e4m3}.f32 0
    mma.sp.sync.aligned.m16n8k32.row.col{|.satfinite}.s32.s8.u8.s32 {0|1}
    mma.sp.sync.aligned.m16n8k64.row.col.s32.{s8.s8|u4.s4}.s32 0
    mma.sp.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32 1
    mma.sp.sync.aligned.m16n8k128.row.col.s32.s4.u4.s32 0)",
                   mma_probe);
}

std::vector<Probe> wmma_probes() {
  return probes_of(R"(
    wmma.load.{a|b}.sync.aligned.{row|col}.{m16n16k16|m32n8k16|m8n32k16}.shared.{f16|bf16|s8} 48
    wmma.load.{a|b}.sync.aligned.{row|col}.{m16n16k8.shared.tf32|m8n8k4.shared.f64|m32n8k16.shared.f16}
    wmma.load.{a.sync.aligned.row|b.sync.aligned.col}.{m8n8k32.shared.s4|m8n8k128.shared.b1} 256
    wmma.{load.c|store.d}.sync.aligned.{row|col}.{m16n16k16|m32n8k16|m8n32k16}.shared.{f16 32|f32}
    wmma.{load.c|store.d}.sync.aligned.{row|col}.{m8n8k4.shared.f64|m8n8k32.shared.s32} 12
    wmma.mma.sync.aligned.{row.col|col.row}.{m16n16k16|m32n8k16|m8n32k16}.{f32.f32|f16.f16|f32.bf16.bf16.f32|s32.s8.s8.s32}
    wmma.mma.sync.aligned.row.row.m16n16k16.{f32.f16|f16.f32|s32.u8.u8.s32.satfinite}
    wmma.mma.sync.aligned.{row.col|col.row}.{m16n16k8.f32.tf32.tf32.f32|m8n8k4.rz.f64.f64.f64.f64}
    wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32
    wmma.mma.{and|xor}.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32)",
                   wmma_probe);
}

/// Forms with 16 or 256 columns test layouts, and those with 8 the arithmetic.
std::vector<Probe> wgmma_probes() {
  return probes_of(R"(
    wgmma.mma_async.sync.aligned.m64n8k16.{f32.f16.f16|f16.f16.f16|f32.bf16.bf16} r 128 {1,1,1|0,-1,1}
    wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {r|64} 128 1,1,-1
    wgmma.mma_async.sync.aligned.m64n8k32.{f32|f16}.{e4m3.e4m3|e5m2.e5m2|e4m3.e5m2} r 128 1,1,1
    wgmma.mma_async.sync.aligned.m64n8k32{|.satfinite}.s32.{s8.s8|u8.s8} {r|32} 64 1
    wgmma.mma_async.sync.aligned.m64n8k256.s32.b1.b1.and.popc r 16 1
    wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {16|32|64|128|16t|32t|64t|128t|64+|128+} 128 1,-1,-1
    wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 r {16|32|64|16t|32t|64t|128t|64+|128+|128^|64^} 1,1,1
    wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 128 32 1,1,1
    wgmma.mma_async.sp.sync.aligned.m64n8k32.{f32.f16.f16|f16.f16.f16|f32.bf16.bf16} r 128 {0|1},1,1,1
    wgmma.mma_async.sp.sync.aligned.m64n16k32.f32.f16.f16 {64|128t} {16|32|64|16t|128t} 0,1,1,1
    wgmma.mma_async.sp.sync.aligned.m64n8k16.f32.tf32.tf32 r 128 1,1,1,1
    wgmma.mma_async.sp.sync.aligned.m64n8k64.f32.e4m3.e5m2 r 128 0,1,1,1
    wgmma.mma_async.sp.sync.aligned.m64n8k64.s32.s8.u8 32 64 0,1)",
                   wgmma_probe);
}

std::vector<Probe> matrix_move_probes() {
  return probes_of(R"(
    {ld|st}matrix.sync.aligned.m8n8.{x1|x2|x4}{|.trans}.shared.b16
    movmatrix.sync.aligned.m8n8.trans.b16)",
                   move_probe);
}

}  // namespace ptxrt::test
