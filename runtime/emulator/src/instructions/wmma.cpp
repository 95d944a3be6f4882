// wmma. PTX leaves the layout of its fragments open, but kernels rely on it, so it is an H100's: a
// sequence of mma's fragments. The shape m8n32k16 is m32n8k16 transposed, with A and B exchanged.
#include "instructions/access.hpp"
#include "matrix/fragment_access.hpp"
#include "matrix/fragments.hpp"

namespace ptxrt::emulator {
namespace wmma_family {
namespace {

using ptx::Space;

/// A shape as the tensor cores compute it.
struct Tiling {
  bool is_transposed;
  unsigned rows;
  unsigned columns;
  unsigned k;

  [[nodiscard]] unsigned rows_per_tile() const { return std::min(rows, tile_rows); }
};

Tiling take_tiling(Decoder& d) {
  d.ignore({".sync", ".aligned"});
  const auto [m, n, k] = take_matrix_shape(d);
  const bool is_square = m == n && (m == 8 || m == 16);
  if (!is_square && (std::min(m, n) != 8 || std::max(m, n) != 32)) d.unsupported();
  return {n > m, std::max(m, n), std::min(m, n), k};
}

/// An f16 operand always has eight registers, and repeats itself if it needs fewer.
std::size_t declared_registers(MatrixType type, std::size_t needed) {
  return type == MatrixType::f16 ? 8 : needed;
}

/// A load or a store, as the list of its elements.
struct FragmentMove {
  struct Element {
    RegisterPart part;
    unsigned line;       ///< A row of a row-major matrix, or a column of a column-major one.
    std::size_t offset;  ///< In bytes, within the line.
  };

  Space space;
  unsigned element_bits;
  AddressOperand address{};
  Slot stride = no_slot;
  std::vector<Slot> registers{};
  std::vector<Element> elements{};
};

template <AccessKind Kind>
void move_fragment(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const auto& move = details_of<FragmentMove>(in);
  const Address start = move.address.of(warp[move.address.base], 0);
  const Address pitch =
      Address{from_bits<std::uint32_t>(warp[move.stride][0])} * move.element_bits / 8;
  order_lanes(warp);
  if (Kind == AccessKind::read) {
    for (const Slot slot : move.registers) clear_register(warp, slot);
  }
  for (const auto& [part, line, offset] : move.elements) {
    warp.set_fault_lane(part.lane);
    const MemoryAccess memory = warp.memory().translate(
        move.space, Kind, start + line * pitch + offset, part.bytes, part.lane);
    if (Kind == AccessKind::read && warp.sanitizer() != nullptr)
      warp.sanitizer()->read(warp, part.lane, memory, false);
    (Kind == AccessKind::read ? load_part : store_part)(warp, part, memory, 0);
  }
  order_lanes(warp);
}

/// Lists the elements of `vectors` rows of A or columns of B, in tiles of `groups` times 8.
void list_operand(FragmentMove& move, MatrixType type, unsigned vectors, unsigned groups,
                  std::size_t k_bytes, bool is_k_major) {
  const std::size_t per_tile = operand_registers(type, std::size_t{8} * groups, k_bytes);
  const std::size_t needed = operand_registers(type, vectors, k_bytes);
  const std::size_t word = word_bytes(type);
  const std::size_t step = is_k_major ? word : bits_of(type) / 8;
  for (std::size_t i = 0; i < move.registers.size(); ++i) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const OperandPlace place = operand_place(i % per_tile, lane, groups);
      const auto vector = static_cast<unsigned>(i % needed / per_tile * 8 * groups + place.vector);
      for (std::size_t at = 0; at < word; at += step) {
        const std::size_t k_byte = place.word * word + at;
        move.elements.push_back({{move.registers[i], lane, at, step},
                                 is_k_major ? vector : static_cast<unsigned>(k_byte / step),
                                 is_k_major ? k_byte : vector * step});
      }
    }
  }
}

void list_accumulator(FragmentMove& move, MatrixType type, const Tiling& tiling,
                      bool is_row_major) {
  const std::size_t bytes = bits_of(type) / 8;
  const std::size_t per_register = word_bytes(type) / bytes;
  const std::size_t per_tile = tiling.rows_per_tile() * tiling.columns / warp_size;
  for (std::size_t i = 0; i < move.registers.size() * per_register; ++i) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      auto [row, column] = accumulator_place(i % per_tile, lane, tiling.rows_per_tile() / 8);
      row += static_cast<unsigned>(i / per_tile * tile_rows);
      if (!is_row_major) std::swap(row, column);
      move.elements.push_back(
          {{move.registers[i / per_register], lane, i % per_register * bytes, bytes},
           row,
           column * bytes});
    }
  }
}

