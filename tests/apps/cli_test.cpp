#include "apps/cli.hpp"
#include "common/containers.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

using Programs = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Programs);

TEST_P(Programs, TheFirstProgramPrintsItsReportAndFive) {
  const Shell shell;
  std::filesystem::copy(source_dir() / "apps/examples/saxpy.ptx", shell.path());
  const Outcome outcome = shell.run("first_program", gpu().device());
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(testing::StartsWith("saxpy.ptx: "), testing::EndsWith("\n5\n")));
}

TEST_P(Programs, AHostWithEmbeddedKernelsPicksItsImageAndNeedsNoCompiler) {
  const Device device = gpu().device();
  const bool has_cubin =
      !device.is_emulated() && (device.arch().number / 10 == 8 || device.arch() == Arch(90));
  EXPECT_EQ(Shell().run("PTXRT_CUDA_HOME=/nonexistent host", device).out,
            has_cubin ? "cubin 32\n" : "ptx 32\n");
}

TEST_P(Programs, DevicesListsTheDeviceAndTheCompiler) {
  const auto json = Shell().run("ptxrt devices --json", gpu().device()).json();
  const auto& listed =
      gpu().device().is_emulated() ? json["devices"].back() : json["devices"].front();
  EXPECT_EQ(listed["name"], gpu().device().name());
  EXPECT_EQ(listed["limits"]["shared_bytes_opt_in"], gpu().device().limits().shared_bytes_opt_in);
  EXPECT_EQ(json["compilers"]["nvrtc"]["version"], to_string(nvrtc_info().version));
}

TEST(Cli, DevicesSaysWhatIsMissing) {
  const Outcome outcome = Shell().run("PTXRT_CUDA_HOME=/nonexistent ptxrt devices");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("driver:    no "), HasSubstr("not under /nonexistent"),
                                 HasSubstr("device emulator")));
}

TEST(Cli, BadUsageIsOneLineAndStatusTwo) {
  const Shell shell;
  shell.expect_refusal("ptxrt multiply", "'multiply' is not a command; there are devices,");
  shell.expect_refusal("ptxrt matmul --fast", "--fast");
  shell.expect_refusal("ptxrt matmul --dtype f16", "--dtype is 'f16', but must be one of f32, f64");
  shell.expect_refusal("ptxrt matmul --device 99", "device 99 is out of range");
  shell.expect_refusal("ptxrt matmul --jit max_registers=1", "from 16 to 255");
  shell.expect_refusal("ptxrt devices >/dev/full", "stdout: cannot write");
}

TEST(Cli, AFailureIsJsonToo) {
  const Outcome usage = Shell().run("ptxrt matmul --bogus --json");
  EXPECT_EQ(usage.json()["error"]["kind"], "usage");
  EXPECT_TRUE(usage.json()["error"]["diagnostics"].is_array());

  const Outcome no_gpu = Shell().run("ptxrt --json matmul --device 0");
  EXPECT_EQ(no_gpu.status, 3);
  EXPECT_EQ(no_gpu.json()["error"]["kind"], "no_device");
}

TEST(Cli, EachCommandsHelpHasAnExampleThatWorks) {
  const Shell shell;
  for (const char* name : {"saxpy.ptx", "kernels.ptx"})
    std::filesystem::copy(source_dir() / "apps/examples/saxpy.ptx", shell / name);
  shell.write("saxpy.cu", R"(__global__ void saxpy(int n, float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  })");
  shell.write("scale.cu", "template <class T> __global__ void scale(T* x) { *x *= TILE; }");
  const Image gemm = Image::from_string(ptx_file(".entry gemm() {}"));
  shell.write("libkernels.a", archive_of({{"gemm.o", object_with(fatbin_of({{gemm}}))}}));
  ASSERT_EQ(shell.run("ptxrt inspect libkernels.a --arch sm_90 --json >baseline.json").status, 0);
  shell.write("helpers.cu", "__device__ int helper() { return 1; }");
  std::filesystem::copy("/bin/true", shell / "program");
  shell.write("A.mtx", "%%MatrixMarket matrix array real general\n1 1\n4\n");
  shell.write("B.csv", "2\n");
  for (const char* name : {"A.raw", "B.raw", "C.raw"}) shell.write(name, "1 1\n1\n");
  ASSERT_EQ(shell.run("(echo 1000; seq 1000) | tee x.raw >y.raw").status, 0);

  // The refusal of an unknown command lists those that there are.
  const std::string refusal = shell.run("ptxrt unknown 2>&1 | sed 's/.*there are //'").out;
  const auto commands = support::split(refusal, ',');
  EXPECT_GE(commands.size(), 13);
  for (const auto listed : commands) {
    const std::string command = "ptxrt " + std::string(support::trim(listed));
    const std::string example = shell.run(command + " --help | sed '1,/^Example:$/d'").out;
    EXPECT_THAT(example, HasSubstr(command + " "));
    const Outcome outcome = shell.run(example, Device::emulator());
    EXPECT_EQ(outcome.status, 0) << example << outcome;
  }
}

TEST(Cli, TheLogIsQuietUntilTurnedUp) {
  EXPECT_EQ(Shell().run("ptxrt", Device::emulator()).err, "");
  EXPECT_THAT(Shell().run("PTXRT_LOG=debug ptxrt", Device::emulator()).err,
              HasSubstr("[ptxrt] debug: loaded matmul.ptx [KERNEL=tiled"));
}

TEST(Bench, DrawsTheRatiosOfItsOwnJson) {
  const Shell shell;
  shell.write("h.json", R"({"device": "A<B", "rows": [
      {"case": "sgemm 1x2x3", "data": "signed", "ours_ms": 2, "peer_ms": 5},
      {"case": "sgemm 1x2x3", "data": "positive", "ours_ms": 1, "peer_ms": 7},
      {"case": "dgemm 1x2x3", "data": "signed", "ours_ms": 4, "peer_ms": 3}]})");
  EXPECT_THAT(
      shell.run("ptxrt-bench --chart h.json").out,
      AllOf(HasSubstr("A&lt;B"), HasSubstr(">2.50<"), HasSubstr(">0.75<"), Not(HasSubstr("7.00"))));
  shell.write("other.json", "{}");
  shell.expect_refusal("ptxrt-bench --chart other.json", "not what ptxrt-bench --json writes");
}

TEST(Bench, RefusesToTimeWithoutAGpu) {
  const Outcome outcome = Shell().run("ptxrt-bench launch --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.json()["error"]["kind"], "no_device");
  EXPECT_EQ(Shell().run("ptxrt-bench nonsense").status, 2);
}

}  // namespace
}  // namespace ptxrt::test
