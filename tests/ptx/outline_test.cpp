#include "ptxrt/ptx/outline.hpp"

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

using enum ParameterKind;

std::vector<Signature> read(const std::string& text) {
  return ptx::signatures(ptx::parse_outline(text, "k.ptx"));
}

Signature only_kernel(std::string_view body) {
  auto kernels = read(ptx_file(body));
  EXPECT_EQ(kernels.size(), 1);
  return kernels.at(0);
}

template <class Member>
auto each(const Signature& signature, Member Parameter::*member) {
  std::vector<Member> values;
  for (const auto& parameter : signature.parameters) values.push_back(parameter.*member);
  return values;
}

TEST(Outline, ReadsTypesSizesAndAlignments) {
  const auto k = only_kernel(
      ".visible .entry k(.param .u8 a, .param .f64 b, .param .align 64 .b8 c[128],\n"
      "  .param .u64 .ptr .global .align 1 d, .param.s16 e, .param .b32 f, .param .v2 .f32 g) {}");
  EXPECT_EQ(to_string(k), "k(u8, f64, b8[128], u64, s16, b32, v2.f32)");
  EXPECT_THAT(each(k, &Parameter::size), ElementsAre(1, 8, 128, 8, 2, 4, 8));
  EXPECT_THAT(each(k, &Parameter::alignment), ElementsAre(1, 8, 64, 8, 2, 4, 8));
  EXPECT_THAT(each(k, &Parameter::kind),
              ElementsAre(integer, floating, unknown, pointer, signed_integer, unknown, unknown));
}

TEST(Outline, AMangledNameTellsWhatPtxLoses) {
  const auto k = only_kernel(
      ".weak .entry _Z1kPKfimd(.param .b64 a, .param .u32 b, .param .u64 c, .param .b64 d) {}");
  EXPECT_EQ(k.demangled, "k(float const*, int, unsigned long, double)");
  EXPECT_THAT(each(k, &Parameter::kind),
              ElementsAre(pointer, signed_integer, unsigned_integer, floating));
}

TEST(Outline, AParameterUsedAsAGlobalAddressIsAPointer) {
  const auto k = only_kernel(R"(.entry k(.param .u64 p, .param .u64 n, .param .u64 offset) {
    .reg .u64 %rd<4>;
    ld.param.u64 %rd1, [n];
    .loc 1 4 2, function_name $L__info_string0, inlined_at 1 9 3
    ld.param.u64 %rd1, [p];
  here: @%p cvta.to.global.u64 %rd2, %rd1;
    ld.param.u64 %rd3, [offset];
    add.u64 %rd3, %rd3, %rd1;
    cvta.to.global.u64 %rd2, %rd3;
  })");
  EXPECT_THAT(each(k, &Parameter::kind), ElementsAre(pointer, integer, integer));
}

TEST(Outline, ReadsLaunchBoundsAndEmptyLists) {
  const auto kernels =
      read(ptx_file(".entry a() .maxntid 64, 2 .minnctapersm 2 {}\n"
                    ".entry b .reqntid 32, 4, 1 .pragma \"nounroll\"; { ret; }"));
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(kernels[0].max_threads, 128);
  EXPECT_EQ(kernels[1].required_block, (std::array<unsigned, 3>{32, 4, 1}));
  EXPECT_THAT(kernels[1].parameters, IsEmpty());
}

TEST(Outline, PassesOverDebugDataAndWhatItDoesNotKnow) {
  const std::string text = ptx_file(R"(
    .file 1 "C:\src\" , 1700000000, 42
    @@DWARF .section .debug_info, "", @progbits
    @@DWARF .byte 0x01, 0x02
    .section .debug_str { $L__info: .b8 46,101,110,0 }
    .from_the_future 1, 2 { nested { .entry hidden() {} } }
    // .entry commented() {}
    .func (.param .b32 result) helper(.param .b32 x);
    .entry k(.param .u32 n) { warp.drive.b1024 %q, {a, b}; .pragma "}"; /* } */ }
    .section .debug_abbrev
    {
    })");
  const auto outline = ptx::parse_outline(text, "k.ptx");
  ASSERT_EQ(ptx::signatures(outline).size(), 1);
  EXPECT_EQ(to_string(ptx::signatures(outline)[0]), "k(u32)");
  ASSERT_EQ(outline.skipped.size(), 1);
  EXPECT_EQ(outline.skipped[0].text, ".from_the_future");
  EXPECT_EQ(outline.files.at(1), "C:\\src\\");
}

