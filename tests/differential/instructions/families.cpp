#include "differential/instructions/families.hpp"

#include <array>

namespace ptxrt::test {
namespace {

constexpr std::string_view integer_forms = R"(
  {add|sub|mul.lo|mul.hi|div|rem|min|max}.{u|s}{16|32|64} d, a, b
  {add|sub}.sat.s32 d, a, b
  {neg|abs}.s{16|32|64} d, a
  {mad.lo|mad.hi|sad}.{u|s}{16|32|64} d, a, b, c
  mul.wide.{u|s}16 d:b32, a, b
  mul.wide.{u|s}32 d:b64, a, b
  mad.wide.{u|s}16 d:b32, a, b, c:b32
  mad.wide.{u|s}32 d:b64, a, b, c:b64
  mul24.{lo|hi}.{u|s}32 d, a, b
  mad24.{lo|hi}.{u|s}32 d, a, b, c
  {mad|mad24}.hi.sat.s32 d, a, b, c
  {dp4a|dp2a.lo|dp2a.hi}.{u|s}32.{u|s}32 d, a, b, c
  {add|mul.lo|div|rem|min}.s{16|32|64} d, a, -7
)";

/// These forms set the carry flag by adding an operand to itself, and read it by adding 0 and 0.
constexpr std::string_view carry_forms = R"(
  {add|sub}.cc.{u|s}{32|64} d, a, b
  mad.{lo|hi}.cc.{u|s}{32|64} d, a, b, c
  {add|sub}.cc.{u|s}32 t, a, b; {addc|subc}.u32 d, 0, 0
  {add|sub}.cc.{u|s}64 t, a, b; {addc|subc}.u64 d, 0, 0
  mad.{lo|hi}.cc.{u|s}32 t, a, b, c; addc.u32 d, 0, 0
  mad.{lo|hi}.cc.{u|s}64 t, a, b, c; addc.u64 d, 0, 0
  {add|sub}.cc.u32 t, c, c; {addc|subc}{|.cc}.{u|s}32 d, a, b
  {add|sub}.cc.u64 t, c, c; {addc|subc}{|.cc}.{u|s}64 d, a, b
  add.cc.u32 t, c, c; {addc|subc}{|.cc}.{u|s}32 t, a, b; addc.u32 d, 0, 0
  add.cc.u64 t, c, c; {addc|subc}{|.cc}.{u|s}64 t, a, b; addc.u64 d, 0, 0
  add.cc.u32 t, e, e; madc.{lo|hi}{|.cc}.{u|s}32 d, a, b, c
  add.cc.u64 t, e, e; madc.{lo|hi}{|.cc}.{u|s}64 d, a, b, c
  add.cc.u32 t, e, e; madc.{lo|hi}.cc.{u|s}32 t, a, b, c; addc.u32 d, 0, 0
  add.cc.u64 t, e, e; madc.{lo|hi}.cc.{u|s}64 t, a, b, c; addc.u64 d, 0, 0
)";

/// fns is undefined for a base above 31.
constexpr std::string_view bit_forms = R"(
  {and|or|xor}.{pred|b16|b32|b64} d, a, b
  not.{pred|b16|b32|b64} d, a
  cnot.b{16|32|64} d, a
  lop3.b32 d, a, b, c, {0x00|0x01|0x1A|0x40|0x80|0x96|0xCA|0xE8|0xFE|0xFF}
  {shl.b|shr.b|shr.u|shr.s}{16|32|64} d, a, b:u32
  shf.{l|r}.{wrap|clamp}.b32 d, a, b, c
  {popc.b|clz.b|bfind.u|bfind.s|bfind.shiftamt.u|bfind.shiftamt.s}{32|64} d:u32, a
  brev.b{32|64} d, a
  bfe.{u|s}32 d, a, b, c
  bfe.{u|s}64 d, a, b:u32, c:u32
  bfi.b{32|64} d, a, b, c:u32, e:u32
  and.b32 t, b, 31; fns.b32 d, a, t, c
  {bmsk.wrap.b|bmsk.clamp.b|szext.wrap.u|szext.wrap.s|szext.clamp.u|szext.clamp.s}32 d, a, b
  prmt.b32{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16} d, a, b, c
)";

