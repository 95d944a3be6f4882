// Compiling, assembling and linking, and their cache.
#include "api/bindings.hpp"
#include "base/interrupt.hpp"
#include "base/options.hpp"
#include "base/record.hpp"
#include "ptxrt/toolchain/toolkit_roots.hpp"

namespace ptxrt::python {
namespace {

void bind_cache(nb::module_& module) {
  using Path = std::filesystem::path;
  Record<CacheStats>(module, "CacheStats", "A cache's size on disk, and its use in this process.")
      .field("entries", &CacheStats::entries)
      .field("bytes", &CacheStats::bytes)
      .field("hits", &CacheStats::hits)
      .field("misses", &CacheStats::misses);
  nb::class_<Cache>(module, "Cache", "A cache of compiled code, in memory and on disk.")
      .def(
          "__init__",
          [](Cache* self, Path folder, std::vector<Path> roots, std::size_t max_bytes) {
            new (self) Cache({std::move(folder), std::move(roots), max_bytes});
          },
          "folder"_a, nb::kw_only(), "roots"_a = nb::tuple(),
          "max_bytes"_a = CacheOptions{}.max_bytes, "`roots` are read-only caches to search too.")
      .def_static("default", &default_cache, "The cache that the environment variables describe.")
      .def_static("in_memory", &Cache::in_memory, "A cache that never touches the disk.")
      .def_static("none", &Cache::none, "A cache that keeps nothing.")
      .def_prop_ro("stats", &Cache::stats)
      .def("clear", &Cache::clear, "Empties the cache in memory and in its folder.");
}

Compilation compile_source(const Source& source, const nb::kwargs& given) {
  Keywords keywords("compile()", given);
  CompileOptions options = take_compile_options(keywords);
  keywords
      .choose("output", options.output,
              {{"ptx", ImageKind::ptx}, {"cubin", ImageKind::cubin}, {"lto_ir", ImageKind::lto_ir}})
      .finish();
  return abandonable([=] { return compile(source, options); });
}

Compilation assemble_ptx(const Image& ptx, const nb::kwargs& given) {
  Keywords keywords("assemble()", given);
  AssembleOptions options{.jit = take_jit(keywords)};
  keywords.take("arch", options.arch).take("cache", options.cache).finish();
  return abandonable([=] { return assemble(ptx, options); });
}

Compilation link_images(const std::vector<Image>& inputs, const nb::kwargs& given) {
  Keywords keywords("link()", given);
  LinkOptions options{.jit = take_jit(keywords)};
  keywords.take("arch", options.arch)
      .take("name", options.name)
      .take("flags", options.flags)
      .take("cache", options.cache)
      .finish();
  return abandonable([=] { return link(inputs, options); });
}

}  // namespace

void bind_compilers(nb::module_& module) {
  bind_cache(module);
  Record<Compilation>(module, "Compilation", "A compiler's output and its report.")
      .field("image", &Compilation::image)
      .field("report", &Compilation::report);
  Record<CompilerInfo>(module, "CompilerInfo", "A compiler of the CUDA toolkit.")
      .field("name", &CompilerInfo::name)
      .field("version", &CompilerInfo::version)
      .field("path", &CompilerInfo::path)
      .field("architectures", &CompilerInfo::architectures)
      .printable();

  module.def("compile", &compile_source,
             nb::sig("def compile(source: Source, /, "
                     "**options: typing.Unpack[ptxrt.options.CompileOptions]) -> Compilation"),
             "Compiles CUDA C++ without a device. Raises CompileError.");
  module.def("assemble", &assemble_ptx,
             nb::sig("def assemble(ptx: Image, /, "
                     "**options: typing.Unpack[ptxrt.options.AssembleOptions]) -> Compilation"),
             "Assembles PTX into the cubin that the driver's JIT would make.");
  module.def("link", &link_images,
             nb::sig("def link(inputs: collections.abc.Sequence[Image], /, "
                     "**options: typing.Unpack[ptxrt.options.LinkOptions]) -> Compilation"),
             "Links images into one cubin. Compile each source with relocatable=True.");
  module.def("nvrtc_info", &nvrtc_info, nb::rv_policy::copy, "The NVRTC that compile() uses.");
  module.def("add_toolkit_root", &add_toolkit_root, "root"_a,
             "Adds a folder to search for NVIDIA's compilers, after the installed toolkits.");
}

}  // namespace ptxrt::python
