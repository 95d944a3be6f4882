// The commands on what nvcc builds: fatbins, objects, libraries, programs and sources.
#include <algorithm>

#include "apps/cli.hpp"
#include "common/containers.hpp"
#include "common/toolkit.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

class BuiltByNvcc : public testing::Test {
 protected:
  void SetUp() override {
    if (!has(nvcc_info)) GTEST_SKIP() << "needs nvcc";
  }

  /// Runs commands in which `nvcc` is the toolkit's, and expects them to succeed.
  void build(const std::string& commands) const {
    const Outcome outcome = shell_.run("set -e; PATH=" + nvcc_info().path.parent_path().string() +
                                       ":$PATH; " + commands);
    ASSERT_EQ(outcome.status, 0) << outcome;
  }
  [[nodiscard]] const Shell& shell() const { return shell_; }

 private:
  Shell shell_;
};

TEST_F(BuiltByNvcc, EveryCommandTakesEveryContainer) {
  shell().write("fill.cu", "extern \"C\" __global__ void fill(float v, float* x) { *x = v; }\n");
  shell().write(
      "main.cu",
      "static __global__ void two(int* x) { *x = 2; }\nint main() { two<<<1, 1>>>(0); }\n");
  build(
      "nvcc -c -Xcompiler -fPIC fill.cu -gencode arch=compute_90a,code=sm_90a "
      "-gencode arch=compute_75,code=compute_75; nvcc -c -arch=sm_75 main.cu; ar rc lib.a fill.o "
      "main.o; "
      "c++ -shared fill.o -o lib.so; c++ fill.o main.o -o program "
      "-Wl,--unresolved-symbols=ignore-all");
  for (const auto& [file, kind] : {std::pair<std::string, std::string>{"fill.o", "object"},
                                   {"lib.a", "library"},
                                   {"lib.so", "shared_library"},
                                   {"program", "executable"}}) {
    SCOPED_TRACE(file);
    const auto json = shell().run("ptxrt inspect --arch sm_90 --kernel fill --json " + file).json();
    EXPECT_EQ(std::tuple(json["kind"], json["kernels"].size()), std::tuple(kind, 1));
    EXPECT_EQ(json["needs_jit"], kind == "library" || kind == "executable")
        << "main.o has no cubin for sm_90";
    const auto& images = json["images"];
    const auto cubin = std::find_if(images.begin(), images.end(),
                                    [](const auto& image) { return image["selected"]; });
    EXPECT_EQ(std::tuple((*cubin)["kind"], (*cubin)["arch"], (*cubin)["kernels"][0]["name"]),
              std::tuple("cubin", "sm_90a", "fill"));
    EXPECT_EQ((*cubin)["member"], kind == "library" ? nlohmann::json("fill.o") : nlohmann::json());
    EXPECT_EQ(shell().run("ptxrt run " + file + " fill --grid 1 --block 1 f32=2.5 out:f32:1=-").out,
              "2.5\n");
    EXPECT_EQ(shell().run("ptxrt link -o l.cubin " + file).status, 2);
  }
  EXPECT_THAT(shell().run("ptxrt inspect lib.so --arch sm_86").out,
              HasSubstr("on sm_86, a driver loads 1 PTX image, which costs a JIT compile"));
  EXPECT_EQ(shell().run("ptxrt check program --arch sm_75,sm_90").status, 0);
  EXPECT_EQ(shell().run("ptxrt run program two --grid 1 --block 1 out:i32:1=-").out, "2\n");
  EXPECT_EQ(shell().run("ptxrt bind program -o p.hpp").out,
            "p.hpp: class ProgramKernels launches 2 kernels\n");
  EXPECT_THAT(
      shell()
          .run(
              "ptxrt extract lib.a -o out/deep --arch sm_75 && ptxrt check out/deep/* --arch sm_75")
          .out,
      testing::MatchesRegex("out/deep/fill\\..\\.sm_75\\.ptx\nout/deep/"
                            "main\\..\\.sm_75\\.cubin\n.*2 of 2 checks passed\n"));
}

TEST_F(BuiltByNvcc, ALinkNamesWhatIsWrongWithItsObjectsAndTakesLtoIr) {
  shell().write("a.cu",
                "#include <stdint.h>\n__device__ int status = 1;\n__device__ int64_t twice(int64_t "
                "x) { return 2 * x; }\n");
  shell().write("b.cu", "__device__ int status = 2;\n");
  shell().write("k.cu",
                "extern __device__ T twice(T);\n__global__ void k(T* x) { *x = twice(21); }\n");
  build(
      "nvcc -dc -arch=sm_90 a.cu b.cu; ar rc ab.a a.o b.o; nvcc -dc -gencode "
      "arch=compute_90,code=lto_90 a.cu -o lto.o");
  const auto link = [&](const std::string& arguments) {
    const Outcome outcome = shell().run("ptxrt link k.cu -o l.cubin " + arguments);
    return std::to_string(outcome.status) + " " + outcome.out + outcome.err;
  };
  EXPECT_THAT(link("-D T=long a.o"), HasSubstr("0 l.cubin: compiled for sm_90"));
  EXPECT_THAT(link("-D T=long lto.o"), HasSubstr("0 l.cubin: compiled for sm_90"));
  EXPECT_THAT(link("-D T=long a.o b.o"),
              HasSubstr("'status' is defined in both a.o[sm_90 cubin] and b.o"));
  EXPECT_THAT(link("-D T=long ab.a"), HasSubstr("'status' is defined in both ab.a(a.o)"));
  EXPECT_THAT(link("-D T=long a.o --arch sm_80"), HasSubstr("but the link is for sm_80"));
  EXPECT_THAT(
      link("-D 'T=long long' a.o"),
      HasSubstr("the call is to 'twice(long long)', but a.o[sm_90 cubin] defines 'twice(long)'"));
  build("nvcc -arch=sm_90 -dlink a.o -o linked.o; ld -r a.o linked.o -o both.o");
  EXPECT_EQ(shell().run("ptxrt check both.o --arch sm_90").status, 0);
  EXPECT_EQ(shell().run("ptxrt check both.o --arch sm_80").status, 1);
  EXPECT_THAT(shell().run("ptxrt check both.o --arch sm_100").err,
              HasSubstr("may link when the program starts"));
  EXPECT_EQ(shell().run("ptxrt extract lto.o -o out").out, "out/lto.0.sm_90.ltoir\n");
  EXPECT_THAT(link("-D T=long out/lto.0.sm_90.ltoir"), HasSubstr("0 l.cubin"));
}

