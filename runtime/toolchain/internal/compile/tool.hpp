// A compiler of the toolkit, and its way through the cache.
#pragma once

#include <functional>

#include "cache/entry.hpp"
#include "ptxrt/toolchain/compile.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

/// The chosen cache, else the default one.
inline Cache or_default(const std::optional<Cache>& chosen) {
  return chosen ? *chosen : default_cache();
}

/// What a compiler made, and the files that it depended on; none if it is not to be kept.
struct FreshCompilation {
  Compilation compilation;
  std::optional<cache::Dependencies> dependencies = cache::Dependencies{};
};

/// A compilation as bytes, and back as a hit of the cache.
std::string to_payload(const Compilation& made);
Compilation from_payload(std::string_view payload);

class Tool {
 public:
  /// `ask` opens or runs the file, which can take far longer than a whole hit in the cache. A new
  /// `revision` sets aside the answers that caches have kept.
  Tool(std::filesystem::path file, CompilerInfo (*ask)(), int revision = 0);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] const cache::Digest& build() const { return build_; }

  /// From the cache if it has met this build, and else by asking.
  const CompilerInfo& info(const Cache& cache);

  /// The result under `key`, from the cache or else from `make`. `anew` skips the look-up.
  Compilation through(const Cache& cache, const cache::Key& key,
                      const std::function<FreshCompilation()>& make, bool anew = false);

 private:
  std::filesystem::path file_;
  cache::Digest build_;
  cache::Key key_;
  CompilerInfo (*ask_)();
  support::Mutex mutex_;
  std::optional<CompilerInfo> info_;
};

/// All that shapes a compile but for the headers' content. The compiler's place stands for the
/// toolkit's include folders.
cache::Key compile_key(const Source& source, const CompileOptions& options,
                       const cache::Digest& build, const std::filesystem::path& compiler);

/// Each throws an Error of kind no_compiler if its file is not found.
Tool& nvrtc_tool();
Tool& nvjitlink_tool();
Tool& ptxas_tool();

/// ptxas if there is one, else nvJitLink.
Tool& assembler_tool();

}  // namespace ptxrt::detail
