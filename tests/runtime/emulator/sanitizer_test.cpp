// The bugs that the sanitizer finds. The whole-kernel tests show that it passes correct code.
#include "runtime/emulator/bugs.hpp"

namespace ptxrt::test {
namespace {

std::string finding_of(const std::string& body) {
  EXPECT_EQ(fault_of(body, {.sanitize = false}), "") << body;
  return fault_of(body, {.sanitize = true});
}

TEST(Sanitizer, FindsReadsOfUninitialisedMemory) {
  EXPECT_THAT(
      finding_of("if (t == 0) { fresh[0] = 1; *p = fresh[1]; }"),
      AllOf(HasSubstr("bug.cu:2"), HasSubstr("4 uninitialised bytes"), HasSubstr("global")));
  EXPECT_THAT(
      finding_of("__shared__ int s[64]; if (t != 9) s[t] = t; __syncthreads(); *p = s[63 - t];"),
      AllOf(HasSubstr("thread (54, 0, 0)"), HasSubstr("offset 36 of a shared variable")));
  EXPECT_THAT(finding_of("volatile int own[4]; own[t % 4] = 1; *p = own[(t + 1) % 4];"),
              HasSubstr("of local memory"));
  EXPECT_THAT(finding_of("atomicAdd(fresh, 1);"), HasSubstr("uninitialised"));
  EXPECT_EQ(finding_of("if (t < 10) fresh[t] = 1; __syncthreads(); *p = fresh[t % 10];"), "");
}

TEST(Sanitizer, FollowsCopiesAndFills) {
  const Context context(Device::emulator({.arch = 87, .sanitize = true}));
  const Function read =
      context.load(Source{.text = "__global__ void k(int* p) { ++*p; }"}).function("k");
  const auto to = context.allocate<int>(1);
  to.copy_from(context.upload(std::array{4}));
  read.launch({}, to);
  EXPECT_THAT(to.download(), ElementsAre(5));
  to.copy_from(context.allocate<int>(1));
  read.launch({}, to);
  EXPECT_THAT(message_of([&] { context.synchronize(); }), HasSubstr("uninitialised"));
}

TEST(Sanitizer, FindsRacesWhicheverSideRunsFirst) {
  const std::string filled = "__shared__ int s[64]; s[t] = t; __syncthreads();\n";
  for (const std::string race :
       {"s[t] = t + 1;\n*p = s[63 - t];", "*p = s[63 - t];\ns[t] = t + 1;"}) {
    EXPECT_THAT(finding_of(filled + race), AllOf(HasSubstr("a race in shared memory"),
                                                 HasSubstr("bug.cu:3"), HasSubstr("bug.cu:4")));
  }
  EXPECT_THAT(finding_of(filled + "s[*p] = t + 1; __syncthreads(); p[1] = s[t];"),
              HasSubstr("this write and a write"));
}

TEST(Sanitizer, KnowsWhatOrdersAccesses) {
  const auto exchange = [](const std::string& order, int distance) {
    return finding_of("__shared__ int s[64]; s[t] = t; __syncthreads(); s[t] = -t - 1;" + order +
                      "*p = s[t ^ " + std::to_string(distance) + "];");
  };
  EXPECT_THAT(exchange("", 1), HasSubstr("a race"));
  EXPECT_EQ(exchange("__syncwarp();", 1), "");
  EXPECT_THAT(exchange("__syncwarp();", 32), HasSubstr("a race"));
  EXPECT_EQ(exchange("__syncthreads();", 32), "");
  EXPECT_THAT(exchange(R"(asm volatile("bar.sync %0, 32;" :: "r"(t / 32) : "memory");)", 32),
              HasSubstr("a race"));
  EXPECT_EQ(exchange(R"(asm volatile("bar.sync 3, 64;" ::: "memory");)", 32), "");
  EXPECT_EQ(finding_of("__shared__ int n; n = 0; __syncthreads(); atomicAdd(&n, t);"), "");
}

TEST(Sanitizer, FindsAMissingBarrierOnEitherSideOfAtomics) {
  const auto sum = [](const std::string& before, const std::string& after) {
    return finding_of("__shared__ int n; n = 5; __syncthreads(); if (t == 0) n = 0;" + before +
                      "atomicAdd(&n, t + 1);" + after + "if (t == 63) *p = n;");
  };
  const std::string barrier = "__syncthreads();";
  EXPECT_THAT(sum("", barrier), HasSubstr("a race"));
  EXPECT_THAT(sum(barrier, ""), HasSubstr("a race"));
  EXPECT_EQ(sum(barrier, barrier), "");
}

TEST(Sanitizer, FindsAnAsynchronousCopyThatIsNotWaitedFor) {
  const auto copy = [](const std::string& wait) {
    return finding_of(R"(__shared__ int s[64];
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                   :: "r"(unsigned(__cvta_generic_to_shared(s + t))), "l"(p) : "memory");)" +
                      wait + "__syncthreads(); p[1] = s[t];");
  };
  EXPECT_THAT(copy(""), HasSubstr("uninitialised"));
  EXPECT_EQ(copy(R"(asm volatile("cp.async.wait_all;" ::: "memory");)"), "");
}

TEST(Sanitizer, IsSwitchedOnByTheEnvironment) {
  const ScopedVariable on("PTXRT_EMULATOR_SANITIZE", "1");
  EXPECT_THAT(fault_of("*p = *fresh;"), HasSubstr("uninitialised"));
  EXPECT_EQ(fault_of("*p = *fresh;", {.sanitize = false}), "");
}

}  // namespace
}  // namespace ptxrt::test
