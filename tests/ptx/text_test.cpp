#include "ptxrt/ptx/text.hpp"

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

using namespace std::string_literals;

std::string cleaned(const std::string& text) { return ptx::clean(text, "k.ptx"); }
std::string refusal(const std::string& text) {
  return message_of([&] { return cleaned(text); });
}

TEST(PtxText, EveryWayOfSavingGivesTheSameText) {
  const std::string plain = ".version 7.0\n.target sm_80\n";
  EXPECT_EQ(cleaned(plain), plain);
  EXPECT_EQ(cleaned("\xEF\xBB\xBF" + plain), plain);
  EXPECT_EQ(cleaned(".version 7.0\r\n.target sm_80\r\n"), plain);
  EXPECT_EQ(cleaned(".version 7.0\r.target sm_80\r"), plain);
  EXPECT_EQ(cleaned(plain + "\0"s), plain);
  EXPECT_EQ(cleaned(plain + "\0\0\0"s), plain);
  EXPECT_EQ(cleaned(plain + "\0\r\n"s), plain);
  EXPECT_EQ(cleaned(plain + "\x1A"), plain);

  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : plain) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(cleaned(little), plain);
  EXPECT_EQ(cleaned(big), plain);
}

TEST(PtxText, NonAsciiInCommentsAndStringsIsReplaced) {
  EXPECT_EQ(cleaned("// caf\xC3\xA9\n.version 7.0 /* \xCE\xB1\n */\n.file 1 \"\xE9.cu\""),
            "// caf??\n.version 7.0 /* ??\n */\n.file 1 \"?.cu\"");
}

TEST(PtxText, NonAsciiElsewhereIsRefusedByLineAndColumn) {
  const auto error =
      thrown_by<InputError>([] { return cleaned(".version 7.0\n.entry k\xCE\xB1()"); });
  EXPECT_EQ(error.line(), 2);
  EXPECT_EQ(error.column(), 9);
  EXPECT_THAT(error.what(), HasSubstr("k.ptx:2:9: the non-ASCII byte \\xCE"));
}

TEST(PtxText, AnInteriorNulIsRefusedByOffset) {
  EXPECT_THAT(refusal(".version 7.0\r\n\0.target sm_80"s),
              HasSubstr("k.ptx:2:1: a NUL byte at offset 14"));
}

TEST(PtxText, WhatIsNotPtxIsNamedForWhatItIs) {
  EXPECT_EQ(refusal(""), "k.ptx: the file is empty");
  EXPECT_EQ(refusal(" \n\0"s), "k.ptx: the file is empty");
  EXPECT_THAT(refusal("// nothing\n"), HasSubstr("only comments"));
  EXPECT_THAT(refusal("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s), HasSubstr("a binary file"));
  EXPECT_THAT(refusal("__global__ void k() {}"), HasSubstr("this is CUDA C++"));
  EXPECT_THAT(refusal("\njunk.version 7.0"),
              HasSubstr("k.ptx:2: not PTX: it must start with .version, but starts with 'junk'"));
}

}  // namespace
}  // namespace ptxrt::test
