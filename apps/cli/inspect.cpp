// ptxrt inspect
#include "ptxrt/inspect.hpp"

#include <ostream>

#include "code_options.hpp"
#include "inspection_text.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/names.hpp"
#include "support/files.hpp"

namespace ptxrt::cli {
namespace {

/// Whether a file has so much machine code that disassembling it all would take minutes.
bool is_large(const Code& code) {
  constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  const auto* image = std::get_if<Image>(&code);
  if (image == nullptr) return false;
  std::size_t bytes = 0;
  for (const ImageEntry& entry : image->entries()) bytes += std::min(entry.bytes, most_bytes);
  return bytes >= most_bytes;
}

class Inspect {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", any_code_help, true}, file_);
    code_.declare_arch(options);
    declare_driver(options, driver_);
    options.add({"--device", "N|emulator", "Take the figures from a real load on this device"},
                device_);
    declare_kernel_pattern(options, pattern_);
    options.flag("--images", "Only list the file's images, which is quick for any size",
                 images_only_);
    options.flag("--signatures-only", "Assemble nothing; PTX then needs no compiler",
                 signatures_only_);
    options.flag("--sass", "Show each kernel's machine code beside its source; needs nvdisasm",
                 sass_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block, for occupancy"},
                shared_bytes_);
    options.add({"--html", "OUT",
                 "Also write a page with a table of kernels, occupancy curves and the code"},
                html_);
    code_.declare(options);
  }

  Status run(Output& output) const {
    check_combination();
    check_output_names({html_}, {file_});
    if (sass_) nvdisasm_info();
    const Code code = read_code(file_);
    if (images_only_) return show_images(code, output);

    Inspection inspection = device_.empty() ? offline(code, output) : on_device(code, output);
    check_outputs_against_headers({html_}, inspection.headers);
    const auto* held = std::get_if<Source>(&code);
    const auto source = held != nullptr ? std::optional(*held) : std::nullopt;
    if (!html_.empty()) support::write_file(html_, to_html(inspection, source));
    for (KernelInspection& kernel : inspection.kernels) {
      if (!sass_) kernel.sass.clear();
    }
    show(inspection, source, output);
    return Status::yes;
  }

 private:
  void check_combination() const {
    const auto refuse_if = [](bool wrong, const char* message) {
      if (wrong) throw Error(ErrorKind::usage, message);
    };
    refuse_if(!device_.empty() && (code_.arch() || signatures_only_),
              "--device cannot be combined with --arch or --signatures-only");
    refuse_if(
        !device_.empty() && (sass_ || !driver_.empty()),
        "--device cannot be combined with --sass or --driver; give its architecture as --arch");
    refuse_if(sass_ && signatures_only_, "--sass cannot be combined with --signatures-only");
    refuse_if(images_only_ && (sass_ || !html_.empty() || !pattern_.empty() || !device_.empty()),
              "--images reads no kernel, so it cannot be combined with --sass, --html, --kernel or "
              "--device");
  }

  /// Only one of the text and the JSON is printed, and for a large library either takes a while.
  void show(const Inspection& inspection, const std::optional<Source>& source,
            Output& output) const {
    if (output.text) {
      print_inspection(inspection, source, sass_, output.text);
    } else {
      describe(output.json, inspection);
    }
    if (!inspection.diagnostics.empty()) output.text << '\n';
    cli::show(inspection.diagnostics, output);
  }

  Status show_images(const Code& code, Output& output) const {
    const auto* image = std::get_if<Image>(&code);
    if (image == nullptr)
      throw Error(ErrorKind::usage, "--images needs compiled code, not a source");
    const auto images =
        list_images(*image, {.arch = code_.arch(), .driver = parse_driver(driver_).cuda});
    output.json["kind"] = to_string(image->kind());
    describe(output.json, images);
    print_images(images, output.text);
    return Status::yes;
  }

  Inspection offline(const Code& code, Output& output) const {
    const bool can_disassemble_all = !pattern_.empty() || !is_large(code);
    InspectOptions options{.arch = code_.arch_for(code),
                           .jit = code_.jit_options(),
                           .dynamic_shared_bytes = shared_bytes_.value_or(0),
                           .signatures_only = signatures_only_,
                           .driver = parse_driver(driver_).cuda,
                           .kernels = pattern_,
                           .spills = can_disassemble_all ? SpillTrace::all : SpillTrace::none,
                           .listings = sass_ || (!html_.empty() && can_disassemble_all),
                           .every_image = !output.text};
    if (const auto* source = std::get_if<Source>(&code))
      return inspect(*source, code_.compile_options(), options);
    const auto& image = std::get<Image>(code);
    try {
      return inspect(image, options);
    } catch (const Error& error) {
      options.signatures_only = true;
      if (error.kind() == ErrorKind::no_compiler) show(inspect(image, options), {}, output);
      throw;
    }
  }

  Inspection on_device(const Code& code, Output& output) const {
    const Context context(Device::named(device_));
    describe(output.json, context.device());
    const Image image = code_.image_for(code, context.device(), {html_}, output);
    try {
      const Module module = context.load(image, code_.load_options());
      output.json["jit"] = to_json(module.report());
      output.text << module.report() << "\n\n";
      Inspection inspection = inspect(module, shared_bytes_.value_or(0));
      if (pattern_.empty()) return inspection;
      std::erase_if(inspection.kernels, [&](const KernelInspection& kernel) {
        return !name_matches(kernel.signature.name, pattern_);
      });
      if (!inspection.kernels.empty()) return inspection;
      throw NameError(file_ + " has no kernel that matches '" + pattern_ + "'", {});
    } catch (const LoadError& error) {
      output.json["jit"] = to_json(error.report());
      Inspection inspection = inspect(image, {.signatures_only = true, .kernels = pattern_});
      inspection.diagnostics = error.diagnostics();
      if (!has_errors(error.diagnostics()))
        inspection.diagnostics.push_back({.message = error.summary()});
      return inspection;
    }
  }

  std::string file_;
  std::string driver_;
  std::string device_;
  std::string pattern_;
  std::string html_;
  std::optional<std::size_t> shared_bytes_;
  bool images_only_ = false;
  bool signatures_only_ = false;
  bool sass_ = false;
  CodeOptions code_;
};

}  // namespace

Command inspect_command() {
  return {"inspect",
          "Show a file's images, signatures, resources, occupancy, spills and diagnostics",
          "ptxrt inspect libkernels.a --arch sm_90 --kernel 'gemm*' --html kernels.html",
          prepare<Inspect>};
}

}  // namespace ptxrt::cli
