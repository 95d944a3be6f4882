#include "compile/includes.hpp"

#include <algorithm>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

namespace fs = std::filesystem;
using support::consume;
using support::trim;

/// A header's name in `#include` or `__has_include`.
struct Mention {
  std::string name{};  ///< Empty if a macro gives it.
  bool quoted = false;
  bool only_asked_for = false;
};

Mention mention_at(std::string_view text, bool only_asked_for) {
  text = trim(text);
  if (!text.starts_with('"') && !text.starts_with('<')) return {.only_asked_for = only_asked_for};
  return {std::string(text.substr(1, text.find_first_of("\">\n", 1) - 1)), text.starts_with('"'),
          only_asked_for};
}

std::vector<Mention> mentions_in(std::string_view text) {
  std::vector<Mention> mentions;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = trim(support::take_until(rest, '\n'));
    // Libraries wrap the operator in macros such as LIB_HAS_INCLUDE.
    for (const std::string_view word : {"has_include", "HAS_INCLUDE"}) {
      for (auto at = line.find(word); at != line.npos; at = line.find(word, at + 1)) {
        std::string_view after = trim(line.substr(at + word.size()));
        if (consume(after, "(")) mentions.push_back(mention_at(after, true));
      }
    }
    if (!consume(line, "#")) continue;
    line = trim(line);
    if (consume(line, "include_next") || consume(line, "include")) {
      mentions.push_back(mention_at(line, false));
    }
  }
  return mentions;
}

/// The folders of the job's -I options.
std::vector<fs::path> search_path(const NvrtcJob& job) {
  std::vector<fs::path> folders;
  for (auto flag = job.flags.begin(); flag != job.flags.end(); ++flag) {
    std::string_view rest = *flag;
    if (!consume(rest, "-I") && !consume(rest, "--include-path")) continue;
    consume(rest, "=");
    if (rest.empty() && flag + 1 != job.flags.end()) rest = flag[1];
    folders.emplace_back(trim(rest));
  }
  return folders;
}

std::vector<fs::path> candidates(const Mention& mention, const fs::path& includer,
                                 const std::vector<fs::path>& folders) {
  std::vector<fs::path> paths;
  if (mention.quoted) paths.push_back(includer.parent_path() / mention.name);
  for (const auto& folder : folders) paths.push_back(folder / mention.name);
  return paths;
}

bool is_in_toolkit(const fs::path& file, const NvrtcJob& job) {
  return std::ranges::any_of(job.toolkit_dirs, [&](const fs::path& folder) {
    return file.native().starts_with(folder.native() + "/");
  });
}

bool tells_the_time(std::string_view text) {
  return support::contains(text, "__TIME__") || support::contains(text, "__DATE__") ||
         support::contains(text, "__TIMESTAMP__");
}

enum class Reach { own_headers, toolkit };

struct Scan {
  HeadersRead read;
  std::size_t unnamed = 0;  ///< Includes of the user's that a macro or an option makes.
};

Scan scan(const NvrtcJob& job, Reach reach) {
  const auto includes_first = [](const std::string& flag) {
    return flag.starts_with("-include") || flag.starts_with("--pre-include");
  };
  Scan found{{}, static_cast<std::size_t>(std::ranges::count_if(job.flags, includes_first))};
  const auto folders = search_path(job);
  std::set<fs::path> seen;
  std::vector<std::pair<fs::path, std::string>> pending{{job.name, job.text}};
  const auto follow = [&](const Mention& mention, const fs::path& includer) {
    if (const auto header = job.headers.find(mention.name); header != job.headers.end()) {
      if (found.read.in_memory.insert(mention.name).second) pending.emplace_back(*header);
      return;
    }
    const auto places = candidates(mention, includer, folders);
    const auto file = std::ranges::find_if(places, support::is_file);
    if (file == places.end() || (reach != Reach::toolkit && is_in_toolkit(*file, job))) return;
    if (!seen.insert(fs::weakly_canonical(*file)).second) return;
    found.read.files.insert(*file);
    pending.emplace_back(*file, support::read_file(*file));
  };
  while (!pending.empty()) {
    const auto [includer, text] = std::move(pending.back());
    pending.pop_back();
    for (const Mention& mention : mentions_in(text)) {
      if (mention.only_asked_for) continue;
      if (mention.name.empty() && !is_in_toolkit(includer, job)) ++found.unnamed;
      follow(mention, includer);
    }
  }
  return found;
}

