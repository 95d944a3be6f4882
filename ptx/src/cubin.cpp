// A cubin is an ELF file. NVIDIA does not document the records in its .nv.info sections, so what
// they say about parameters is used only where it adds up.
#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <map>

#include "byte_reader.hpp"
#include "container/container.hpp"
#include "driver_functions.hpp"
#include "ptxrt/binary.hpp"
#include "ptxrt/ptx/outline.hpp"

namespace ptxrt {
namespace {

using support::format;

/// The last line of a cubin that has signatures appended. They are written as empty PTX kernels,
/// and start at the last "\0.version".
constexpr std::string_view signatures_end = "// ptxrt signatures 1\n";
constexpr std::string_view signatures_start{"\0.version", 9};

constexpr unsigned kernel_flag = 0x10;  // in a symbol's st_other
constexpr std::size_t max_name_bytes = 1U << 16U;

/// The types of record that ptxrt reads, each with the name that `cuobjdump -elf` prints.
enum Attribute : std::uint8_t {
  max_block = 0x05,        // EIATTR_MAX_THREADS
  arch_is_exact = 0x09,    // EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET, in .nv.compat
  required_block = 0x10,   // EIATTR_REQNTID
  stack_size = 0x12,       // EIATTR_MIN_STACK_SIZE
  parameter = 0x17,        // EIATTR_KPARAM_INFO
  parameters_size = 0x19,  // EIATTR_CBANK_PARAM_SIZE
  register_count = 0x2F,   // EIATTR_REGCOUNT
  toolkit_version = 0x37,  // EIATTR_CUDA_API_VERSION
  large_parameter = 0x45,  // EIATTR_KPARAM_INFO_V2
};

/// Calls `visit(attribute, value)` for each record. A short value sits in the record's header.
template <class Visit>
void for_each_record(const ByteReader& section, Visit visit) {
  constexpr std::uint8_t sized = 4;
  for (std::size_t at = 0; at < section.size(); at += 4) {
    const auto attribute = section.get<std::uint8_t>(at + 1);
    if (section.get<std::uint8_t>(at) == sized) {
      const ByteReader value = section.part(at + 4, section.get<std::uint16_t>(at + 2));
      visit(attribute, value);
      at += value.size();
    } else {
      visit(attribute, section.part(at + 2, 2));
    }
  }
}

void add_linkage(Cubin& cubin, const Elf64_Sym& symbol, const std::string& name) {
  if (ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) return;
  if (symbol.st_shndx != SHN_UNDEF)
    cubin.exported.push_back(name);
  else if (!ptx::is_driver_function(name))
    cubin.undefined.push_back(name);
}

class CubinReader {
 public:
  CubinReader(std::string_view bytes, const std::string& file)
      : file_(bytes, file, "cubin"), header_(file_.get<Elf64_Ehdr>(0)) {
    if (header_.e_ident[EI_CLASS] != ELFCLASS64) file_.fail("it is not a 64-bit ELF file");
    static_cast<void>(file_.part(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr)));
    const ByteReader table = file_.part(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) {
      sections_.push_back(table.get<Elf64_Shdr>(at));
    }
    for (const auto& section : sections_) {
      by_name_[name(header_.e_shstrndx, section.sh_name)] = &section;
      if (section.sh_type < SHT_LOPROC) static_cast<void>(content(section));
    }
  }

