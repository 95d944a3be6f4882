// Loading modules from any image, and the linker, which only gathers PTX for a later load.
#include "api/modules.hpp"

#include "libcuda/bodies.hpp"
#include "libcuda/images.hpp"

namespace ptxrt::emulator {
namespace {

struct Link {
  JitOptions options;  ///< It points into the caller's arrays, which must outlive the link.
  PtxFiles files{};
  std::string image{};
};

HandleTable<CUlinkState, Link>& all_links() {
  return support::singleton([] { return HandleTable<CUlinkState, Link>("link"); });
}

void add_to_link(CUlinkState handle, CUjitInputType type, std::string_view bytes,
                 const std::string& name) {
  Link& link = all_links().at(handle);
  require_valid(type < CU_JIT_NUM_INPUT_TYPES, "there is no such type of input");
  // The device runtime serves dynamic parallelism, which the emulator lacks. Some programs add it
  // to every link.
  if (type == CU_JIT_INPUT_LIBRARY && name.ends_with("libcudadevrt.a")) return;
  link.options.report_on([&] {
    std::ranges::move(ptx_to_link(bytes, name).texts, std::back_inserter(link.files.texts));
  });
}

}  // namespace

void libcuda::module_load(CUmodule* module, const void* image, unsigned option_count,
                          CUjit_option* keys, void** values) {
  CUmodule& loaded = deref(module);
  PtxFiles files;
  loaded = load_module({option_count, keys, values}, [&] {
    files = ptx_to_load(image);
    return files.inputs();
  });
}

void api::module_load_data(CUmodule* module, const void* image) {
  libcuda::module_load(module, image, 0, nullptr, nullptr);
}

void api::module_load_fatbin(CUmodule* module, const void* image) {
  module_load_data(module, image);
}

void api::module_load_file(CUmodule* module, const char* path) {
  CUmodule& loaded = deref(module);
  const PtxFiles files = ptx_to_load(read_image_file(path), path);
  loaded = load_module({0, nullptr, nullptr}, [&] { return files.inputs(); });
}

/// A library is loaded into a context at its first use there.
void api::module_loading_mode(CUmoduleLoadingMode* mode) { deref(mode) = CU_MODULE_LAZY_LOADING; }

void api::link_create(unsigned option_count, CUjit_option* keys, void** values, CUlinkState* link) {
  const LockedContext context;
  CUlinkState& created = deref(link);
  created = all_links().add(Link{{option_count, keys, values}});
}

void api::link_add_data(CUlinkState link, CUjitInputType type, void* data, std::size_t bytes,
                        const char* name, unsigned /*option_count*/, CUjit_option* /*keys*/,
                        void** /*values*/) {
  add_to_link(link, type, {&deref(static_cast<const char*>(data)), bytes},
              name != nullptr ? name : "the input");
}

void api::link_add_file(CUlinkState link, CUjitInputType type, const char* path,
                        unsigned /*option_count*/, CUjit_option* /*keys*/, void** /*values*/) {
  const std::string bytes = read_image_file(path);
  add_to_link(link, type, bytes, path);
}

/// A trial load finds the errors that a driver's linker would.
void api::link_complete(CUlinkState handle, void** image, std::size_t* bytes) {
  Link& link = all_links().at(handle);
  void*& linked = deref(image);
  module_unload(load_module(link.options, [&] { return link.files.inputs(); }));
  link.image = link.files.as_linked_image();
  linked = link.image.data();
  if (bytes != nullptr) *bytes = link.image.size();
}

void api::link_destroy(CUlinkState link) { all_links().remove(link); }

}  // namespace ptxrt::emulator
