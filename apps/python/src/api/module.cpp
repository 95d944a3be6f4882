#include "api/bindings.hpp"

NB_MODULE(_core, module) {
  using namespace ptxrt::python;
  // Objects that a callback or queued work still holds at exit are no leak worth a warning.
  nb::set_leak_warnings(false);
  module.doc() = "The compiled part of ptxrt. Import its names from ptxrt.";
  module.attr("_version") = nb::cast(ptxrt::library_version());

  bind_errors();
  bind_reports(module);
  bind_images(module);
  bind_compilers(module);
  bind_inspection(module);
  bind_devices(module);
  auto context = bind_context(module);
  bind_streams(module, context);
  bind_buffers(module, context);
  bind_kernels(module, context);
  bind_graphs(module, context);
  bind_tuning(module);
  bind_families(module);
  bind_blas(module);
  bind_eager_torch(module);
  bind_lapack(module);
}
