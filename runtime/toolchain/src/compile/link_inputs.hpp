// What a link will take from its inputs, and the faults in them that nvJitLink passes over.
#pragma once

#include <span>

#include "ptxrt/diagnostic.hpp"
#include "ptxrt/image.hpp"

namespace ptxrt::detail {

/// Throws an InputError for an input whose device code is linked already, or if no input has any.
void require_linkable(std::span<const Image> inputs);

/// Whether a container has code that can be linked for `arch`. Other images always count as such.
bool has_code_for(const Image& input, Arch arch);

/// Whether an input is LTO-IR, or holds some.
bool has_lto_ir(const Image& input);

/// The PTX and cubins that a link for `arch` takes. Unlike a host's linker, it takes every member
/// of an archive. Throws an InputError if an input has no code for `arch`.
std::vector<Image> link_units(std::span<const Image> inputs, Arch arch);

/// Error lines for symbols that two units define. nvJitLink only prints those on stderr, and then
/// reports success.
std::string multiple_definitions(std::span<const Image> units);

/// Error lines for symbols that no unit defines. Older versions of nvJitLink fail for those, but
/// leave them out of the log.
std::string undefined_references(std::span<const Image> units);

/// Where a function is undefined but a unit defines it with other parameters, names both in the
/// hint.
void hint_at_overloads(std::vector<Diagnostic>& diagnostics, std::span<const Image> units);

/// A warning for each member of an archive that a link cannot take.
std::vector<Diagnostic> skipped_members(std::span<const Image> inputs);

}  // namespace ptxrt::detail
