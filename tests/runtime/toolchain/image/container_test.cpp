// Reading fatbins and host files.
#include <cstring>
#include <fstream>

#include "common/containers.hpp"
#include "common/devices.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

Image ptx_with(const std::string& kernel, std::string_view target = "sm_70") {
  return Image::from_string(
      ptx_file(".visible .entry " + kernel + "(.param .f32 x) { ret; }", target));
}

TEST(Container, EachCompressionGivesTheImageBack) {
  const Image ptx = ptx_with("k");
  const Image cubin =
      compile({.text = "__global__ void c(int*) {}"}, {.output = ImageKind::cubin}).image;
  for (const Compression method : {Compression::none, Compression::lz4, Compression::zstd}) {
    const Image fatbin = Image::from_string(fatbin_of({{ptx, method}, {cubin, method}}), "f");
    const auto entries = fatbin.entries();
    ASSERT_EQ(entries.size(), 2);
    EXPECT_EQ(std::tuple(entries[0].kind, entries[0].arch, entries[0].isa, entries[0].compression),
              std::tuple(ImageKind::ptx, Arch(70), ptx.isa_version(), method));
    EXPECT_EQ(fatbin.extract(0).content(), ptx.content());
    EXPECT_EQ(fatbin.extract(1).kernels(), cubin.kernels());
    EXPECT_EQ(fatbin.extract(1).name(), "f[sm_80 cubin]");
    EXPECT_EQ(fatbin.kernels().size(), 2);
    EXPECT_THAT(message_of([&] { return fatbin.extract(2); }), HasSubstr("f has 2 images"));
  }
}

TEST(Container, AnArchiveNamesItsMembersAndSkipsThoseWithoutDeviceCode) {
  const std::string two = fatbin_of({{ptx_with("a")}}) + std::string(24, '\0') +
                          fatbin_of({{ptx_with("b", "sm_90a")}, {ptx_with("b", "sm_100f")}});
  const Image archive = Image::from_string(
      archive_of({{"host.o", object_with("x", ".text")},
                  {"notes.txt", "odd"},
                  {"a_name_of_more_than_sixteen.o", object_with(two)},
                  {"r.o", object_with(fatbin_of({{ptx_with("r")}}), "__nv_relfatbin")}}),
      "lib.a");
  EXPECT_EQ(archive.kind(), ImageKind::library);
  std::vector<std::string> listed;
  for (const ImageEntry& entry : archive.entries())
    listed.push_back(
        support::format("{} {} {}", entry.fatbin, entry.member, to_string(entry.arch)));
  EXPECT_THAT(listed, ElementsAre("0 a_name_of_more_than_sixteen.o sm_70",
                                  "1 a_name_of_more_than_sixteen.o sm_90a",
                                  "1 a_name_of_more_than_sixteen.o sm_100f", "2 r.o sm_70"));

  const Image part = archive.fatbins_with("r");
  EXPECT_EQ(part.name(), "lib.a(r.o)");
  EXPECT_EQ(part.content(), fatbin_of({{ptx_with("r")}}));
  EXPECT_THAT(thrown_by<NameError>([&] { return archive.fatbins_with("z"); }).candidates(),
              ElementsAre("a", "b", "r"));
}

TEST(Container, AFalseSizeIsRefusedWithoutTheMemoryForIt) {
  const auto with_size = [](std::uint64_t bytes) {
    std::string fatbin = fatbin_of({{ptx_with("k"), Compression::zstd}});
    std::memcpy(&fatbin[16 + 56], &bytes, sizeof bytes);
    return message_of([&] { return Image::from_string(fatbin).extract(0); });
  };
  EXPECT_THAT(with_size(std::uint64_t{1} << 40U), HasSubstr("more than the limit of 1 GiB"));
  EXPECT_THAT(with_size(1'000'000'000), HasSubstr("its ptx for sm_70 does not decompress"));
  EXPECT_THAT(with_size(10), HasSubstr("does not decompress"));
}

TEST(Container, WhatCannotBeReadIsNamed) {
  const auto problem = [](const std::string& bytes) {
    return message_of([&] { return inspect(Image::from_string(bytes)); });
  };
  const std::string object = object_with(fatbin_of({{ptx_with("k")}}));
  EXPECT_THAT(problem(object.substr(0, object.size() - 1)), HasSubstr("ELF file is cut short"));
  EXPECT_THAT(problem(object_with(fatbin_of({{ptx_with("k")}}) + "junk")),
              HasSubstr("other than fatbins"));
  EXPECT_THAT(problem(object_with("", ".text")), HasSubstr("has no device code"));
  EXPECT_THAT(problem("!<thin>\n"), HasSubstr("thin archive"));
  const Image nested = Image::from_string(fatbin_of({{ptx_with("k")}}));
  EXPECT_THAT(message_of([&] { return Image::from_string(fatbin_of({{nested}})).extract(0); }),
              HasSubstr("not what its header says"));
}

TEST(Container, AHostFileBeyondTheLimitOfAnImageIsReadInPieces) {
  const ScratchFolder folder;
  const auto path = folder.write("huge.o", object_with(fatbin_of({{ptx_with("k")}})));
  std::filesystem::resize_file(path, 2 * Image::max_bytes);
  const Image huge = Image::read(path);
  EXPECT_EQ(huge.extract(0).content(), ptx_with("k").content());

  std::ofstream(path) << "overwritten in place";
  EXPECT_THAT(message_of([&] { return huge.extract(0); }),
              HasSubstr("changed since it was opened"));
}

}  // namespace
}  // namespace ptxrt::test
