#include "compile/includes.hpp"

#include <algorithm>
#include <iterator>

#include "compile/include_lines.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> candidates(const IncludeDirective& directive, const fs::path& includer,
                                 const std::vector<fs::path>& folders) {
  std::vector<fs::path> paths;
  if (directive.quoted) paths.push_back(includer.parent_path() / directive.name);
  for (const auto& folder : folders) paths.push_back(folder / directive.name);
  return paths;
}

bool uses_time_macros(std::string_view text) {
  return support::contains(text, "__TIME__") || support::contains(text, "__DATE__") ||
         support::contains(text, "__TIMESTAMP__");
}

enum class ScanScope { own_headers, toolkit };

/// Follows the #include lines of a job's source, and of the headers that they lead to.
class IncludeScanner {
 public:
  IncludeScanner(const CompileJob& job, ScanScope scope)
      : job_(job),
        scope_(scope),
        folders_(search_path(job.flags)),
        macro_words_(file_names_in_macros(job.flags)),
        pending_{{job.name, job.text}} {
    for (const IncludeDirective& directive : pre_includes(job.flags)) follow(directive, {});
    scan_pending();
  }

  /// Adds a header and all that it includes. Returns false if the scan had found it already.
  bool add_header(const std::string& name) {
    job_.headers.contains(name) ? add_from_memory(name) : add_file(name);
    const bool is_new = !pending_.empty();
    scan_pending();
    return is_new;
  }

  /// The number of the user's #include lines whose header is named by a macro.
  [[nodiscard]] std::size_t macro_includes() const { return macro_includes_; }

  [[nodiscard]] const HeadersByName& by_name() const { return by_name_; }

  /// Adds the files that macro includes are likely to name, and returns every header found.
  HeadersRead finish() {
    for (std::size_t i = 0; macro_includes_ != 0 && i < macro_words_.size(); ++i) {
      for (const auto& includer : macro_includers_) follow({macro_words_[i], true}, includer);
      scan_pending();
    }
    return std::move(read_);
  }

 private:
  void add_from_memory(const std::string& name) {
    if (read_.in_memory.insert(name).second) pending_.emplace_back(name, job_.headers.at(name));
  }

  void add_file(const fs::path& file) {
    if (scope_ != ScanScope::toolkit && is_in_toolkit(file, job_)) return;
    // A header that is reached through two links may include different files beside each.
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
    if (!seen_.insert(folder / file.filename()).second) return;
    read_.files.insert(file);
    pending_.emplace_back(file, Source::read(file).text);
  }

  void follow(const IncludeDirective& directive, const fs::path& includer) {
    if (job_.headers.contains(directive.name)) return add_from_memory(directive.name);
    for (const auto& place : candidates(directive, includer, folders_)) {
      if (!support::is_file(place)) continue;
      if (!is_in_toolkit(place, job_)) by_name_[directive.name].insert(place);
      add_file(place);
      if (!directive.is_include_next && searches_beside_) return;
    }
  }

  void scan_pending() {
    while (!pending_.empty()) {
      const auto [includer, text] = std::move(pending_.back());
      pending_.pop_back();
      const bool is_users = !is_in_toolkit(includer, job_);
      if (is_users) std::ranges::move(file_names_in_macros(text), back_inserter(macro_words_));
      for (const IncludeDirective& directive : include_directives(text)) {
        if (directive.is_has_include) continue;
        if (!directive.name.empty()) {
          follow(directive, includer);
        } else if (is_users) {
          ++macro_includes_;
          macro_includers_.insert(includer);
        }
      }
    }
  }

  const CompileJob& job_;
  ScanScope scope_;
  std::vector<fs::path> folders_;
  bool searches_beside_ = std::ranges::none_of(job_.flags, [](const std::string& flag) {
    return support::contains(flag, "-no-source-include");
  });
  std::vector<std::string> macro_words_;
  std::vector<std::pair<fs::path, std::string>> pending_;  ///< Path and text.
  std::set<fs::path> seen_;
  std::set<fs::path> macro_includers_;
  std::size_t macro_includes_ = 0;
  HeadersRead read_;
  HeadersByName by_name_;
};

/// The names in a trace's events, which read
/// {"args":{"detail":"PATH"},"dur":N,"name":"Processing Header File",...}.
std::vector<std::string> headers_in_trace(std::string_view trace) {
  constexpr std::string_view event = R"("name":"Processing Header File")";
  constexpr std::string_view key = R"({"detail":")";
  std::vector<std::string> names;
  for (auto at = trace.find(event); at != std::string_view::npos; at = trace.find(event, at + 1)) {
    const auto start = trace.rfind(key, at) + key.size();
    std::string& name = names.emplace_back(trace.substr(start, trace.rfind("\"}", at) - start));
    for (auto slash = name.find('\\'); slash != name.npos; slash = name.find('\\', slash + 1)) {
      name.erase(slash, 1);
    }
  }
  return names;
}

