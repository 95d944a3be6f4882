// ptxrt extract
#include <ostream>

#include "code_options.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "support/activity.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// "kernels.3.sm_90.cubin". A member's name comes from the file, so only harmless characters of it
/// are kept.
std::string extracted_name(const std::filesystem::path& file, const ImageEntry& entry,
                           std::size_t index) {
  const std::string whole =
      (entry.member.empty() ? file : std::filesystem::path(entry.member)).filename();
  constexpr std::size_t max_stem_bytes = 100;
  std::string stem = whole.substr(0, std::min(whole.find('.'), max_stem_bytes));
  for (char& c : stem) {
    if (!support::is_identifier(std::string("_") + c)) c = '_';
  }
  return format("{}.{}{}.{}", stem.empty() ? "image" : stem, index,
                entry.arch != Arch{} ? "." + to_string(entry.arch) : "",
                entry.kind == ImageKind::lto_ir ? "ltoir" : to_string(entry.kind));
}

class Extract {
 public:
  void declare(Options& options) {
    options.add(
        {"file", "FILE", "A fatbin, or an object, a library or a program with device code", true},
        file_);
    options.add({"-o,--output", "DIR", "The folder to write to; it is made if need be", true},
                folder_);
    options.add({"--arch", "sm_90", "Only the images that a driver would load on this GPU"}, arch_);
  }

  Status run(Output& output) const {
    const Code code = read_code(file_);
    const auto* file = std::get_if<Image>(&code);
    if (file == nullptr)
      throw Error(ErrorKind::usage,
                  format("{} is a source, which holds no images; use ptxrt compile", file_));
    const auto arch = arch_.empty() ? std::nullopt : std::optional(Arch(arch_));
    const std::vector<ImageInspection> images = list_images(*file, {.arch = arch});

    std::map<std::size_t, std::string> paths;  // by index
    for (std::size_t i = 0; i < images.size(); ++i) {
      if (arch && !images[i].selected) continue;
      paths[i] = std::filesystem::path(folder_) / extracted_name(file_, images[i].entry, i);
      check_output_names({paths[i]}, {file_});
    }
    if (paths.empty())
      throw Error(ErrorKind::load,
                  format("{} has no image for {}", file_, arch ? to_string(*arch) : "any GPU"));
    if (std::error_code error; !std::filesystem::create_directories(folder_, error) && error)
      throw InputError(folder_, 0, "cannot make the folder: " + error.message());

    const support::Activity activity("extracting", file_, paths.size());
    for (const auto& [index, path] : paths) {
      file->extract(index).write(path);
      output.json["images"].emplace_back(to_json(images[index].entry))["file"] = path;
      output.text << support::printable(path) << '\n';
      activity.advance();
    }
    return Status::yes;
  }

 private:
  std::string file_;
  std::string folder_;
  std::string arch_;
};

}  // namespace

Command extract_command() {
  return {"extract", "Write each image in a file as a .ptx, .cubin or .ltoir",
          "ptxrt extract libkernels.a -o images", prepare<Extract>};
}

}  // namespace ptxrt::cli