constexpr std::string_view video_forms = R"(
  {vadd|vsub|vabsdiff|vmin|vmax}.{u|s}32.{u32.u32|s32.s32|u32.s32} d, a, b
  {vadd|vsub|vabsdiff|vmin|vmax}.{u32.u32.u32|s32.s32.s32}.add d, a, b, c
  {vadd|vabsdiff}.{u32.u32.u32|s32.s32.s32} d, a.b2, b.h1
  {vshl|vshr}.{u|s}32.{u|s}32.u32.{clamp|wrap} d, a, b
  {vshl|vshr}.{u32.u32|s32.s32}.u32.{clamp|wrap}.add d, a{|.h1}, b{|.b0}, c
  vset.{u32.u32|s32.s32|u32.s32}.{eq|ne|lt|le|gt|ge} d, a, b
  vset.s32.u32.lt.add d, a.b3, b.h0, c
  {vadd|vsub|vavrg|vabsdiff|vmin|vmax}{2|4}.{u32.u32.u32|s32.s32.s32|u32.s32.u32}{|.sat|.add} d, a, b, c
  vset{2|4}.{u32.u32|s32.s32}.{eq|ne|lt|le|gt|ge}{|.add} d, a, b, c
  vsub2.s32.s32.u32{|.sat|.add} d.{h0|h1|h10}, a.h21, b.h03, c
  vsub4.s32.s32.u32{|.sat|.add} d.{b0|b31|b210}, a.b7250, b.b1146, c
  vset4.u32.u32.lt{|.add} d.b20, a.b0123, b, c
)";

constexpr std::string_view comparison_forms = R"(
  setp.{eq|ne}.b{16|32|64} d:pred, a, b
  setp.{eq|ne|lt|le|gt|ge}.{u|s}{16|32|64} d:pred, a, b
  setp.{lo|ls|hi|hs}.u{16|32|64} d:pred, a, b
  setp.{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}.{f32|ftz.f32|f64|f16|ftz.f16|bf16} d:pred, a, b
  setp.lt{.and|.or|.xor}.{s32|f32|f16} d:pred, a, b, {|!}c:pred
  setp.lt.{s32|f32|f16x2|ftz.f16x2|bf16x2} p|d:pred, a, b
  setp.geu{.and|.or|.xor}.{f64|f16x2} p|d:pred, a, b, c:pred
  setp.{eq|ltu|nan}.{f16x2|bf16x2} d:pred|p, a, b
  set.{eq|lt}.{u32|s32|f32|f16|bf16}.{u16|s16|u32|s32|u64|s64|f32|f64} d, a, b
  set.{eq|lt}.{u32|s32|f16|bf16}.f16 d, a, b
  set.{ne|gtu}.ftz.{u32.f32|f32.f32|f16.f32|u32.f16|f16.f16} d, a, b
  set.{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}.{f16x2.f16x2|u32.f16x2|bf16x2.bf16x2} d, a, b
  set.le.{ftz.f16x2.f16x2|s32.f16x2|u32.bf16x2|u16.f16|s16.f16|u16.bf16|u32.bf16} d, a, b
  set.gt{.and|.or|.xor}.{u32.s32|f32.f32|f16x2.f16x2} d, a, b, {|!}c:pred
  selp.{b16|s16|u32|f32|b64|f64} d, a, b, c:pred
  slct.{b16.s32|b16.f32|ftz.b16.f32} d, a:b16, b:b16, c
  slct.{s32.s32|f32.f32|ftz.u32.f32} d, a:b32, b:b32, c
  slct.{u64.s32|f64.f32} d, a:b64, b:b64, c
  testp.{finite|infinite|number|notanumber|normal|subnormal}.{f32|f64} d:pred, a
)";

constexpr std::string_view floating_forms = R"(
  {add|sub|mul}{|.rn|.rz|.rm|.rp}{|.ftz}{|.sat}.f32 d, a, b
  {add|sub|mul}{|.rn|.rz|.rm|.rp}.f64 d, a, b
  {fma|mad}.{rn|rz|rm|rp}.{f32|ftz.f32|sat.f32|ftz.sat.f32|f64} d, a, b, c
  div.{rn|rz|rm|rp}.{f32|ftz.f32|f64} d, a, b
  {rcp|sqrt}.{rn|rz|rm|rp}.{f32|ftz.f32|f64} d, a
  {neg|abs}.{f32|ftz.f32|f64} d, a
  {min|max}{|.ftz}{|.NaN}{|.xorsign.abs}.f32 d, a, b
  {min.f64|max.f64|copysign.f32|copysign.f64} d, a, b
  {add|mul}.f32 d, a, 0f3FC00000
  {add|mul}.f64 d, a, 0d3FF8000000000000
)";

