// NVIDIA's disassembler. ptxrt decodes no machine code itself.
#pragma once

#include <map>
#include <span>

#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt::detail {

/// The machine code of each kernel, by its symbol.
using Disassembly = std::map<std::string, std::vector<ListingLine>, std::less<>>;

/// Disassembles the kernels at these indexes of a cubin's symbol table, each followed by the
/// functions that it calls. With `ptx_name`, origins are lines of that PTX instead of its source.
/// Throws an Error of kind no_compiler on failure.
Disassembly disassemble(const Image& cubin, std::span<const std::size_t> symbols,
                        const std::optional<std::string>& ptx_name);

/// Parses what `nvdisasm --print-code` prints, with or without line information.
Disassembly parse_disassembly(std::string_view text);

}  // namespace ptxrt::detail
