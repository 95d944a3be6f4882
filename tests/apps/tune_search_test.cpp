// ptxrt tune: lost variants, interruptions, and the files that it shares with other tuners.
#include <csignal>

#include "apps/cli.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// B=2 faults, B=3 hangs, and B=4 is wrong.
class Hazards : public Shell {
 public:
  Hazards() {
    write("k.cu", R"(
      __constant__ float w[2];
      extern "C" __global__ void k(float* x, float* y) {
        if (B == 2) y[1ULL << 40] = 1;
        while (B == 3) *(volatile float*)y = 0;
        if (threadIdx.x == 0) y[0] = (x[0] += w[0]) + (B == 4);
      })");
    write("x.csv", "5\n");
  }

  static std::string tune(const std::string& values, const std::string& more = "") {
    return "ptxrt tune k.cu k --param 'B=" + values +
           "' --grid 1 --block B --set w=f32=2 in:f32=x.csv out:f32:1=- --json " + more;
  }
};

std::map<std::string, std::string> statuses_by(const std::string& name, const Outcome& outcome) {
  std::map<std::string, std::string> statuses;
  const auto json = outcome.json();
  for (const auto& trial : json["trials"]) statuses[trial["variant"][name]] = trial["status"];
  return statuses;
}

using testing::Pair;
using TuneSearch = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(TuneSearch);

TEST_P(TuneSearch, AVariantThatFaultsOrHangsCostsOnlyItself) {
  const Hazards project;
  const Outcome outcome = project.run(
      "mkdir tmp; TMPDIR=tmp PTXRT_EMULATOR_BUDGET=0 " + Hazards::tune("2,1,3,4,5", "--timeout 2"),
      gpu().device());
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(statuses_by("B", outcome),
              ElementsAre(Pair("1", "measured"), Pair("2", "faulted"), Pair("3", "timed_out"),
                          Pair("4", "wrong_result"), Pair("5", "measured")));
  EXPECT_EQ(outcome.json()["outputs"][0]["values"][0], 7);
  EXPECT_THAT(outcome.json()["diagnostics"].dump(), HasSubstr("w has 8 bytes, but is set to 4"));
  EXPECT_TRUE(std::filesystem::is_empty(project / "tmp"));
}

TEST(TuneCommandSearch, AnInterruptedTuningIsSavedAndResumed) {
  const Hazards project;
  const std::string tune = Hazards::tune("range(5, 1000)", "-o t.json --threads 1 ");
  const Outcome stopped = project.run(tune +
                                          "2>log & for i in $(seq 600); do grep -q '^.3/' log && "
                                          "break; sleep .1; done; kill $!; wait $!",
                                      Device::emulator());
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  const std::size_t saved = TuningResults::read(project / "t.json").winners().at(0).trials.size();
  EXPECT_GE(saved, 3);
  EXPECT_EQ(stopped.json()["trials"].size(), saved);

  const auto resumed =
      project.run(tune + "--trials " + std::to_string(saved + 1), Device::emulator()).json();
  EXPECT_EQ(resumed["resumed"], saved);
  EXPECT_EQ(resumed["trials"].size(), saved + 1);
  EXPECT_EQ(resumed["space"], 995);
  EXPECT_EQ(resumed["strategy"], "bayesian");
  EXPECT_EQ(project.run(tune + "--trials 1 --restart", Device::emulator()).json()["resumed"], 0);
  EXPECT_EQ(project.run(tune + "--trials 1 --set w=f32=3", Device::emulator()).json()["resumed"],
            0);
}