constexpr std::string_view half_forms = R"(
  {add|sub|mul}{|.rn}{|.ftz}{|.sat}.{f16|f16x2} d, a, b
  {add|sub|mul}{|.rn}.{bf16|bf16x2} d, a, b
  fma.rn{|.ftz}{|.sat|.relu}.{f16|f16x2} d, a, b, c
  fma.rn{|.relu}.{bf16|bf16x2} d, a, b, c
  {neg|abs}.{f16|f16x2|ftz.f16|ftz.f16x2|bf16|bf16x2} d, a
  {min|max}{|.ftz}{|.NaN}{|.xorsign.abs}.{f16|f16x2} d, a, b
  {min|max}{|.NaN}{|.xorsign.abs}.{bf16|bf16x2} d, a, b
)";

constexpr std::string_view approximate_forms = R"(
  {rcp|sqrt|rsqrt|sin|cos|lg2|ex2}.approx{|.ftz}.f32 d, a
  div.{approx|full}{|.ftz}.f32 d, a, b
  {rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx}.f64 d, a
  tanh.approx.{f32|f16|f16x2|bf16|bf16x2} d, a
  ex2.approx.{f16|f16x2|ftz.bf16|ftz.bf16x2} d, a
)";

/// ptxas allows .sat between integers only where it can make a difference.
constexpr std::string_view integer_conversion_forms = R"(
  cvt.{u|s}{8|16|32|64}.{u|s}{8|16|32|64} d, a
  cvt.{u|s}{8|16}.s32 d:b32, a
  cvt.{u|s}{8|32}.{u|s}16 d:b64, a:b32
  cvt.sat.u{8|16|32|64}.s{8|16|32|64} d, a
  cvt.sat.{u8.u16|u8.u32|u8.u64|u16.u32|u16.u64|u32.u64} d, a
  cvt.sat.{s8.s16|s8.s32|s8.s64|s16.s32|s16.s64|s32.s64} d, a
  cvt.sat.{s8.u8|s8.u16|s8.u32|s8.u64|s16.u16|s16.u32|s16.u64|s32.u32|s32.u64|s64.u64} d, a
  cvt.pack.sat.{u|s}16.s32 d:b32, a, b
  cvt.pack.sat.{u|s}{2|4|8}.s32.b32 d:b32, a, b, c
  cvt.{rn|rz|rm|rp}.{f16|f32|f64}.{u|s}{8|16|32|64} d, a
  cvt.{rn|rz|rm|rp}.bf16.{u|s}{16|32|64} d, a
  cvt.rn.{sat.f16|sat.f32|ftz.f32|sat.f64}.{s32|u64} d, a
  cvt.{rni|rzi|rmi|rpi}.{u|s}{8|16|32|64}.{f16|f32|f64} d, a
  cvt.{rni|rzi|rmi|rpi}.{u|s}{16|32|64}.bf16 d, a
  cvt.{rni|rzi|rmi|rpi}.ftz.{u16|s32|u32|s64}.f32 d, a
  cvt.rzi.sat.{s8|u16|s32|u64}.{f16|f32|f64} d, a
  cvt.rzi.{u|s}{8|16}.{f32|f64} d:b32, a
)";

constexpr std::string_view float_conversion_forms = R"(
  cvt{|.rni|.rzi|.rmi|.rpi}{|.sat}.{f16.f16|f32.f32|f64.f64} d, a
  cvt{|.rni|.rzi|.rmi|.rpi}.{ftz.f32.f32|ftz.sat.f32.f32|bf16.bf16} d, a
  cvt{|.sat}.{f32.f16|f64.f16|f64.f32} d, a
  cvt.ftz.{f32.f16|f64.f32|f32.bf16|sat.f64.f32} d, a
  cvt.{f32|f64}.bf16 d, a
  cvt.{rn|rz|rm|rp}{|.sat}.{f16.f32|f16.f64|f32.f64} d, a
  cvt.{rn|rz|rm|rp}.{ftz.f16.f32|ftz.f32.f64|bf16.f32|ftz.bf16.f32|bf16.f64|bf16.f16|f16.bf16} d, a
  cvt.{rn|rz}{.relu|.satfinite|.relu.satfinite}.{f16|bf16}.f32 d, a
  cvt.{rn|rz}{|.relu}{|.satfinite}.{f16x2|bf16x2}.f32 d, a, b
  cvt.{rna|rna.satfinite|rn|rz|rn.relu|rz.relu}.tf32.f32 d, a
)";

