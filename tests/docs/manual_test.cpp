#include <algorithm>

#include "apps/cli.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// Extracts the blocks of a page.md with this text, and gives them to their compiler.
Outcome compile_page(const std::string& language, std::string_view page) {
  const Shell shell;
  shell.write("page.md", page);
  return shell.run(
      support::format("awk -v language={} -f '{}' page.md >blocks.cu && {} blocks.cu", language,
                      (source_dir() / "tests/docs/extract.awk").string(),
                      language == "cpp" ? "c++ -fsyntax-only -x c++" : "ptxrt compile"));
}

TEST(Manual, AnErrorInABlockNamesItsLineOfThePage) {
  const std::string page =
      "<!-- given: int n -->\n"
      "```cpp\n#include <cstdlib>\nint twice = 2 * std::abs(n);\n```\n"
      "```cuda\n__global__ void k(int* p) { *p = 1; }\n```\n"
      "```sh\nnot compiled\n```\n";
  EXPECT_EQ(compile_page("cpp", page).status, 0);
  EXPECT_EQ(compile_page("cuda", page).status, 0);

  // What one block is given, the next is not.
  const Outcome host = compile_page("cpp", page + "- a list\n  ```cpp\n  ++n;\n  ```\n");
  EXPECT_NE(host.status, 0);
  EXPECT_THAT(host.err, HasSubstr("page.md:14:"));

  const Outcome device = compile_page("cuda", support::replaced(page, "*p = 1", "*q = 1"));
  EXPECT_NE(device.status, 0);
  EXPECT_THAT(device.err, HasSubstr("page.md:7:"));
}

TEST(Manual, NoBlockIsPassedOver) {
  for (const char* block : {"```c++\nint x;\n```\n", "~~~C\nint x;\n~~~\n",
                            "```\nptxrt::Context gpu;\n```\n", "```cpp\nint x;\n"}) {
    const Outcome outcome = compile_page("cpp", std::string("Text.\n") + block);
    EXPECT_NE(outcome.status, 0) << block;
    EXPECT_THAT(outcome.err, HasSubstr("page.md:2: error: ")) << block;
  }
}

TEST(Manual, TheReadmeShowsTheFirstProgramAsItIs) {
  EXPECT_THAT(support::read_file(source_dir() / "README.md"),
              HasSubstr(support::read_file(source_dir() / "apps/examples/first_program.cpp")));
}

std::vector<std::filesystem::path> manual_pages() {
  std::vector pages{source_dir() / "README.md"};
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "docs")) {
    if (file.path().extension() == ".md") pages.push_back(file.path());
  }
  return pages;
}

/// The anchors of a page's headings, as GitHub makes them.
std::vector<std::string> anchors_of(const std::filesystem::path& page) {
  std::vector<std::string> anchors;
  const std::string text = support::read_file(page);
  for (std::string_view line : support::split(text, '\n')) {
    if (!support::take_until(line, ' ').starts_with('#')) continue;
    std::string anchor = support::replaced(support::lower_case(line), " ", "-");
    std::erase_if(anchor, [](unsigned char c) { return std::ispunct(c) && c != '-' && c != '_'; });
    anchors.push_back(anchor);
  }
  return anchors;
}

TEST(Manual, EveryLinkLeadsSomewhere) {
  for (const auto& page : manual_pages()) {
    const std::string text = support::read_file(page);
    for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      auto link = std::string_view(text).substr(at + 2, text.find(')', at) - at - 2);
      // A lambda's parameters are no link.
      if (link.empty() || support::contains(link, " ") || support::contains(link, "://")) continue;
      SCOPED_TRACE(page.filename().string() + " links to " + std::string(link));
      const auto file = support::take_until(link, '#');
      const auto target = file.empty() ? page : page.parent_path() / file;
      ASSERT_TRUE(std::filesystem::exists(target));
      EXPECT_TRUE(link.empty() || std::ranges::count(anchors_of(target), link) != 0);
    }
  }
}

TEST(Manual, TheReadmeListsEveryPage) {
  const std::string readme = support::read_file(source_dir() / "README.md");
  for (const auto& page : manual_pages()) {
    const std::string name = page.filename();
    EXPECT_TRUE(name == "README.md" || support::contains(readme, "](docs/" + name + ") |")) << name;
  }
}

}  // namespace
}  // namespace ptxrt::test