TEST(TuneCommandSearch, ConstraintsReadAsInPythonAndResultsMerge) {
  const Hazards project;
  const Outcome outcome = project.run(
      Hazards::tune("16,32,64,96",
                    "--where '32 <= B <= 64' --where 'B / 48 < 2' --key mode=a -o a.json"),
      Device::emulator());
  EXPECT_THAT(statuses_by("B", outcome),
              ElementsAre(Pair("32", "measured"), Pair("64", "measured")));
  EXPECT_THAT(outcome.err, HasSubstr("/ drops the remainder"));
  ASSERT_EQ(project.run(Hazards::tune("16", "--key mode=a -o b.json"), Device::emulator()).status,
            0);
  EXPECT_EQ(
      project.run("ptxrt tune --merge a.json --merge b.json -o all.json --json").json()["count"],
      1);
  const TuningWinner merged = TuningResults::read(project / "all.json").winners().at(0);
  EXPECT_EQ(merged.trials.size(), 3);
  EXPECT_EQ(merged.keys.text("mode"), "a");
}

TEST(TuneCommandSearch, RunSetsVariablesToo) {
  const Hazards project;
  project.write("w.csv", "3\n4\n");
  const std::string run =
      "ptxrt run k.cu k -D B=1 --grid 1 --block 1 --device emulator in:f32=x.csv out:f32:1=- "
      "--set ";
  EXPECT_EQ(project.run(run + "w=in:f32=w.csv").out, "8\n");
  EXPECT_EQ(project.run(run + "w=bytes=0000803f").out, "6\n");
  project.expect_refusal(run + "w=3", "must be NAME=T=VALUE");
  EXPECT_THAT(project.run(run + "w=in:f64=w.csv").err, HasSubstr("has 8 bytes, but is set to 16"));
  EXPECT_EQ(project.run(run + "v=f32=1").status, 2);
}

constexpr const char* t1_job = R"json({
  "ConfigurationSpace": {
    "TuningParameters": [
      {"Name": "block_size_x", "Type": "int", "Values": "[2**i for i in range(1, 4)]"},
      {"Name": "loop_unroll_factor_j", "Type": "int", "Values": "[0, 2]"},
      {"Name": "tile", "Type": "int", "Values": "[3]"}],
    "Conditions": [{"Expression": "block_size_x / 8 != 0.5", "Parameters": ["block_size_x"]}]},
  "Search": {"Name": "brute_force"},
  "Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 0.75}],
  "KernelSpecification": {
    "Language": "CUDA", "KernelName": "add", "KernelFile": "add.cu", "CompilerOptions": ["-DONE=1"],
    "LocalSize": {"X": "block_size_x"}, "GlobalSize": {"X": "1"},
    "ProblemSize": [20], "GridDivX": ["block_size_x", "tile"],
    "Arguments": [
      {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite",
       "Size": "ProblemSize[0] + max(tile) - 3", "FillType": "Generator", "DataSource": "i / 2"},
      {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 20},
      {"Name": "by", "Type": "double", "MemoryType": "Symbol", "FillValue": 4}],
    "ReferenceArguments": [
      {"Name": "sums", "TargetName": "y", "FillType": "Generator", "DataSource": "i / 2 + 5"}]}})json";

TEST(TuneCommandFiles, AT1JobRunsAndItsT4Replays) {
  const Shell project;
  project.write("job/add.cu", R"(
    __constant__ double by;
    __global__ void add(float* y, int n) {
      #pragma unroll loop_unroll_factor_j
      for (int j = 0; j < tile; ++j) {
        const int i = (blockIdx.x * block_size_x + threadIdx.x) * tile + j;
        if (i < n) y[i] += by + ONE;
      }
    })");
  project.write("job/t1.json", t1_job);
  const Outcome tuned =
      project.run("ptxrt tune --t1 job/t1.json --t4 t4.json --json", Device::emulator());
  ASSERT_EQ(tuned.status, 0) << tuned;
  EXPECT_THAT(statuses_by("block_size_x", tuned),
              ElementsAre(Pair("2", "measured"), Pair("8", "measured")));
  EXPECT_EQ(tuned.json()["space"], 4);
  const auto results = nlohmann::json::parse(project.read("t4.json"))["results"];
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[1]["configuration"]["loop_unroll_factor_j"], 2);
  EXPECT_EQ(results[1]["invalidity"], "correct");
  EXPECT_EQ(project.run("gzip t4.json; ptxrt tune --replay t4.json.gz --json").json()["winner"],
            tuned.json()["winner"]);

  const auto with = [&](const char* from, const char* to) {
    project.write("job/other.json", support::replaced(t1_job, from, to));
    return "ptxrt tune --t1 job/other.json --device emulator";
  };
  EXPECT_EQ(project.run(with("+ 5", "+ 6")).status, 1);
  project.expect_refusal(with("\"CUDA\"", "\"OpenCL\""),
                         "KernelSpecification.Language must be \"CUDA\"");
  project.expect_refusal(with("[0, 2]", "[0, 2"),
                         "TuningParameters[1].Values '[0, 2': ']' is missing");
  project.expect_refusal(with("\"int32\"", "\"long\""), "Arguments[1].Type must be a type of T1");
  project.expect_refusal(with("add.cu", "gone.cu"), "is 'gone.cu', which is neither beside");
  project.expect_refusal("ptxrt tune --t1 job/t1.json --t4 job/t1.json", "job/t1.json");
}

