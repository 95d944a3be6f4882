// inspect() and check().
#include "api/bindings.hpp"
#include "base/interrupt.hpp"
#include "base/options.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

std::vector<std::string_view> limit_names(const Occupancy& occupancy) {
  std::vector<std::string_view> names;
  for (const OccupancyLimit limit : occupancy.limited_by) names.push_back(to_string(limit));
  return names;
}

void bind_kernel_inspection(nb::module_& module) {
  Record<Occupancy>(module, "Occupancy", "A kernel's theoretical occupancy at one block size.")
      .field("threads_per_block", &Occupancy::threads_per_block)
      .field("blocks_per_sm", &Occupancy::blocks_per_sm)
      .field("fraction", &Occupancy::fraction, "Resident warps over the SM's maximum.")
      .type()
      .def_prop_ro("limited_by", &limit_names);
  Record<Spill>(module, "Spill", "The spill instructions of one line of source.")
      .field("origin", &Spill::origin)
      .field("stores", &Spill::stores)
      .field("loads", &Spill::loads);
  Record<ListingLine>(module, "ListingLine", "A line of PTX, or an instruction of SASS.")
      .field("position", &ListingLine::position, "The line of PTX, or the offset in bytes.")
      .field("text", &ListingLine::text)
      .field("origin", &ListingLine::origin)
      .field("is_spill", &ListingLine::is_spill);
  Record<KernelInspection>(module, "KernelInspection", "What inspect() found out about a kernel.")
      .field("signature", &KernelInspection::signature)
      .field("resources", &KernelInspection::resources)
      .field("occupancy", &KernelInspection::occupancy, "For each block size in whole warps.")
      .field("origin", &KernelInspection::origin)
      .field("spills", &KernelInspection::spills)
      .field("ptx", &KernelInspection::ptx, "Needs listings=True.")
      .field("sass", &KernelInspection::sass, "Needs listings=True.");
}

/// The options that inspect() and check() share.
template <class Options>
Options take_analysis_options(Keywords& keywords) {
  Options options{.jit = take_jit(keywords)};
  keywords.take("arch", options.arch)
      .take("driver", options.driver)
      .take("kernels", options.kernels)
      .take("dynamic_shared_bytes", options.dynamic_shared_bytes)
      .take("cache", options.cache);
  return options;
}

Inspection inspect_code(const Code& code, const nb::kwargs& given) {
  Keywords keywords("inspect()", given);
  const CompileOptions compile = take_nested_compile(keywords);
  auto options = take_analysis_options<InspectOptions>(keywords);
  keywords.take("signatures_only", options.signatures_only)
      .choose("spills", options.spills,
              {{"none", SpillTrace::none},
               {"with_line_info", SpillTrace::with_line_info},
               {"all", SpillTrace::all}})
      .take("listings", options.listings)
      .take("every_image", options.every_image)
      .finish();
  return abandonable([=] {
    const auto* source = std::get_if<Source>(&code);
    return source != nullptr ? inspect(*source, compile, options)
                             : inspect(std::get<Image>(code), options);
  });
}

CheckResult check_code(const Code& code, const nb::kwargs& given) {
  Keywords keywords("check()", given);
  const CompileOptions compile = take_nested_compile(keywords);
  auto options = take_analysis_options<CheckOptions>(keywords);
  keywords.take("max_registers", options.max_registers)
      .take("no_spills", options.no_spills)
      .take("max_stack_bytes", options.max_stack_bytes)
      .take("max_shared_bytes", options.max_shared_bytes)
      .take("min_occupancy", options.min_occupancy)
      .take("threads_per_block", options.threads_per_block)
      .finish();
  return abandonable([=] {
    const auto* source = std::get_if<Source>(&code);
    return source != nullptr ? check(*source, compile, options)
                             : check(std::get<Image>(code), options);
  });
}

}  // namespace

void bind_inspection(nb::module_& module) {
  bind_kernel_inspection(module);
  Record<ImageInspection>(module, "ImageInspection", "One of the images in an inspected file.")
      .field("entry", &ImageInspection::entry)
      .field("selected", &ImageInspection::selected, "Whether a driver would load it.")
      .field("kernels", &ImageInspection::kernels);
  Record<Inspection>(module, "Inspection", "The result of inspect().")
      .field("image", &Inspection::image, "For a source, its PTX.")
      .field("arch", &Inspection::arch, "The architecture that the figures are for.")
      .field("driver_needed", &Inspection::driver_needed, "The oldest driver that loads it.")
      .field("figures_from", &Inspection::figures_from, "Such as 'ptxas 13.0'.")
      .field("kernels", &Inspection::kernels)
      .field("diagnostics", &Inspection::diagnostics)
      .field("headers", &Inspection::headers)
      .field("images", &Inspection::images)
      .field("variables", &Inspection::variables)
      .field("undefined", &Inspection::undefined, "The symbols that must be linked in.")
      .html("inspection_html")
      .type()
      .def("__str__", display("inspection_text"))
      .def(
          "to_html",
          [](const Inspection& self, const std::optional<Source>& source) {
            return to_html(self, source);
          },
          "source"_a = nb::none(), "A whole page, with occupancy curves and annotated code.");
  Record<CheckResult>(module, "CheckResult", "The result of check(), which is true if it passed.")
      .field("ok", &CheckResult::ok)
      .field("inspection", &CheckResult::inspection)
      .html("check_html")
      .type()
      .def_prop_ro(
          "diagnostics", [](const CheckResult& self) { return self.inspection.diagnostics; },
          "Each reason for a failure, with a hint.")
      .def("__bool__", [](const CheckResult& self) { return self.ok; })
      .def("__str__", display("check_text"));

  module.def("inspect", &inspect_code,
             nb::sig("def inspect(code: Image | Source, /, "
                     "**options: typing.Unpack[ptxrt.options.InspectOptions]) -> Inspection"),
             "Lists kernels with their registers, spills and occupancy, without a device.");
  module.def("check", &check_code,
             nb::sig("def check(code: Image | Source, /, "
                     "**options: typing.Unpack[ptxrt.options.CheckOptions]) -> CheckResult"),
             "Checks that code loads on a given GPU and driver, within budgets, without a device.");
}

}  // namespace ptxrt::python
