#include "ptxrt/toolchain/link.hpp"

#include <algorithm>
#include <set>

#include "compile/link_inputs.hpp"
#include "compile/load_options.hpp"
#include "compile/nvjitlink.hpp"
#include "compile/ptxas.hpp"
#include "compile/register_cap.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "support/access.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

/// The ptxas options that are equivalent to the driver's JIT options.
std::vector<std::string> assembler_flags(const LoadOptions& jit) {
  std::vector<std::string> flags{"-v"};
  std::optional<std::size_t> registers = jit.max_registers;
  if (jit.threads_per_block) {
    registers = std::min(detail::registers_to_fit(*jit.threads_per_block), registers.value_or(255));
  }
  if (registers) flags.push_back(format("-maxrregcount={}", *registers));
  if (jit.max_threads_per_block) flags.push_back(format("-maxntid={}", *jit.max_threads_per_block));
  if (jit.min_blocks_per_sm) flags.push_back(format("-minnctapersm={}", *jit.min_blocks_per_sm));
  if (jit.optimization_level)
    flags.push_back(format("-O{}", std::min(*jit.optimization_level, 3U)));
  if (jit.load_cache == LoadCache::l1_and_l2) flags.emplace_back("-dlcm=ca");
  if (jit.load_cache == LoadCache::l2_only) flags.emplace_back("-dlcm=cg");
  if (jit.line_info) flags.emplace_back("-lineinfo");
  if (jit.debug_info) flags.emplace_back("-g");
  return flags;
}

/// `usual` if every container has code for it; otherwise the oldest target for which they all do.
Arch common_target(std::span<const Image> inputs, Arch usual) {
  std::set<Arch> held;
  for (const Image& input : inputs) {
    if (!is_container(input.kind())) continue;
    for (const ImageEntry& entry : input.entries()) held.insert(entry.arch);
  }
  const auto suits_all = [&](Arch arch) {
    return std::ranges::all_of(inputs, [&](const Image& input) {
      return detail::has_code_for(input, arch) && input.target().value_or(arch) <= arch;
    });
  };
  const auto oldest = std::ranges::find_if(held, suits_all);
  return oldest == held.end() || suits_all(usual) ? usual : *oldest;
}

/// What to compile these inputs for. PTX with a suffixed target compiles only for a suffixed one.
Arch choose_target(std::span<const Image> inputs, std::optional<Arch> wanted,
                   const CompilerInfo& tool) {
  std::optional<Arch> newest;
  for (const Image& input : inputs) newest = std::max(newest, input.target());
  Arch arch =
      wanted ? *wanted
             : common_target(inputs, std::max(newest.value_or(80), tool.architectures.front()));
  if (newest && arch.scope == Arch::Scope::onward && newest->ptx_runs_on(arch))
    arch.scope = newest->scope;
  detail::require_support(tool, arch);

  for (const Image& input : inputs) {
    const auto isa = input.isa_version();
    if (!isa || *isa <= ptx::newest_isa(tool.version).value_or(*isa)) continue;
    throw Error(ErrorKind::no_compiler,
                format("{} is PTX {}, which needs the CUDA {} toolkit or later, but {} is from {}",
                       input.name(), to_string(*isa), to_string(ptx::cuda_for_isa(*isa)),
                       tool.path.string(), to_string(tool.version)));
  }
  return arch;
}

/// Throws if a tool failed for lack of a PTX version or an option, which is no fault of the code.
void require_capable(const CompileReport& report) {
  for (const Diagnostic& said : report.diagnostics) {
    const bool is_about_options = said.line == 0 && (said.message.starts_with("Unknown option") ||
                                                     said.message.ends_with("expected a number"));
    if (!is_about_options && !said.message.starts_with("Unsupported .version")) continue;
    throw Error(ErrorKind::no_compiler, format("{} is too old for {} or its JIT options: {}",
                                               report.compiler, report.name, said.message));
  }
}

/// Makes the report, and the image with the signatures of the inputs' kernels.
Compilation finish(detail::ToolRun run, std::span<const Image> inputs, CompileReport report,
                   const std::string& image_name, std::string_view verb) {
  CompilerLog parsed = parse_compiler_log(run.log, inputs.size() == 1 ? inputs[0].name() : "");
  report.log = std::move(run.log);
  report.diagnostics = std::move(parsed.diagnostics);
  report.kernels = std::move(parsed.kernels);
  for (auto& kernel : report.kernels) kernel.estimate = report.relocatable;

  std::vector<Signature> signatures;
  std::map<std::string, std::string> lowered_names;
  for (const Image& input : inputs) {
    detail::annotate(report.diagnostics, input);
    signatures.insert(signatures.end(), input.kernels().begin(), input.kernels().end());
    lowered_names.insert(input.lowered_names().begin(), input.lowered_names().end());
  }
  if (!run.succeeded || has_errors(report.diagnostics)) {
    require_capable(report);
    detail::hint_at_overloads(report.diagnostics, inputs);
    const auto summary = format("{} does not {} for {}", report.name, verb, to_string(report.arch));
    throw CompileError(summary, std::move(report));
  }

  Image image = detail::make_image(with_signatures(std::move(run.cubin), signatures), image_name,
                                   std::move(lowered_names));
  // Linking adds what the callees need, and brings kernels that were machine code already.
  std::map<std::string, std::size_t> logged;
  for (const KernelResources& kernel : report.kernels) logged.emplace(kernel.name, logged.size());
  for (KernelResources linked : detail::Access::state(image)->resources) {
    linked.estimate = report.relocatable;
    if (const auto place = logged.find(linked.name); place == logged.end()) {
      report.kernels.push_back(std::move(linked));
    } else if (report.relocatable) {
      report.kernels[place->second].registers = linked.registers;
    }
  }
  return {std::move(image), std::move(report)};
}

