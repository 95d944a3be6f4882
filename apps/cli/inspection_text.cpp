#include "inspection_text.hpp"

#include <algorithm>
#include <ostream>

#include "ptxrt/names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::count_of;
using support::format;
using support::printable;

constexpr std::size_t max_listed_images = 40;
constexpr std::size_t max_detailed_kernels = 24;
constexpr std::size_t max_listed_symbols = 8;

void print_headline(const Inspection& inspection, std::ostream& out) {
  const Image& image = inspection.image;
  const auto isa = image.isa_version();
  out << printable(image.name()) << ": "
      << (isa ? "PTX " + to_string(*isa)
              : support::replaced(std::string(to_string(image.kind())), "_", " "));
  if (const auto target = image.target()) out << " for " << *target;
  if (is_container(image.kind()) && !inspection.images.empty()) {
    out << format(" with {} in {}", count_of(inspection.images.size(), "image"),
                  count_of(inspection.images.back().entry.fatbin + 1, "fatbin"));
  }
  if (const auto& driver = inspection.driver_needed)
    out << "; needs a driver for " << ptx::describe_driver(*driver) << " or later";
  out << '\n';
}

/// A line for each kind and architecture.
void print_image_counts(const std::vector<ImageInspection>& images, std::ostream& out) {
  struct Count {
    std::size_t images = 0;
    std::size_t selected = 0;
    std::size_t bytes = 0;
  };
  std::map<std::pair<Arch, ImageKind>, Count> counts;
  for (const auto& [entry, selected, kernels] : images) {
    Count& count = counts[{entry.arch, entry.kind}];
    count = {count.images + 1, count.selected + (selected ? 1 : 0), count.bytes + entry.bytes};
  }
  out << "  kind    arch      images  selected        size\n";
  for (const auto& [group, count] : counts) {
    out << format("  {:<7} {:<8} {:>7}  {:>8}  {:>10}\n", to_string(group.second),
                  to_string(group.first), count.images, count.selected,
                  support::human_bytes(count.bytes));
  }
  out << "  --images lists each one\n";
}

void print_selection(const Inspection& inspection, std::ostream& out) {
  const auto count = [&](ImageKind kind) {
    return std::ranges::count_if(inspection.images, [&](const ImageInspection& image) {
      return image.selected && image.entry.kind == kind;
    });
  };
  const std::size_t cubins = count(ImageKind::cubin);
  const std::size_t ptx_files = count(ImageKind::ptx);
  std::vector<std::string> parts;
  if (cubins != 0) parts.push_back(count_of(cubins, "cubin"));
  if (ptx_files != 0) parts.push_back(count_of(ptx_files, "PTX image"));
  out << format(
      "on {}, a driver loads {}{}\n", to_string(Arch(inspection.arch.value_or(Arch{}).number)),
      parts.empty() ? "nothing" : support::join(parts, " and "),
      ptx_files != 0 ? ", which costs a JIT compile" : (cubins != 0 ? ", with no JIT" : ""));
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

void print_spills(const std::vector<Spill>& spills, std::ostream& out) {
  for (const auto& [origin, stores, loads] : spills) {
    const std::string place = origin.line != 0
                                  ? format("at {}:{}", printable(origin.file), origin.line)
                                  : "at lines that only a build with -lineinfo tells";
    out << format("  spills {}: {}, {}\n", place, count_of(stores, "store"),
                  count_of(loads, "load"));
  }
}

void print_kernel(const KernelInspection& kernel, std::ostream& out) {
  const Signature& signature = kernel.signature;
  out << '\n' << printable(to_string(signature)) << '\n';
  if (signature.demangled != signature.name) {
    out << "  C++:    " << printable(signature.demangled)
        << "\n  symbol: " << printable(signature.name) << '\n';
  }
  if (const auto usage = describe_usage(kernel.resources); !usage.empty())
    out << "  " << usage << '\n';
  print_spills(kernel.spills, out);
  print_occupancy(kernel.occupancy, out);
}

void print_kernel_lines(const std::vector<KernelInspection>& kernels, std::ostream& out) {
  out << format("\n{} kernels; --kernel PATTERN shows some in full\n", kernels.size());
  for (const KernelInspection& kernel : kernels) {
    out << printable(to_string(kernel.resources)) << '\n';
    print_spills(kernel.spills, out);
  }
}

/// Prints the first few items, and counts the rest.
template <class Item, class Describe>
void print_some(const std::vector<Item>& items, std::string_view noun, Describe describe,
                std::ostream& out) {
  const std::size_t shown = std::min(items.size(), max_listed_symbols);
  for (std::size_t i = 0; i < shown; ++i) out << printable(describe(items[i])) << '\n';
  if (shown < items.size())
    out << format("and {}; --json lists all\n",
                  count_of(items.size() - shown, format("more {}", noun)));
}

}  // namespace

void print_images(const std::vector<ImageInspection>& images, std::ostream& out) {
  out << "  index  fatbin  kind    arch           size\n";
  for (std::size_t i = 0; i < images.size(); ++i) {
    const ImageEntry& entry = images[i].entry;
    std::vector<std::string> remarks;
    if (entry.compression != Compression::none) remarks.emplace_back(to_string(entry.compression));
    if (!entry.member.empty()) remarks.push_back(printable(entry.member));
    if (images[i].selected) remarks.emplace_back("selected");
    out << format("  {:>5}  {:>6}  {:<7} {:<8} {:>10}{}{}\n", i, entry.fatbin,
                  to_string(entry.kind), entry.arch != Arch{} ? to_string(entry.arch) : "",
                  support::human_bytes(entry.bytes), remarks.empty() ? "" : "  ",
                  support::join(remarks, ", "));
  }
}

void print_inspection(const Inspection& inspection, const std::optional<Source>& source,
                      bool with_sass, std::ostream& out) {
  print_headline(inspection, out);
  if (is_container(inspection.image.kind())) {
    (inspection.images.size() <= max_listed_images ? print_images : print_image_counts)(
        inspection.images, out);
    print_selection(inspection, out);
  }
  if (inspection.arch && !inspection.figures_from.empty())
    out << "figures for " << *inspection.arch << ", from " << inspection.figures_from << '\n';

  if (inspection.kernels.size() > max_detailed_kernels && !with_sass) {
    print_kernel_lines(inspection.kernels, out);
  } else {
    for (const auto& kernel : inspection.kernels) {
      print_kernel(kernel, out);
      if (with_sass) out << '\n' << to_sass_text(kernel, source);
    }
  }

  if (!inspection.variables.empty() || !inspection.undefined.empty()) out << '\n';
  const auto describe_variable = [](const GlobalVariable& variable) {
    return format("{} {}, {} B", variable.constant ? "constant" : "global", demangle(variable.name),
                  variable.size);
  };
  print_some(inspection.variables, "variable", describe_variable, out);
  const auto describe_undefined = [](const std::string& symbol) {
    return "undefined " + demangle(symbol);
  };
  print_some(inspection.undefined, "undefined symbol", describe_undefined, out);
}

}  // namespace ptxrt::cli
