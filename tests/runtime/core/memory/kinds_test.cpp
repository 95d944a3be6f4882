// Managed and pitched memory, 3D copies, and the memory of peers.
#include <numeric>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using MemoryKinds = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(MemoryKinds);

constexpr const char* doubling_source = R"(
  __global__ void twice(int* x, int pitch) { x[threadIdx.x + pitch * blockIdx.x] *= 2; })";

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_P(MemoryKinds, ManagedMemoryIsSharedWithTheHostWhateverTheHints) {
  const Function twice = load_cuda(doubling_source).function("twice");
  const auto x = gpu().allocate_managed<int>(4);
  std::iota(x.begin(), x.end(), 1);
  using enum MemoryAdvice;
  for (const auto advice :
       {read_mostly, none, prefer_device, prefer_host, accessed_by_device, accessed_by_host}) {
    x.advise(advice);
    x.subview(2).prefetch_to_device();
    twice.launch({.block = 2}, x.subview(2), 0);
    x.prefetch_to_host();
    gpu().synchronize();
  }
  x[0] = 7;
  EXPECT_THAT(std::vector(x.begin(), x.end()), ElementsAre(7, 2, 3 * 64, 4 * 64));
  EXPECT_THAT(x.download(), ElementsAre(7, 2, 3 * 64, 4 * 64));
  EXPECT_THAT(message_of([&] { return gpu().capture([&] { x.prefetch_to_device(); }); }),
              HasSubstr("cannot capture a prefetch"));
  gpu().allocate_managed<int>(0).advise(read_mostly);
}

TEST_P(MemoryKinds, PitchedRowsAreAlignedWholeElementsAndCopiedWithoutPadding) {
  const auto volume = gpu().allocate_pitched<int>({3, 2, 2});
  EXPECT_EQ(volume.pitch_bytes(), 512);
  volume.upload(counting(12));
  load_cuda(doubling_source)
      .function("twice")
      .launch({.grid = 3, .block = 3}, volume, volume.pitch());
  EXPECT_THAT(volume.download(), ElementsAre(0, 2, 4, 6, 8, 10, 12, 14, 16, 9, 10, 11));
  EXPECT_THAT(message_of([&] { volume.upload(counting(13)); }),
              HasSubstr("has 12 elements, but its other side has 13"));

  EXPECT_EQ((gpu().allocate_pitched<std::array<float, 3>>({129, 2}).pitch()), 256);
  EXPECT_THAT(gpu().allocate_pitched<int>({0, 5}).download(), IsEmpty());
  EXPECT_EQ(thrown_by([&] {
              return gpu().allocate_pitched<int>({1, SIZE_MAX / 2, 9});
            }).kind(),
            ErrorKind::out_of_memory);
}

TEST_P(MemoryKinds, ABoxIsCopiedBetweenVolumesOfOtherPitches) {
  // A 2 x 2 x 2 box at (1, 1, 0) of a 4 x 3 x 2 volume.
  const std::vector<int> host = counting(24);
  const auto box = gpu().zeros<int>(8);
  const Copy3d out_of_volume{2, 2, 2, 4, 3};
  box.upload_3d_async(std::span(host).subspan(5), out_of_volume);
  EXPECT_THAT(box.download(), ElementsAre(5, 6, 9, 10, 17, 18, 21, 22));

  const auto padded = gpu().zeros<int>(14);
  const Copy3d into_padded{.slices = 2,
                           .rows = 2,
                           .columns = 2,
                           .destination_pitch = 3,
                           .destination_rows_per_slice = 3};
  gpu().capture([&] { padded.copy_3d_from(box, into_padded); }).launch();
  EXPECT_THAT(padded.download(), ElementsAre(5, 6, 0, 9, 10, 0, 0, 0, 0, 17, 18, 0, 21, 22));

  std::vector<int> back(8);
  padded.download_3d_async(back, {2, 2, 2, 3, 3});
  gpu().synchronize();
  EXPECT_EQ(back, box.download());
  EXPECT_THAT(message_of([&] { padded.subview(1).copy_3d_from(box, into_padded); }),
              HasSubstr("do not fit in the destination's 13 elements"));
  EXPECT_THAT(message_of([&] {
                box.upload_3d_async(host, {2, 2, 2, 4, 1});
              }),
              HasSubstr("slices have 1 rows"));
  EXPECT_THAT(message_of([&] {
                box.upload_3d_async(host, {SIZE_MAX, 2, 2});
              }),
              HasSubstr("do not fit"));
}

void check_peers(const Context& first, const Context& second) {
  const auto theirs = second.upload(std::vector{1, 2, 3});
  const auto copy = first.zeros<int>(3);
  copy.copy_from_peer(theirs);
  EXPECT_THAT(copy.download(), ElementsAre(1, 2, 3));
  EXPECT_THAT(message_of([&] { copy.copy_from_peer(theirs.subview(1)); }),
              HasSubstr("cannot copy 2 elements into 3"));
  EXPECT_THAT(message_of([&] { return first.capture([&] { copy.copy_from_peer(theirs); }); }),
              HasSubstr("map_peer"));
  if (!first.device().can_access(second.device())) return;

  const Function twice = first.load(Source{.text = doubling_source}).function("twice");
  EXPECT_THAT(message_of([&] { twice.launch({}, theirs, 0); }),
              HasSubstr("is memory of a context on"));
  twice.launch({.block = 2}, first.map_peer(theirs.subview(1)), 0);
  first.synchronize();
  EXPECT_THAT(theirs.download(), ElementsAre(1, 4, 6));

  // The graph keeps the other device's buffer.
  const Graph graph = first.capture(
      [&, gone = second.upload(std::vector{7, 8, 9})] { copy.copy_from(first.map_peer(gone)); });
  second.synchronize();
  graph.launch();
  EXPECT_THAT(copy.download(), ElementsAre(7, 8, 9));
}

TEST(Peers, TwoEmulatedDevicesStandForTwo) {
  const Device first = Device::emulator({.instance = 1});
  const Device second = Device::emulator({.instance = 2});
  EXPECT_NE(first, second);
  EXPECT_TRUE(first.can_access(second));
  check_peers(Context(first), Context(second));
}

TEST(Peers, WithoutAccessAnEmulatedKernelFaultsOnTheOthersMemory) {
  const Context first(Device::emulator({.instance = 3}));
  const auto own = first.zeros<int>(1);
  const auto theirs = Context(Device::emulator({.instance = 4})).zeros<int>(1);
  first.load(Source{.text = doubling_source}).function("twice").launch({}, theirs.data(), 0);
  EXPECT_EQ(thrown_by([&] { first.synchronize(); }).kind(), ErrorKind::fault);
}

using PeersOnGpu = OnGpu;

TEST_F(PeersOnGpu, TheEmulatorIsNoPeer) {
  const auto emulated = Context(Device::emulator()).zeros<int>(1);
  EXPECT_EQ(thrown_by([&] { return gpu().map_peer(emulated); }).kind(), ErrorKind::unsupported);
  EXPECT_THAT(message_of([&] { gpu().zeros<int>(1).copy_from_peer(emulated); }),
              HasSubstr("download and upload"));
}

TEST_F(PeersOnGpu, TwoDevicesShareMemory) {
  if (Device::all().size() < 2) GTEST_SKIP() << "there is only one GPU";
  check_peers(Context(Device(0)), Context(Device(1)));
}

}  // namespace
}  // namespace ptxrt::test