TEST(Outline, AnUnreadableSignatureAffectsOnlyItsKernel) {
  const auto kernels = read(ptx_file(".entry a(.param .f256 x) {}\n.entry b(.param .f32 x) {}"));
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(to_string(kernels[0]), "a(?)");
  EXPECT_EQ(to_string(kernels[1]), "b(f32)");
}

TEST(Outline, ReadsTheOldestStyle) {
  const std::string text =
      "\t.version 1.4\n\t.target sm_10, map_f64_to_f32\n\t.tex .u32 image;\n"
      "\t.entry add (\n\t\t.param .u64 __cudaparm_add_a,\n\t\t.param .s32 __cudaparm_add_n)\n\t{\n"
      "\t.loc\t15\t3\t0\n$LBB1_add:\n\texit;\n$LDWend_add:\n\t} // add\n";
  EXPECT_EQ(ptx::parse_outline(text, "k.ptx").target.value().value, Arch(10));
  EXPECT_EQ(to_string(read(text).at(0)), "add(u64, s32)");
}

TEST(Outline, ReadsVariables) {
  const std::string text = ptx_file(
      ".global .align 4 .f32 grid[3][4], one = 0f3F800000;\n"
      ".const .u16 list[] = {1, 2, 3};\n"
      ".visible .global .attribute(.managed) .align 8 .u64 shared_with_host;");
  std::vector<std::pair<std::string_view, std::size_t>> sizes;
  for (const auto& variable : ptx::parse_outline(text, "k.ptx").variables) {
    sizes.emplace_back(variable.name, variable.size());
  }
  using testing::Pair;
  EXPECT_THAT(sizes, ElementsAre(Pair("grid", 48), Pair("one", 4), Pair("list", 6),
                                 Pair("shared_with_host", 8)));
}

TEST(Outline, OnlyExternsThatAreUsedAndNotProvidedAreUndefined) {
  const std::string text = ptx_file(
      ".extern .func missing();\n.extern .func unused();\n.extern .func vprintf();\n"
      ".func later();\n.extern .shared .b8 dynamic[];\n.extern .global .u32 elsewhere;\n"
      ".entry k() { call missing; call vprintf; call later;\n"
      "  mov.u32 %r, dynamic; ld.global.u32 %r, [elsewhere]; }\n.func later() {}");
  const auto undefined = ptx::parse_outline(text, "k.ptx").undefined;
  ASSERT_EQ(undefined.size(), 2);
  EXPECT_EQ(undefined[0].name, "missing");
  EXPECT_EQ(undefined[0].line, 10);
  EXPECT_EQ(undefined[1].name, "elsewhere");
}

TEST(Outline, RefusesAFileThatIsCutShortOrTooDeep) {
  for (const char* tail :
       {".entry k(.param .u32 a) { ret;", ".entry k(.param .u32", ".entry k()"}) {
    EXPECT_THAT(message_of([&] { return read(ptx_file(tail)); }),
                HasSubstr("k.ptx:4: the file ends inside kernel k"));
  }
  EXPECT_THAT(message_of([] { return read(ptx_file(".global .b8 x[2] = {1,")); }),
              HasSubstr("cut short"));
  EXPECT_THAT(message_of([] { return read(ptx_file(".entry k() " + std::string(5000, '{'))); }),
              HasSubstr("braces nest deeper than 1024"));
}

TEST(Outline, AnnotatesADiagnosticWithItsLineAndOrigin) {
  const std::string text =
      ptx_file(".entry a() {\n.loc 1 17 3\n  bad;\n}\n.entry b() {\n  worse;\n}\n.file 1 \"k.cu\"");
  std::vector<Diagnostic> diagnostics{
      {.file = "k.ptx", .line = 9}, {.file = "k.ptx", .line = 6}, {.file = "other", .line = 6}};
  ptx::annotate(diagnostics, "k.ptx", text, ptx::parse_outline(text, "k.ptx"));
  EXPECT_EQ(diagnostics[0].excerpt, "  worse;");
  EXPECT_EQ(diagnostics[0].origin, std::nullopt);
  EXPECT_EQ(diagnostics[1].excerpt, "  bad;");
  EXPECT_EQ(diagnostics[1].origin, (Origin{"k.cu", 17}));
  EXPECT_EQ(diagnostics[2].excerpt, "");
}

}  // namespace
}  // namespace ptxrt::test