/// Collects the result of dependency_paths(), one file's include directives at a time.
class DependencyCollector {
 public:
  DependencyCollector(const CompileJob& job, const HeadersRead& read)
      : job_(job), read_(read), folders_(search_path(job.flags)), paths_(read.files) {
    for (const auto& file : read.files) unexplained_.insert(file.lexically_normal());
    read_files_ = unexplained_;
  }

  void visit(const fs::path& includer, std::string_view text) {
    if (!is_in_toolkit(includer, job_) && uses_time_macros(text)) repeatable_ = false;
    visit(includer, include_directives(text));
  }

  void visit(const fs::path& includer, const std::vector<IncludeDirective>& directives) {
    for (const IncludeDirective& directive : directives) {
      if (directive.name.empty()) {
        macro_search_folders_.insert(includer.parent_path());
        continue;
      }
      const auto places = candidates(directive, includer, folders_);
      bool reached = read_.has_system_headers || directive.is_has_include ||
                     read_.in_memory.contains(directive.name);
      for (const auto& place : places) {
        const fs::path normal = place.lexically_normal();
        reached = reached || read_files_.contains(normal);
        unexplained_.erase(normal);
      }
      // A directive that led to no header that was read is one that the preprocessor skipped.
      if (reached) paths_.insert(places.begin(), places.end());
    }
  }

  std::optional<std::set<fs::path>> finish() {
    // A header that no directive names was included through a macro. Its name is then its path
    // relative to one of the search folders, and it could be shadowed in any of the others.
    macro_search_folders_.insert(folders_.begin(), folders_.end());
    macro_search_folders_.insert(fs::path(job_.name).parent_path());
    std::set<fs::path> names(read_.in_memory.begin(), read_.in_memory.end());
    for (const auto& file : unexplained_) {
      for (const auto& folder : macro_search_folders_) {
        const fs::path name = file.lexically_relative((folder / ".").lexically_normal());
        if (!name.empty() && *name.begin() != "..") names.insert(name);
      }
    }
    for (const auto& name : names) {
      for (const auto& folder : macro_search_folders_) paths_.insert(folder / name);
    }
    return repeatable_ ? std::optional(std::move(paths_)) : std::nullopt;
  }

 private:
  const CompileJob& job_;
  const HeadersRead& read_;
  std::vector<fs::path> folders_;
  std::set<fs::path> paths_;
  std::set<fs::path> read_files_;
  std::set<fs::path> unexplained_;
  std::set<fs::path> macro_search_folders_;
  bool repeatable_ = true;
};

}  // namespace

bool is_in_toolkit(const fs::path& file, const CompileJob& job) {
  return std::ranges::any_of(job.toolkit_dirs, [&](const fs::path& folder) {
    return file.native().starts_with(folder.native() + "/");
  });
}

HeadersByName users_headers(const CompileJob& job) {
  return IncludeScanner(job, ScanScope::own_headers).by_name();
}

bool may_read_files(const CompileJob& job) {
  std::vector<IncludeDirective> pending = pre_includes(job.flags);
  std::ranges::move(include_directives(job.text), back_inserter(pending));
  std::set<std::string> seen;
  while (!pending.empty()) {
    const auto header = job.headers.find(pending.back().name);
    pending.pop_back();
    if (header == job.headers.end()) return true;
    if (seen.insert(header->first).second)
      std::ranges::move(include_directives(header->second), back_inserter(pending));
  }
  return false;
}

HeadersRead traced_headers(std::string_view trace, const CompileJob& job) {
  IncludeScanner scanner(job, ScanScope::own_headers);
  std::set<fs::path> toolkits;
  std::size_t missed_by_scan = 0;
  bool all_found = true;
  for (const std::string& name : headers_in_trace(trace)) {
    if (!job.headers.contains(name) && !support::is_file(name)) {
      all_found = all_found && name.starts_with("__nv_nvrtc");
    } else if (is_in_toolkit(name, job)) {
      toolkits.insert(name);
    } else if (scanner.add_header(name)) {
      ++missed_by_scan;
    }
  }
  HeadersRead read = scanner.finish();
  read.complete = all_found && missed_by_scan >= scanner.macro_includes();
  std::set<fs::path> known;
  for (const auto& file : toolkits) {
    if (known.insert(file.lexically_normal()).second) read.files.insert(file);
  }
  return read;
}

HeadersRead scanned_headers(const CompileJob& job) {
  IncludeScanner scanner(job, ScanScope::toolkit);
  HeadersRead read = scanner.finish();
  read.complete = scanner.macro_includes() == 0;
  return read;
}

std::optional<std::set<fs::path>> dependency_paths(const CompileJob& job, const HeadersRead& read) {
  if (!read.complete || std::ranges::any_of(job.flags, uses_time_macros)) return std::nullopt;
  DependencyCollector collector(job, read);
  collector.visit({}, pre_includes(job.flags));
  collector.visit(job.name, job.text);
  for (const auto& name : read.in_memory) collector.visit(name, job.headers.at(name));
  try {
    for (const auto& file : read.files) collector.visit(file, support::read_file(file));
  } catch (const InputError&) {
    return std::nullopt;  // A header was removed after the compile.
  }
  return collector.finish();
}

}  // namespace ptxrt::detail