/// Adds what the cache does not keep: the inputs, and a warning where a register cap did not hold.
Compilation completed(Compilation made, std::span<const Image> inputs, const LoadOptions& jit) {
  made.image = detail::with_inputs(made.image, inputs);
  CompileReport& report = made.report;
  for (auto& warning : detail::register_cap_warnings(jit, report.kernels, inputs, report.name))
    report.diagnostics.push_back(std::move(warning));
  std::ranges::move(detail::skipped_members(inputs), back_inserter(report.diagnostics));
  return made;
}

/// A digest of each input, for the cache key: its name, its lowered names and its content.
std::vector<cache::Digest> digests_of(std::span<const Image> inputs) {
  std::vector<cache::Digest> digests;
  for (const Image& input : inputs) {
    digests.push_back(cache::key_of("image", input.name(), input.lowered_names(),
                                    cache::Digest::of(input.content())));
  }
  return digests;
}

}  // namespace

const CompilerInfo& assembler_info() { return detail::assembler_tool().info(default_cache()); }

Compilation assemble(const Image& ptx, const AssembleOptions& options) {
  if (ptx.kind() != ImageKind::ptx) {
    throw InputError(ptx.name(), 0,
                     format("only PTX can be assembled, and this is a {}", to_string(ptx.kind())));
  }
  detail::validate(options.jit);
  const Cache cache = detail::or_default(options.cache);
  detail::Tool& tool = detail::assembler_tool();
  const CompilerInfo& info = tool.info(cache);
  const bool exact = info.name == "ptxas";
  const std::span inputs(&ptx, 1);
  const Arch arch =
      choose_target(inputs, options.jit.target ? options.jit.target : options.arch, info);

  std::vector<std::string> flags{"-arch=" + to_string(arch)};
  for (const auto& flag : assembler_flags(options.jit))
    flags.push_back(exact ? flag : "-Xptxas=" + flag);
  const auto make = [&]() -> detail::FreshCompilation {
    const support::Stopwatch stopwatch;
    detail::ToolRun run =
        exact ? detail::run_ptxas(ptx, flags) : detail::run_nvjitlink(inputs, flags);
    return {finish(std::move(run), inputs,
                   {.name = ptx.name(),
                    .compiler = to_string(info),
                    .arch = arch,
                    .compile_ms = stopwatch.elapsed_ms(),
                    .relocatable = !exact},
                   ptx.name() + ".cubin", "assemble")};
  };
  const cache::Key key("assemble", tool.build(), digests_of(inputs), flags);
  return completed(tool.find_or_compile(cache, key, make, options.jit.force_compile), inputs,
                   options.jit);
}

Arch link_target(std::span<const Image> inputs, std::optional<Arch> wanted) {
  return choose_target(inputs, wanted, nvjitlink_info());
}

Compilation link(std::span<const Image> inputs, const LinkOptions& options) {
  if (inputs.empty()) throw Error(ErrorKind::usage, "there is nothing to link");
  detail::validate(options.jit);
  detail::require_linkable(inputs);
  const Cache cache = detail::or_default(options.cache);
  detail::Tool& tool = detail::nvjitlink_tool();
  const CompilerInfo& info = tool.info(cache);
  const Arch arch =
      choose_target(inputs, options.jit.target ? options.jit.target : options.arch, info);

  std::vector<std::string> flags{"-arch=" + to_string(arch)};
  for (const auto& flag : assembler_flags(options.jit)) flags.push_back("-Xptxas=" + flag);
  if (std::ranges::any_of(inputs, detail::has_lto_ir)) flags.emplace_back("-lto");
  if (options.jit.line_info) flags.emplace_back("-lineinfo");
  if (options.jit.debug_info) flags.emplace_back("-g");
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());

  const auto make = [&]() -> detail::FreshCompilation {
    const support::Stopwatch stopwatch;
    const std::vector<Image> units = detail::link_units(inputs, arch);
    detail::ToolRun run{.log = detail::multiple_definitions(units)};
    if (run.log.empty()) run = detail::run_nvjitlink(inputs, flags);
    if (!run.succeeded && !has_errors(parse_compiler_log(run.log, "").diagnostics))
      run.log += detail::undefined_references(units);
    return {finish(std::move(run), units,
                   {.name = options.name,
                    .compiler = to_string(info),
                    .arch = arch,
                    .compile_ms = stopwatch.elapsed_ms(),
                    .relocatable = true},
                   options.name, "link")};
  };
  // Version 0.1.0 cached links of containers whose faults it had not seen.
  std::vector<std::string> settings = flags;
  if (std::ranges::any_of(inputs, is_container, &Image::kind))
    settings.emplace_back("checked containers");
  const cache::Key key("link", tool.build(), digests_of(inputs), settings, options.name);
  return completed(tool.find_or_compile(cache, key, make, options.jit.force_compile), inputs,
                   options.jit);
}

}  // namespace ptxrt
