// The parts of the module ptxrt._core, each in the file of its name.
#pragma once

#include "base/casters.hpp"

namespace ptxrt::python {

void bind_errors();
void bind_reports(nb::module_& module);
void bind_images(nb::module_& module);
void bind_compilers(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_devices(nb::module_& module);
nb::class_<Context> bind_context(nb::module_& module);
void bind_streams(nb::module_& module, nb::class_<Context>& context);
void bind_buffers(nb::module_& module, nb::class_<Context>& context);
void bind_kernels(nb::module_& module, nb::class_<Context>& context);
void bind_graphs(nb::module_& module, nb::class_<Context>& context);
void bind_tuning(nb::module_& module);
void bind_families(nb::module_& module);
void bind_blas(nb::module_& module);
void bind_eager_torch(nb::module_& module);
void bind_lapack(nb::module_& module);

/// The annotation of a `stream=` argument, for nb::sig().
#define PTXRT_STREAM "stream: ptxrt.options.StreamLike | None = None"

}  // namespace ptxrt::python