/// 0x7FF7 is the NaN that fma.oob looks for.
constexpr std::string_view packed_forms = R"(
  cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f32 d:b16, a, b
  cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f16x2 d:b16, a
  cvt.rn{|.relu}.f16x2.{e4m3x2|e5m2x2} d, a:b16
  {add|min|max}.{u16x2|s16x2} d, a, b
  {min|max}.relu.{s16x2|s32} d, a, b
  fma.rn.oob{|.relu}.{f16|f16x2|bf16|bf16x2} d, a, b, c
  mov.b32 t, a; and.b32 t, t, 0xFFFF8008; or.b32 t, t, 0x7FF7; fma.rn.oob.{f16x2|bf16x2} d, {t, b, c|b, t, c|b, c, t}
)";

constexpr std::string_view video_ending_forms = R"(
  {vadd|vsub|vabsdiff|vmin|vmax}.{u|s}32.{u32.u32|s32.s32}{.sat d, a, b|.sat.add d, a, b, c|.min d, a, b, c}
  {vadd|vsub|vabsdiff|vmin|vmax}.s32.{u32.u32|s32.s32}.sat.max d, a, b, c
  vshr.{u|s}32.{u|s}32.u32{.sat.clamp d, a, b|.sat.wrap.add d, a, b, c|.clamp.min d, a, b, c}
  vshr.s32.{u|s}32.u32.sat.wrap.max d, a, b, c
  {vadd|vsub|vmin}.{u32.u32.u32|s32.s32.s32}{|.sat} d.{b0|b3|h0|h1}, a, b.b1, c
  vshl.s32.s32.u32.wrap d.{b1|h1}, a.h0, b, c
  {vadd|vsub|vabsdiff|vmin|vmax}.u32.{u32.u32|s32.s32|u32.s32}.sat{.min|.max} d, a, b, c
  vshl.{u|s}32.{u|s}32.u32{.sat.clamp d, a, b|.sat.wrap.add d, a, b, c|.clamp.min d, a, b, c|.wrap.max d, a, b, c}
  {vshl|vshr}.{u|s}32.{u|s}32.u32.sat.wrap{.min d| d.b1| d.h0| d.h1}, a, b, c
  vset.{u32.u32|s32.s32|u32.s32|s32.u32}.lt{.min d|.max d| d.b2| d.h0| d.h1}, a, b, c
)";

constexpr std::string_view video_multiply_forms = R"(
  vmad.{u32.u32.u32|s32.s32.s32|s32.u32.s32|s32.u32.u32|u32.s32.s32}{|.po}{|.sat}{|.shr7|.shr15} d, {a, b|a.h1, b.b2}, c
  vmad.{u32.u32.u32|s32.s32.s32|s32.u32.s32}{|.sat}{|.shr15} d, {-a, b, c|a.h1, -b.b2, c|a, b, -c|-a, -b, c|-a, -b, -c}
)";

/// For sm_1x, f32 instructions flush subnormals without being told to.
constexpr std::string_view legacy_forms = R"(
  {add|sub|mul}{|.rz}{|.sat}.f32 d, a, b
  {min|max}.{f32|f64} d, a, b
  {add|mul|div.rn}.f64 d, a, b
  {mad|mad.sat}.f32 d, a, b, c
  mad.rn.f64 d, a, b, c
  {neg|abs}.f32 d, a
  {rcp|sqrt|rsqrt|lg2|ex2}.approx.f32 d, a
  div.{approx|full}.f32 d, a, b
  setp.{eq|lt}.{f32|f64} d:pred, a, b
  set.lt.{u32|f32}.f32 d, a, b
  slct.b32.f32 d, a:b32, b:b32, c
  cvt.{f64.f32|rn.f32.f64|f32.f32|sat.f32.f32|rpi.f32.f32|rpi.s32.f32|rmi.s64.f32} d, a
  cvt.{rp.f16.f32|f32.f16} d, a
  mul24.lo.{u|s}32 d, a, b
)";

constexpr auto all_families = std::to_array<InstructionFamily>({
    {"integer", integer_forms},
    {"carry", carry_forms},
    {"bits", bit_forms},
    {"video", video_forms},
    {"comparison", comparison_forms},
    {"floating", floating_forms},
    {"half", half_forms},
    {"approximate", approximate_forms},
    {"integer_conversion", integer_conversion_forms},
    {"float_conversion", float_conversion_forms},
    {"packed", packed_forms},
    {"video_multiply", video_multiply_forms},
    {"video_endings", video_ending_forms},
    {"legacy", legacy_forms, ".version 1.4\n.target sm_13\n"},
});

}  // namespace

std::span<const InstructionFamily> instruction_families() { return all_families; }

}  // namespace ptxrt::test
