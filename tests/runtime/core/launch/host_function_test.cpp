#include <thread>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using HostFunction = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(HostFunction);

TEST_P(HostFunction, RunsInTheStreamsOrderAndIsDestroyedOnTheWaitingThread) {
  const Stream stream = gpu().create_stream();
  const auto device = gpu().upload(std::vector{20});
  const auto pinned = gpu().allocate_pinned<int>(1);
  std::thread::id destroyed_on;
  std::shared_ptr<int> token(new int, [&](const int* value) {
    destroyed_on = std::this_thread::get_id();
    delete value;
  });
  device.download_async(pinned, stream);
  stream.enqueue([&pinned, kept = std::move(token)] { ++pinned[0]; });
  device.upload_async(pinned, stream);
  EXPECT_THAT(device.download(stream), ElementsAre(21));
  EXPECT_EQ(destroyed_on, std::this_thread::get_id());
}

TEST_P(HostFunction, WhatItThrowsComesOutOfTheNextWaitOnce) {
  const Stream stream = gpu().create_stream();
  stream.enqueue([] { throw std::domain_error("from the callback"); });
  EXPECT_STREQ(thrown_by<std::domain_error>([&] { stream.synchronize(); }).what(),
               "from the callback");
  EXPECT_NO_THROW(gpu().synchronize());
  EXPECT_THAT(message_of([&] { stream.enqueue({}); }), HasSubstr("is empty"));
}

TEST_P(HostFunction, AGraphKeepsItForEveryLaunch) {
  const auto calls = std::make_shared<int>(0);
  std::optional graph =
      gpu().capture([&](const Stream& stream) { stream.enqueue([calls] { ++*calls; }); });
  graph->launch();
  gpu().synchronize();
  graph->launch();
  graph.reset();
  gpu().synchronize();
  EXPECT_EQ(*calls, 2);
  EXPECT_EQ(calls.use_count(), 1);
}

using HostFunctionOnEmulator = OnEmulator;

TEST_F(HostFunctionOnEmulator, ACudaCallInsideIsRefused) {
  gpu().default_stream().enqueue([this] { static_cast<void>(gpu().memory()); });
  EXPECT_THAT(message_of([&] { gpu().synchronize(); }), HasSubstr("may make no CUDA call"));
}

}  // namespace
}  // namespace ptxrt::test
