// The cache's files.
#include "cache/store.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "common/devices.hpp"
#include "compatibility/releases.hpp"
#include "compile/keys.hpp"
#include "compile/tool.hpp"

namespace ptxrt::test {
namespace {

namespace fs = std::filesystem;

class CacheFiles : public testing::Test {
 protected:
  /// Whether a new Cache has entry `number`. On a miss, the entry is stored.
  static bool hits(int number, const CacheOptions& options, std::size_t bytes = 1000) {
    const std::string payload(bytes, static_cast<char>('a' + number % 26));
    const auto found = cache::store_of(Cache(options)).find_or_make(key(number), [&] {
      return cache::Entry{.payload = payload};
    });
    EXPECT_TRUE(!found || found->payload == payload);
    return found != nullptr;
  }

  static cache::Key key(int number) { return cache::Key("compile", number); }
  [[nodiscard]] std::string file(int number) const { return "top/v1/" + key(number).file_name; }

  ScratchFolder folder;
  CacheOptions own{folder / "top"};
};

TEST_F(CacheFiles, ADamagedEntryIsRebuilt) {
  hits(1, own);
  hits(2, own);
  const std::string good = folder.read(file(1));
  std::vector<std::string> damaged{"", good + "x", folder.read(file(2)),
                                   std::string(good.size(), '\0')};
  fs::remove(folder / file(2));
  for (std::size_t at = 0; at < good.size(); at += 37) {
    damaged.push_back(good.substr(0, at));
    damaged.emplace_back(good)[at] ^= 1;
  }
  for (const auto& bytes : damaged) {
    folder.write(file(1), bytes);
    EXPECT_EQ(Cache(own).list().at(0).kind, "damaged");
    EXPECT_FALSE(hits(1, own));
    EXPECT_EQ(folder.read(file(1)), good);
  }
  fs::remove(folder / file(1));
  folder.write(file(1) + "/inside", "");
  EXPECT_FALSE(hits(1, own));
  EXPECT_TRUE(hits(1, own));
}

TEST_F(CacheFiles, ArePrivateToTheUser) {
  hits(1, own);
  EXPECT_EQ(fs::status(own.folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder / file(1)).permissions(), fs::perms(0600));

  fs::permissions(own.folder / "v1", fs::perms::all);
  fs::permissions(folder / file(1), fs::perms::all);
  EXPECT_FALSE(hits(1, own)) << "anyone could have written that";
  EXPECT_EQ(fs::status(own.folder / "v1").permissions(), fs::perms::owner_all);
  EXPECT_TRUE(hits(1, own));
}

TEST_F(CacheFiles, TheLeastRecentlyUsedAreEvicted) {
  own.max_bytes = 10'000;
  for (int number = 0; number < 30; ++number) {
    hits(number, own);
    EXPECT_TRUE(hits(0, own));
    EXPECT_LE(Cache(own).stats().bytes, own.max_bytes);
  }
  EXPECT_GE(Cache(own).stats().entries, 7);
  EXPECT_TRUE(hits(28, own));
  EXPECT_FALSE(hits(1, own));
  hits(99, own, 20'000);
  EXPECT_TRUE(hits(0, own)) << "an entry that can never fit displaces nothing";
}

TEST_F(CacheFiles, MemoryHasItsOwnLimit) {
  const Cache cache({.max_memory_bytes = 3000});
  cache::Store& store = cache::store_of(cache);
  for (int number = 0; number < 3; ++number)
    store.put(key(number), {.payload = std::string(1000, 'x')});
  EXPECT_FALSE(store.find(key(0)));
  EXPECT_TRUE(store.find(key(1)) && store.find(key(2)));
}

TEST_F(CacheFiles, ARootIsReadAndNeverChanged) {
  hits(1, own);
  const auto date = fs::last_write_time(folder / file(1));
  const CacheOptions with_root{folder / "mine", {folder / "missing", own.folder}};
  EXPECT_TRUE(hits(1, with_root));
  EXPECT_FALSE(hits(2, with_root));
  Cache(with_root).clear();
  const auto left = Cache(with_root).list();
  ASSERT_EQ(left.size(), 1);
  EXPECT_TRUE(left[0].read_only);
  EXPECT_EQ(fs::last_write_time(folder / file(1)), date);
}

TEST_F(CacheFiles, ClearingSparesWhatIsNotOurs) {
  hits(1, own);
  folder.write("top/notes.txt", "mine");
  folder.write("top/v1/notes.txt", "mine");
  Cache(own).clear();
  EXPECT_FALSE(hits(1, own));
  EXPECT_EQ(folder.read("top/notes.txt") + folder.read("top/v1/notes.txt"), "minemine");
}

TEST_F(CacheFiles, AnUnwritableDiskCostsOneWarning) {
  const auto expect_one_warning = [](const fs::path& place, const char* cause) {
    const CapturedLog log;
    const CompileOptions options{.cache = Cache({place})};
    for (const char* text : {"__global__ void a() {}", "__global__ void b() {}"}) {
      EXPECT_EQ(compile({.text = text}, options).image.kernels().size(), 1);
      EXPECT_EQ(compile({.text = text}, options).report.cache, CacheUse::hit);
    }
    EXPECT_THAT(log.lines, ElementsAre(AllOf(HasSubstr("not saved"), HasSubstr(cause))));
  };
  expect_one_warning(folder.write("a file", "") / "below", "Not a directory");
  expect_one_warning("/proc/ptxrt", "cannot make the folder");

  // A limit on the size of files stands in for a full disk.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tiny{200, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const ScopedVariable no_trace("TMPDIR", "/proc/ptxrt");
  setrlimit(RLIMIT_FSIZE, &tiny);
  expect_one_warning(own.folder, "too large");
  setrlimit(RLIMIT_FSIZE, &limit);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  EXPECT_EQ(Cache(own).stats().entries, 0);
}

TEST_F(CacheFiles, AProcessKilledAtAnyMomentLeavesNothingThatMisleadsOrBlocks) {
  own.max_bytes = 1'500'000;
  std::mt19937 random(1);
  for (int round = 0; round < 25; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      for (int number = 0;; ++number) hits(number % 8, own, 300'000);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    for (const CacheEntry& entry : Cache(own).list()) EXPECT_NE(entry.kind, "damaged");
    hits(round % 8, own, 300'000);
    EXPECT_TRUE(hits(round % 8, own, 300'000));
    EXPECT_LE(Cache(own).stats().bytes, own.max_bytes);
  }
}

// Warmed caches are shipped, so every release must go on reading this one, and finding it.
TEST_F(CacheFiles, FormatOneIsPinnedByAGoldenFile) {
  const auto golden = source_dir() / "tests/compatibility/0.1.0/stored/pinned/cache";
  detail::Tool tool(folder.write("compiler", "a build"), [] {
    return CompilerInfo{"NVRTC", {13, 0}, "", {75, 90}};
  });
  const auto key = detail::compile_key({"k.cu", "text", {{"h.cuh", "header"}}},
                                       {.output = ImageKind::ptx,
                                        .arch = "sm_90a",
                                        .defines = {{"A", "1"}},
                                        .include_dirs = {"include"},
                                        .names = {"k<1>"},
                                        .relocatable = true,
                                        .flags = {"-w"}},
                                       tool.build(), "/cuda/libnvrtc.so");
  const Compilation made{Image::from_string(ptx_file(".entry k() { ret; }"), "k.cu.ptx"),
                         {.name = "k.cu",
                          .compiler = "NVRTC 13.0",
                          .arch = "sm_90a",
                          .compile_ms = 12.5,
                          .relocatable = true,
                          .log = "log",
                          .diagnostics = {{Severity::warning, "k.cu", 1, 2, "message", "hint",
                                           "line", Origin{"o.cu", 3}, 4}},
                          .kernels = {{"k", 1, 2, 3, 4, 5, 6, std::nullopt, true}},
                          .headers = {"golden.cuh"}}};
  const cache::Dependencies files{{{"golden.cuh", {1, 2, 3, 4}, cache::Digest::of("x")}},
                                  {{"./", {std::nullopt, {"include/"}}}}};
  const auto make = [&] { return detail::FreshCompilation{made, files}; };

  const auto before = fs::current_path();
  fs::current_path(folder.write("golden.cuh", "x").parent_path());
  const Compilation read = tool.find_or_compile(Cache({.roots = {golden}}), key, make);
  tool.find_or_compile(Cache(own), key, make);
  fs::current_path(before);
  EXPECT_EQ(read.report.cache, CacheUse::hit);
  EXPECT_EQ(read.image.content(), made.image.content());
  EXPECT_EQ(read.report.diagnostics, made.report.diagnostics);
  EXPECT_EQ(read.report.kernels, made.report.kernels);
  EXPECT_EQ(read.report.compile_ms, 12.5);
  for (const auto& file : fs::directory_iterator(golden / "v1")) {
    EXPECT_EQ(folder.read("top/v1/" + file.path().filename().string()), support::read_file(file));
  }
}

/// Decodes a payload as the code that owns its kind does, and encodes it again.
std::string reencoded_payload(const fs::path& kind, const std::string& payload) {
  if (kind == ".jit") {
    std::string info_log;
    std::string error_log;
    cache::Reader{payload}(info_log, error_log);
    return cache::to_bytes(info_log, error_log);
  }
  if (kind == ".compiler") {
    CompilerInfo compiler;
    cache::Reader{payload}(compiler.version, compiler.architectures);
    return cache::to_bytes(compiler.version, compiler.architectures);
  }
  return detail::to_payload(detail::from_payload(payload));
}

// Only the toolkit that warmed a cache can hit it, so this reads the entries without their keys.
TEST(Releases, EveryByteOfTheirCacheEntriesIsRead) {
  for (const auto& set : released_sets()) {
    std::set<std::string> kinds;
    for (const auto& stored : fs::directory_iterator(set / "stored/cache/v1")) {
      const fs::path& file = stored.path();
      if (file.stem().extension().empty()) {  // A saved source is KEY.source.NAME, in plain text.
        const std::string bytes = support::read_file(file);
        auto entry = cache::decode(file.filename(), bytes);
        ASSERT_TRUE(entry) << file;
        entry->payload = reencoded_payload(file.extension(), entry->payload);
        EXPECT_TRUE(cache::encode(file.filename(), *entry) == bytes) << file;
        kinds.insert(file.extension());
      }
    }
    EXPECT_THAT(kinds, ElementsAre(".assemble", ".compile", ".compiler", ".jit", ".link"));
  }
}

TEST(CacheOptions, FollowTheEnvironment) {
  const ScopedVariable no_folder("PTXRT_CACHE_DIR", std::nullopt);
  const ScopedVariable base("XDG_CACHE_HOME", "/base");
  const ScopedVariable roots("PTXRT_CACHE_ROOTS", "/a::/b");
  const ScopedVariable size("PTXRT_CACHE_SIZE", "3 MiB");
  const auto options = CacheOptions::from_environment();
  EXPECT_EQ(options.folder, "/base/ptxrt");
  EXPECT_THAT(options.roots, ElementsAre("/a", "/b"));
  EXPECT_EQ(options.max_bytes, 3 << 20);

  const CapturedLog log;
  const ScopedVariable off("PTXRT_CACHE", "OFF");
  const ScopedVariable bad_size("PTXRT_CACHE_SIZE", "99999999999T");
  EXPECT_EQ(CacheOptions::from_environment().folder, "");
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("is not a size")));
}

TEST(CacheOptions, AContextCanKeepOffTheDisk) {
  const std::size_t before = default_cache().stats().entries;
  const Context context(Device::emulator(), {.cache = Cache::in_memory()});
  const Source source{.text = "__global__ void off_the_disk() {}"};
  EXPECT_EQ(context.load(source).report().cache, CacheUse::miss);
  EXPECT_EQ(context.load(source).report().cache, CacheUse::hit);
  EXPECT_EQ(default_cache().stats().entries, before);
}

TEST(CacheOptions, SourceInMemoryGetsACopyThatDebuggersFind) {
  const ScratchFolder folder;
  const Source source{"in_memory.cu",
                      "#include \"h.cuh\"\n__global__ void k(int* p) { set(p); }",
                      {{"h.cuh", "__device__ void set(int* p) { *p = 1; }"}}};
  const Module module =
      Context(Device::emulator(), {Cache({folder.path()})}).load(source, {.line_info = true});
  std::vector<std::string> texts;
  for (const CacheEntry& entry : Cache({folder.path()}).list()) {
    if (entry.kind != "source") continue;
    EXPECT_THAT(std::string(module.image().content()), HasSubstr('"' + entry.file.string() + '"'));
    texts.push_back(support::read_file(entry.file));
  }
  EXPECT_THAT(texts, testing::UnorderedElementsAre(source.text, source.headers.at("h.cuh")));
}

}  // namespace
}  // namespace ptxrt::test
