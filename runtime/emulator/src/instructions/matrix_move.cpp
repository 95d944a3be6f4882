// ldmatrix, stmatrix and movmatrix, which move matrices of 8 x 8 16-bit elements. A lane holds two
// neighbours in row lane / 4. The lanes 8 i to 8 i + 7 give the addresses of the rows of matrix i.
#include "instructions/access.hpp"
#include "matrix/fragment_access.hpp"
#include "matrix/fragments.hpp"

namespace ptxrt::emulator {
namespace matrix_move_family {
namespace {

constexpr unsigned side = 8;
constexpr std::size_t element_bytes = 2;

/// The slots are the address and the matrices, and the mode's `detail` is their number.
template <AccessKind Kind, bool Transposes>
void move_matrices(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const unsigned count = mode_of(in).detail;
  std::array<MemoryAccess, warp_size> rows;
  order_lanes(warp);
  for (unsigned lane = 0; lane < count * side; ++lane) {
    rows[lane] = translate_lane(in, warp, lane, Kind, side * element_bytes);
    if (Kind == AccessKind::read && warp.sanitizer() != nullptr)
      warp.sanitizer()->read(warp, lane, rows[lane], false);
  }
  constexpr auto move = Kind == AccessKind::read ? load_part : store_part;
  for (std::size_t matrix = 0; matrix < count; ++matrix) {
    const Slot slot = in.slots[matrix + 1];
    const MemoryAccess* const own = &rows[matrix * side];
    if (Kind == AccessKind::read) clear_register(warp, slot);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const unsigned row = lane / 4;
      const unsigned column = lane % 4 * 2;
      if constexpr (Transposes) {
        move(warp, {slot, lane, 0, element_bytes}, own[column], row * element_bytes);
        move(warp, {slot, lane, element_bytes, element_bytes}, own[column + 1],
             row * element_bytes);
      } else {
        move(warp, {slot, lane, 0, 2 * element_bytes}, own[row], column * element_bytes);
      }
    }
  }
  order_lanes(warp);
}

void take_shape(Decoder& d) {
  d.ignore({".sync", ".aligned"});
  if (!d.take(".m8n8") || !d.take(".b16")) d.unsupported();
}

/// ldmatrix registers, [address], and stmatrix [address], registers.
template <AccessKind Kind>
void decode_load_or_store(Decoder& d) {
  constexpr bool loads = Kind == AccessKind::read;
  take_shape(d);
  AccessMode mode = take_access_mode(d);
  const auto count = d.take_one_of({".x1", ".x2", ".x4"});
  if (!count) d.unsupported();
  mode.detail = static_cast<std::uint8_t>(1U << *count);
  const bool transposes = d.take(".trans");
  Instruction instruction = begin_access(d, d.operand(loads ? 1 : 0), mode);
  instruction.handler = transposes ? move_matrices<Kind, true> : move_matrices<Kind, false>;
  std::ranges::copy(
      loads ? destination_registers(d, 0, mode.detail) : source_registers(d, 1, mode.detail),
      instruction.slots.begin() + 1);
  d.set_flow(DataFlow::Kind::transfer);
  emit_for_whole_warp(d, instruction);
}

void transpose(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const RegisterRow from = warp[in.slots[1]];
  const auto element = [&](unsigned row, unsigned column) {
    return from[row * 4 + column / 2] >> (column % 2 * 16) & 0xFFFFU;
  };
  for (unsigned lane = 0; lane < warp_size; ++lane)
    warp[in.slots[0]][lane] = element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4)
                                                                    << 16U;
}

void decode_movmatrix(Decoder& d) {
  take_shape(d);
  if (!d.take(".trans")) d.unsupported();
  emit_for_whole_warp(d, {.handler = transpose,
                          .slots = {d.destination(d.operand(0)),
                                    d.source(d.operand(1), ptx_type<std::uint32_t>())}});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"ldmatrix", decode_load_or_store<AccessKind::read>},
    {"stmatrix", decode_load_or_store<AccessKind::write>},
    {"movmatrix", decode_movmatrix},
});

}  // namespace
}  // namespace matrix_move_family

std::span<const Opcode> matrix_move_opcodes() { return matrix_move_family::opcodes; }

}  // namespace ptxrt::emulator
