// ptxrt::ptx: device code as data.
#pragma once

#include <ptxrt/names.hpp>
#include <ptxrt/ptx/compatibility.hpp>
#include <ptxrt/ptx/text.hpp>

#include "common.hpp"

TEST(Code, ArchitecturesAndVersions) {
  const Arch hopper("sm_90a");
  CHECK(hopper.number == 90 && hopper.scope == Arch::Scope::exact && Arch().number == 0);
  CHECK(Arch::parse("compute_100f") == Arch(100, Arch::Scope::family) && !Arch::parse("hopper"));
  CHECK(Arch(std::string_view("8.0")) == Arch(80, Arch::Scope::onward) && Arch(80) < hopper);
  CHECK(Arch(80).ptx_runs_on(90) && !Arch(80).cubin_runs_on(90) && !hopper.ptx_runs_on(100));
  CHECK(to_string(hopper) == "sm_90a" && printed(hopper) == "sm_90a");

  const Version version{.major = 12, .minor = 4};
  CHECK(Version::parse("12.4") == version && version < Version{13, 0});
  CHECK(to_string(version) == "12.4" && printed(version) == "12.4" && !library_version().empty());
}

TEST(Code, Errors) {
  using enum ErrorKind;
  CHECK(names_of({usage, input, not_found, launch, compile, load, fault, out_of_memory, no_device,
                  no_compiler, unsupported, driver}) ==
        "usage input not_found launch compile load fault out_of_memory no_device no_compiler "
        "unsupported driver");
  CHECK(names_of({Severity::note, Severity::warning, Severity::error}) == "note warning error");

  const Diagnostic diagnostic{.severity = Severity::error,
                              .file = "k.ptx",
                              .line = 3,
                              .column = 2,
                              .message = "bad",
                              .hint = "mend it",
                              .excerpt = " frob;",
                              .origin = Origin{.file = "k.cu", .line = 1},
                              .count = 1};
  CHECK(has(to_string(diagnostic, false), "k.ptx:3") && has(printed(diagnostic), "mend it"));
  const Error error(load, "no", {diagnostic});
  const std::runtime_error& base = error;
  CHECK(error.kind() == load && error.summary() == "no" && has(base.what(), "bad"));
  CHECK(error.diagnostics().at(0) == diagnostic && has_errors(error.diagnostics()));

  const InputError file("a.csv", 4, "short", 2);
  CHECK(file.file() == "a.csv" && file.line() == 4 && file.column() == 2);
  CHECK(file.problem() == "short" && file.kind() == input);
  CHECK(NameError("no", {"k"}).candidates().at(0) == "k");
  CHECK(DriverError(driver, "no", 218, {}).code() == 218);
  CHECK(driver_error_name(218) == "CUDA_ERROR_INVALID_PTX");
  CHECK(LaunchError("no", "k", 2).argument() == 2U && ArgumentError("no", "k").kernel() == "k");
  CHECK(CompileError("no", {.name = "k.cu"}).report().name == "k.cu");
  CHECK(LoadError("no", 209, {.name = "k.ptx"}).report().name == "k.ptx");
}

TEST(Code, NamesAndSignatures) {
  const std::vector<std::string> symbols{"_ZN2ns1kILi16EEEvPf", "other"};
  const std::string name = demangle(symbols[0]);
  CHECK(name == "void ns::k<16>(float*)" && qualified_name(name) == "ns::k<16>");
  CHECK(plain_name(name) == "k" && parameter_types(name).at(0) == "float*");
  CHECK(resolve_name("k", symbols, "the file", "kernel") == symbols[0]);

  using enum ParameterKind;
  CHECK(names_of({unknown, integer, signed_integer, unsigned_integer, floating, pointer}) ==
        "unknown integer signed_integer unsigned_integer floating pointer");
  const Parameter parameter{
      .name = "n", .type = "u32", .size = 4, .alignment = 4, .kind = integer, .cxx_type = ""};
  Signature signature{.name = "k",
                      .demangled = "k",
                      .parameters = {parameter},
                      .known = true,
                      .required_block = std::nullopt,
                      .max_threads = std::nullopt};
  CHECK(signature == make_signature("k", std::vector{parameter}) &&
        to_string(signature) == "k(u32)");
  apply_cxx_types(signature, "k(int)");
  CHECK(signature.parameters[0].kind == signed_integer && !unknown_signature("k").known);
  CHECK(make_signature(symbols[0], std::vector<std::size_t>{8}).parameters[0].kind == pointer);
}

