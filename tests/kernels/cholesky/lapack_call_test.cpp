// What a caller of Lapack can count on, beside the numbers.
#include <thread>

#include "allocation_counter.hpp"
#include "lapack_checks.hpp"

namespace ptxrt::test {
namespace {

using LapackCalls = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(LapackCalls);

TEST_P(LapackCalls, EmptyProblemsAreAllowed) {
  const Lapack<double> lapack(gpu());
  const View<double> nothing;
  const auto pivots = gpu().upload(std::vector{7, 7});
  const auto logs = gpu().upload(std::vector{7.0, 7.0});
  lapack.potrf({0, 2}, nothing, {pivots, logs});
  EXPECT_THAT(pivots.download(), ElementsAre(0, 0));
  EXPECT_THAT(logs.download(), ElementsAre(0, 0));
  lapack.potrf({40, 0}, nothing);
  lapack.potri({40, 0}, nothing);
  lapack.potrs({0, 3}, nothing, nothing);
  lapack.trsm({0, 3}, nothing, nothing);
  lapack.syrk({0, 3}, nothing, nothing);
  EXPECT_TRUE(lapack.posv_mixed({0}, nothing, nothing).refined);
}

TEST_P(LapackCalls, WithAFactorOfZeroTheValuesPlayNoPart) {
  const Lapack<float> lapack(gpu());
  const auto nans = gpu().upload(std::vector<float>(4, NAN));
  const auto b = gpu().upload(std::vector<float>(4, NAN));
  lapack.trsm({2, 2}, nans, b, {.alpha = 0});
  EXPECT_THAT(b.download(), ElementsAre(0, 0, 0, 0));
  const auto c = gpu().upload(std::vector<float>{1, 2, 3, 4});
  lapack.syrk({2, 2}, nans, c, {.alpha = 0, .beta = 2});
  EXPECT_THAT(c.download(), ElementsAre(2, 4, 3, 8));
}

TEST_P(LapackCalls, ABatchMayShareItsFactor) {
  const auto u = gpu().upload(std::vector<double>{2, 1, 0, 2});
  const auto b = gpu().upload(std::vector<double>{4, 2, 2, 5, 8, 12});
  Lapack<double>(gpu()).potrs({.n = 2, .batch = 3}, {u, 2, 0}, b);
  EXPECT_THAT(b.download(), ElementsAre(1, 0, 0, 1, 1, 2));
}

TEST_P(LapackCalls, ArgumentsThatCannotBeAreRefused) {
  const Lapack<double> lapack(gpu());
  const auto x = gpu().zeros<double>(12);
  const auto y = gpu().zeros<double>(9);
  const auto pointers = gpu().zeros<double*>(2);
  const auto pivots = gpu().zeros<int>(2);
  EXPECT_EQ(message_of([&] { lapack.potrf({3}, x); }),
            "potrf: A has 12 elements, but is to be 3 x 3 = 9");
  EXPECT_THAT(message_of([&] { lapack.potri({2, 4}, x); }), HasSubstr("a batch of 4, each 2 x 2"));
  EXPECT_THAT(message_of([&] { lapack.potrf({3}, {x, 2}); }), HasSubstr("lda is 2"));
  EXPECT_THAT(message_of([&] {
                lapack.potrf({2, 3}, {x, 2, 3});
              }),
              HasSubstr("with a stride of 3, the matrices of A overlap; 4 would"));
  EXPECT_THAT(message_of([&] { lapack.potrf({2, 3}, {x, 2, 0}); }), HasSubstr("overlap"));
  EXPECT_THAT(message_of([&] {
                lapack.potrf({2, 3}, pointers);
              }),
              HasSubstr("A has 2 pointers, but the batch is 3"));
  EXPECT_THAT(message_of([&] {
                lapack.potrf({2, 3}, x, {pivots});
              }),
              HasSubstr("failed_pivots has 2 elements, but the batch is 3"));
  EXPECT_THAT(message_of([&] {
                lapack.potrf({2, 3}, x, {.log_determinants = x.subview(9)});
              }),
              HasSubstr("log_determinants overlaps A"));
  EXPECT_THAT(message_of([&] { lapack.potrf({1, 1UL << 29U}, x); }), HasSubstr("the limit is"));
  EXPECT_THAT(message_of([&] { lapack.trsm({3, 3}, y, y); }), HasSubstr("trsm: B overlaps A"));
  EXPECT_THAT(message_of([&] { lapack.trsm({.m = 3, .n = 4, .side = TrsmSide::right}, y, x); }),
              HasSubstr("A has 9 elements, but is to be 4 x 4"));
  EXPECT_THAT(message_of([&] { lapack.syrk({3, 4}, x, {y, 2}); }), HasSubstr("ldc is 2"));
  EXPECT_THAT(message_of([&] {
                return lapack.posv_mixed({2, 1, 2}, pointers, x);
              }),
              HasSubstr("it takes one matrix"));
  EXPECT_THAT(message_of([&] {
                return gpu().capture([&] { (void)lapack.posv_mixed({3, 4}, y, x); });
              }),
              HasSubstr("captur"));

  const Context other(Device::emulator({.arch = 75}));
  EXPECT_THAT(message_of([&] {
                lapack.potrs({3, 4}, y, other.zeros<double>(12));
              }),
              HasSubstr("potrs: B"));
}

/// Queues every routine: C = UᵀU, its factor, a solve, the solve undone in part, and the inverse.
void queue_all(const Lapack<double>& lapack, std::size_t n, std::size_t batch,
               const View<double>& u, const View<double>& c, const View<double>& b,
               const Stream& stream) {
  lapack.syrk({.n = n, .k = n, .batch = batch, .uplo = Uplo::lower, .transpose_a = true}, u, c,
              {.stream = stream});
  lapack.potrf({n, batch, Uplo::lower}, c, {.stream = stream});
  lapack.potrs({n, n, batch, Uplo::lower}, c, b, stream);
  lapack.trsm({.m = n, .n = n, .batch = batch}, u, b, {.alpha = 2, .stream = stream});
  lapack.potri({n, batch, Uplo::lower, OtherTriangle::mirror}, c, stream);
}

TEST_P(LapackCalls, RepeatsAllocateNothingAndAGraphGivesTheSameBits) {
  std::map<std::size_t, std::size_t> batches{{5, 3}, {40, 2}};
  if (GetParam() == Where::gpu) batches.insert({{700, 2}, {2100, 1}});
  for (const auto& [n, batch] : batches) {
    auto factors = matrix::random_matrix<double>(batch * n, n, 1);
    for (std::size_t i = 0; i < factors.rows; ++i) factors(i, i % n) = static_cast<double>(n);
    const auto u = gpu().upload(factors.values);
    const auto c = gpu().zeros<double>(u.size());
    const auto b = gpu().allocate<double>(u.size());
    const Stream stream = gpu().create_stream();
    std::optional<Lapack<double>> lapack(gpu());
    std::size_t allocations = 0;
    for (int round = 0; round < 2; ++round) {
      b.copy_from(u, stream);
      allocations = bench::allocation_count();
      queue_all(*lapack, n, batch, u, c, b, stream);
      allocations = bench::allocation_count() - allocations;
    }
    // The emulator runs the kernels on this thread.
    if (GetParam() == Where::gpu) {
      EXPECT_EQ(allocations, 0) << n;
    }
    const auto results = std::pair(b.download(stream), c.download(stream));

    const Graph graph = gpu().capture([&] { queue_all(*lapack, n, batch, u, c, b, {}); });
    lapack.reset();
    b.copy_from(u);
    c.fill(0);
    graph.launch();
    EXPECT_TRUE(results == std::pair(b.download(), c.download())) << n;
    EXPECT_GT(results.second.back(), 0);
  }
}

TEST_P(LapackCalls, ThreadsMayShareAHandleAndItsStream) {
  const Lapack<float> lapack(gpu());
  const auto work = [&](std::size_t n) {
    const ExactFactor<float> exact(n);
    for (int round = 0; round < 3; ++round) {
      const auto a = gpu().upload(exact.a.values);
      lapack.potrf({.n = n, .other = OtherTriangle::zero}, a);
      EXPECT_TRUE(same(a.download(), exact.u));
    }
  };
  const std::jthread other(work, 70);
  work(40);
}

}  // namespace
}  // namespace ptxrt::test
