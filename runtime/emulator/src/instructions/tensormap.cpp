// Editing and copying tensor maps on the device.
#include "instructions/access.hpp"
#include "tensor_map.hpp"

namespace ptxrt::emulator {
namespace tensormap_family {
namespace {

using ptx::Space;

struct Field {
  std::string_view modifier;
  std::size_t offset;
  std::size_t bytes;
  std::size_t dimensions = 0;  ///< For an array, whose index is an operand.
};

constexpr std::size_t max_rank = TensorMapFields::max_rank;
constexpr auto fields = std::to_array<Field>({
    {".global_address", offsetof(TensorMapFields, address), 8},
    {".global_dim", offsetof(TensorMapFields, extents), 8, max_rank},
    {".global_stride", offsetof(TensorMapFields, stride_bytes), 8, max_rank - 1},
    {".box_dim", offsetof(TensorMapFields, box), 2, max_rank},
    {".element_stride", offsetof(TensorMapFields, element_strides), 2, max_rank},
    {".rank", offsetof(TensorMapFields, last_dimension), 1},
    {".elemtype", offsetof(TensorMapFields, type), 1},
    {".interleave_layout", offsetof(TensorMapFields, interleave), 1},
    {".swizzle_mode", offsetof(TensorMapFields, swizzle), 1},
    {".fill_mode", offsetof(TensorMapFields, fills_with_nan), 1},
});

/// Runs tensormap.replace. The mode's `detail` is the field's offset, and the second slot its
/// value.
template <class Value>
void replace(const Instruction& in, Warp& warp, LaneMask lanes) {
  const AccessMode mode = mode_of(in);
  for_each_lane(lanes, [&](unsigned lane) {
    const MemoryAccess map = translate_operand(warp, lane, {in.slots[0], in.immediate, mode.narrow},
                                               static_cast<Space>(mode.space), AccessKind::write,
                                               TensorMapFields::bytes, 64);
    const MemoryAccess field{map.part(map.base + mode.detail, mode.element_bytes), map.space};
    const auto value =
        std::bit_cast<std::array<std::byte, 8>>(to_bits(from_bits<Value>(warp[in.slots[1]][lane])));
    if (warp.sanitizer() != nullptr)
      warp.sanitizer()->write(warp, lane, field, false, value.data());
    std::copy_n(value.begin(), field.size, field.host);
  });
}

/// tensormap.replace.tile.FIELD [map][, dimension], value
void decode_replace(Decoder& d) {
  d.ignore({".replace", ".tile", ".b1024"});
  const auto* field =
      std::ranges::find_if(fields, [&](const Field& one) { return d.take(one.modifier); });
  if (field == fields.end()) d.unsupported();
  AccessMode mode = take_access_mode(d);
  const ptx::Type type = d.take_type();
  const bool is_array = field->dimensions != 0;
  const std::uint64_t dimension = is_array ? d.operand(1).value : 0;
  if (is_array && dimension >= field->dimensions) d.invalid("a tensor map has no such dimension");
  mode.detail = static_cast<std::uint8_t>(field->offset + dimension * field->bytes);
  mode.element_bytes = static_cast<std::uint8_t>(field->bytes);
  Instruction instruction = begin_access(d, d.operand(0), mode);
  instruction.handler = type.size == 8 ? replace<std::uint64_t> : replace<std::uint32_t>;
  instruction.slots[1] = d.source(d.operand(is_array ? 2 : 1), type);
  d.emit(instruction);
}

void copy_to_global(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  constexpr std::size_t bytes = TensorMapFields::bytes;
  const auto& [to_address, from_address] = details_of<std::array<AddressOperand, 2>>(in);
  const auto to =
      translate_operand(warp, 0, to_address, Space::global, AccessKind::write, bytes, 64);
  const auto from =
      translate_operand(warp, 0, from_address, Space::shared, AccessKind::read, bytes, 64);
  if (Sanitizer* sanitizer = warp.sanitizer()) {
    sanitizer->order().synchronise_lanes(warp, all_lanes);
    sanitizer->read(warp, 0, from, false);
    sanitizer->write(warp, 0, to, false, from.host);
    sanitizer->order().synchronise_lanes(warp, all_lanes);
    sanitizer->order().fence(warp, true);
  }
  std::copy_n(from.host, bytes, to.host);
}

/// tensormap.cp_fenceproxy [to], [from], 128
void decode_copy(Decoder& d) {
  d.ignore({".cp_fenceproxy", ".global", ".shared::cta", ".tensormap::generic", ".release", ".cta",
            ".cluster", ".gpu", ".sys", ".sync", ".aligned"});
  const std::array addresses{d.bracketed_address(0, Space::global),
                             d.bracketed_address(1, Space::shared)};
  emit_for_whole_warp(d, {.handler = copy_to_global, .immediate = d.keep(addresses)});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"tensormap", decode_replace, ".replace"},
    {"tensormap", decode_copy, ".cp_fenceproxy"},
});

}  // namespace
}  // namespace tensormap_family

std::span<const Opcode> tensormap_opcodes() { return tensormap_family::opcodes; }

}  // namespace ptxrt::emulator
