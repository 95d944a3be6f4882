#include "compile/recipe.hpp"

#include "cache/archive.hpp"
#include "compile/code_digest.hpp"
#include "compile/machine_code.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

CompileOptions options_of(const Recipe& recipe) {
  CompileOptions options{.arch = recipe.target};
  options.include_dirs = recipe.include_dirs;
  options.defines = recipe.defines;
  options.flags = recipe.flags;
  return options;
}

}  // namespace

std::string write_recipe(const Recipe& recipe) {
  return cache::to_bytes(recipe.source, recipe.include_dirs, recipe.defines, recipe.flags,
                         recipe.target, recipe.cubin_for,
                         code_digest(Source::read(recipe.source), options_of(recipe)));
}

Image follow_recipe(std::string_view bytes) {
  Recipe recipe;
  std::string digest;
  cache::Reader read(bytes);
  read(recipe.source, recipe.include_dirs, recipe.defines, recipe.flags, recipe.target,
       recipe.cubin_for, digest);

  const auto refuse = [&](std::string_view problem) {
    return InputError(recipe.source.string(), 0,
                      support::format("this build compiles the kernel at its first use, but {}\n  "
                                      "build again; `cmake --build` embeds every kernel",
                                      problem));
  };
  std::error_code ignored;
  if (!std::filesystem::exists(recipe.source, ignored)) throw refuse("its source is gone");
  const Source source = Source::read(recipe.source);
  const CompileOptions options = options_of(recipe);
  if (code_digest(source, options) != digest) throw refuse("its source or a header has changed");

  try {
    const Image ptx = compile(source, options).image;
    return recipe.cubin_for ? machine_code(source, options, ptx, *recipe.cubin_for) : ptx;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    throw Error(error.kind(), support::format("{}\n  this build compiles {} at its first use; "
                                              "`cmake --build` embeds every kernel",
                                              error.summary(), recipe.source.filename().string()));
  }
}

}  // namespace ptxrt::detail