constexpr const char* t4_recording = R"({"results": [
  {"configuration": {"A": 1, "T": "<b>"}, "invalidity": "correct", "measurements": [{"name": "time", "value": 900, "unit": ""}]},
  {"configuration": {"A": 2, "T": "<b>"}, "invalidity": "correct", "times": {"runtimes": [400, 600]}},
  {"configuration": {"A": 3, "T": "x"}, "invalidity": "correct", "measurements": [{"name": "time", "value": 0.7, "unit": "ms"}]},
  {"configuration": {"A": 4, "T": "x"}, "invalidity": "compile"},
  {"configuration": {"A": 5, "T": "x"}, "invalidity": "correct", "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]},
  {"configuration": {"A": 6, "T": "x"}, "invalidity": "constraints"}],
  "metadata": {"timeunit": "microseconds"}})";

TEST(TuneCommandFiles, AReplayReadsEachFormOfT4AndDrawsAPage) {
  const Shell project;
  project.write("t4.json", t4_recording);
  const Outcome outcome = project.run("ptxrt tune --replay t4.json --html page.html --json");
  EXPECT_THAT(statuses_by("A", outcome),
              ElementsAre(Pair("1", "measured"), Pair("2", "measured"), Pair("3", "measured"),
                          Pair("4", "does_not_compile"), Pair("5", "cannot_launch")));
  EXPECT_EQ(outcome.json()["winner"]["ms"], 0.5);
  EXPECT_THAT(project.read("page.html"),
              AllOf(HasSubstr("<h3>T</h3>"), HasSubstr("1.40 times as long"),
                    HasSubstr("&#60;b&#62;"), Not(HasSubstr("<b>"))));
  const auto first = project
                         .run(
                             "ptxrt tune --replay t4.json --where 'A != 2' --strategy exhaustive "
                             "--trials 1 --json")
                         .json();
  EXPECT_EQ(first["winner"]["variant"]["A"], "1");
  EXPECT_EQ(first["optimum_ms"], 0.7);

  const auto replay = [&](const std::string& text) {
    project.write("bad.json", text);
    return "ptxrt tune --replay bad.json";
  };
  project.expect_refusal(replay("{}"), "not in the T4 format");
  project.expect_refusal(replay(std::string(99, '[')), "nested too deeply");
  project.expect_refusal(replay(support::replaced(t4_recording, "900", "-1")),
                         "results[0] has a time that is not above 0");
  project.expect_refusal(replay(support::replaced(t4_recording, "\"ms\"", "\"J\"")),
                         "must be a unit of time");
  project.expect_refusal("gzip <t4.json | head -c 90 >cut.gz; ptxrt tune --replay cut.gz",
                         "unexpected end of file");
  project.expect_refusal("ptxrt tune --replay t4.json --t4 t4.json", "t4.json");
  project.expect_refusal("ptxrt tune --replay t4.json --trials 0", "at least one trial");
  EXPECT_EQ(project.read("t4.json"), t4_recording);
}

}  // namespace
}  // namespace ptxrt::test
