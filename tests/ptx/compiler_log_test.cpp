#include "ptxrt/compiler_log.hpp"

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

CompilerLog parse(std::string_view log) { return parse_compiler_log(log, "k.ptx"); }

TEST(CompilerLog, ReadsTheFrontEndWithItsExcerpt) {
  const auto log = parse(
      "dir (old)/k.cu(3): error: identifier \"nope\" is undefined\n"
      "    x = nope;\n"
      "        ^\n"
      "          detected during instantiation of \"void f(T) [with T=int]\" at line 9\n"
      "\n"
      "k.cu(2): warning #177-D: variable \"u\" was declared but never referenced\n"
      "k.cu(1): catastrophic error: cannot open source file \"vector\"\n"
      "1 error detected in the compilation of \"k.cu\".\n");
  ASSERT_EQ(log.diagnostics.size(), 3);
  EXPECT_EQ(to_string(log.diagnostics[0]),
            "dir (old)/k.cu:3:7: error: identifier \"nope\" is undefined; detected during "
            "instantiation of \"void f(T) [with T=int]\" at line 9\n"
            "     3 |   x = nope;\n"
            "       |       ^");
  EXPECT_EQ(log.diagnostics[1].severity, Severity::warning);
  EXPECT_EQ(log.diagnostics[2].severity, Severity::error);
  EXPECT_THAT(log.diagnostics[2].hint, HasSubstr("include path"));
}

TEST(CompilerLog, ReadsTheAssemblerAndFoldsRepeats) {
  const auto log = parse(
      "ptxas application ptx input, line 6; error   : Not a name of any known instruction: 'foo'\n"
      "ptxas application ptx input, line 9; error   : Not a name of any known instruction: 'foo'\n"
      "ptxas other.ptx, line 2; fatal   : Parsing error near 'ret': syntax error\n"
      "ptxas fatal   : Ptx assembly aborted due to errors\n");
  ASSERT_EQ(log.diagnostics.size(), 2);
  EXPECT_THAT(to_string(log.diagnostics[0]),
              testing::StartsWith(
                  "k.ptx:6: error: Not a name of any known instruction: 'foo' (2 times)\n  hint:"));
  EXPECT_EQ(to_string(log.diagnostics[1]),
            "other.ptx:2: error: Parsing error near 'ret': syntax error");
}

TEST(CompilerLog, ReadsEachKernelsResources) {
  const auto log = parse(
      "ptxas info    : 0 bytes gmem\n"
      "ptxas info    : Compiling entry function 'sp' for 'sm_90'\n"
      "ptxas info    : Function properties for sp\n"
      "ptxas         .     944 bytes stack frame, 2260 bytes spill stores, 2516 bytes spill loads\n"
      "ptxas info    : Used 32 registers, used 0 barriers, 960 bytes cumulative stack size\n"
      "ptxas info    : Compile time = 59.537 ms\n"
      "ptxas info    : Function properties for helper\n"
      "    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\n"
      "ptxas info    : Compiling entry function 'mm' for 'sm_90'\n"
      "ptxas info    : Function properties for mm\n"
      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 40 registers, used 1 barriers, 8448 bytes smem, 376 bytes cmem[0]\n"
      "info    : Function properties for 'mm':\n"
      "info    : used 40 registers, used 1 barriers, 0 stack, 9472 bytes smem, 0 bytes lmem\n");
  EXPECT_THAT(log.diagnostics, IsEmpty());
  ASSERT_EQ(log.kernels.size(), 2);
  EXPECT_EQ(to_string(log.kernels[0]),
            "mm: 40 registers, no spills, 8448 B shared, 376 B constant");
  EXPECT_EQ(to_string(log.kernels[1]), "sp: 32 registers, 2268 B spilled, 960 B stack");
  EXPECT_EQ(log.kernels[1].spill_load_bytes, 2516 + 8);
}

TEST(CompilerLog, KeepsWhatItDoesNotUnderstand) {
  const auto log = parse(
      "Binary format for key='0' is not recognized\n"
      "nvrtc: error: unrecognized option --bogus found\n"
      "error   : Undefined reference to 'g' in 'my.ptx'\n"
      "ptxas info    : (C7508) Potential Performance Loss: 'setmaxnreg' ignored\n");
  ASSERT_EQ(log.diagnostics.size(), 4);
  EXPECT_EQ(to_string(log.diagnostics[0]), "note: Binary format for key='0' is not recognized");
  EXPECT_EQ(to_string(log.diagnostics[1]), "error: unrecognized option --bogus found");
  EXPECT_THAT(log.diagnostics[2].hint, HasSubstr("link"));
  EXPECT_THAT(log.diagnostics[3].hint, HasSubstr("__launch_bounds__"));
}

TEST(Diagnostic, HasColourOnlyOnRequestAndNeverPassesOnControlCodes) {
  const Diagnostic diagnostic{.file = "k.ptx", .line = 1, .message = "bad", .excerpt = "\x1B[2J"};
  EXPECT_EQ(to_string(diagnostic), "k.ptx:1: error: bad\n     1 | ?[2J");
  EXPECT_THAT(to_string(diagnostic, true), HasSubstr("\x1B[1;31merror:\x1B[0m"));
}

}  // namespace
}  // namespace ptxrt::test
