#include "npy_blocks.hpp"

#include <fstream>

#include "job.hpp"

namespace ptxrt::test {
namespace {

/// A file of zeros that takes no room on the disk.
std::string sparse_npy(const ScratchFolder& folder, matrix::NpyHeader& header) {
  const std::string preamble = matrix::build_npy_header(header);
  header.data_offset = preamble.size();
  const auto path = folder.write("rank" + std::to_string(rank()) + ".npy", preamble);
  std::filesystem::resize_file(path, header.data_offset + header.data_bytes());
  return path;
}

TEST(NpyBlocks, ReachRowsThatNoIntCanCount) {
  const ScratchFolder folder;
  constexpr std::size_t far = (std::size_t{1} << 32U) + 1;
  matrix::NpyHeader header{
      .rows = far + 2, .columns = 3, .type = matrix::ElementType::of<std::int8_t>()};
  const std::string path = sparse_npy(folder, header);
  const std::vector<std::int8_t> values{1, -2, 3, -4};
  cli::write_npy_block(path, path, header, {far, 1, 2, 2}, std::as_bytes(std::span(values)));

  std::string end(6, ' ');
  std::ifstream(path).seekg(-6, std::ios::end).read(end.data(), 6);
  EXPECT_THAT(end, ElementsAre(0, 1, -2, 0, 3, -4));
  EXPECT_THAT(cli::read_npy_block<float>(path, header, {far - 1, 0, 3, 2}).values,
              ElementsAre(0, 0, 0, 1, 0, 3));
}

TEST(NpyBlocks, TheHeaderIsInTheFileBeforeAnyBlockIsWritten) {
  const ScratchFolder folder;
  const matrix::NpyHeader header{.rows = 4, .columns = 4};
  const support::OutputFile output(folder / "c.npy");
  cli::write_npy_header(output.temporary(), "c.npy", header);
  EXPECT_EQ(support::read_file(output.temporary()), matrix::build_npy_header(header));
}

TEST(NpyBlocks, AFileThatHasChangedIsRefused) {
  const ScratchFolder folder;
  matrix::NpyHeader header{.rows = 4, .columns = 4};
  const std::string path = sparse_npy(folder, header);
  std::filesystem::resize_file(path, 200);
  EXPECT_THAT(message_of([&] {
                return cli::read_npy_block<double>(path, header, {0, 0, 1, 1});
              }),
              HasSubstr("it has 200 bytes here, but rank 0 found 256"));
}

}  // namespace
}  // namespace ptxrt::test
