#include "inspect/nvdisasm.hpp"

#include <algorithm>
#include <set>

#include "compile/toolkit.hpp"
#include "image/image_state.hpp"
#include "support/access.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

/// nvdisasm reads the cubins of other toolkits too, so any copy will do. scripts/setup.sh puts one
/// beside the programs.
const std::filesystem::path& nvdisasm_path() {
  return support::singleton([]() -> std::filesystem::path {
    std::error_code ignored;
    const auto beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    for (const auto& found :
         {detail::toolkit_program("nvdisasm"), detail::program_in(beside.string(), "nvdisasm"),
          detail::program_on_path("nvdisasm")}) {
      if (found) return *found;
    }
    throw Error(ErrorKind::no_compiler,
                "nvdisasm is not in the CUDA toolkit or on the PATH; scripts/setup.sh installs it, "
                "and so does pip install nvidia-cuda-nvdisasm");
  });
}

/// `"a.cu", line 4`, and perhaps where that was inlined.
Origin read_frame(std::string_view text) {
  constexpr std::string_view before_line = "\", line ";
  const auto end = std::min(text.find(before_line), text.size());
  std::string file(text.substr(0, end));
  // ptxas splits a path at its last backslash too, so "\303\251.cu" comes back as "\303/251.cu".
  const auto slash = file.rfind('/');
  if (slash != std::string::npos && slash >= 4 && file[slash - 4] == '\\' &&
      support::parse_number<unsigned char>(file.substr(slash + 1, 3), 8) >= 0x80) {
    file[slash] = '\\';
  }
  text.remove_prefix(std::min(end + before_line.size(), text.size()));
  return {support::unescaped(file),
          support::parse_number<std::size_t>(support::take_until(text, ' ')).value_or(0)};
}

/// Of an instruction's inlined frames, innermost first, the first that is in the kernel's own file.
Origin own_frame(const std::vector<Origin>& frames) {
  return *std::ranges::find(frames, frames.back().file, &Origin::file);
}

/// `00c0*/ STL [R1], R2 (*"SpillRefill"*);`
std::optional<ListingLine> read_instruction(std::string_view line) {
  const auto offset = support::parse_number<std::size_t>(support::take_until(line, '*'), 16);
  if (!offset || !support::consume(line, "/")) return std::nullopt;
  const auto end = std::min(line.find("(*\""), line.rfind(';'));
  return ListingLine{.position = *offset,
                     .text = std::string(support::trim(line.substr(0, end))),
                     .is_spill = support::contains(line, "SpillRefill")};
}

/// The label or the function that an instruction names, as in "BRA `(.L_x_1)"; otherwise empty.
std::string_view named_target(std::string_view instruction) {
  support::take_until(instruction, '`');
  return support::consume(instruction, "(") ? support::take_until(instruction, ')') : "";
}

/// Each spill has a label too, which only clutters a listing.
void remove_unused_labels(std::vector<ListingLine>& listing) {
  std::set<std::string> used;
  for (const ListingLine& line : listing) used.insert(std::string(named_target(line.text)) + ':');
  std::erase_if(listing, [&](const ListingLine& line) {
    return line.text.ends_with(':') && !used.contains(line.text);
  });
}

/// The function that an instruction calls, if that has a section of its own, as after a device
/// link. A whole program's callees are inside their kernel's section, and their names start with $.
std::string_view separate_callee(const ListingLine& line) {
  const std::string_view target =
      support::contains(line.text, "CALL") ? named_target(line.text) : "";
  return target.starts_with('$') || target.starts_with('.') ? "" : target;
}

std::vector<ListingLine> with_callees(const std::string& kernel,
                                      const detail::Disassembly& functions) {
  std::vector<ListingLine> listing = functions.at(kernel);
  std::set<std::string, std::less<>> seen{kernel};
  for (std::size_t i = 0; i < listing.size(); ++i) {
    const auto callee = functions.find(separate_callee(listing[i]));
    if (callee == functions.end() || callee->second.empty() || !seen.insert(callee->first).second)
      continue;
    listing.push_back({0, callee->first + ':', callee->second.front().origin});
    listing.insert(listing.end(), callee->second.begin(), callee->second.end());
  }
  return listing;
}