/// Gathers paths_that_matter().
class Survey {
 public:
  Survey(const NvrtcJob& job, const HeadersRead& read)
      : job_(job), read_(read), folders_(search_path(job)), paths_(read.files) {
    for (const auto& file : read.files) unexplained_.insert(file.lexically_normal());
    read_files_ = unexplained_;
  }

  void visit(const fs::path& includer, std::string_view text) {
    if (!is_in_toolkit(includer, job_) && tells_the_time(text)) repeatable_ = false;
    for (const Mention& mention : mentions_in(text)) {
      if (mention.name.empty()) {
        computing_folders_.insert(includer.parent_path());
        continue;
      }
      const auto places = candidates(mention, includer, folders_);
      bool reached = mention.only_asked_for || read_.in_memory.contains(mention.name);
      for (const auto& place : places) {
        const fs::path normal = place.lexically_normal();
        reached = reached || read_files_.contains(normal);
        unexplained_.erase(normal);
      }
      // Any other line is one that the preprocessor skipped.
      if (reached) paths_.insert(places.begin(), places.end());
    }
  }

  std::optional<std::set<fs::path>> finish() {
    // What no line names came by a macro or an option, under its path from one of the folders.
    computing_folders_.insert(folders_.begin(), folders_.end());
    computing_folders_.insert(fs::path(job_.name).parent_path());
    std::set<fs::path> names(read_.in_memory.begin(), read_.in_memory.end());
    for (const auto& file : unexplained_) {
      for (const auto& folder : computing_folders_) {
        const fs::path name = file.lexically_relative((folder / ".").lexically_normal());
        if (!name.empty() && *name.begin() != "..") names.insert(name);
      }
    }
    for (const auto& name : names) {
      for (const auto& folder : computing_folders_) paths_.insert(folder / name);
    }
    return repeatable_ ? std::optional(std::move(paths_)) : std::nullopt;
  }

 private:
  const NvrtcJob& job_;
  const HeadersRead& read_;
  std::vector<fs::path> folders_;
  std::set<fs::path> paths_;
  std::set<fs::path> read_files_;
  std::set<fs::path> unexplained_;
  std::set<fs::path> computing_folders_;
  bool repeatable_ = true;
};

}  // namespace

HeadersRead traced_headers(std::string_view trace, const NvrtcJob& job) {
  // Each event reads {"args":{"detail":"PATH"},"dur":N,"name":"Processing Header File",...}.
  constexpr std::string_view event = R"("name":"Processing Header File")";
  constexpr std::string_view key = R"({"detail":")";
  auto [read, unnamed] = scan(job, Reach::own_headers);
  std::set<fs::path> known;
  for (const auto& file : read.files) known.insert(file.lexically_normal());

  std::size_t surprises = 0;
  for (auto at = trace.find(event); at != std::string_view::npos; at = trace.find(event, at + 1)) {
    const auto start = trace.rfind(key, at) + key.size();
    std::string name(trace.substr(start, trace.rfind("\"}", at) - start));
    for (auto slash = name.find('\\'); slash != name.npos; slash = name.find('\\', slash + 1)) {
      name.erase(slash, 1);
    }
    if (job.headers.contains(name)) {
      surprises += read.in_memory.insert(name).second ? 1 : 0;
    } else if (!support::is_file(name)) {
      read.complete = read.complete && name.starts_with("__nv_nvrtc");
    } else if (known.insert(fs::path(name).lexically_normal()).second) {
      read.files.insert(name);
      surprises += is_in_toolkit(name, job) ? 0 : 1;
    }
  }
  read.complete = read.complete && surprises >= unnamed;
  return std::move(read);
}

HeadersRead scanned_headers(const NvrtcJob& job) {
  Scan found = scan(job, Reach::toolkit);
  found.read.complete = found.unnamed == 0;
  return std::move(found.read);
}

std::optional<std::set<fs::path>> paths_that_matter(const NvrtcJob& job, const HeadersRead& read) {
  if (!read.complete || std::ranges::any_of(job.flags, tells_the_time)) return std::nullopt;
  Survey survey(job, read);
  survey.visit(job.name, job.text);
  for (const auto& name : read.in_memory) survey.visit(name, job.headers.at(name));
  try {
    for (const auto& file : read.files) survey.visit(file, support::read_file(file));
  } catch (const InputError&) {
    return std::nullopt;  // It was there a moment ago.
  }
  return survey.finish();
}

}  // namespace ptxrt::detail