  [[nodiscard]] Cubin read() const {
    Cubin cubin{.arch = arch(), .relocatable = header_.e_type == ET_REL, .size = file_.size()};
    cubin.has_line_info = find(".debug_line") != nullptr;
    const Elf64_Shdr* table = find(".symtab");
    if (table == nullptr) return cubin;

    const ByteReader symbols = content(*table);
    std::map<std::size_t, KernelResources> resources;  // by symbol number
    for (std::size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = symbols.get<Elf64_Sym>(i * sizeof(Elf64_Sym));
      const std::string symbol_name(name(table->sh_link, symbol.st_name));
      const auto type = ELF64_ST_TYPE(symbol.st_info);
      if (cubin.relocatable) add_linkage(cubin, symbol, symbol_name);
      if (symbol.st_shndx == SHN_UNDEF) continue;
      if (type == STT_FUNC && (symbol.st_other & kernel_flag) != 0) {
        cubin.kernels.push_back(signature(symbol_name));
        cubin.kernel_symbols.push_back(i);
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) cubin.static_kernels.push_back(symbol_name);
        if (!cubin.toolkit) cubin.toolkit = toolkit(symbol_name);
        resources[i] = {.name = symbol_name,
                        .shared_bytes = shared_bytes(symbol_name),
                        .estimate = cubin.relocatable};
      } else if (type != STT_SECTION && symbol.st_shndx < sections_.size()) {
        const auto home = name(header_.e_shstrndx, sections_[symbol.st_shndx].sh_name);
        const bool constant = home == ".nv.constant3";
        if (constant || home.starts_with(".nv.global")) {
          cubin.variables.push_back({symbol_name, symbol.st_size, constant});
        }
      }
    }
    add_usage(resources);
    for (auto& [number, kernel] : resources) {
      // Spills go to the stack, so no stack means no spills. A cubin says no more about them.
      if (kernel.stack_bytes == 0) kernel.spill_bytes = kernel.spill_load_bytes = 0;
      cubin.resources.push_back(std::move(kernel));
    }
    return cubin;
  }

  /// With line information, ptxas keeps its input: a section for each PTX file, with a NUL after
  /// each line.
  [[nodiscard]] std::vector<std::string> ptx_files() const {
    std::vector<std::string> files;
    for (const auto& section : sections_) {
      if (!name(header_.e_shstrndx, section.sh_name).starts_with(".nv_debug_ptx_txt")) continue;
      std::string& text = files.emplace_back(content(section).text());
      std::ranges::replace(text, '\0', '\n');
    }
    return files;
  }

 private:
  [[nodiscard]] ByteReader content(const Elf64_Shdr& section) const {
    return section.sh_type == SHT_NOBITS ? file_.part(0, 0)
                                         : file_.part(section.sh_offset, section.sh_size);
  }

  [[nodiscard]] std::string_view name(std::size_t table, std::size_t offset) const {
    if (table >= sections_.size()) file_.fail("its table of names is missing");
    const auto found = content(sections_[table]).c_string(offset);
    if (found.size() > max_name_bytes) file_.fail("a name is longer than 64 KiB");
    return found;
  }

  [[nodiscard]] const Elf64_Shdr* find(std::string_view section) const {
    const auto found = by_name_.find(section);
    return found == by_name_.end() ? nullptr : found->second;
  }

  template <class Visit>
  void for_each_record_in(std::string_view section, Visit visit) const {
    if (const Elf64_Shdr* found = find(section)) for_each_record(content(*found), visit);
  }

  [[nodiscard]] Arch arch() const {
    const bool since_cuda_13 = header_.e_ident[EI_ABIVERSION] >= 8;
    const auto number = static_cast<int>((header_.e_flags >> (since_cuda_13 ? 8U : 0U)) & 0xFFU);
    bool exact = (header_.e_flags & (since_cuda_13 ? 0x8U : 0x800U)) != 0;
    for_each_record_in(".nv.compat", [&](std::uint8_t attribute, const ByteReader& value) {
      if (attribute == arch_is_exact) exact = value.get<std::uint8_t>(0) != 0;
    });
    return {number, exact ? Arch::Scope::exact : Arch::Scope::onward};
  }

  [[nodiscard]] std::optional<Version> toolkit(const std::string& kernel) const {
    std::optional<Version> version;
    for_each_record_in(".nv.info." + kernel, [&](std::uint8_t attribute, const ByteReader& value) {
      if (attribute != toolkit_version) return;
      version = {value.get<std::uint16_t>(0) / 10, value.get<std::uint16_t>(0) % 10};
    });
    return version;
  }

  /// A kernel's static shared memory. From sm_90 on, a linked kernel's section also counts 1 KiB
  /// that the system reserves.
  [[nodiscard]] std::size_t shared_bytes(const std::string& kernel) const {
    const Elf64_Shdr* section = find(".nv.shared." + kernel);
    if (section == nullptr) return 0;
    const bool reserves = header_.e_type != ET_REL && arch().number >= 90;
    return section->sh_size - std::min<std::size_t>(section->sh_size, reserves ? 1024 : 0);
  }

