// What single instructions compute. The emulator and the GPU must meet the same expectations.
#include <bit>
#include <limits>

#include "common/devices.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

/// Operands a, b and c are 32 bits wide, A, B and C 64, and h 16; the result goes in d, D or p.
struct Case {
  std::string_view code;
  std::array<std::uint64_t, 3> operands;
  std::uint64_t result;
};

constexpr std::uint64_t f(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr std::uint64_t f(double value) { return std::bit_cast<std::uint64_t>(value); }
constexpr std::uint64_t i(std::int32_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint64_t l(std::int64_t value) { return static_cast<std::uint64_t>(value); }
constexpr std::uint64_t nan = 0x7FFFFFFF;
constexpr std::uint64_t top = 0x80000000;

class Instructions : public OnBothDevices {
 protected:
  void expect(const std::vector<Case>& cases) const {
    std::string kernels;
    for (std::size_t n = 0; n < cases.size(); ++n) {
      kernels += support::format(
          ".entry k{}(.param .b64 in0, .param .b64 in1, .param .b64 in2, .param .u64 out) {{\n"
          ".reg .b32 a, b, c, d; .reg .b64 A, B, C, D, T; .reg .b16 h, g; .reg .pred p, q;\n"
          "ld.param.b64 A, [in0]; ld.param.b64 B, [in1]; ld.param.b64 C, [in2];\n"
          "cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C; cvt.u16.u64 h, A;\n"
          "mov.b32 d, 0; mov.b64 D, 0; setp.ne.u32 p, a, a;\n{};\n"
          "@p mov.b32 d, 1; cvt.u64.u32 T, d; or.b64 D, D, T; ld.param.u64 T, [out]; st.b64 [T], "
          "D; }}\n",
          n, cases[n].code);
    }
    const Module module = load_ptx(kernels);
    const auto out = gpu().zeros<std::uint64_t>(1);
    for (std::size_t n = 0; n < cases.size(); ++n) {
      const auto& [a, b, c] = cases[n].operands;
      module.function(support::format("k{}", n)).launch({}, a, b, c, out);
      EXPECT_EQ(out.download()[0], cases[n].result)
          << cases[n].code << " on " << a << ", " << b << ", " << c;
    }
  }
};
PTXRT_ON_BOTH_DEVICES(Instructions);

TEST_P(Instructions, IntegerArithmetic) {
  expect({{"add.s32 d, a, b", {0x7FFFFFFF, 1}, top},
          {"sub.u64 D, A, B", {1, 2}, l(-1)},
          {"mul.lo.s32 d, a, -3", {5}, i(-15)},
          {"mul.lo.u16 g, h, h; cvt.u32.u16 d, g", {0xFFFF}, 1},
          {"mul.hi.u32 d, a, b", {0xFFFFFFFF, 0xFFFFFFFF}, 0xFFFFFFFE},
          {"mul.hi.s32 d, a, b", {i(-2), 3}, i(-1)},
          {"mul.hi.u64 D, A, B", {l(-1), 4}, 3},
          {"mul.wide.s32 D, a, b", {i(-2), 0x7FFFFFFF}, l(-0xFFFFFFFELL)},
          {"mad.lo.s32 d, a, b, c", {3, 4, i(-20)}, i(-8)},
          {"mad.wide.u32 D, a, b, C", {top, 4, 1}, 0x200000001},
          {"div.s32 d, a, b", {i(-7), 2}, i(-3)},
          {"div.s32 d, a, b", {top, i(-1)}, top},
          {"div.u32 d, a, b", {7, 0}, 0xFFFFFFFF},
          {"rem.s32 d, a, b", {i(-7), 2}, i(-1)},
          {"rem.u64 D, A, B", {l(-1), 10}, 5},
          {"min.s32 d, a, b", {i(-1), 1}, i(-1)},
          {"min.u32 d, a, b", {i(-1), 1}, 1},
          {"max.s64 D, A, B", {l(-5), l(-4)}, l(-4)},
          {"neg.s32 d, a", {top}, top},
          {"abs.s64 D, A", {l(-9)}, 9}});
}

TEST_P(Instructions, Bits) {
  expect({{"and.b32 d, a, 0xF0", {0x3C}, 0x30},
          {"xor.b64 D, A, B", {l(-1), 1}, l(-2)},
          {"not.b32 d, a", {1}, i(-2)},
          {"not.pred p, p", {}, 1},
          {"shl.b32 d, a, b", {1, 31}, top},
          {"shl.b32 d, a, b", {1, 32}, 0},
          {"shr.u32 d, a, b", {top, 40}, 0},
          {"shr.s32 d, a, b", {top, 40}, i(-1)},
          {"shr.s64 D, A, b", {l(-8), 1}, l(-4)},
          {"shf.l.wrap.b32 d, a, b, c", {top, 1, 33}, 3},
          {"shf.r.clamp.b32 d, a, b, c", {5, 9, 50}, 9},
          {"bfe.u32 d, a, b, c", {0xABCD, 4, 8}, 0xBC},
          {"bfe.s32 d, a, b, c", {0xABCD, 4, 8}, i(-0x44)},
          {"bfe.s32 d, a, b, c", {top, 28, 8}, i(-8)},
          {"bfi.b32 d, a, b, c, 8", {0x1EE, 0xFFFF0000, 4}, 0xFFFF0EE0},
          {"popc.b64 d, A", {l(-2)}, 63},
          {"clz.b32 d, a", {0}, 32},
          {"brev.b32 d, a", {6}, 0x60000000},
          {"prmt.b32 d, a, b, c", {0x33221100, 0x77665584, 0xC741}, 0xFF778411},
          {"mov.b64 D, {a, b}", {1, 2}, 0x200000001},
          {"mov.b64 {c, d}, A", {0x500000007}, 5}});
}

// Without .ftz, each of these rounds up to the smallest normal.
TEST_P(Instructions, FlushingLooksAtAResultBeforeItIsRoundedToASubnormalsPrecision) {
  expect({{"cvt.rn.f32.f64 d, A", {f(0x1.fffffep-127)}, f(0x1p-126F)},
          {"cvt.rn.ftz.f32.f64 d, A", {f(0x1.fffffe8p-127)}, 0},
          {"cvt.rm.ftz.f32.f64 d, A", {f(-0x1.fffffdp-127)}, top},
          {"div.approx.ftz.f32 d, a, b", {f(0x1.fffffep-1F), f(0x1p126F)}, 0},
          {"div.full.ftz.f32 d, a, b", {f(0x1.fffffep-1F), f(0x1p126F)}, 0}});
}

TEST_P(Instructions, FloatingPoint) {
  constexpr float tiny = std::numeric_limits<float>::denorm_min();
  expect({{"add.f32 d, a, 0f3F800000", {f(0.5F)}, f(1.5F)},
          {"add.f32 d, a, b", {f(tiny), f(tiny)}, 2},
          {"add.ftz.f32 d, a, b", {f(tiny), f(tiny)}, 0},
          {"add.sat.f32 d, a, b", {f(0.75F), f(0.75F)}, f(1.0F)},
          {"sub.f64 D, A, 1.5", {f(1.0)}, f(-0.5)},
          {"mul.f32 d, a, b", {0x7F800000, 0}, nan},
          {"fma.rn.f32 d, a, a, b", {f(1 + 0x1p-12F), f(-1 - 0x1p-11F)}, f(0x1p-24F)},
          {"div.rn.f64 D, A, B", {f(1.0), f(3.0)}, f(1.0 / 3)},
          {"sqrt.rn.f32 d, a", {f(2.25F)}, f(1.5F)},
          {"rcp.rn.f32 d, a", {f(4.0F)}, f(0.25F)},
          {"ex2.approx.f32 d, a", {f(3.0F)}, f(8.0F)},
          {"min.f32 d, a, b", {nan, f(2.0F)}, f(2.0F)},
          {"min.f32 d, a, b", {0, top}, top},
          {"max.f32 d, a, b", {top, 0}, 0},
          {"neg.f32 d, a", {0}, top},
          {"copysign.f32 d, a, b", {f(-1.0F), f(3.0F)}, f(-3.0F)}});
}

TEST_P(Instructions, ComparisonAndConversion) {
  expect({{"setp.lt.s32 p, a, b", {i(-1), 0}, 1},
          {"setp.lt.u32 p, a, b", {i(-1), 0}, 0},
          {"setp.ne.f32 p, a, b", {nan, 0}, 0},
          {"setp.neu.f32 p, a, b", {nan, 0}, 1},
          {"setp.eq.f32 p, a, b", {top, 0}, 1},
          {"setp.gt.and.s32 q|p, a, b, !p", {1, 2}, 1},
          {"selp.b32 d, a, b, p", {1, 2}, 2},
          {"cvt.s64.s32 D, a", {i(-3)}, l(-3)},
          {"cvt.s32.s8 d, a", {0x180}, i(-128)},
          {"cvt.sat.u8.s32 d, a", {300}, 255},
          {"cvt.rn.f32.u32 d, a", {0xFFFFFFFF}, f(0x1p32F)},
          {"cvt.rzi.s32.f32 d, a", {f(-2.9F)}, i(-2)},
          {"cvt.rni.s32.f32 d, a", {f(2.5F)}, 2},
          {"cvt.rzi.s32.f32 d, a", {f(3e9F)}, 0x7FFFFFFF},
          {"cvt.rzi.u32.f32 d, a", {f(-5.0F)}, 0},
          {"cvt.rzi.s32.f32 d, a", {nan}, 0},
          {"cvt.rzi.s32.f64 d, A", {0x7FF8000000000000}, top},
          {"cvt.rzi.s64.f32 D, a", {nan}, top << 32U},
          {"cvt.rmi.f64.f64 D, A", {f(-0.5)}, f(-1.0)},
          {"cvt.rn.f32.f64 d, A", {f(0.1)}, f(0.1F)}});
}

TEST_P(Instructions, ConstantExpressions) {
  expect({{"or.b64 D, A, ((128 >> 4) << 16)", {1}, 0x80001},
          {"add.s32 d, a, 2 + WARP_SZ * 3 - 1", {1}, 98},
          {"mov.b64 D, -7 / 2 + 7 % 4", {}, 0},
          {"mov.b64 D, -8 >> 1", {}, l(-4)},
          {"mov.b64 D, (.u64)-8 >> 62", {}, 3},
          {"mov.b64 D, ~0 >> 63 | 6 & 3 ^ 8", {}, 11},
          {"mov.b32 d, -1 < 1 && !(-1 < 1U) ? 5 : 6", {}, 5},
          {"mov.b32 d, (1 >= 2) + (2 != 2 || 1.5 <= 2.0)", {}, 1},
          {"add.f32 d, a, -1.5 * (2.0 + 1.0) / 2.0", {f(1.0F)}, f(-1.25F)},
          {".shared .b32 s[4]; st.shared.b32 [s + 2 * 4], a; ld.shared.b32 d, [s + 8]", {6}, 6}});
}

TEST_P(Instructions, ArrayElementsAndSpecialVectors) {
  expect(
      {{".shared .b32 s[4]; st.shared.b32 s[b + 1], a; ld.shared.b32 d, s[3]", {6, 2}, 6},
       {".local .b64 v[4]; st.local.b64 [v + 16], A; mov.u64 T, v[2]; ld.local.b64 D, [T]", {7}, 7},
       {"mov.v4.u32 {a, b, d, c}, %ntid; mad.lo.u32 d, c, 2, d", {}, 1},
       {"mov.u32 d, %nctaid.w", {}, 0}});
}

TEST_P(Instructions, ShortRowsOfAnInitializerFollowOneAnother) {
  const Module module = load_ptx(".visible .global .u32 table[3][3] = {{1}, {2, 3 * 2}};");
  EXPECT_THAT(module.global<unsigned>("table").download(), ElementsAre(1, 2, 6, 0, 0, 0, 0, 0, 0));
}

TEST_P(Instructions, OldPtxHasLocalVariablesOutsideFunctions) {
  const auto out = gpu().zeros<unsigned>(3);
  gpu()
      .load(Image::from_string(R"(.version 2.3
    .target sm_20
    .address_size 64
    .local .u32 own;
    .func triple() { .reg .u32 r; ld.local.u32 r, [own]; mul.lo.u32 r, r, 3; st.local.u32 [own], r; ret; }
    .entry k(.param .u64 out) { .reg .u32 t, r; .reg .u64 p;
      mov.u32 t, %tid.x; st.local.u32 [own], t; call triple;
      ld.local.u32 r, [own]; ld.param.u64 p, [out]; mad.wide.u32 p, t, 4, p; st.global.u32 [p], r; })"))
      .function("k")
      .launch({.block = 3}, out);
  EXPECT_THAT(out.download(), ElementsAre(0, 3, 6));
}

TEST_P(Instructions, OldPtxHasRegistersOutsideFunctions) {
  const auto out = gpu().zeros<unsigned>(3);
  gpu()
      .load(Image::from_string(R"(.version 2.3
    .target sm_20
    .address_size 64
    .reg .u32 own, %g<2>;
    .func (.reg .u32 sum) step(.reg .u32 by) { add.u32 sum, %g1, by; mul.lo.u32 own, own, 3; ret; }
    .entry k(.param .u64 out) { .reg .u32 t, r; .reg .u64 p;
      mov.u32 t, %tid.x; mov.u32 own, t; mov.u32 %g1, 100; mov.u32 %g0, 7; call (r), step, (%g0);
      add.u32 r, r, own; ld.param.u64 p, [out]; mad.wide.u32 p, t, 4, p; st.global.u32 [p], r; })"))
      .function("k")
      .launch({.block = 3}, out);
  EXPECT_THAT(out.download(), ElementsAre(107, 110, 113));
}

TEST_P(Instructions, AnInitializerOf128BitsIsExtendedWithZeros) {
  const Module module = gpu().load(Image::from_string(
      ".version 8.4\n.target sm_80\n.address_size 64\n.visible .global .b128 wide[2] = {5, -2};"));
  EXPECT_THAT(module.global<std::int64_t>("wide").download(), ElementsAre(5, 0, -2, 0));
}

TEST_P(Instructions, MemoryAndAtomics) {
  expect({{".shared .b32 s; st.shared.b32 [s], a; ld.shared.s8 d, [s+1]", {0xFE00}, i(-2)},
          {".local .align 8 .b32 v[2]; st.local.v2.b32 [v], {a, b}; ld.local.b64 D, [v]",
           {1, 2},
           0x200000001},
          {".shared .b32 s; cvta.shared.u64 T, s; st.b32 [T], a; ld.shared.b32 d, [s]", {6}, 6},
          {".shared .b32 s[2]; mov.u32 c, s+8; st.shared.b32 [c+-4], a; ld.shared.b32 d, [s+4]",
           {6},
           6},
          {".shared .b32 s; st.shared.b32 [s], a; atom.shared.add.u32 d, [s], b", {6, 1}, 6},
          {".shared .b32 s; st.shared.b32 [s], a; red.shared.min.s32 [s], b; ld.shared.b32 d, [s]",
           {6, i(-1)},
           i(-1)},
          {".shared .b32 s; st.shared.b32 [s], a; red.shared.inc.u32 [s], b; ld.shared.b32 d, [s]",
           {6, 6},
           0},
          {".shared .b32 s; st.shared.b32 [s], a; atom.shared.cas.b32 c, [s], b, c; ld.shared.b32 "
           "d, [s]",
           {6, 6, 9},
           9}});
}

}  // namespace
}  // namespace ptxrt::test
