#include "base/options.hpp"

namespace ptxrt::python {

LoadOptions take_load_options(Keywords& keywords) {
  LoadOptions options;
  keywords.take("threads_per_block", options.threads_per_block)
      .take("max_threads_per_block", options.max_threads_per_block)
      .take("min_blocks_per_sm", options.min_blocks_per_sm)
      .take("max_registers", options.max_registers)
      .take("optimization_level", options.optimization_level)
      .take("target", options.target)
      .choose("load_cache", options.load_cache,
              {{"l1_and_l2", LoadCache::l1_and_l2},
               {"l2_only", LoadCache::l2_only},
               {"none", LoadCache::none}})
      .take("line_info", options.line_info)
      .take("debug_info", options.debug_info)
      .take("force_compile", options.force_compile);
  return options;
}

CompileOptions take_compile_options(Keywords& keywords) {
  // No compiler checks a Python caller's pointer types, so the second compile is worth its time.
  CompileOptions options{.extern_c_types = true};
  Variant defines;
  keywords.take("arch", options.arch)
      .take("defines", defines)
      .take("include_dirs", options.include_dirs)
      .take("names", options.names)
      .take("line_info", options.line_info)
      .take("debug_info", options.debug_info)
      .take("relocatable", options.relocatable)
      .take("flags", options.flags)
      .take("cache", options.cache)
      .take("extern_c_types", options.extern_c_types)
      .choose("compiler", options.compiler,
              {{"nvrtc", Compiler::nvrtc}, {"nvcc", Compiler::nvcc}, {"auto", Compiler::automatic}})
      .take("nvcc_flags", options.nvcc_flags);
  options.defines.insert(defines.values().begin(), defines.values().end());
  return options;
}

LoadOptions load_options_in(const nb::dict& options) {
  Keywords keywords("jit", options);
  const LoadOptions jit = take_load_options(keywords);
  keywords.finish();
  return jit;
}

LoadOptions take_jit(Keywords& keywords) {
  nb::dict options;
  keywords.take("jit", options);
  return load_options_in(options);
}

CompileOptions take_nested_compile(Keywords& outer) {
  nb::dict given;
  outer.take("compile", given);
  Keywords keywords("compile", given);
  CompileOptions options = take_compile_options(keywords);
  keywords.finish();
  return options;
}

}  // namespace ptxrt::python
