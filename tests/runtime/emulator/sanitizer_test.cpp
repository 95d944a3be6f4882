// The bugs that the sanitizer finds. The whole-kernel tests show that it passes correct code.
#include "runtime/emulator/bugs.hpp"

namespace ptxrt::test {
namespace {

/// In one block, unless `blocks` says otherwise. `use(x)` acts on a value without a store that
/// races.
std::string finding_of(const std::string& body, std::size_t blocks = 1,
                       const CompileOptions& how = {}) {
  const std::string code =
      "[[maybe_unused]] auto use = [&](int x) { atomicAdd(p + 9, x); };" + body;
  const LaunchConfig config{.grid = blocks, .block = 64};
  EXPECT_EQ(fault_of(code, {.sanitize = false}, how, config), "") << body;
  return fault_of(code, {.sanitize = true}, how, config);
}

TEST(Sanitizer, FindsReadsOfUninitialisedMemory) {
  EXPECT_THAT(
      finding_of("if (t == 0) { fresh[0] = 1; use(fresh[1]); }"),
      AllOf(HasSubstr("bug.cu:2"), HasSubstr("4 uninitialised bytes"), HasSubstr("global")));
  EXPECT_THAT(
      finding_of("__shared__ int s[64]; if (t != 9) s[t] = t; __syncthreads(); use(s[63 - t]);"),
      AllOf(HasSubstr("thread (54, 0, 0)"), HasSubstr("offset 36 of a shared variable")));
  EXPECT_THAT(finding_of("volatile int own[4]; own[t % 4] = 1; use(own[(t + 1) % 4]);"),
              HasSubstr("of local memory"));
  EXPECT_THAT(finding_of("atomicAdd(fresh, 1);"), HasSubstr("uninitialised"));
  EXPECT_EQ(finding_of("if (t < 10) fresh[t] = 1; __syncthreads(); use(fresh[t % 10]);"), "");
}

TEST(Sanitizer, FollowsAnUndefinedValueToItsUse) {
  const std::string read = "const int v = ((volatile int*)fresh)[t % 10];\n";
  for (const bool debug : {false, true}) {
    const auto finding = [&](const std::string& rest) {
      return finding_of(read + rest, 1, {.debug_info = debug});
    };
    EXPECT_EQ(finding("use(*p != 0 ? v : 1);"), "");
    EXPECT_EQ(finding("__shared__ volatile int s[64]; s[t] = v + 1;"), "");
    for (const char* use :
         {"if (t == 0) *p = 2 * v;", "if (v == 0) use(1);", "use(p[v]);",
          "use(__shfl_xor_sync(~0U, v, 1));",
          "__shared__ volatile int s[64]; s[t] = v; __syncthreads(); use(s[63 - t]);"}) {
      EXPECT_THAT(finding(use), AllOf(HasSubstr("uses an undefined value"), HasSubstr("bug.cu:2"),
                                      HasSubstr("bug.cu:3")))
          << use;
    }
  }
}

TEST(Sanitizer, PassesAResultThatIsLoadedButNotChosen) {
  EXPECT_EQ(
      finding_of(R"(struct Queue { static __device__ __noinline__ bool pop(const int* n, int& v) {
      if (*n > 0) v = *n;
      return *n > 0; } };
    int v; use(Queue::pop(p, v) ? v : -1);)"),
      "");
}

TEST(Sanitizer, FindsTheUseOfAShuffleFromAnAbsentLane) {
  const std::string shuffle = "if (t >= 8) return; const int v = __shfl_down_sync(0xff, t, 4);\n";
  EXPECT_EQ(finding_of(shuffle + "if (t < 4) use(v);"), "");
  EXPECT_THAT(
      finding_of(shuffle + "if (t == 5) use(v);"),
      AllOf(HasSubstr("bug.cu:2"), HasSubstr("a shuffle from lane 9, which takes no part")));
}

TEST(Sanitizer, FindsRacesInGlobalMemory) {
  EXPECT_THAT(finding_of("*p = t + 1;"), HasSubstr("a race in global memory: no barrier"));
  EXPECT_THAT(finding_of("if (t == 0) ++*p;", 2),
              AllOf(HasSubstr("no fence and flag"), HasSubstr("of block (0, 0, 0)")));
  EXPECT_THAT(finding_of("if (t == 0) blockIdx.x == 0 ? use(*p) : void(*p = 1);", 2),
              HasSubstr("this write and a read"));
  EXPECT_EQ(finding_of("*p = 7;", 2), "");
  EXPECT_EQ(finding_of("if (t < 8) ((char*)p)[blockIdx.x * 8 + t] = t + 1;", 2), "");
  EXPECT_EQ(finding_of("if (t == 0) *p = 1; __syncthreads(); use(*p);"), "");
}

