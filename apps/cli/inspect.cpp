// ptxrt inspect
#include "ptxrt/inspect.hpp"

#include <ostream>

#include "code_options.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

void print_headline(const Inspection& inspection, std::ostream& out) {
  const Image& image = inspection.image;
  const auto isa = image.isa_version();
  out << image.name() << ": "
      << (isa ? "PTX " + to_string(*isa) : std::string(to_string(image.kind())));
  if (const auto target = image.target()) out << " for " << *target;
  if (const auto& driver = inspection.driver_needed) {
    out << "; needs a driver for " << ptx::describe_driver(*driver) << " or later";
  }
  out << '\n';
  if (inspection.arch && !inspection.figures_from.empty()) {
    out << "figures for " << *inspection.arch << ", from " << inspection.figures_from << '\n';
  }
  for (const auto& variable : image.variables()) {
    out << format("{} {}, {} B\n", variable.constant ? "constant" : "global",
                  demangle(variable.name), variable.size);
  }
  for (const auto& symbol : image.undefined()) out << "undefined " << demangle(symbol) << '\n';
}

/// Prints the occupancy at the common block sizes and the largest. --json and --html have every
/// size.
void print_occupancy(const std::vector<Occupancy>& table, std::ostream& out) {
  if (!table.empty()) out << "  threads  blocks/SM  occupancy  limited by\n";
  for (const Occupancy& row : table) {
    const std::size_t threads = row.threads_per_block;
    if (threads > 64 && threads % 128 != 0 && &row != &table.back()) continue;
    out << format("  {:>7}  {:>9}  {:>8.0f}%  {}\n", threads, row.blocks_per_sm, 100 * row.fraction,
                  support::join(row.limited_by, ", ", [](auto limit) { return to_string(limit); }));
  }
}

void print_kernel(const KernelInspection& kernel, std::ostream& out) {
  const Signature& signature = kernel.signature;
  out << '\n' << to_string(signature) << '\n';
  if (signature.demangled != signature.name) {
    out << "  C++:    " << signature.demangled << "\n  symbol: " << signature.name << '\n';
  }
  if (const auto usage = describe_usage(kernel.resources); !usage.empty())
    out << "  " << usage << '\n';
  print_occupancy(kernel.occupancy, out);
}

void show(const Inspection& inspection, Output& output) {
  print_headline(inspection, output.text);
  for (const auto& kernel : inspection.kernels) print_kernel(kernel, output.text);
  if (!inspection.diagnostics.empty()) output.text << '\n';
  describe(output.json, inspection);
  cli::show(inspection.diagnostics, output);
}

class Inspect {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "PTX, CUDA C++ (.cu), a cubin or a fatbin", true}, file_);
    code_.declare_arch(options);
    options.add({"--device", "N|emulator", "Take the figures from a real load on this device"},
                device_);
    options.flag("--signatures-only", "Assemble nothing; PTX then needs no compiler",
                 signatures_only_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block, for occupancy"},
                shared_bytes_);
    options.add({"--html", "OUT", "Also write a page with occupancy curves and the annotated code"},
                html_);
    code_.declare(options);
  }

  Status run(Output& output) const {
    if (!device_.empty() && (code_.arch() || signatures_only_)) {
      throw Error(ErrorKind::usage, "--device cannot be combined with --arch or --signatures-only");
    }
    check_output_names({html_}, {file_});
    const Code code = read_code(file_);
    const Inspection inspection = device_.empty() ? offline(code, output) : on_device(code, output);
    check_outputs_against_headers({html_}, inspection.headers);
    show(inspection, output);
    if (!html_.empty()) {
      const auto* source = std::get_if<Source>(&code);
      support::write_file(
          html_, to_html(inspection, source != nullptr ? std::optional(*source) : std::nullopt));
    }
    return Status::yes;
  }

 private:
  Inspection offline(const Code& code, Output& output) const {
    const InspectOptions options{code_.arch_for(code), code_.jit_options(),
                                 shared_bytes_.value_or(0), signatures_only_};
    if (const auto* source = std::get_if<Source>(&code))
      return inspect(*source, code_.compile_options(), options);
    const auto& image = std::get<Image>(code);
    try {
      return inspect(image, options);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::no_compiler)
        show(inspect(image, {.signatures_only = true}), output);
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
      return inspect(module, shared_bytes_.value_or(0));
    } catch (const LoadError& error) {
      output.json["jit"] = to_json(error.report());
      Inspection inspection = inspect(image, {.signatures_only = true});
      inspection.diagnostics = error.diagnostics();
      if (!has_errors(error.diagnostics()))
        inspection.diagnostics.push_back({.message = error.summary()});
      return inspection;
    }
  }

  std::string file_;
  std::string device_;
  std::string html_;
  std::optional<std::size_t> shared_bytes_;
  bool signatures_only_ = false;
  CodeOptions code_;
};

}  // namespace

Command inspect_command() {
  return {"inspect", "Show a file's signatures, resources, occupancy and diagnostics",
          "ptxrt inspect kernels.ptx --arch sm_90 --html kernels.html", prepare<Inspect>};
}

}  // namespace ptxrt::cli
