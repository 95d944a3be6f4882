#include "arrays/arguments.hpp"

#include <cmath>

#include "ptxrt/names.hpp"
#include "support/strings.hpp"

namespace ptxrt::python {
namespace {

bool is_integer_kind(ParameterKind kind) {
  return kind == ParameterKind::integer || kind == ParameterKind::signed_integer ||
         kind == ParameterKind::unsigned_integer;
}

bool is_python_number(nb::handle value) {
  return PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr());
}

/// Such as "a pointer (float const*)".
std::string parameter_text(const Parameter& parameter) {
  std::string text = format("a value of {} bytes", parameter.size);
  if (parameter.kind == ParameterKind::pointer) text = "a pointer";
  if (parameter.kind == ParameterKind::floating) text = "a floating-point number";
  if (is_integer_kind(parameter.kind)) text = "an integer";
  return format("{} ({})", text, parameter.cxx_type.empty() ? parameter.type : parameter.cxx_type);
}

[[noreturn]] void refuse_value(nb::handle value, const Parameter& parameter,
                               std::string_view advice = {}) {
  throw BadArgument(format("is of type {}, but the kernel takes {}{}{}", type_text(value),
                           parameter_text(parameter), advice.empty() ? "" : "; ", advice));
}

void add_integer(nb::handle value, const Parameter& parameter, ArgumentList& list) {
  const nb::object index = nb::steal(PyNumber_Index(value.ptr()));
  if (!index) {
    PyErr_Clear();
    refuse_value(value, parameter);
  }
  if (std::int64_t number = 0; nb::try_cast(index, number)) {
    list.add(number);
  } else if (std::uint64_t large = 0; nb::try_cast(index, large)) {
    list.add(large);
  } else {
    throw BadArgument("is an integer of more than 64 bits");
  }
}

void add_floating(nb::handle value, const Parameter& parameter, ArgumentList& list) {
  double number = 0;
  if (!nb::try_cast(value, number)) refuse_value(value, parameter);
  if (parameter.size == sizeof number) {
    list.add(number);
    return;
  }
  const auto narrow = static_cast<float>(number);
  if (std::isinf(narrow) && !std::isinf(number))
    throw BadArgument(format("is {}, which is too large for the kernel's 4-byte float", number));
  list.add(narrow);
}

/// Adds the bytes of a NumPy scalar, a ctypes struct or a bytes object.
void add_bytes(nb::handle value, const Parameter& parameter, ArgumentList& list) {
  if (PyObject_CheckBuffer(value.ptr()) == 0) {
    refuse_value(value, parameter,
                 "only its size is known, so pass a NumPy scalar, a ctypes struct or bytes");
  }
  const auto bytes = nb::steal<nb::bytes>(PyBytes_FromObject(value.ptr()));
  if (!bytes) throw nb::python_error();
  if (bytes.size() != parameter.size && parameter.size != 0)
    refuse_value(value, parameter, format("the argument has {} bytes", bytes.size()));
  list.add(RawBytes{{static_cast<const std::byte*>(bytes.data()), bytes.size()}});
}

}  // namespace

Kernel::Kernel(Context context, Function function)
    : context_(std::move(context)), function_(std::move(function)) {
  for (const Parameter& parameter : function_.signature().parameters) {
    const std::string_view type = parameter.cxx_type;
    const bool is_pointer = parameter.kind == ParameterKind::pointer;
    const bool may_be_address = parameter.size == sizeof(void*) && type.empty() &&
                                parameter.kind != ParameterKind::floating;
    const Access access = support::contains(type, "const*") ? Access::read : Access::write;
    slots_.push_back({&parameter, is_pointer || may_be_address, pointee_of(type),
                      type.empty() ? Access::unknown : access});
  }
}

ArrayRef Kernel::array_for(const Slot& slot, nb::handle value, Call& call) {
  if (!slot.takes_pointer) refuse_value(value, *slot.parameter);
  ArrayRef array = call.add(value, slot.access);
  if (!suits(array.dtype, slot.pointee)) {
    throw BadArgument(format("has dtype {}, but the kernel takes {}, which needs {}",
                             name_of(array.dtype), parameter_text(*slot.parameter),
                             name_of(slot.pointee)));
  }
  require_dense(array);
  return array;
}

void Kernel::add_value(const Slot& slot, nb::handle value, ArgumentList& list) {
  const Parameter& parameter = *slot.parameter;
  if (slot.takes_pointer && value.is_none()) {
    list.add(nullptr);
  } else if (slot.takes_pointer && nb::isinstance<DevicePointer>(value)) {
    list.add(nb::cast<DevicePointer>(value));
  } else if (parameter.kind == ParameterKind::pointer) {
    refuse_value(value, parameter, "pass an array, None or a ptxrt.DevicePointer");
  } else if (parameter.kind == ParameterKind::floating) {
    add_floating(value, parameter, list);
  } else if (is_integer_kind(parameter.kind)) {
    add_integer(value, parameter, list);
  } else {
    add_bytes(value, parameter, list);
  }
}

ArgumentList Kernel::convert(const nb::args& values, Call& call) const {
  const Signature& signature = function_.signature();
  const auto name = [&] { return qualified_name(signature.demangled); };
  if (signature.known && values.size() != slots_.size()) {
    throw refusal(format("{}: {} passed, but the kernel takes {}", name(),
                         support::count_of(values.size(), "argument"), slots_.size()),
                  values, std::nullopt);
  }
  static const Parameter unknown_parameter{.type = "unknown"};
  static const Slot unknown_slot{&unknown_parameter, true, opaque, Access::unknown};
  const auto slot = [&](std::size_t i) -> const Slot& {
    return signature.known ? slots_[i] : unknown_slot;
  };

  std::size_t i = 0;
  try {
    // The arrays come first, since the copies of host arrays are placed when all are known.
    std::vector<ArrayRef> arrays(values.size());
    for (; i < values.size(); ++i) {
      if (!is_python_number(values[i]) && Producer::of(values[i]) != nullptr)
        arrays[i] = array_for(slot(i), values[i], call);
    }
    call.prepare();

    ArgumentList list;
    for (i = 0; i < values.size(); ++i) {
      if (!arrays[i].owner) {
        add_value(slot(i), values[i], list);
      } else if (arrays[i].buffer != nullptr || arrays[i].is_on_host()) {
        list.add(call.memory(arrays[i]));
      } else {
        list.add(DevicePointer{arrays[i].address});
      }
    }
    return list;
  } catch (const BadArgument& problem) {
    throw refusal(format("{}: argument {} {}", name(), i + 1, problem.what()), values, i + 1);
  }
}

void Kernel::launch(const nb::args& values, LaunchConfig config, nb::handle stream) const {
  Call call(context_, stream);
  const ArgumentList arguments = convert(values, call);
  config.stream = call.stream();
  try {
    call.run([&] { function_.launch(config, arguments); });
  } catch (const ArgumentError& error) {
    throw reworded(error, values);
  }
}

ArgumentError Kernel::reworded(const ArgumentError& error, const nb::args& values) const {
  return refusal(error.summary().substr(0, error.summary().find('\n')), values, error.argument());
}

ArgumentError Kernel::refusal(const std::string& headline, const nb::args& values,
                              std::optional<std::size_t> number) const {
  const Signature& signature = function_.signature();
  return {format("{}\n  kernel: {}\n  passed: ({})", headline, to_string(signature),
                 support::join(values, ", ", type_text)),
          std::string(qualified_name(signature.demangled)), number};
}

}  // namespace ptxrt::python