TEST_F(BuiltByNvcc, AFatbinsPtxIsAssembledWithItsOwnRegisterCap) {
  shell().write("hungry.cu", register_hungry);
  build("nvcc -fatbin -arch=compute_80 -maxrregcount=40 hungry.cu");
  EXPECT_EQ(shell().run("ptxrt inspect hungry.fatbin --json").json()["kernels"][0]["registers"],
            40);
}

TEST(HostCode, WithoutNvccTheErrorSaysHowToGetIt) {
  const Shell shell;
  const ScratchFolder toolkit;
  link_libraries_only(toolkit);
  shell.write("host.cu", "#include <iostream>\n__global__ void k() {}\n");
  const std::string without =
      "PTXRT_CUDA_HOME=" + toolkit.path().string() + " ptxrt compile host.cu";
  const Outcome outcome = shell.run(without);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("host.cu has host code"),
                                 HasSubstr("install the whole CUDA toolkit")));
  EXPECT_EQ(shell.run("ptxrt compile host.cu --compiler nvrtc").status, 1);
}

TEST(Cuobjdump, ListsTheSameImagesInTheToolkitsLibraries) {
  const Shell shell;
  const auto libraries = nvrtc_info().path.parent_path();
  const std::string cuobjdump = "PATH=$PATH:" + (libraries / "../bin").string() + " cuobjdump ";
  if (shell.run(cuobjdump + "--version").status != 0) GTEST_SKIP() << "needs cuobjdump";
  const std::string major = std::to_string(nvrtc_info().version.major);
  std::size_t compared = 0;
  for (const std::string& name : std::vector<std::string>{
           "libcudadevrt.a", "libcurand.so.10", "libcublas.so." + major, "libnccl.so.2"}) {
    const std::string file = libraries / name;
    if (!support::is_file(file)) continue;
    std::string ours;
    for (const ImageEntry& entry : Image::read(file).entries()) {
      // cuobjdump's file names leave out the f of a family-specific target.
      const Arch arch =
          entry.arch.scope == Arch::Scope::family ? Arch(entry.arch.number) : entry.arch;
      ours += to_string(arch) + "." + std::string(to_string(entry.kind)) + "\n";
    }
    EXPECT_EQ(
        ours,
        shell.run(cuobjdump + "--list-elf --list-ptx " + file + " | grep -o 'sm_[0-9a]*\\.[a-z]*$'")
            .out)
        << name;
    ++compared;
  }
  if (compared == 0) GTEST_SKIP() << "the toolkit has none of the libraries";
}

TEST(ExtractCommand, AMembersNameCannotLeadOutOfTheFolder) {
  const Shell shell;
  const std::string object =
      object_with(fatbin_of({{Image::from_string(ptx_file(".entry k() {}"))}}));
  shell.write("lib.a", archive_of({{"../../../tmp/\x1B[2J-evil name.o", object}}));
  EXPECT_EQ(shell.run("ptxrt extract lib.a -o out").out, "out/__2J_evil_name.0.sm_70.ptx\n");
  EXPECT_THAT(shell.run("ptxrt inspect lib.a --arch sm_80").out,
              AllOf(HasSubstr("evil"), Not(HasSubstr("\x1B"))));
  shell.expect_refusal("ptxrt extract lib.a -o lib.a", "cannot make the folder");
}

TEST(LongLists, WhatWasAskedForComesFirstAndTheRestIsCounted) {
  const Shell shell;
  std::string body;
  for (int i = 0; i < 250; ++i) {
    body += support::format(".global .u8 _ZN4cuda4v{0:03}E;\n.entry k{0}() {{}}\n", i);
  }
  shell.write("many.ptx", ptx_file(body + ".global .u32 mine;"));
  const std::string one = shell.run("ptxrt inspect many.ptx --signatures-only --kernel k249").out;
  EXPECT_THAT(
      one, testing::MatchesRegex(".*\nk249\\(\\)\n\nglobal mine, 4 B\n.*and 243 more variables.*"));
  const std::string ran = shell.run("ptxrt run many.ptx k7 --grid 1 --block 1").out;
  EXPECT_THAT(ran, HasSubstr("\n  k7\n  and 249 other kernels"));
  const auto json = shell.run("ptxrt inspect many.ptx --signatures-only --json").json();
  EXPECT_EQ(std::tuple(json["kernels"][249]["name"], json["globals"].size()),
            std::tuple("k249", 251));
}

}  // namespace
}  // namespace ptxrt::test
