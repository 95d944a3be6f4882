// ptxrt cache
#include <ostream>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/link.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

using support::format;
using support::human_bytes;

std::string in_utc(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::string text(32, '\0');
  text.resize(std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &parts)));
  return text;
}

void show_stats(const Cache& cache, Output& output) {
  const CacheOptions& options = cache.options();
  const CacheStats stats = cache.stats();
  const std::vector<std::string> roots(options.roots.begin(), options.roots.end());
  output.json.update({{"folder", options.folder.empty() ? Json() : Json(options.folder.string())},
                      {"roots", roots},
                      {"count", stats.entries},
                      {"bytes", stats.bytes},
                      {"max_bytes", options.max_bytes}});
  if (options.folder.empty()) {
    output.text << "the disk cache is off\n";
  } else {
    output.text << format("{}: {} {}, {} of at most {}\n", options.folder.string(), stats.entries,
                          stats.entries == 1 ? "entry" : "entries", human_bytes(stats.bytes),
                          human_bytes(options.max_bytes));
  }
  for (const auto& root : roots) output.text << "read-only root: " << root << '\n';
}

void show_entries(const Cache& cache, Output& output) {
  Json& list = output.json["entries"] = Json::array();
  for (const CacheEntry& entry : cache.list()) {
    const std::string arch = entry.arch.number != 0 ? to_string(entry.arch) : "";
    output.text << format("{}  {:<9}{:<8}{:>10}{:>10.1f} ms  {}{}\n", in_utc(entry.last_used),
                          entry.kind, arch, human_bytes(entry.bytes), entry.compile_ms, entry.name,
                          entry.read_only ? " (read-only)" : "");
    list.push_back({{"file", entry.file.string()},
                    {"kind", entry.kind},
                    {"name", entry.name},
                    {"arch", arch},
                    {"bytes", entry.bytes},
                    {"compile_ms", entry.compile_ms},
                    {"last_used", in_utc(entry.last_used)},
                    {"read_only", entry.read_only}});
  }
}

class CacheCommand {
 public:
  void declare(Options& options) {
    options.add({"action", "", "What to do", true, {"stats", "list", "clear", "warm"}}, action_);
    options.add(
        {"files", "FILE...", "For warm: sources or PTX, named as the program will name them"},
        files_);
    options.add({"--device", "N|emulator", "For warm: load them on this device"}, device_);
    code_.declare_arch(options);
    code_.declare(options);
  }

  Status run(Output& output) const {
    if (files_.empty() == (action_ == "warm")) {
      throw Error(ErrorKind::usage,
                  files_.empty() ? "warm needs a file" : action_ + " takes no files");
    }
    if (action_ != "warm" && (code_ != CodeOptions{} || !device_.empty()))
      throw Error(ErrorKind::usage, action_ + " is for the whole cache, and takes no options");
    if (!device_.empty() && code_.arch())
      throw Error(ErrorKind::usage, "--device cannot be combined with --arch");
    const Cache cache = default_cache();
    if (action_ == "list") show_entries(cache, output);
    if (action_ == "clear") cache.clear();
    if (action_ == "warm") warm(cache, output);
    show_stats(cache, output);
    return Status::yes;
  }

 private:
  void warm(const Cache& cache, Output& output) const {
    if (cache.options().folder.empty())
      throw Error(ErrorKind::usage, "there is nothing to warm: the disk cache is off");
    // With no in-memory cache and no roots, a hit proves that the entry is in the folder.
    set_default_cache(Cache({.folder = cache.options().folder,
                             .max_bytes = cache.options().max_bytes,
                             .max_memory_bytes = 0}));
    Json& warmed = output.json["warmed"] = Json::array();
    for (const auto& file : files_) {
      const Code code = read_code(file);
      const CacheUse use = build(code);
      const std::size_t misses = default_cache().stats().misses;
      if (use == CacheUse::miss) build(code);
      if (default_cache().stats().misses != misses) {
        throw InputError(
            file, 0,
            format(
                "could not be saved in {}: the folder cannot take it, or the source tells the time",
                cache.options().folder.string()));
      }
      output.text << file << (use == CacheUse::hit ? ": was there already\n" : ": compiled\n");
      warmed.push_back({{"file", file}, {"cache", to_string(use)}});
    }
  }

  CacheUse build(const Code& code) const {
    const auto* source = std::get_if<Source>(&code);
    CompileOptions options = code_.compile_options();
    if (source != nullptr && code_.needs_assembler_options()) {
      throw Error(ErrorKind::usage,
                  "of the JIT options, only line_info and debug_info apply to warming a source");
    }
    if (!device_.empty() || (!code_.arch() && !Device::all().empty())) {
      const Context context(choose_device(device_));
      if (source == nullptr && context.device().is_emulated())
        throw Error(ErrorKind::usage, "there is nothing to warm: the emulator compiles no PTX");
      const Module module = source != nullptr
                                ? context.load(*source, options)
                                : context.load(std::get<Image>(code), code_.load_options());
      return module.report().cache;
    }
    // Only a driver can fill its JIT cache. Assembling here serves loads that fall back on the
    // toolkit.
    if (source == nullptr)
      return assemble(std::get<Image>(code), {code_.arch(), code_.jit_options()}).report.cache;
    options.output = ImageKind::cubin;
    options.arch = target_for(code_.arch_for(code).value());
    return compile(*source, options).report.cache;
  }

  std::string action_;
  std::vector<std::string> files_;
  std::string device_;
  CodeOptions code_;
};

}  // namespace

Command cache_command() {
  return {"cache", "Show, clear or warm the cache of compiled kernels",
          "PTXRT_CACHE_DIR=warmed ptxrt cache warm scale.cu --arch sm_90 -D TILE=16",
          prepare<CacheCommand>};
}

}  // namespace ptxrt::cli
