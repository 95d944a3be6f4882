#include <zlib.h>

#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

std::string gzipped(std::string_view content) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder / "out.gz").c_str(), "wb");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  EXPECT_EQ(gzclose(file), Z_OK);
  return folder.read("out.gz");
}

/// Written by make.py in that folder.
std::string archive_by_numpy(const char* name) {
  return support::read_file(source_dir() / "tests/files/numpy" / name);
}

TEST(Compression, EveryFormatIsReadFromGzip) {
  const auto values = matrix::random_matrix<double>(150, 120, 1);  // more than one piece of zlib's
  for (const std::string name : {"m.raw", "m.csv", "m.tsv", "m.txt", "m.mtx", "m.npy", "m"}) {
    const ScratchFolder folder;
    matrix::MatrixWriter(folder / name).write(values);
    EXPECT_TRUE(SampleFile((name + ".GZ").c_str()).read(gzipped(folder.read(name))) == values)
        << name;
  }
  SampleFile file("m.csv.gz");
  const auto expected = matrix_of(2, 1, {5., 7.});
  EXPECT_EQ(file.read(gzipped("5\n") + gzipped("7\n") + std::string(9, '\0')), expected);
  EXPECT_EQ(file.read(gzipped(in_utf16("5\n7\n"))), expected);
}

TEST(Compression, DamagedGzipIsRefused) {
  const std::string good = gzipped("5\n7\n");
  std::string wrong_checksum = good;
  wrong_checksum[good.size() - 5] ^= 1;
  expect_refusals("m.csv.gz",
                  {{"5\n7\n", "m.csv.gz: not a gzip file"},
                   {good.substr(0, good.size() - 1), "m.csv.gz: the compressed data is cut"},
                   {wrong_checksum, "m.csv.gz: the compressed data is damaged"},
                   {good + "9\n8\n", "m.csv.gz: the compressed data is damaged"},
                   {gzipped("5\n7,\"x\n"), "m.csv.gz:2:3: the row goes on"}});
}

TEST(Compression, AnArchiveOfOneArrayIsRead) {
  const auto expected = matrix_of(2, 3, {1., -2., 3., 4., 5., -300.});
  for (const char* name : {"stored.npz", "deflated.npz"}) {
    EXPECT_EQ(SampleFile("m.npz").read(archive_by_numpy(name)), expected) << name;
    EXPECT_EQ(SampleFile("m.npz.gz").read(gzipped(archive_by_numpy(name))), expected) << name;
  }
  EXPECT_THAT(SampleFile("m.npz").refusal(archive_by_numpy("two_arrays.npz")),
              HasSubstr("the archive holds 2 arrays"));
}

TEST(Compression, NoDamageToAnArchiveChangesTheMatrix) {
  SampleFile file("m.npz");
  for (const char* name : {"stored.npz", "deflated.npz"}) {
    const std::string good = archive_by_numpy(name);
    const auto expected = file.read(good);
    std::size_t refused = 0;
    for (std::size_t at = 0; at < good.size(); ++at) {
      std::string flipped = good;
      flipped[at] ^= '\x81';
      for (const std::string& bytes : {flipped, good.substr(0, at)}) {
        try {
          EXPECT_EQ(file.read(bytes), expected) << name << ", byte " << at;
        } catch (const InputError&) {
          ++refused;
        }
      }
    }
    EXPECT_GT(refused, good.size());
  }
}

TEST(Compression, TheDecompressedSizeIsLimited) {
  const auto expect_limit = [](const char* name, const std::string& content, std::size_t size) {
    SampleFile file(name);
    file.decompressed_limit_bytes = size;
    EXPECT_EQ(file.read(content).rows, 2);
    file.decompressed_limit_bytes = size - 1;
    EXPECT_THAT(file.refusal(content), HasSubstr("decompresses to more than the limit"));
  };
  expect_limit("m.csv.gz", gzipped("5\n7" + std::string(999997, '\n')), 1000000);
  expect_limit("m.npz", archive_by_numpy("deflated.npz"), 176);
}

TEST(Compression, IsNotWritten) {
  const ScratchFolder folder;
  for (const char* name : {"m.csv.gz", "m.npz"}) {
    EXPECT_THAT(message_of([&] { return matrix::MatrixWriter(folder / name); }),
                HasSubstr("is read but not written"));
  }
}

}  // namespace
}  // namespace ptxrt::test
