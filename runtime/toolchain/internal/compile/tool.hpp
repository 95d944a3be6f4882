// A compiler of the toolkit, and the caching of its results.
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

/// A compiler's result and the files that it depended on. Without dependencies it is not cached.
struct FreshCompilation {
  Compilation compilation;
  std::optional<cache::Dependencies> dependencies = cache::Dependencies{};
};

/// Serialises a compilation for the cache, and back. from_payload() marks the report as a hit.
std::string to_payload(const Compilation& made);
Compilation from_payload(std::string_view payload);

class Tool {
 public:
  /// `query` gets the compiler's version and targets by opening or running `file`, which can take
  /// far longer than a whole cache hit. A new `revision` invalidates the cached results of `query`.
  Tool(std::filesystem::path file, CompilerInfo (*query)(), int revision = 0);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] const cache::Digest& build() const { return build_; }

  /// The compiler's version and targets, from the cache if it knows this build.
  const CompilerInfo& info(const Cache& cache);

  /// Finds a wrong result that an earlier version of ptxrt has cached.
  using IsWrong = bool (*)(const Compilation&, const cache::Dependencies&);

  /// The result for `key`, from the cache or else from `make`. `force` skips the look-up.
  Compilation find_or_compile(const Cache& cache, const cache::Key& key,
                              const std::function<FreshCompilation()>& make, bool force = false,
                              IsWrong is_wrong = nullptr);

 private:
  std::filesystem::path file_;
  cache::Digest build_;
  cache::Key key_;
  CompilerInfo (*query_)();
  support::Mutex mutex_;
  std::optional<CompilerInfo> info_;
};

/// The toolkit's compilers. A missing one throws an Error of kind no_compiler.
Tool& nvrtc_tool();
Tool& nvcc_tool();
Tool& nvjitlink_tool();
Tool& ptxas_tool();

/// The compiler that compile() tries first with these options.
const CompilerInfo& source_compiler(const CompileOptions& options);

/// ptxas if there is one, else nvJitLink.
Tool& assembler_tool();

}  // namespace ptxrt::detail