/// wmma.load.MATRIX registers, [address][, stride], and wmma.store.d [address], registers[,
/// stride].
void decode_move(Decoder& d) {
  const bool loads = d.take_one_of({".load", ".store"}) == 0U;
  const auto matrix = d.take_one_of({".a", ".b", ".c", ".d"});
  const auto layout = d.take_one_of({".row", ".col"});
  if (!matrix || !layout) d.unsupported();
  const Tiling tiling = take_tiling(d);
  const MatrixType type = require_matrix_type(d);
  FragmentMove move{d.take_space(), bits_of(type)};
  const auto registers = [&](std::size_t count) {
    return loads ? destination_registers(d, 0, count) : source_registers(d, 1, count);
  };

  unsigned line_length = 0;
  if (*matrix >= 2) {
    if (bits_of(type) < 16) d.unsupported();
    const bool is_row_major = (*layout == 0) != tiling.is_transposed;
    move.registers = registers(accumulator_registers(type, tiling.rows, tiling.columns));
    list_accumulator(move, type, tiling, is_row_major);
    line_length = is_row_major ? tiling.columns : tiling.rows;
  } else {
    const bool gives_rows = (*matrix == 0) != tiling.is_transposed;
    const bool is_k_major = *matrix == *layout;
    const unsigned vectors = gives_rows ? tiling.rows : tiling.columns;
    const std::size_t k_bytes = tiling.k * bits_of(type) / 8;
    if (k_bytes < 4 * word_bytes(type) || (!is_k_major && bits_of(type) < 8)) d.unsupported();
    move.registers = registers(declared_registers(type, operand_registers(type, vectors, k_bytes)));
    list_operand(move, type, vectors, gives_rows ? tiling.rows_per_tile() / 8 : 1, k_bytes,
                 is_k_major);
    line_length = is_k_major ? tiling.k : vectors;
  }
  move.address = d.bracketed_address(loads ? 1 : 0, move.space);
  move.stride = d.operand_count() > 2 ? d.source(d.operand(2), ptx_type<std::uint32_t>())
                                      : d.scopes().constant(line_length);
  d.set_flow(DataFlow::Kind::transfer);
  emit_for_whole_warp(
      d, {.handler = loads ? move_fragment<AccessKind::read> : move_fragment<AccessKind::write>,
          .immediate = d.keep(std::move(move))});
}

struct Wmma {
  MatrixForm form;
  Tiling tiling;
  std::vector<Slot> d{};
  std::vector<Slot> a{};
  std::vector<Slot> b{};
  std::vector<Slot> c{};
};

void run_product(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const auto& [form, tiling, d, a, b, c] = details_of<Wmma>(in);
  const auto part = [](std::span<const Slot> registers, std::size_t index, std::size_t count) {
    return registers.subspan(index * registers.size() / count, registers.size() / count);
  };
  // Both tiles take their operands first, since D may share registers with them.
  const unsigned count = tiling.rows / tiling.rows_per_tile();
  std::array<std::unique_ptr<WarpTile>, 2> tiles;
  for (unsigned i = 0; i < count; ++i) {
    tiles.at(i) = std::make_unique<WarpTile>(warp, form, tiling.rows_per_tile(), tiling.columns);
    tiles.at(i)->load_a(part(a, i, count));
    for (unsigned column = 0; column < tiling.columns; column += 8)
      tiles.at(i)->load_b(part(b, column / 8, tiling.columns / 8), column);
  }
  for (unsigned i = 0; i < count; ++i) tiles.at(i)->multiply(part(c, i, count), part(d, i, count));
}

/// wmma.mma.LAYOUTS.SHAPE.D[.A.B].C d, a, b, c. The operands are f16 unless it says otherwise.
void decode_product(Decoder& d) {
  d.ignore({".mma", ".row", ".col"});
  const Tiling tiling = take_tiling(d);
  Wmma wmma{{.k = tiling.k}, tiling};
  MatrixForm& form = wmma.form;
  form.d = require_matrix_type(d);
  form.c = require_matrix_type(d);
  if (const auto b = take_matrix_type(d)) {
    form.a = std::exchange(form.c, require_matrix_type(d));
    form.b = *b;
  }
  if (form.a == MatrixType::tf32) form.block = 4;
  finish_form(d, form);
  if (form.k_bytes() > 32) d.unsupported();
  const auto operand = [&](std::size_t index, unsigned vectors) {
    const std::size_t needed = operand_registers(form.a, vectors, form.k_bytes());
    std::vector<Slot> slots = source_registers(d, index, declared_registers(form.a, needed));
    slots.resize(needed);
    return slots;
  };
  if (tiling.is_transposed) std::swap(form.a, form.b);
  wmma.d = destination_registers(d, 0, accumulator_registers(form.d, tiling.rows, tiling.columns));
  wmma.a = operand(tiling.is_transposed ? 2 : 1, tiling.rows);
  wmma.b = operand(tiling.is_transposed ? 1 : 2, tiling.columns);
  wmma.c = source_registers(d, 3, accumulator_registers(form.c, tiling.rows, tiling.columns));
  d.set_flow(DataFlow::Kind::transfer);
  emit_for_whole_warp(d, {.handler = run_product, .immediate = d.keep(std::move(wmma))});
}

constexpr auto opcodes =
    std::to_array<Opcode>({{"wmma", decode_move}, {"wmma", decode_product, ".mma"}});

}  // namespace
}  // namespace wmma_family

std::span<const Opcode> wmma_opcodes() { return wmma_family::opcodes; }

}  // namespace ptxrt::emulator