/// Without `symbols`, disassembles every function.
detail::Disassembly run_nvdisasm(const Image& cubin, std::span<const std::size_t> symbols,
                                 bool by_ptx_line) {
  const detail::ImageState& state = *detail::Access::state(cubin);
  const support::MemoryFile input(cubin.content().substr(0, state.code_bytes));
  std::vector<std::string> flags{"--print-code", input.path()};
  if (state.has_line_info || by_ptx_line)
    flags.emplace_back(by_ptx_line ? "--print-line-info-ptx" : "--print-line-info-inline");
  if (!symbols.empty()) {
    const auto decimal = [](std::size_t index) { return std::to_string(index); };
    flags.push_back("--cuda-function-index=" + support::join(symbols, ",", decimal));
  }
  const std::string output = support::run_program(nvdisasm_path(), flags, {&input});
  detail::Disassembly functions = detail::parse_disassembly(output);
  if (!functions.empty()) return functions;
  throw Error(ErrorKind::no_compiler,
              support::format("{} cannot read {}: {}", nvdisasm_path().string(), cubin.name(),
                              support::excerpt(support::trim(output), 400)));
}

}  // namespace

const CompilerInfo& nvdisasm_info() {
  return support::singleton([] {
    return CompilerInfo{"nvdisasm", detail::version_of(nvdisasm_path()), nvdisasm_path()};
  });
}

detail::Disassembly detail::parse_disassembly(std::string_view text) {
  Disassembly kernels;
  std::vector<ListingLine>* listing = nullptr;
  std::vector<Origin> frames;
  std::vector<std::string_view> labels;
  Origin origin;
  while (!text.empty()) {
    std::string_view line = support::trim(support::take_until(text, '\n'));
    if (line.ends_with(':') && support::consume(line, ".text.")) {
      listing = &kernels[std::string(line.substr(0, line.size() - 1))];
      origin = {};
      labels.clear();
    } else if (support::consume(line, "//## File \"")) {
      frames.push_back(read_frame(line));
    } else if (line.ends_with(':')) {
      labels.push_back(line);
    } else if (listing != nullptr && support::consume(line, "/*")) {
      auto instruction = read_instruction(line);
      if (!instruction) continue;
      if (!frames.empty()) origin = own_frame(frames);
      instruction->origin = origin;
      for (const auto label : labels)
        listing->push_back({instruction->position, std::string(label), origin});
      listing->push_back(std::move(*instruction));
      frames.clear();
      labels.clear();
    }
  }
  for (auto& [symbol, lines] : kernels) remove_unused_labels(lines);
  return kernels;
}

detail::Disassembly detail::disassemble(const Image& cubin, std::span<const std::size_t> symbols,
                                        const std::optional<std::string>& ptx_name) {
  if (symbols.size() == cubin.kernels().size()) symbols = {};
  Disassembly functions = run_nvdisasm(cubin, symbols, ptx_name.has_value());
  const auto has_separate_callee = [](const auto& function) {
    return std::ranges::any_of(function.second,
                               [](const auto& line) { return !separate_callee(line).empty(); });
  };
  if (!symbols.empty() && std::ranges::any_of(functions, has_separate_callee))
    functions = run_nvdisasm(cubin, {}, ptx_name.has_value());

  Disassembly kernels;
  for (const Signature& kernel : cubin.kernels()) {
    if (!functions.contains(kernel.name)) continue;
    for (ListingLine& line : kernels[kernel.name] = with_callees(kernel.name, functions)) {
      if (ptx_name && line.origin.line != 0) line.origin.file = *ptx_name;
    }
  }
  return kernels;
}

}  // namespace ptxrt
