// The sanitizer finds missing waits between streams, and between the host and a stream.
#include <csignal>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

class MissingWaits : public testing::Test {
 protected:
  void SetUp() override { context.synchronize(); }

  [[nodiscard]] std::string finding() const {
    try {
      context.synchronize();
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  [[nodiscard]] Event end_of(const Stream& stream) const {
    Event event = context.create_event();
    event.record(stream);
    return event;
  }

  Context context{Device::emulator({.arch = 90, .sanitize = true})};
  Module module =
      context.load(Source{"waits.cu", R"(__global__ void produce(int* p) { p[threadIdx.x] = 1; }
    __global__ void consume(const int* p, int* out) { *out = *p; }
    __global__ void announce(volatile int* flag) { __threadfence_system(); *flag = 1; }
    __global__ void count(int* p) { atomicAdd(p, 1); }
    __global__ void follow(const int* p, int* out) { asm volatile("griddepcontrol.wait;" ::: "memory"); *out = *p; })"},
                   CompileOptions{.line_info = true});
  Function produce = module.function("produce");
  Function consume = module.function("consume");
  Stream one = context.create_stream();
  Stream other = context.create_stream();
  Buffer<int> data = context.zeros<int>(8);
  Buffer<int> out = context.zeros<int>(8);
};

TEST_F(MissingWaits, BetweenKernelsNameBoth) {
  produce.launch({.stream = one}, data);
  consume.launch({.stream = other}, data, out);
  EXPECT_THAT(finding(), testing::ContainsRegex(
                             "a missing wait: consume, .*waits.cu:2.* reads .* does not wait for "
                             "produce, .*waits.cu:1.*, which writes it"));
}

TEST_F(MissingWaits, AreFoundWhenTheReaderComesFirst) {
  out.copy_from(data, one);
  produce.launch({.stream = other}, data.subview(7));
  EXPECT_THAT(finding(), testing::ContainsRegex("produce, .* does not wait for a copy on stream"));
}

TEST_F(MissingWaits, AreNotFoundOnOtherBytesOrBetweenReadsOrAtomics) {
  consume.launch({.stream = one}, data, out);
  consume.launch({.stream = other}, data, out.subview(1));
  produce.launch({.block = 3, .stream = other}, data.subview(1));
  for (const Stream& stream : {one, other})
    module.function("count").launch({.stream = stream}, data.subview(4));
  EXPECT_EQ(finding(), "");
}

TEST_F(MissingWaits, AreFoundOnAStreamThatFollowsADestroyedOne) {
  produce.launch({.stream = context.create_stream()}, data);
  context.synchronize();
  produce.launch({.stream = context.create_stream()}, data);
  consume.launch({.stream = context.create_stream()}, data, out);
  EXPECT_THAT(finding(), testing::ContainsRegex("consume, .* does not wait for produce"));
}

class MissingWaitsOfGraphs : public MissingWaits {
 protected:
  /// A graph whose first branch counts, and whose second writes `data`.
  Graph two_branches() {
    return context.capture([&](const Stream& stream) {
      const Stream side = context.create_stream({.non_blocking = true});
      side.wait(end_of(stream));
      module.function("count").launch({.stream = stream}, out);
      produce.launch({.stream = side}, data);
      stream.wait(end_of(side));
    });
  }
};

TEST_F(MissingWaitsOfGraphs, AreNotFoundBetweenLaunchesOfOneGraph) {
  const Graph graph = two_branches();
  graph.launch(one);
  graph.launch(other);
  EXPECT_EQ(finding(), "");
}

TEST_F(MissingWaitsOfGraphs, AreFoundBetweenTheBranchesOfTwoGraphs) {
  const Graph first = two_branches();
  const Graph second = two_branches();
  first.launch(one);
  second.launch(other);
  EXPECT_THAT(finding(), HasSubstr("on branch 2 of a graph writes"));
}

TEST_F(MissingWaits, AreMendedByAnEventOrByTheHost) {
  produce.launch({.stream = one}, data);
  other.wait(end_of(one));
  consume.launch({.stream = other}, data, out);
  other.synchronize();
  produce.launch({.stream = one}, data);
  end_of(one).synchronize();
  produce.launch({.stream = other}, data);
  EXPECT_EQ(finding(), "");
}

TEST_F(MissingWaits, AreNotMendedByAnEarlierEvent) {
  const Event early = end_of(one);
  produce.launch({.stream = one}, data);
  other.wait(early);
  consume.launch({.stream = other}, data, out);
  EXPECT_THAT(finding(), HasSubstr("a missing wait"));
}

TEST_F(MissingWaits, IncludeGraphs) {
  const Graph graph = context.capture([&] { produce.launch({}, data); });
  graph.launch(one);
  consume.launch({.stream = other}, data, out);
  EXPECT_THAT(finding(), HasSubstr("does not wait for produce"));
}

TEST_F(MissingWaits, IncludeAProgrammaticLaunchWithoutItsWait) {
  produce.launch({.stream = one}, data);
  module.function("follow").launch({.stream = one, .programmatic = true}, data, out);
  EXPECT_EQ(finding(), "");
  produce.launch({.stream = one}, data);
  consume.launch({.stream = one, .programmatic = true}, data, out);
  EXPECT_THAT(finding(), HasSubstr("has no griddepcontrol.wait for produce"));
}

TEST_F(MissingWaits, IncludeTheHostChangingTheSourceOfACopy) {
  const auto pinned = context.allocate_pinned<int>(8);
  data.upload_async(pinned, one);
  one.synchronize();
  pinned.data()[3] = 1;
  data.upload_async(pinned, one);
  EXPECT_EQ(finding(), "");
  data.upload_async(pinned, one);
  pinned.data()[3] = 2;
  EXPECT_THAT(finding(), testing::ContainsRegex(
                             "the host changed the 32 bytes .* waited for a copy on stream"));
}

int read_on_host(const int* memory) { return *static_cast<const volatile int*>(memory); }

TEST_F(MissingWaits, IncludeTheHostReadingACopyTooEarly) {
  const auto pinned = context.allocate_pinned<int>(8);
  produce.launch({.block = 8, .stream = one}, data);
  data.download_async(pinned, one);
  other.synchronize();
  EXPECT_EQ(read_on_host(pinned.data() + 5), 1);
  EXPECT_THAT(finding(), testing::ContainsRegex("the host.* the memory at 0x[0-9a-f]*014, but has "
                                                "not waited for a copy on stream"));
}

TEST_F(MissingWaits, IncludeTheHostReadingAKernelsResultTooEarly) {
  const auto managed = context.allocate_managed<int>(8);
  produce.launch({.block = 8, .stream = one}, managed);
  consume.launch({.stream = one}, managed, out);
  EXPECT_EQ(read_on_host(managed.data()), 1);
  EXPECT_THAT(finding(), HasSubstr("has not waited for produce on stream"));
}

TEST_F(MissingWaits, AreNotFoundWhereTheHostHasWaitedOrReadsOtherBytes) {
  const auto managed = context.allocate_managed<int>(8);
  produce.launch({.block = 7, .stream = one}, managed);
  EXPECT_EQ(read_on_host(managed.data() + 7), 0);
  produce.launch({.block = 8, .stream = one}, managed);
  const Event produced = end_of(one);
  consume.launch({.stream = one}, managed, out);
  produced.synchronize();
  EXPECT_EQ(read_on_host(managed.data() + 7), 1);
  EXPECT_EQ(finding(), "");
}

TEST_F(MissingWaits, AreNotFoundAfterAKernelHasSetAFlagForTheHost) {
  const auto managed = context.allocate_managed<int>(8);
  const auto flag = context.allocate_managed<int>(1);
  produce.launch({.block = 8, .stream = one}, managed);
  module.function("announce").launch({.stream = one}, flag);
  EXPECT_EQ(read_on_host(flag.data()), 1);
  EXPECT_EQ(read_on_host(managed.data()), 1);
  EXPECT_EQ(finding(), "");
}

TEST_F(MissingWaits, LeaveTheHandlerOfSegmentationFaultsAsItWas) {
  const auto handler = [] {
    struct sigaction action {};
    sigaction(SIGSEGV, nullptr, &action);
    return action.sa_handler;
  };
  const auto before = handler();
  const auto pinned = context.allocate_pinned<int>(8);
  data.download_async(pinned, one);
  EXPECT_NE(handler(), before);
  one.synchronize();
  EXPECT_EQ(handler(), before);
}

}  // namespace
}  // namespace ptxrt::test
