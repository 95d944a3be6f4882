#include "apps/cli.hpp"

namespace ptxrt::test {
namespace {

constexpr const char* scaling_source = R"(
  #include "factor.cuh"
  template <int EACH> __global__ void scale(int n, float* x) {
    for (int j = 0, i = (blockIdx.x * blockDim.x + threadIdx.x) * EACH; j < EACH; ++j) {
      if (i + j < n && !(BLOCK == 8 && j == 1)) x[i + j] *= factor;
    }
  })";

class ScalingProject : public Shell {
 public:
  ScalingProject() {
    write("k.cu", scaling_source);
    write("factor.cuh", "constexpr float factor = 2;");
    write("x.raw", "5\n1 2 3 4 5\n");
  }
};

constexpr const char* compile_k = "ptxrt compile k.cu -D BLOCK=1 --name 'scale<1>' --json";

TEST(CacheCommand, ShowsAndClearsWhatCompileLeft) {
  const ScalingProject project;
  const auto first = project.run(compile_k).json();
  const Outcome second = project.run(std::string("LD_DEBUG=files ") + compile_k);
  EXPECT_EQ(first["cache"], "miss");
  EXPECT_EQ(second.json()["cache"], "hit");
  EXPECT_THAT(second.err, AllOf(HasSubstr("libc.so"), Not(HasSubstr("libnvrtc"))));
  for (const char* key : {"compile_ms", "log", "kernels"})
    EXPECT_EQ(second.json()[key], first[key]);
  EXPECT_EQ(project.run(compile_k + std::string(" --no-cache")).json()["cache"], "miss");

  const auto listed = project.run("ptxrt cache list --json").json();
  EXPECT_EQ(listed["count"], 1);
  EXPECT_EQ(listed["entries"][0]["name"], "k.cu");
  EXPECT_EQ(listed["entries"][0]["compile_ms"], first["compile_ms"]);
  EXPECT_THAT(project.run("ptxrt cache stats").out, HasSubstr("1 entry"));
  EXPECT_EQ(project.run("ptxrt cache clear --json").json()["count"], 0);
  EXPECT_EQ(project.run(compile_k).json()["cache"], "miss");
  project.expect_refusal("ptxrt cache polish", "must be one of stats, list, clear, warm");
  project.expect_refusal("ptxrt cache clear k.cu", "takes no files");
}

TEST(CacheCommand, SixteenProcessesCompileOnce) {
  const ScalingProject project;
  const auto outcome =
      project.run(std::string("for i in $(seq 16); do ") + compile_k +
                  " >$i.json & done; wait; cat *.json | grep '\"cache\"' | sort | uniq -c");
  EXPECT_THAT(outcome.out, testing::ContainsRegex(" 15 .*hit.*\n +1 .*miss"));
}

TEST(CacheCommand, AWarmedFolderServesAsARootWithTheOwnCacheOff) {
  const ScalingProject project;
  const std::string warm = "ptxrt cache warm k.cu -D BLOCK=1 --name 'scale<1>' --arch sm_80";
  EXPECT_THAT(project.run("PTXRT_CACHE_DIR=warmed " + warm).out, HasSubstr("k.cu: compiled"));
  const auto shipped = project.run(std::string("mkdir app; cp -r warmed k.cu factor.cuh app; cd "
                                               "app; PTXRT_CACHE=off PTXRT_CACHE_ROOTS=warmed ") +
                                   compile_k);
  EXPECT_EQ(shipped.json()["cache"], "hit");
  EXPECT_FALSE(std::filesystem::exists(project.cache()));
  const Outcome nowhere = project.run("PTXRT_CACHE_DIR=/proc/ptxrt " + warm);
  EXPECT_EQ(nowhere.status, 2);
  EXPECT_THAT(nowhere.err, HasSubstr("could not be saved"));
}

using TuneCommand = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(TuneCommand);

std::string tune_k(const std::string& more,
                   const std::string& grid = "ceil_div(size, BLOCK * EACH)") {
  return "ptxrt tune k.cu 'scale<EACH>' --param BLOCK=2,8,4096 --param EACH=1,2 --block BLOCK "
         "--grid '" +
         grid + "' i32=5 inout:f32=x.raw,- " + more;
}

TEST_P(TuneCommand, RanksRejectsAndAddsTheWinnerToAFile) {
  const ScalingProject project;
  const Outcome outcome =
      project.run(tune_k("--where 'BLOCK < 100 || !(EACH % 2)' -o t.json --json"), gpu().device());
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::vector<std::string> statuses;
  const auto json = outcome.json();
  for (const auto& trial : json["trials"]) statuses.push_back(trial["status"]);
  EXPECT_THAT(statuses,
              ElementsAre("measured", "measured", "measured", "wrong_result", "cannot_launch"));
  EXPECT_THAT(outcome.err, HasSubstr("[5/5]"));

  const Outcome again = project.run(tune_k("--size 6 -o t.json"), gpu().device());
  EXPECT_EQ(again.out, "2\n4\n6\n8\n10\n");
  EXPECT_THAT(again.err, HasSubstr("rank"));
  const auto winners = TuningResults::read(project / "t.json").winners();
  ASSERT_EQ(winners.size(), 2);
  EXPECT_EQ(winners[0].problem, Dim3(5));
  EXPECT_EQ(json["winner"]["variant"]["BLOCK"], winners[0].variant.text("BLOCK"));
  EXPECT_EQ(winners[0].emulated, gpu().device().is_emulated());
}

TEST(TuneRefusal, NoRightVariantIsANoAndBadInputLosesNothing) {
  const ScalingProject project;
  project.write("notes.json", "{\"mine\": 1}");
  const Outcome wrong = project.run(tune_k("--expect x.raw -o t.json"), Device::emulator());
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err, HasSubstr("element 0 is 2, not 1"));
  EXPECT_FALSE(std::filesystem::exists(project / "t.json"));

  project.expect_refusal(tune_k("-o notes.json"), "not tuning results");
  EXPECT_EQ(project.read("notes.json"), "{\"mine\": 1}");
  project.expect_refusal(tune_k("--param X="), "must be NAME=VALUE");
  project.expect_refusal(tune_k("--shared 0-1"), "--shared is -1");
  project.expect_refusal(tune_k("--budget soon"), "must be a number");
  project.expect_refusal(tune_k("", "(1 + 2"), "')' is missing");
  project.expect_refusal(tune_k("", "1 2"), "'2' is left over");
  project.expect_refusal(tune_k("", "TILE"), "TILE is neither a parameter");
  project.expect_refusal(tune_k("", "1 / (EACH - 1)"), "1 / 0 has no value");
}

}  // namespace
}  // namespace ptxrt::test
