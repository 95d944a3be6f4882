// check on many files with its reports, and diff.
#include "apps/cli.hpp"
#include "common/containers.hpp"
#include "common/toolkit.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

class Gate : public Shell {
 public:
  Gate() {
    write("good.ptx", ptx_file(".entry k() {}"));
    write("hopper.ptx", ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() {}");
    write("future.ptx", ".version 9.9\n.target sm_80\n");
    write("hungry.cu", register_hungry);
  }
};

TEST(CheckCommand, AnswersForEachFileOnEachArchitecture) {
  const Gate gate;
  const Outcome outcome = gate.run("ptxrt check good.ptx hopper.ptx --arch sm_80,sm_90 --json");
  EXPECT_EQ(outcome.status, 1);
  const auto json = outcome.json();
  std::vector<std::string> answers;
  for (const auto& result : json["results"]) {
    answers.push_back(result["file"].get<std::string>() + " " + result["arch"].get<std::string>() +
                      (result["ok"] == true ? " yes" : " no"));
    EXPECT_EQ(result["ok"], result["diagnostics"].empty());
  }
  EXPECT_THAT(answers, ElementsAre("good.ptx sm_80 yes", "good.ptx sm_90 yes",
                                   "hopper.ptx sm_80 no", "hopper.ptx sm_90 yes"));
  EXPECT_EQ(json["ok"], false);

  const auto status = [&](const std::string& arguments) {
    return gate.run("ptxrt check --arch sm_80 " + arguments).status;
  };
  EXPECT_THAT((std::array{status("good.ptx hungry.cu"), status("good.ptx future.ptx"),
                          status("future.ptx hopper.ptx"), status("hopper.ptx absent.ptx")}),
              ElementsAre(0, 3, 1, 2));
  EXPECT_EQ(status("good.ptx hungry.cu --kernel hungry"), 0);
  EXPECT_EQ(status("good.ptx hungry.cu --kernel typo"), 2);
  gate.write("a\"b.cu", register_hungry);
  EXPECT_EQ(status("a*b.cu"), 0);
  gate.expect_refusal("ptxrt check good.ptx --min-occupancy 0.5", "--block");
  gate.expect_refusal("ptxrt check good.ptx --sarif good.ptx", "would replace the input");
}

TEST(CheckCommand, ADriverBranchThatIsNotKnownGivesNoFalseNo) {
  const Gate gate;
  EXPECT_EQ(gate.run("ptxrt check good.ptx --arch sm_80 --driver 990.1").status, 0);
  EXPECT_EQ(gate.run("ptxrt check hopper.ptx --arch sm_80 --driver 990.1").status, 1);
  EXPECT_EQ(gate.run("ptxrt check future.ptx --arch sm_80 --driver 990.1").status, 3);
}

TEST(CheckCommand, WritesSarifAndJunitInWhichNamesStayText) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const Gate gate;
  gate.write("src/<a> & {0}[b](c).cu", register_hungry);
  gate.write("broken.cu", "\n__global__ void k() { typo(); }");
  EXPECT_EQ(gate.run("ptxrt check good.ptx src/*.cu broken.cu 'src/{1}[x](y)' --arch sm_80 "
                     "--max-registers 32 "
                     "--sarif out.sarif --junit out.xml")
                .status,
            2);
  const auto sarif = nlohmann::json::parse(gate.read("out.sarif"));
  EXPECT_EQ(sarif["version"], "2.1.0");
  std::vector<std::string> findings;
  for (const auto& result : sarif["runs"][0]["results"]) {
    const auto& place = result["locations"][0]["physicalLocation"];
    findings.push_back(result["ruleId"].get<std::string>() + " " +
                       place["artifactLocation"]["uri"].get<std::string>() +
                       (place.contains("region") ? ":" + place["region"]["startLine"].dump() : ""));
  }
  EXPECT_THAT(findings, ElementsAre("max-registers src/%3Ca%3E%20%26%20%7B0%7D%5Bb%5D%28c%29.cu:2",
                                    "load broken.cu:2", "cannot-tell src/%7B1%7D%5Bx%5D%28y%29"));
  EXPECT_THAT(sarif["runs"][0]["results"][2]["message"]["text"].get<std::string>(),
              HasSubstr("{{1}}[x] (y)"));
  EXPECT_THAT(gate.read("out.xml"),
              AllOf(HasSubstr(R"(tests="4" failures="2" errors="1")"),
                    HasSubstr(R"(classname="good.ptx" name="sm_80")"),
                    HasSubstr("src/&#60;a&#62; &#38; {0}"), Not(HasSubstr("<a>"))));

  EXPECT_EQ(gate.run("ptxrt check broken.cu --junit one.xml").status, 1);
  EXPECT_THAT(gate.read("one.xml"), HasSubstr(R"(tests="1" failures="1")"));
}

TEST(CompileCommand, WritesNoPtxThatWillNotAssemble) {
  const Gate gate;
  gate.write("asm.cu", "__global__ void k() { asm(\"frob;\"); }");
  const Outcome outcome = gate.run("ptxrt compile asm.cu -o asm.ptx");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("will not assemble"), HasSubstr("'frob'")));
  EXPECT_FALSE(exists(gate / "asm.ptx"));
}

