#include "arrays/array.hpp"

#include <functional>
#include <list>
#include <numeric>

namespace ptxrt::python {
namespace {

std::string tuple_text(std::span<const std::int64_t> numbers) {
  const auto text = support::join(numbers, ", ", [](auto each) { return std::to_string(each); });
  return format("({}{})", text, numbers.size() == 1 ? "," : "");
}

ArrayRef view_of(const dlpack::Tensor& tensor, nb::object owner) {
  return {.owner = std::move(owner),
          .device = tensor.device,
          .address = reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset,
          .dtype = tensor.dtype,
          .element_bytes = size_of(tensor.dtype),
          .shape = {tensor.shape, static_cast<std::size_t>(tensor.ndim)},
          .strides = tensor.strides};
}

ArrayRef view_of_buffer(nb::handle owner) {
  const auto& buffer = *nb::inst_ptr<ShapedBuffer>(owner);
  ArrayRef array{.owner = nb::borrow(owner),
                 .buffer = &buffer,
                 .device = {dlpack::cuda, buffer.context.device().ordinal()},
                 .address = buffer.memory.address(),
                 .dtype = buffer.dtype,
                 .shape = buffer.shape};
  array.element_bytes = buffer.memory.size() / std::max<std::size_t>(array.size(), 1);
  return array;
}

nb::object capsule_of(nb::handle array, nb::handle stream) {
  const nb::object export_array = array.attr("__dlpack__");
  try {
    return export_array("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return export_array("stream"_a = stream);  // A library from before DLPack 1.0.
}

/// The capsule is never consumed, so it stays the tensor's owner.
ArrayRef view_of_capsule(const nb::object& capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    const void* tensor = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
    return view_of(*static_cast<const dlpack::Tensor*>(tensor), capsule);
  }
  const auto* versioned = static_cast<const dlpack::VersionedTensor*>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (versioned == nullptr) throw nb::python_error();
  if (versioned->major != 1)
    throw BadArgument(format("comes as DLPack {}, but ptxrt reads version 1", versioned->major));
  ArrayRef array = view_of(versioned->tensor, capsule);
  array.is_read_only = (versioned->flags & dlpack::VersionedTensor::read_only) != 0;
  return array;
}

}  // namespace

std::size_t ArrayRef::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::int64_t ArrayRef::stride(std::size_t axis) const {
  if (strides != nullptr) return strides[axis];
  const auto inner = shape.subspan(axis + 1);
  return std::accumulate(inner.begin(), inner.end(), std::int64_t{1}, std::multiplies());
}

bool ArrayRef::is_dense() const {
  if (strides == nullptr) return true;
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- != 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return size() == 0;
  }
  return true;
}

std::size_t ArrayRef::span_bytes() const {
  if (size() == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) last += (shape[axis] - 1) * stride(axis);
  return (last + 1) * element_bytes;
}

std::string ArrayRef::shape_text() const { return tuple_text(shape); }

std::string ArrayRef::strides_text() const {
  std::vector<std::int64_t> all;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) all.push_back(stride(axis));
  return tuple_text(all);
}

void require_dense(const ArrayRef& array) {
  if (array.is_dense()) return;
  throw BadStrides(
      format("is a strided view, of shape {} and strides {}, but must be contiguous; make a dense "
             "copy with contiguous() or ascontiguousarray()",
             array.shape_text(), array.strides_text()));
}

const Producer* Producer::of(nb::handle value) {
  // Never destroyed, since it would outlive the interpreter. The GIL guards it.
  static auto& known = *new std::list<Producer>;
  const nb::handle type = value.type();
  for (const Producer& producer : known) {
    if (producer.type_.is(type)) return &producer;
  }
  if (!nb::hasattr(type, "__dlpack__")) return nullptr;
  Producer added(type);
  return &known.emplace_back(std::move(added));
}

Producer::Producer(nb::handle type)
    : type_(nb::borrow(type)),
      is_buffer_(type.is(nb::type<ShapedBuffer>())),
      is_numpy_(nb::issubclass(type, nb::module_::import_("numpy").attr("ndarray"))) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!is_numpy_ && PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0) {
    const auto* api = static_cast<const dlpack::ExchangeApi*>(
        PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (api->major == 1 && api->view != nullptr) exchange_ = api;
  }
  const nb::object getter = from_package("_frameworks", "current_stream_getter")(type);
  if (!getter.is_none()) stream_getter_ = getter;
}

CUstream_st* Producer::current_stream(int ordinal) const {
  if (exchange_ == nullptr)
    return std::bit_cast<CUstream_st*>(nb::cast<std::uintptr_t>(stream_getter_(ordinal)));
  void* stream = nullptr;
  if (exchange_->current_stream(dlpack::cuda, ordinal, &stream) != 0) throw nb::python_error();
  return static_cast<CUstream_st*>(stream);
}

ArrayRef Producer::view(nb::handle array, CUstream_st* stream) const {
  if (is_buffer_) return view_of_buffer(array);
  if (exchange_ == nullptr) return view_by_capsule(array, stream);
  dlpack::Tensor tensor;
  if (exchange_->view(array.ptr(), &tensor) != 0) throw nb::python_error();
  return view_of(tensor, nb::borrow(array));
}

std::optional<ArrayRef> Producer::allocate(nb::dlpack::device device, std::size_t bytes) const {
  if (exchange_ == nullptr || exchange_->allocate == nullptr) return {};
  auto size = static_cast<std::int64_t>(bytes);
  dlpack::Tensor prototype{
      .device = device, .ndim = 1, .dtype = nb::dtype<std::uint8_t>(), .shape = &size};
  dlpack::VersionedTensor* made = nullptr;
  const auto ignore_error = [](void* /*state*/, const char* /*kind*/, const char* /*message*/) {};
  if (exchange_->allocate(&prototype, &made, nullptr, ignore_error) != 0) return {};
  return view_of(made->tensor, nb::capsule(made, [](void* pointer) noexcept {
                   auto* tensor = static_cast<dlpack::VersionedTensor*>(pointer);
                   if (tensor->deleter != nullptr) tensor->deleter(tensor);
                 }));
}

ArrayRef Producer::view_by_capsule(nb::handle array, CUstream_st* stream) const {
  if (is_numpy_ && dtype_from_numpy(array.attr("dtype")) == opaque) {
    // DLPack has no structs, so each becomes a last axis of bytes.
    const nb::object bytes = array[nb::make_tuple(nb::ellipsis(), nb::none())].attr("view")("u1");
    ArrayRef view = view_of_capsule(capsule_of(bytes, nb::none()));
    view.dtype = opaque;
    return view;
  }
  const auto device_type = nb::cast<int>(nb::int_(array.attr("__dlpack_device__")()[0]));
  if (device_type != dlpack::cuda && device_type != dlpack::cuda_managed)
    return view_of_capsule(capsule_of(array, nb::none()));
  std::intptr_t waiting = stream != nullptr ? reinterpret_cast<std::intptr_t>(stream)  //
                                            : dlpack::legacy_stream;
  if (has_current_stream()) waiting = dlpack::no_ordering;
  return view_of_capsule(capsule_of(array, nb::int_(waiting)));
}

}  // namespace ptxrt::python