TEST(Code, CompilerLogs) {
  const auto [diagnostics, kernels] = parse_compiler_log(
      "ptxas application ptx input, line 7; error   : Unknown symbol 'x'\n"
      "ptxas info    : Compiling entry function 'k' for 'sm_80'\n"
      "ptxas info    : Used 10 registers, 1024 bytes smem\n",
      "k.ptx");
  CHECK(diagnostics.at(0).file == "k.ptx" && diagnostics[0].line == 7);
  CHECK(kernels.at(0).registers == 10U && kernels[0].shared_bytes == 1024U);
  CHECK(CompilerLog{.diagnostics = {}, .kernels = kernels}.kernels == kernels);

  const KernelResources resources{.name = "k",
                                  .registers = 64,
                                  .spill_bytes = 0,
                                  .spill_load_bytes = 0,
                                  .stack_bytes = 0,
                                  .shared_bytes = 0,
                                  .constant_bytes = 0,
                                  .barriers = 0,
                                  .estimate = false};
  CHECK(has(describe_usage(resources), "64 registers") && has(to_string(resources), "k: "));
  const Occupancy half = occupancy(resources, 80, 256, 0).value();
  CHECK(half.threads_per_block == 256 && half.blocks_per_sm == 4 && half.fraction == 0.5);
  CHECK(half.limited_by == std::vector{OccupancyLimit::registers});
  using enum OccupancyLimit;
  CHECK(names_of({warps, registers, shared_memory, blocks, barriers}) ==
        "warps registers shared_memory blocks barriers");
}

TEST(Code, TheOutlineOfPtx) {
  const std::string text = ptx::clean(
      ".version 8.4\r\n.target sm_90\r\n.address_size 64\r\n.file 1 \"k.cu\"\r\n"
      ".extern .func missing();\r\n.global .u32 counter;\r\n"
      ".visible .entry k(.param .f32 a) .reqntid 32 { call missing; }\r\n",
      "k.ptx");
  const ptx::Outline outline = ptx::parse_outline(text, "k.ptx");
  const ptx::Directive<Version> version = outline.version.value();
  CHECK(version.value == Version{8, 4} && version.line == 1 && outline.target->value == Arch(90));
  CHECK(outline.address_size->value == 64 && outline.files.at(1) == "k.cu");
  CHECK(outline.variables.size() == 1 && outline.skipped.empty() && ptx::max_nesting >= 1024);
  const ptx::UndefinedSymbol missing = outline.undefined.at(0);
  CHECK(missing.name == "missing" && missing.line == 7);
  const ptx::Routine& k = outline.routines.at(1);
  CHECK(k.name == "k" && k.line == 7 && k.is_kernel && k.linkage != outline.routines[0].linkage);
  CHECK(k.results.empty() && k.parameters.size() == 1 && k.parameters_known && !k.max_block);
  CHECK(k.required_block->at(0) == 32 && has(*k.body, "call") && k.body_line == 7);
  CHECK(to_string(ptx::signatures(outline).at(0)) == "k(f32)");

  auto found = ptx::obstacles(outline, "k.ptx", ptx::Platform{.gpu = 80, .driver = Version{12, 2}});
  ptx::annotate(found, "k.ptx", text, outline);
  CHECK(found.size() == 3 && found[0].excerpt == ".version 8.4");
  CHECK(ptx::obstacle({100, Version{12, 2}}) && !ptx::obstacle({90, Version{12, 2}}));
  CHECK(ptx::cuda_for_isa({8, 4}) == Version{12, 4} && ptx::newest_isa({12, 4}) == Version{8, 4});
  CHECK(ptx::oldest_isa(80) == Version{7, 0} && ptx::cuda_for_branch(550) == Version{12, 4});
  CHECK(has(ptx::describe_driver({12, 4}), "r550"));
}

TEST(Code, Images) {
  using enum ImageKind;
  CHECK(names_of({ptx, cubin, fatbin, lto_ir, object, library}) ==
        "ptx cubin fatbin lto_ir object library");
  const Image image = Image::read("saxpy.ptx");
  const std::string text(image.content());
  CHECK(image.kind() == ptx && identify(text) == ptx && image.name() == "saxpy.ptx");
  CHECK(image.target() && image.isa_version() && image.outline()->routines.size() == 1);
  CHECK(image.kernels().size() == 1 && image.kernel("saxpy").parameters.size() == 4);
  CHECK(image.variables().empty() && image.undefined().empty() && image.lowered_names().empty());
  CHECK(Image::from_string(text, "a").name() == "a" && text.size() < Image::max_bytes);
  CHECK(Image::from_bytes(std::as_bytes(std::span(text)), "b").content() == text);
  CHECK(Image::from_bytes(std::vector<unsigned char>(text.begin(), text.end())).content() == text);
  const Scratch scratch;
  image.write(scratch.path / "copy.ptx");
  CHECK(text_of(scratch.path / "copy.ptx") == text);
  CHECK(thrown_by<InputError>([] { Image::read("absent.ptx"); }).file() == "absent.ptx");

  const std::vector<FatbinEntry> entries = read_fatbin(text_of("fill.fatbin"), "fill.fatbin");
  CHECK(entries.at(0).kind == cubin && entries[0].arch == Arch(80));
}
