// Device code as data: images and sources.
#include "api/bindings.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void bind_source(nb::module_& module) {
  using Headers = std::map<std::string, std::string>;
  nb::class_<Source>(module, "Source", "A translation unit of CUDA C++.")
      .def(
          "__init__",
          [](Source* self, std::string text, std::string name,
             const std::optional<Headers>& headers) {
            new (self) Source{std::move(name), std::move(text), headers.value_or(Headers{})};
          },
          "text"_a, nb::kw_only(), "name"_a = "source.cu", "headers"_a = nb::none(),
          "`name` appears in diagnostics. `headers` maps a name in an #include line to its text.")
      .def_static("read", &Source::read, "path"_a, "Reads a source from a file.")
      .def_ro("text", &Source::text)
      .def_ro("name", &Source::name)
      .def_ro("headers", &Source::headers)
      .def("__repr__", [](const Source& self) { return format("<ptxrt.Source {}>", self.name); });
}

}  // namespace

void bind_images(nb::module_& module) {
  bind_source(module);
  Record<ImageEntry>(module, "ImageEntry", "An image in a fatbin or a host file.")
      .field("kind", &ImageEntry::kind, "'ptx', 'cubin' or 'lto_ir'.")
      .field("arch", &ImageEntry::arch)
      .field("isa", &ImageEntry::isa, "The .version of PTX.")
      .field("compression", &ImageEntry::compression, "'none', 'lz4' or 'zstd'.")
      .field("bytes", &ImageEntry::bytes, "The size after decompression.")
      .field("member", &ImageEntry::member, "The member of an archive that holds the image.")
      .field("fatbin", &ImageEntry::fatbin, "Which of the file's fatbins holds it, from 0.");

  nb::class_<Image>(module, "Image", "PTX, a cubin, a fatbin, or a host file that has fatbins.")
      .def(
          "__init__",
          [](Image* self, const std::variant<nb::bytes, std::string>& content, std::string name) {
            const auto* bytes = std::get_if<nb::bytes>(&content);
            new (self) Image(Image::from_string(bytes != nullptr
                                                    ? std::string(bytes->c_str(), bytes->size())
                                                    : std::get<std::string>(content),
                                                std::move(name)));
          },
          "content"_a, nb::kw_only(), "name"_a = "<memory>",
          "Copies PTX text or a binary from memory. `name` appears in reports and errors.")
      .def_static("read", &Image::read, "path"_a, Unlocked(), "Reads an image of any kind.")
      .def("write", &Image::write, "path"_a, Unlocked(), "Saves the content to a file.")
      .def("extract", &Image::extract, "index"_a, Unlocked(), "Decompresses one of `entries`.")
      .def_prop_ro("name", &Image::name)
      .def_prop_ro(
          "kind", [](const Image& self) { return to_string(self.kind()); },
          "Such as 'ptx', 'cubin', 'fatbin' or 'shared_library'.")
      .def_prop_ro(
          "content",
          [](const Image& self) { return nb::bytes(self.content().data(), self.content().size()); })
      .def_prop_ro("target", &Image::target, "The architecture of PTX or a cubin.")
      .def_prop_ro("isa_version", &Image::isa_version, "The .version of PTX.")
      .def_prop_ro("entries", &Image::entries, "The images in a container.")
      .def_prop_ro("kernels", &Image::kernels)
      .def_prop_ro("variables", &Image::variables)
      .def("__repr__", [](const Image& self) {
        return format("<ptxrt.Image {} ({})>", self.name(), to_string(self.kind()));
      });
}

}  // namespace ptxrt::python
