#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using Buffers = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Buffers);

TEST_P(Buffers, ViewsReachPartsOfABuffer) {
  const auto buffer = gpu().upload(std::vector{0, 1, 2, 3, 4, 5});
  buffer.subview(1, 2).upload(std::array{10, 20});
  buffer.subview(4).copy_from(buffer.subview(1, 2));
  EXPECT_THAT(buffer.download(), ElementsAre(0, 10, 20, 3, 10, 20));
  EXPECT_THAT(buffer.subview(1, 1).as<std::uint8_t>().download(), ElementsAre(10, 0, 0, 0));
  EXPECT_TRUE(buffer.subview(6).empty());
}

TEST_P(Buffers, MismatchesAreRefusedWithBothSizes) {
  const auto buffer = gpu().zeros<int>(4);
  EXPECT_THAT(message_of([&] {
                buffer.upload(std::array{1, 2, 3});
              }),
              HasSubstr("cannot upload 3 elements into 4"));
  std::vector<int> five(5);
  EXPECT_THAT(message_of([&] { buffer.download(five); }), HasSubstr("download 4 elements into 5"));
  EXPECT_THAT(message_of([&] { return buffer.subview(3, 2); }),
              HasSubstr("2 elements from number 3 does not fit in 4"));
  EXPECT_THAT(message_of([&] { return buffer.subview(1, ~std::size_t{0}); }),
              HasSubstr("does not fit"));
  EXPECT_THAT(message_of([&] { return buffer.subview(5); }), HasSubstr("does not fit"));
  EXPECT_THAT(message_of([&] { return buffer.subview(1, 2).as<double>(); }),
              HasSubstr("aligned to 8"));
  EXPECT_THAT(message_of([&] { buffer.subview(0, 3).copy_from(buffer.subview(1)); }),
              HasSubstr("overlap"));
}

template <class T>
void expect_fill(const Context& context, T value) {
  const auto buffer = context.zeros<T>(13);
  buffer.subview(1, 11).fill(value);
  std::vector<T> expected(13, value);
  expected.front() = expected.back() = T{};
  EXPECT_EQ(buffer.download(), expected);
}

TEST_P(Buffers, FillsWithElementsOfAnySize) {
  expect_fill(gpu(), 'x');
  expect_fill(gpu(), std::int16_t{0x1234});
  expect_fill(gpu(), 1.5F);
  expect_fill(gpu(), -0.1);
  expect_fill(gpu(), std::array<char, 3>{1, 2, 3});
}

TEST_P(Buffers, EmptyAndMovedFromBuffersAreHarmless) {
  EXPECT_THAT(gpu().upload(std::vector<int>{}).download(), IsEmpty());
  EXPECT_THAT(Buffer<int>().download(), IsEmpty());
  auto from = gpu().upload(std::array{7});
  Buffer<int> to;
  std::swap(from, to);
  EXPECT_TRUE(from.empty());
  EXPECT_THAT(to.download(), ElementsAre(7));
}

TEST_P(Buffers, TooLargeAnAllocationSaysWhatIsFree) {
  const auto error = thrown_by([&] { return gpu().allocate<float>(std::size_t{1} << 48U); });
  EXPECT_EQ(error.kind(), ErrorKind::out_of_memory);
  EXPECT_THAT(error.what(), AllOf(HasSubstr("cannot allocate 1 PiB"), HasSubstr("is free")));
  EXPECT_THAT(message_of([&] { return gpu().allocate<double>(std::size_t{1} << 62U); }),
              HasSubstr("overflows"));
  EXPECT_THAT(gpu().zeros<int>(1).download(), ElementsAre(0));
}

TEST_P(Buffers, SizesPast32BitsWork) {
  constexpr std::size_t size = (std::size_t{1} << 32U) + 16;
  if (gpu().memory().free_bytes < 2 * size) GTEST_SKIP() << "needs 8 GiB";
  const auto buffer = gpu().allocate<char>(size);
  buffer.subview(0, 16).fill(0);
  load_cuda("__global__ void k(char* p, size_t at) { p[at] = 9; }")
      .function("k")
      .launch({}, buffer, size - 1);
  EXPECT_THAT(buffer.subview(size - 1).download(), ElementsAre(9));
  EXPECT_THAT(buffer.subview(0, 16).download(), testing::Each(0));
}

TEST_P(Buffers, PinnedCopiesFollowStreamsAndEvents) {
  const auto in = gpu().allocate_pinned<int>(1U << 16U);
  const auto out = gpu().allocate_pinned<int>(in.size());
  std::iota(in.begin(), in.end(), 0);
  const auto buffer = gpu().allocate<int>(in.size());
  const Stream first = gpu().create_stream({.non_blocking = true});
  const Stream second = gpu().create_stream({.non_blocking = true});
  const Event uploaded = gpu().create_event({.timing = false});

  buffer.upload_async(in, first);
  uploaded.record(first);
  second.wait(uploaded);
  buffer.download_async(out, second);
  second.synchronize();
  EXPECT_TRUE(second.is_done());
  EXPECT_TRUE(uploaded.is_done());
  EXPECT_TRUE(std::equal(in.begin(), in.end(), out.begin()));
}

TEST_P(Buffers, EventsMeasureTimeOnceRecorded) {
  const auto buffer = gpu().allocate<int>(1U << 20U);
  EXPECT_GT(gpu().time_ms([&] { buffer.fill(3); }), 0);
  EXPECT_THAT(
      message_of([&] { return gpu().create_event().elapsed_ms_since(gpu().create_event()); }),
      HasSubstr("have been recorded"));
  EXPECT_THAT(message_of([] { Stream().synchronize(); }), HasSubstr("belongs to no context"));
}

using BuffersOnEmulator = OnEmulator;

TEST_F(BuffersOnEmulator, NothingLeaksWhenAnExceptionPasses) {
  const std::size_t before = gpu().memory().free_bytes;
  EXPECT_THAT(message_of([&] {
                const auto buffer = gpu().allocate<int>(1000);
                const auto pinned = gpu().allocate_pinned<int>(1000);
                const auto module = load_ptx(".global .u32 x[100];\n.entry k() { ret; }");
                EXPECT_EQ(gpu().memory().free_bytes, before - 8400);
                module.function("k").launch({}, buffer);
              }),
              HasSubstr("1 argument passed"));
  EXPECT_THAT(
      message_of([&] { return load_ptx(".global .u32 x[100];\n.entry k() { nonsense; }"); }),
      HasSubstr("nonsense"));
  EXPECT_EQ(gpu().memory().free_bytes, before);
}

}  // namespace
}  // namespace ptxrt::test
