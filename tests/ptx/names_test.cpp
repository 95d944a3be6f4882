#include "ptxrt/names.hpp"

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

std::string resolve(std::string_view name) {
  const std::vector<std::string> symbols{
      "saxpy",
      "_Z5scalePfi",               // scale(float*, int)
      "_Z5scalePdi",               // scale(double*, int)
      "_ZN2ns4tileIfLj16EEEvPT_",  // void ns::tile<float, 16u>(float*)
      "_ZN2ns4tileIfLj32EEEvPT_",
      "_ZN2ns4onlyEv",  // ns::only()
      "triton_add_0d1d2d"};
  return resolve_name(name, symbols, "k.ptx", "kernel");
}

TEST(Names, EveryFormOfANameFindsItsSymbol) {
  EXPECT_EQ(resolve("saxpy"), "saxpy");
  EXPECT_EQ(resolve("_Z5scalePdi"), "_Z5scalePdi");
  EXPECT_EQ(resolve("scale(float *,int)"), "_Z5scalePfi");
  EXPECT_EQ(resolve("void ns::tile<float, 32u>(float*)"), "_ZN2ns4tileIfLj32EEEvPT_");
  EXPECT_EQ(resolve("ns::tile<float,16>"), "_ZN2ns4tileIfLj16EEEvPT_");
  EXPECT_EQ(resolve("tile<float, 32>"), "_ZN2ns4tileIfLj32EEEvPT_");
  EXPECT_EQ(resolve("only"), "_ZN2ns4onlyEv");
}

TEST(Names, AnAmbiguousNameListsItsMatches) {
  const auto error = thrown_by<NameError>([] { return resolve("scale"); });
  EXPECT_THAT(error.candidates(), ElementsAre("scale(float*, int)", "scale(double*, int)"));
  EXPECT_THAT(error.what(), HasSubstr("k.ptx has 2 kernels named 'scale'"));
}

TEST(Names, AMissListsTheNearestFirst) {
  const auto nearest = [](const char* name) {
    return thrown_by<NameError>([&] { return resolve(name); }).candidates().front();
  };
  EXPECT_EQ(nearest("saxby"), "saxpy");
  EXPECT_EQ(nearest("SAXPY"), "saxpy");
  EXPECT_EQ(nearest("triton_add"), "triton_add_0d1d2d");
  EXPECT_THAT(nearest("tile<float, 64>"), HasSubstr("ns::tile<float, 16u>"));
}

TEST(Names, APlainNameIsNotTakenForAMangledType) { EXPECT_EQ(demangle("f"), "f"); }

TEST(Names, ParametersSplitOnlyAtTheOuterCommas) {
  EXPECT_THAT(parameter_types("void k<1, 2>(Pair<int, float>, void (*)(int, int), char const*)"),
              ElementsAre("Pair<int, float>", "void (*)(int, int)", "char const*"));
  EXPECT_THAT(parameter_types("k()"), IsEmpty());
  EXPECT_EQ(plain_name("(anonymous namespace)::k(int)"), "k");
}

/// The symbol of k(Mul<T, T>), with T nested in the same way, `depth` deep.
std::string doubling_symbol(std::size_t depth) {
  std::string symbol = "_Z1k3MulI";
  for (std::size_t level = 1; level < depth; ++level) symbol += "S_I";
  symbol += "ffE";
  for (std::size_t level = 1; level < depth; ++level) {
    constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    symbol += std::string("S") + digits.at(level - 1) + "_E";
  }
  return symbol;
}

TEST(Names, ADemangledNameHasABound) {
  std::string type = "Mul<float, float>";
  for (std::size_t depth = 1; depth <= 37; ++depth) {
    const std::string symbol = doubling_symbol(depth);
    const bool fits = type.size() + 3 <= max_demangled_bytes;
    EXPECT_EQ(demangle(symbol), fits ? "k(" + type + ")" : symbol) << depth;
    if (fits) type = "Mul<" + type + ", " + type + " >";
  }
  const std::vector<std::string> symbols{"_Z5otherv", doubling_symbol(37)};
  EXPECT_EQ(resolve_name("k", symbols, "k.ptx", "kernel"), symbols[1]);
}

TEST(Names, ManyBackReferencesInAShortNameAreAllExpanded) {
  // The template's name ends as a substitution starts.
  std::string symbol = "_Z4ARGSIfLi16EEvPT_";
  std::string text = "void ARGS<float, 16>(float*";
  for (int i = 0; i < 100; ++i) {
    symbol += "S1_T_";
    text += ", float*, float";
  }
  EXPECT_EQ(demangle(symbol), text + ")");
}

TEST(Names, AStaticSymbolOfRelocatableCodeIsFoundPastItsPrefix) {
  const std::vector<std::string> symbols{"__nv_static_10__abcd_k_cu__Z4fillPi",
                                         "__nv_static_10__abcd_k_cu_count"};
  EXPECT_EQ(demangle(symbols[0]), "fill(int*)");
  EXPECT_EQ(resolve_name("fill", symbols, "", ""), symbols[0]);
  EXPECT_EQ(resolve_name("count", symbols, "", ""), symbols[1]);
  EXPECT_EQ(demangle("__nv_static_99_short"), "__nv_static_99_short");
}

TEST(Names, APatternIsAPartOfTheNameOrMatchesAllOfIt) {
  const std::string symbol = "_ZN2ns5sgemmILi16EEEvPf";  // void ns::sgemm<16>(float*)
  for (const char* pattern : {"gemm", "ns::sgemm<16>", "?gemm", "ns::*", "_ZN2ns*", symbol.c_str()})
    EXPECT_TRUE(name_matches(symbol, pattern)) << pattern;
  for (const char* pattern : {"float", "gemm*", "sgemm<1>"})
    EXPECT_FALSE(name_matches(symbol, pattern)) << pattern;
}

}  // namespace
}  // namespace ptxrt::test