  void add_usage(std::map<std::size_t, KernelResources>& resources) const {
    for_each_record_in(".nv.info", [&](std::uint8_t attribute, const ByteReader& value) {
      if (attribute != register_count && attribute != stack_size) return;
      const auto kernel = resources.find(value.get<std::uint32_t>(0));
      if (kernel == resources.end()) return;
      auto& figure =
          attribute == stack_size ? kernel->second.stack_bytes : kernel->second.registers;
      // A linker writes all ones for a stack that recursion leaves without a bound.
      if (const auto stated = value.get<std::uint32_t>(4); stated != UINT32_MAX) figure = stated;
    });
  }

  [[nodiscard]] Signature signature(const std::string& kernel) const {
    std::map<std::size_t, std::size_t> sizes;  // by ordinal
    std::size_t end = 0;
    std::size_t stated_end = 0;
    std::optional<std::array<unsigned, 3>> required;
    std::optional<std::array<unsigned, 3>> most;
    for_each_record_in(".nv.info." + kernel, [&](std::uint8_t attribute, const ByteReader& value) {
      if (attribute == parameter || attribute == large_parameter) {
        const auto word = value.get<std::uint32_t>(8);
        const std::size_t size = attribute == parameter ? word >> 18U : word & 0xFFFFU;
        sizes[value.get<std::uint16_t>(4)] = size;
        end = std::max(end, value.get<std::uint16_t>(6) + size);
      }
      if (attribute == parameters_size) stated_end = value.get<std::uint16_t>(0);
      if (attribute == required_block) required = value.get<std::array<unsigned, 3>>(0);
      if (attribute == max_block) most = value.get<std::array<unsigned, 3>>(0);
    });

    std::vector<std::size_t> in_order;
    for (const auto& [ordinal, size] : sizes) {
      if (ordinal == in_order.size()) in_order.push_back(size);
    }
    const bool adds_up = find(".nv.info." + kernel) != nullptr && end == stated_end &&
                         in_order.size() == sizes.size();
    Signature found = adds_up ? make_signature(kernel, in_order) : unknown_signature(kernel);
    found.required_block = required;
    if (most) found.max_threads = std::size_t{(*most)[0]} * (*most)[1] * (*most)[2];
    return found;
  }

  ByteReader file_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  std::map<std::string_view, const Elf64_Shdr*> by_name_;
};

std::string declaration(const Parameter& parameter) {
  const auto bracket = std::min(parameter.type.find('['), parameter.type.size());
  return format(".param .align {} .{} {}{}{}", parameter.alignment,
                parameter.type.substr(0, bracket),
                parameter.kind == ParameterKind::pointer ? ".ptr " : "", parameter.name,
                parameter.type.substr(bracket));
}

}  // namespace

std::string with_signatures(std::string cubin, const std::vector<Signature>& signatures) {
  cubin.append(signatures_start).append(" 8.0\n");
  for (const auto& signature : signatures) {
    if (!signature.known) continue;
    cubin += format(".entry {}({}) {{}}\n", signature.name,
                    support::join(signature.parameters, ", ", declaration));
  }
  return cubin.append(signatures_end);
}

std::vector<std::string> container::ptx_in_cubin(std::string_view bytes, const std::string& file) {
  return CubinReader(bytes, file).ptx_files();
}

std::size_t container::cubin_size(const char* cubin) {
  Elf64_Ehdr header;
  std::memcpy(&header, cubin, sizeof header);
  std::size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                              header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    std::memcpy(&section, cubin + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC)
      size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

Cubin read_cubin(std::string_view bytes, const std::string& file) {
  // A fatbin pads its images with zeros.
  const std::string_view unpadded = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  const auto end =
      unpadded.ends_with(signatures_end) ? bytes.rfind(signatures_start) : bytes.size();
  Cubin cubin = CubinReader(bytes.substr(0, end), file).read();
  if (cubin.size == bytes.size()) return cubin;

  std::map<std::string, Signature> kept;
  for (auto& signature : ptx::signatures(ptx::parse_outline(unpadded.substr(end + 1), file))) {
    kept.emplace(signature.name, signature);
  }
  for (auto& kernel : cubin.kernels) {
    if (const auto found = kept.find(kernel.name); found != kept.end()) {
      kernel.parameters = found->second.parameters;
      kernel.known = found->second.known;
    }
  }
  return cubin;
}

}  // namespace ptxrt
