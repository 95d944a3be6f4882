#include "compile/tool.hpp"

#include "cache/store.hpp"
#include "image/image_state.hpp"
#include "support/activity.hpp"
#include "support/logging.hpp"

namespace ptxrt::detail {
namespace {

cache::Digest build_of(const std::filesystem::path& file) {
  try {
    return cache::Digest::of_build(file);
  } catch (const InputError& error) {
    throw Error(ErrorKind::no_compiler, error.what());
  }
}

}  // namespace

std::string to_payload(const Compilation& made) {
  return cache::to_bytes(made.report, made.image.name(), made.image.lowered_names(),
                         made.image.content());
}

Compilation from_payload(std::string_view payload) {
  CompileReport report{.cache = CacheUse::hit};
  std::string name;
  std::map<std::string, std::string> lowered_names;
  std::string content;
  cache::Reader{payload}(report, name, lowered_names, content);
  return {make_image(std::move(content), std::move(name), std::move(lowered_names)),
          std::move(report)};
}

Tool::Tool(std::filesystem::path file, CompilerInfo (*query)(), int revision)
    : file_(std::move(file)),
      build_(build_of(file_)),
      key_(revision == 0 ? cache::Key(cache::compiler_kind, build_)
                         : cache::Key(cache::compiler_kind, build_, revision)),
      query_(query) {}

const CompilerInfo& Tool::info(const Cache& cache) {
  const std::lock_guard lock(mutex_);
  if (info_) return *info_;
  const auto entry = cache::store_of(cache).find(key_);
  CompilerInfo found = entry ? CompilerInfo{.name = entry->name, .path = file_} : query_();
  if (entry) cache::Reader{entry->payload}(found.version, found.architectures);
  return info_.emplace(std::move(found));
}

Compilation Tool::find_or_compile(const Cache& cache, const cache::Key& key,
                                  const std::function<FreshCompilation()>& make, bool force,
                                  IsWrong is_wrong) {
  cache::Store& store = cache::store_of(cache);
  std::optional<Compilation> result;
  const auto entry_for_new_work = [&]() -> std::optional<cache::Entry> {
    const support::Activity activity("compiling");
    auto [made, dependencies] = make();
    const CompileReport& report = result.emplace(std::move(made)).report;
    if (!dependencies) return std::nullopt;
    return cache::Entry{report.name, report.arch, report.compile_ms, std::move(*dependencies),
                        to_payload(*result)};
  };
  if (const auto entry = store.find_or_make(key, entry_for_new_work, force)) {
    result = from_payload(entry->payload);
    if (is_wrong != nullptr && is_wrong(*result, entry->dependencies))
      return find_or_compile(cache, key, make, true);
  }
  if (!store.find(key_)) {
    const CompilerInfo& known = info(cache);
    store.put(key_,
              {.name = known.name, .payload = cache::to_bytes(known.version, known.architectures)});
  }
  support::log(LogLevel::debug, "{}: cache {} for {}", result->report.name,
               to_string(result->report.cache), key.file_name);
  return std::move(*result);
}

Tool& assembler_tool() {
  try {
    return ptxas_tool();
  } catch (const Error&) {
    return nvjitlink_tool();
  }
}

}  // namespace ptxrt::detail
