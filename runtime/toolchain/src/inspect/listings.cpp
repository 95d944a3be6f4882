#include "inspect/listings.hpp"

#include <algorithm>

#include "diagnostics/line_info.hpp"
#include "image/image_state.hpp"
#include "inspect/nvdisasm.hpp"
#include "support/access.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

std::vector<ListingLine> ptx_listing(const ptx::Routine& routine, const ptx::Outline& outline,
                                     const std::string& ptx_name) {
  const std::optional<Origin> declared = ptx::origin_of(routine, outline);
  Origin origin = declared.value_or(Origin{ptx_name});
  std::vector<ListingLine> listing;
  std::string_view body = routine.body.value_or("");
  for (std::size_t number = routine.body_line; !body.empty(); ++number) {
    const std::string_view line = support::trim(support::take_until(body, '\n'));
    if (!declared) origin.line = number;
    if (const auto located = ptx::read_loc(line, outline)) {
      // Inlined code follows the .loc of its call, so that one stays in force.
      if (located->line != 0 && located->file == origin.file) origin = *located;
    } else if (!line.empty() && !line.starts_with("//") && !line.starts_with(".reg")) {
      listing.push_back({number, support::replaced(std::string(line), " \t", " "), origin});
    }
  }
  return listing;
}

/// An access to local memory: a store (STL) or a load (LDL).
struct LocalAccess {
  bool is_store;
  std::size_t bytes;
};

/// Reads an instruction such as "@P0 STL.64 [R1], R2".
std::optional<LocalAccess> local_access(std::string_view text) {
  if (text.starts_with('@')) support::take_until(text, ' ');
  text = support::trim(text);
  std::string_view modifiers = support::take_until(text, ' ');
  const std::string_view opcode = support::take_until(modifiers, '.');
  if (opcode != "STL" && opcode != "LDL") return std::nullopt;
  LocalAccess access{opcode == "STL", 4};
  for (std::string_view modifier : support::split(modifiers, '.')) {
    if (!support::consume(modifier, "U")) support::consume(modifier, "S");
    if (const auto bits = support::parse_number<std::size_t>(modifier)) access.bytes = *bits / 8;
  }
  return access;
}

/// Gives a kernel its spills by line, and their bytes where no compiler's log told those.
void tally_spills(KernelInspection& kernel, const std::vector<ListingLine>& sass) {
  std::map<std::pair<std::string, std::size_t>, Spill> by_line;
  std::size_t stored_bytes = 0;
  std::size_t loaded_bytes = 0;
  for (const ListingLine& line : sass) {
    const auto access = line.is_spill ? local_access(line.text) : std::nullopt;
    if (!access) continue;
    Spill& spill = by_line[{line.origin.file, line.origin.line}];
    spill.origin = line.origin;
    ++(access->is_store ? spill.stores : spill.loads);
    (access->is_store ? stored_bytes : loaded_bytes) += access->bytes;
  }
  kernel.spills.clear();
  for (auto& [place, spill] : by_line) kernel.spills.push_back(std::move(spill));
  if (kernel.resources.spill_bytes) return;
  kernel.resources.spill_bytes = stored_bytes;
  kernel.resources.spill_load_bytes = loaded_bytes;
}

bool may_spill(const KernelInspection& kernel) { return kernel.resources.spill_bytes != 0U; }

/// The indexes in a cubin's symbol table of the kernels to disassemble.
std::vector<std::size_t> wanted_symbols(const Inspection& inspection, const ImageState& state,
                                        const InspectOptions& options) {
  std::map<std::string_view, std::size_t> indexes;
  for (std::size_t i = 0; i < state.kernels.size(); ++i)
    indexes[state.kernels[i].name] = state.kernel_symbols[i];
  std::vector<std::size_t> wanted;
  for (const KernelInspection& kernel : inspection.kernels) {
    const auto found = indexes.find(kernel.signature.name);
    if (found != indexes.end() && (options.listings || may_spill(kernel)))
      wanted.push_back(found->second);
  }
  return wanted;
}

}  // namespace

void add_ptx_listings(Inspection& inspection, const Image& image) {
  const ptx::Outline* outline = image.outline();
  if (outline == nullptr) return;
  std::map<std::string_view, const ptx::Routine*> routines;
  for (const ptx::Routine& routine : outline->routines) {
    if (routine.body) routines[routine.name] = &routine;
  }
  for (KernelInspection& kernel : inspection.kernels) {
    if (const auto found = routines.find(kernel.signature.name); found != routines.end())
      kernel.ptx = ptx_listing(*found->second, *outline, image.name());
  }
}

bool needs_disassembly(const Inspection& inspection, const InspectOptions& options) {
  if (inspection.kernels.empty() || options.signatures_only) return false;
  const Image& image = inspection.image;
  const bool has_lines = image.kind() == ImageKind::ptx || Access::state(image)->has_line_info;
  const bool traces = options.spills == SpillTrace::all ||
                      (options.spills == SpillTrace::with_line_info && has_lines);
  return options.listings || (traces && std::ranges::any_of(inspection.kernels, may_spill));
}

void add_disassembly(Inspection& inspection, const Image& cubin, const InspectOptions& options) {
  const ImageState& state = *Access::state(cubin);
  const std::vector<std::size_t> wanted = wanted_symbols(inspection, state, options);
  if (wanted.empty()) return;

  const Image& image = inspection.image;
  const bool by_ptx_line = image.kind() == ImageKind::ptx && !Access::state(image)->has_line_info;
  Disassembly machine_code;
  try {
    machine_code =
        disassemble(cubin, wanted, by_ptx_line ? std::optional(image.name()) : std::nullopt);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    inspection.diagnostics.push_back(
        {.severity = Severity::note,
         .file = image.name(),
         .message = "spills and SASS are not shown: " + error.summary()});
    return;
  }

  // Only a mark tells a spill from an access to a local array. ptxas writes the marks from CUDA
  // 13.0, and nvdisasm prints them from 13.4.
  const bool marks_spills =
      state.toolkit >= Version{13, 0} && nvdisasm_info().version >= Version{13, 4};
  bool is_uncertain = false;
  for (KernelInspection& kernel : inspection.kernels) {
    std::vector<ListingLine>& sass = machine_code[kernel.signature.name];
    const bool is_known_to_spill = kernel.resources.spill_bytes > 0U;
    const bool is_marked =
        std::ranges::any_of(sass, &ListingLine::is_spill) || (marks_spills && !is_known_to_spill);
    if (!is_marked && is_known_to_spill) {
      for (ListingLine& line : sass) line.is_spill = local_access(line.text).has_value();
      is_uncertain = true;
    }
    if (!sass.empty() && (is_marked || is_known_to_spill)) tally_spills(kernel, sass);
    if (options.listings) kernel.sass = std::move(sass);
  }
  if (!is_uncertain) return;
  inspection.diagnostics.push_back(
      {.severity = Severity::note,
       .file = image.name(),
       .message = "these tools do not mark spills, so in a kernel that spills, every access "
                  "to local memory is listed as one"});
}

}  // namespace ptxrt::detail