TEST(LinkCommand, TheHintsForADeviceLaunchNameTheOptionAndTheLibrary) {
  const Gate gate;
  gate.write("parent.cu", "__global__ void child() {}\n__global__ void k() { child<<<1, 1>>>(); }");
  for (const char* command :
       {"ptxrt compile parent.cu --compiler nvrtc", "ptxrt link parent.cu -o l.cubin"})
    EXPECT_THAT(gate.run(command).err,
                AllOf(HasSubstr("--relocatable"), HasSubstr("libcudadevrt.a")))
        << command;
}

TEST(DiffCommand, ClassifiesEachKernelAndFailsOnlyForARegression) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const Gate gate;
  const auto tiled = [](const std::string& name, int floats) {
    return "__global__ void " + name + "(float* p) { __shared__ volatile float t[" +
           std::to_string(floats) + "]; *p = t[int(*p)]; }\n";
  };
  const std::string same = "__global__ void same(int) {}\n";
  gate.write("old.cu", same + tiled("leaner", 8192) + tiled("fatter", 8) +
                           "__global__ void gone() {}\n__global__ void retyped(int) {}\n"
                           "extern \"C\" __global__ void plain(int) {}\n");
  gate.write("new.cu", same + tiled("leaner", 8) + tiled("fatter", 8192) +
                           "__global__ void fresh() {}\n__global__ void retyped(long) {}\n"
                           "extern \"C\" __global__ void plain(float) {}\n");
  ASSERT_EQ(gate.run("ptxrt inspect old.cu --arch sm_86 --json >old.json").status, 0);
  for (const std::string old : {"old.cu --arch sm_86", "old.json"}) {
    const Outcome outcome = gate.run("ptxrt diff --json " + old + " new.cu");
    EXPECT_EQ(outcome.status, 1);
    const auto json = outcome.json();
    std::vector<std::string> changes;
    for (const auto& kernel : json["kernels"]) {
      changes.push_back(kernel["demangled"].get<std::string>() + " " +
                        kernel["change"].get<std::string>() +
                        (kernel["regression"] == true ? "!" : ""));
      EXPECT_EQ(kernel["before"].is_null(), kernel["change"] == "added");
    }
    EXPECT_THAT(changes, testing::UnorderedElementsAre(
                             "same(int) none", "leaner(float*) resources",
                             "fatter(float*) resources!", "gone() removed!",
                             "retyped(long) signature!", "plain signature!", "fresh() added"));
  }
  const auto status = [&](const std::string& arguments) {
    return gate.run("ptxrt diff old.json " + arguments).status;
  };
  EXPECT_THAT((std::array{status("old.cu"), status("new.cu --kernel leaner"),
                          status("new.cu --kernel fresh"), status("new.cu --kernel gone"),
                          status("new.cu --kernel fatter --block 768"), status("hopper.ptx")}),
              ElementsAre(0, 0, 0, 1, 0, 1));
  gate.expect_refusal("ptxrt diff old.json new.cu --arch sm_90", "was saved for sm_86");
}

TEST(DiffCommand, NeitherLinkOrderNorTheNumberOfCopiesIsAChange) {
  const Gate gate;
  const auto unit = [](const std::string& parameters) {
    return fatbin_of({{Image::from_string(ptx_file(".entry init(" + parameters + ") {}"))}});
  };
  gate.write("old.o", object_with(unit("") + unit(".param .u32 n") + unit("")));
  gate.write("new.o", object_with(unit(".param .u32 n") + unit("")));
  EXPECT_THAT(gate.run("ptxrt diff old.o new.o --arch sm_80").out,
              HasSubstr("yes: 2 kernels on sm_80, 2 unchanged"));

  ASSERT_EQ(gate.run("ptxrt inspect hopper.ptx --arch sm_80 --json >failed.json").status, 0);
  gate.expect_refusal("ptxrt diff failed.json new.o", "code that did not load");
}

TEST(DiffCommand, MoreSpillsFailAndABaselineIsReadAsPeopleSaveIt) {
  if (!has_ptxas()) GTEST_SKIP() << "needs ptxas";
  const Gate gate;
  ASSERT_EQ(
      gate.run("ptxrt inspect hungry.cu --json >base.json; iconv -t UTF-16 base.json >wide.txt")
          .status,
      0);
  const Outcome outcome = gate.run("ptxrt diff wide.txt hungry.cu --jit max_registers=32");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("bytes of spill stores 0 -> "));

  gate.write("cut.json", gate.read("base.json").substr(0, 200));
  gate.write("other.json", support::replaced(gate.read("base.json"), "\"occupancy\"", "\"other\""));
  gate.write("deep.json", std::string(100'000, '['));
  for (const std::string name : {"cut", "other", "deep"})
    gate.expect_refusal("ptxrt diff " + name + ".json hungry.cu",
                        "not the output of ptxrt inspect --json");
}

TEST(InspectCommand, ThePagesPolicyAdmitsItsOwnScript) {
  const Gate gate;
  ASSERT_EQ(gate.run("ptxrt inspect good.ptx --signatures-only --html page.html").status, 0);
  const std::string page = gate.read("page.html");
  const auto start = page.find("<script>") + std::string_view("<script>").size();
  gate.write("script", page.substr(start, page.find("</script>") - start));
  const std::string hash =
      gate.run("sha256sum script | cut -c1-64 | tr a-f A-F | basenc -d --base16 | base64").out;
  EXPECT_THAT(page, HasSubstr("script-src 'sha256-" + std::string(support::trim(hash)) + "'"));
}

}  // namespace
}  // namespace ptxrt::test
