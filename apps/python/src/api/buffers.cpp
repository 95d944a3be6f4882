// Buffer: allocating, copying and reshaping, and exporting by DLPack.
#include "api/bindings.hpp"
#include "arrays/call.hpp"
#include "arrays/numpy.hpp"
#include "arrays/streams.hpp"

namespace ptxrt::python {
namespace {

using Sizes = std::vector<std::int64_t>;
using Shape = std::variant<std::int64_t, Sizes>;

Sizes sizes_of(const Shape& shape) {
  const auto* count = std::get_if<std::int64_t>(&shape);
  return count != nullptr ? Sizes{*count} : std::get<Sizes>(shape);
}

nb::tuple shape_of(const ShapedBuffer& self) { return nb::tuple(nb::cast(self.shape)); }

/// A NumPy array of this shape that takes no memory, by which NumPy checks shapes and indices.
nb::object outline(const Sizes& shape, nb::handle dtype) {
  return numpy("broadcast_to")(numpy("empty")(nb::tuple(), dtype), shape);
}

ShapedBuffer empty_buffer(const Context& context, const Shape& shape, nb::handle dtype) {
  const Sizes sizes = sizes_of(shape);
  const auto bytes = nb::cast<std::size_t>(outline(sizes, dtype).attr("nbytes"));
  View<std::byte> memory;
  {
    const nb::gil_scoped_release unlocked;
    memory = context.allocate<std::byte>(bytes);
  }
  ShapedBuffer buffer = buffer_over(context, std::move(memory), dtype);
  buffer.shape = sizes;
  return buffer;
}

/// The stream of a copy that the host waits for, once its earlier work is done.
Stream idle_stream(const Context& context, nb::handle stream) {
  Stream queue = stream.is_none() ? Stream{} : stream_from(context, stream);
  if (!Scope::is_capturing()) wait_for(stream.is_none() ? context.default_stream() : queue);
  return queue;
}

nb::object download_buffer(const ShapedBuffer& self, nb::handle stream) {
  nb::object host = numpy("empty")(self.shape, self.numpy_dtype);
  const std::span bytes = bytes_of(host);
  const Stream queue = idle_stream(self.context, stream);
  const nb::gil_scoped_release unlocked;
  self.memory.download(bytes, queue);
  return host;
}

void upload_into(const ShapedBuffer& self, nb::handle values, nb::handle stream) {
  const nb::object host = numpy("empty")(self.shape, self.numpy_dtype);
  numpy("copyto")(host, values);
  const std::span bytes = bytes_of(host);
  const Stream queue = idle_stream(self.context, stream);
  const nb::gil_scoped_release unlocked;
  self.memory.upload(bytes, queue);
}

ShapedBuffer upload_new(const Context& context, nb::handle values, nb::handle dtype) {
  const nb::object host = dense_numpy(values, dtype);
  ShapedBuffer buffer = buffer_over(context, {}, host.attr("dtype"));
  buffer.shape = nb::cast<Sizes>(host.attr("shape"));
  const std::span bytes = bytes_of(host);
  const nb::gil_scoped_release unlocked;
  buffer.memory = context.upload(bytes);
  return buffer;
}

ShapedBuffer zeroed_buffer(const Context& context, const Shape& shape, nb::handle dtype) {
  ShapedBuffer buffer = buffer_over(context, {}, dtype);
  buffer.shape = sizes_of(shape);
  const auto bytes = nb::cast<std::size_t>(outline(buffer.shape, dtype).attr("nbytes"));
  const nb::gil_scoped_release unlocked;
  buffer.memory = context.zeros<std::byte>(bytes);
  return buffer;
}

void copy_into(const ShapedBuffer& self, nb::handle source, nb::handle stream) {
  Call call(self.context, stream, HostArrays::copied);
  const ArrayRef array = call.add(source, Access::read, "copy_from: the source");
  if (array.dtype != self.dtype || array.span_bytes() != self.memory.size() || !array.is_dense()) {
    throw BadArgument(format(
        "copy_from: the source is {} of shape {}, but must be a contiguous {} array of shape {}",
        name_of(array.dtype), array.shape_text(), name_of(self.dtype),
        nb::str(shape_of(self)).c_str()));
  }
  call.prepare();
  const View<std::byte> memory = call.memory(array);
  call.run([&] { self.memory.copy_from(memory, call.stream()); });
}

ShapedBuffer reshaped(ShapedBuffer self, const Shape& shape) {
  const nb::object checked = outline(self.shape, "u1"_s).attr("reshape")(sizes_of(shape));
  self.shape = nb::cast<Sizes>(checked.attr("shape"));
  return self;
}

ShapedBuffer sliced(ShapedBuffer self, const nb::slice& rows) {
  const std::size_t length = nb::len(outline(self.shape, "u1"_s));
  const auto [start, stop, step, count] = rows.compute(length);
  if (step != 1) throw BadArgument("a Buffer is contiguous, so a slice of it can have no step");
  const std::size_t row_bytes = self.memory.size() / std::max<std::size_t>(length, 1);
  self.memory = self.memory.subview(start * row_bytes, count * row_bytes);
  self.shape.front() = static_cast<std::int64_t>(count);
  return self;
}

std::pair<int, int> dlpack_device(const ShapedBuffer& self) {
  const Device device = self.context.device();
  return device.is_emulated() ? std::pair(dlpack::cpu, 0)
                              : std::pair(dlpack::cuda, device.ordinal());
}

nb::object export_buffer(const ShapedBuffer& self, std::optional<std::intptr_t> stream,
                         nb::handle max_version, std::optional<std::pair<int, int>> device,
                         std::optional<bool> copy) {
  if (self.dtype == opaque) throw nb::buffer_error("DLPack has no structured dtypes");
  const auto own_device = dlpack_device(self);
  const auto wanted = device.value_or(own_device);
  nb::object array;
  if (wanted.first == dlpack::cpu) {
    if (copy == false) throw nb::buffer_error("the host can have only a copy of a Buffer");
    array = download_buffer(self, nb::none());
  } else {
    if (wanted != own_device || copy == true)
      throw nb::buffer_error("a Buffer is exported on its own device, and without a copy");
    if (stream != dlpack::no_ordering) {
      order_after(self.context, stream_from(self.context, nb::int_(stream.value_or(0))),
                  self.context.default_stream());
    }
    const std::vector<std::size_t> shape(self.shape.begin(), self.shape.end());
    array = nb::cast(nb::ndarray<nb::array_api>(self.memory.data(), shape.size(), shape.data(),
                                                nb::find(self), nullptr, self.dtype,
                                                own_device.first, own_device.second));
  }
  if (max_version.is_none()) return array.attr("__dlpack__")();
  return array.attr("__dlpack__")("max_version"_a = max_version);
}

nb::object as_numpy(const ShapedBuffer& self, nb::handle dtype, std::optional<bool> copy) {
  if (copy == false) throw BadArgument("NumPy can have only a copy of a Buffer");
  return dense_numpy(download_buffer(self, nb::none()), dtype);
}

void bind_allocation(nb::class_<Context>& context) {
#define PTXRT_SHAPE_AND_DTYPE \
  "shape: int | collections.abc.Sequence[int], dtype: numpy.typing.DTypeLike = 'float32'"
  context
      .def("empty", &empty_buffer, "shape"_a, "dtype"_a = "float32",
           nb::sig("def empty(self, " PTXRT_SHAPE_AND_DTYPE ") -> Buffer"),
           "Allocates uninitialised device memory.")
      .def("zeros", &zeroed_buffer, "shape"_a, "dtype"_a = "float32",
           nb::sig("def zeros(self, " PTXRT_SHAPE_AND_DTYPE ") -> Buffer"),
           "Allocates device memory, and zeroes it before it returns.")
      .def("upload", &upload_new, "values"_a, "dtype"_a = nb::none(),
           nb::sig("def upload(self, values: numpy.typing.ArrayLike, "
                   "dtype: numpy.typing.DTypeLike | None = None) -> Buffer"),
           "Allocates a Buffer, and copies host values into it before it returns.");
#undef PTXRT_SHAPE_AND_DTYPE
}

}  // namespace

void bind_buffers(nb::module_& module, nb::class_<Context>& context) {
  bind_allocation(context);
  nb::class_<ShapedBuffer>(module, "Buffer", "A contiguous array in device memory.")
      .def_ro("context", &ShapedBuffer::context, nb::rv_policy::copy)
      .def_ro("dtype", &ShapedBuffer::numpy_dtype,
              nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro("shape", &shape_of, nb::sig("def shape(self) -> tuple[int, ...]"))
      .def_prop_ro("ndim", [](const ShapedBuffer& self) { return self.shape.size(); })
      .def_prop_ro("size",
                   [](const ShapedBuffer& self) { return ArrayRef{.shape = self.shape}.size(); })
      .def_prop_ro("nbytes", [](const ShapedBuffer& self) { return self.memory.size(); })
      .def_prop_ro(
          "address", [](const ShapedBuffer& self) { return self.memory.address(); },
          "The device address.")
      .def("download", &download_buffer, nb::kw_only(), "stream"_a = nb::none(),
           nb::sig("def download(self, *, " PTXRT_STREAM ") -> numpy.typing.NDArray[typing.Any]"),
           "Copies to the host, after the stream's work or else that of every blocking stream.")
      .def("upload", &upload_into, "values"_a, nb::kw_only(), "stream"_a = nb::none(),
           nb::sig("def upload(self, values: numpy.typing.ArrayLike, *, " PTXRT_STREAM ") -> None"),
           "Copies from the host by the rules of numpy.copyto, and waits as download() does.")
      .def("copy_from", &copy_into, "source"_a, nb::kw_only(), "stream"_a = nb::none(),
           nb::sig("def copy_from(self, source: ptxrt.options.Array, *, " PTXRT_STREAM ") -> None"),
           "Queues a copy of an array with the same dtype and size.")
      .def("reshape", &reshaped, "shape"_a, "The same memory with another shape.")
      .def(
          "view",
          [](const ShapedBuffer& self, nb::handle dtype) {
            return buffer_over(self.context, self.memory, dtype);
          },
          "dtype"_a, nb::sig("def view(self, dtype: numpy.typing.DTypeLike) -> Buffer"),
          "The same memory as one dimension of another dtype.")
      .def("__getitem__", &sliced, "A range of the first axis, without a copy.")
      .def("__len__", [](const ShapedBuffer& self) { return nb::len(outline(self.shape, "u1"_s)); })
      .def("__array__", &as_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none(),
           nb::sig("def __array__(self, dtype: numpy.typing.DTypeLike | None = None, "
                   "copy: bool | None = None) -> numpy.typing.NDArray[typing.Any]"))
      .def("__dlpack_device__", &dlpack_device)
      .def("__dlpack__", &export_buffer, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Shares the memory with another library. The emulator's is copied to the host.")
      .def("__repr__", [](const ShapedBuffer& self) {
        return format("<ptxrt.Buffer {} {} on {}>", nb::str(self.numpy_dtype).c_str(),
                      nb::str(shape_of(self)).c_str(), to_string(self.context.device()));
      });
}

}  // namespace ptxrt::python