TEST(Sanitizer, KnowsWhatOrdersBlocks) {
  const auto hand_over = [](const std::string& release) {
    return finding_of("if (blockIdx.x == 1) { if (t == 63) *p = 5;" + release +
                          "if (t == 0) atomicExch(p + 1, 1); }"
                          "else { while (atomicAdd(p + 1, 0) == 0) {} __threadfence(); use(*p); }",
                      2);
  };
  EXPECT_EQ(hand_over("__syncthreads(); if (t == 0) __threadfence();"), "");
  EXPECT_THAT(hand_over("__syncthreads();"), HasSubstr("a race in global memory"));
  EXPECT_THAT(hand_over("__syncthreads(); __threadfence_block();"),
              HasSubstr("a race in global memory"));
  EXPECT_THAT(hand_over("if (t == 0) __threadfence();"), HasSubstr("a race in global memory"));
}

TEST(Sanitizer, LetsTheLastBlockResetTheCounterThatNamedIt) {
  const auto reset_after = [](const std::string& ticket) {
    return finding_of("if (t == 0) {" + ticket + "}", 8);
  };
  EXPECT_EQ(reset_after("__threadfence(); if (atomicAdd(p, 1) == 7) *p = 0;"), "");
  // Only the first atomic after the fence is a flag.
  EXPECT_THAT(reset_after("__threadfence(); int ticket = atomicAdd(p, 1); atomicAdd(p + 1, 1);"
                          "if (ticket == 7) p[1] = 0;"),
              HasSubstr("a race in global memory"));
}

TEST(Sanitizer, CanKeepGoingAndListsEachPlaceOnce) {
  const std::size_t before = sanitizer_findings().size();
  const std::string body = R"(__shared__ volatile int s[64];
    if (t < 2) p[blockIdx.x * 2 + t] = s[t];
    for (int i = 0; i < 3; ++i) ((int*)s)[60] = t + i;
    if (t == 0) p[8] = blockIdx.x + 1;)";
  testing::internal::CaptureStderr();
  EXPECT_EQ(fault_of(body, {.keep_going = true}), "");
  EXPECT_EQ(fault_of(body, {.keep_going = true}), "");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("sanitizer: k, block (0, 0, 0)"));
  std::vector<std::string> found = sanitizer_findings();
  found.erase(found.begin(), found.begin() + static_cast<std::ptrdiff_t>(before));
  EXPECT_THAT(found, ElementsAre(HasSubstr("uninitialised"), HasSubstr("a race in shared memory"),
                                 HasSubstr("a race in global memory")));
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
       {"s[t] = t + 1;\nuse(s[63 - t]);", "use(s[63 - t]);\ns[t] = t + 1;"}) {
    EXPECT_THAT(finding_of(filled + race), AllOf(HasSubstr("a race in shared memory"),
                                                 HasSubstr("bug.cu:3"), HasSubstr("bug.cu:4")));
  }
  EXPECT_THAT(finding_of(filled + "s[*p] = t + 1; __syncthreads(); use(s[t]);"),
              HasSubstr("this write and a write"));
}

TEST(Sanitizer, KnowsWhatOrdersAccesses) {
  const auto exchange = [](const std::string& order, int distance) {
    return finding_of("__shared__ int s[64]; s[t] = t; __syncthreads(); s[t] = -t - 1;" + order +
                      "use(s[t ^ " + std::to_string(distance) + "]);");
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
                      wait + "__syncthreads(); use(s[t]);");
  };
  EXPECT_THAT(copy(""), HasSubstr("uninitialised"));
  EXPECT_EQ(copy(R"(asm volatile("cp.async.wait_all;" ::: "memory");)"), "");
}

TEST(Sanitizer, IsSwitchedOnByTheEnvironment) {
  const ScopedVariable on("PTXRT_EMULATOR_SANITIZE", "1");
  EXPECT_THAT(fault_of("atomicAdd(p, *fresh);"), HasSubstr("uninitialised"));
  EXPECT_EQ(fault_of("atomicAdd(p, *fresh);", {.sanitize = false}), "");
}

}  // namespace
}  // namespace ptxrt::test
