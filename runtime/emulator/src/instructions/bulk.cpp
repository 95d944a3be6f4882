// The Tensor Memory Accelerator: cp.async.bulk and cp.reduce.async.bulk, with or without a tensor
// map. Also st.async and red.async, which complete on an mbarrier in the same way.
#include "failure.hpp"
#include "instructions/access.hpp"
#include "instructions/atomic.hpp"
#include "instructions/mbarrier.hpp"
#include "support/format.hpp"
#include "tensor_box.hpp"

namespace ptxrt::emulator {
namespace bulk_family {
namespace {

using ptx::Space;
using support::format;

constexpr std::size_t bulk_alignment = 16;

struct BulkCopy {
  Space to_space;
  Space from_space;
  AddressOperand to{};  ///< In global memory, a tensor copy has the address of its map.
  AddressOperand from{};
  Slot bytes = no_slot;
  std::vector<Slot> coordinates{};
  bool is_im2col = false;
  std::vector<Slot> offsets{};  ///< Of an im2col load.
  AddressOperand mbarrier{};
  Slot ranks = no_slot;  ///< The mask of a multicast.
  std::optional<AtomicOp> op{};
  std::optional<AtomicUpdate> update{};  ///< A tensor copy's depends on its map.
  std::vector<Slot> values{};            ///< The source of st.async and red.async.
  std::size_t value_bytes = 0;
};

/// Collects the pieces of a copy into one block's shared memory, and starts it.
class Delivery {
 public:
  /// With a `rank`, the addresses stand for their counterparts in that block.
  Delivery(const BulkCopy& copy, Warp& warp, unsigned lane, std::optional<unsigned> rank)
      : copy_(copy),
        warp_(warp),
        lane_(lane),
        rank_(rank),
        mbarrier_(find_mbarrier(warp, lane, copy.to_space,
                                moved(copy.mbarrier.of(warp[copy.mbarrier.base], lane)))) {
    if (warp.sanitizer() != nullptr) agent_ = mbarrier_.owner.next_agent(warp, mbarrier_.memory);
  }

  /// Tells the sanitizer that the copy reads this memory until it completes.
  void reads(const MemoryAccess& source) const {
    if (agent_) warp_.sanitizer()->start_async(warp_, lane_, source, AccessKind::read, *agent_);
  }

  void add(Address address, const Segment& from) {
    const MemoryAccess to =
        warp_.memory().translate(copy_.to_space, AccessKind::write, moved(address), from.size,
                                 lane_, std::min(from.size, bulk_alignment));
    if (to.space != Space::shared ||
        to.base / shared_rank_stride != mbarrier_.memory.base / shared_rank_stride)
      throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    "the destination and the mbarrier must be in the same block");
    if (agent_) {
      warp_.sanitizer()->start_async(
          warp_, lane_, to, copy_.update ? AccessKind::atomic : AccessKind::write, *agent_);
    }
    if (!copy_.update) return transfer_.add(to, from);
    copy_.update->apply_to_each(to, from.host);
    transfer_.add_applied(to.size);
  }

  void start() {
    mbarrier_.owner.start(mbarrier_.memory, std::move(transfer_));
    warp_.note_signal();
  }

 private:
  [[nodiscard]] Address moved(Address address) const {
    return rank_ ? *rank_ * shared_rank_stride + address % shared_rank_stride : address;
  }

  const BulkCopy& copy_;
  Warp& warp_;
  unsigned lane_;
  std::optional<unsigned> rank_;
  MbarrierAt mbarrier_;
  std::optional<AsyncAgent> agent_;
  Transfer transfer_;
};

/// Has `fill` make a Delivery for each block that a copy goes to.
template <class Fill>
void deliver(const BulkCopy& copy, Warp& warp, unsigned lane, Fill fill) {
  const auto to_block = [&](std::optional<unsigned> rank) {
    Delivery delivery(copy, warp, lane, rank);
    fill(delivery);
    delivery.start();
  };
  if (copy.ranks == no_slot) return to_block(std::nullopt);
  const auto ranks = from_bits<std::uint16_t>(warp[copy.ranks][lane]);
  if (const std::uint64_t blocks = volume(warp.launch().cluster); ranks >> blocks != 0) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("a multicast to the blocks {:#x} of a cluster of {}", ranks, blocks));
  }
  for_each_lane(ranks, to_block);
}

void copy_bytes(const BulkCopy& copy, Warp& warp, unsigned lane) {
  const std::size_t bytes = from_bits<std::uint32_t>(warp[copy.bytes][lane]);
  if (bytes % bulk_alignment != 0)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("a bulk copy of {} bytes, which is not a multiple of 16", bytes));
  if (bytes == 0) return;
  const MemoryAccess from = translate_operand(warp, lane, copy.from, copy.from_space,
                                              AccessKind::read, bytes, bulk_alignment);
  if (copy.to_space == Space::global) {
    const MemoryAccess to = translate_operand(warp, lane, copy.to, Space::global, AccessKind::write,
                                              bytes, bulk_alignment);
    return warp.bulk_stores(lane).start(warp, lane, to, from, copy.update);
  }
  if (warp.sanitizer() != nullptr && from.space != Space::shared)
    warp.sanitizer()->read(warp, lane, from, false);
  deliver(copy, warp, lane, [&](Delivery& delivery) {
    if (from.space == Space::shared) delivery.reads(from);
    delivery.add(copy.to.of(warp[copy.to.base], lane), from);
  });
}

void store_values(const BulkCopy& copy, Warp& warp, unsigned lane) {
  std::array<std::byte, 32> bytes{};
  for (std::size_t i = 0; i < copy.values.size(); ++i)
    std::memcpy(&bytes.at(i * copy.value_bytes), &warp[copy.values[i]][lane], copy.value_bytes);
  deliver(copy, warp, lane, [&](Delivery& delivery) {
    delivery.add(copy.to.of(warp[copy.to.base], lane),
                 {0, copy.values.size() * copy.value_bytes, bytes.data()});
  });
}

TensorMapFields read_map(Warp& warp, unsigned lane, const AddressOperand& address,
                         const BulkCopy& copy) {
  const std::size_t rank = copy.coordinates.size();
  const MemoryAccess memory = translate_operand(warp, lane, address, Space::generic,
                                                AccessKind::read, TensorMapFields::bytes, 64);
  if (memory.space == Space::shared || memory.space == Space::local) {
    throw Failure(CUDA_ERROR_INVALID_ADDRESS_SPACE,
                  format("the tensor map is in {} memory; is its parameter not __grid_constant__?",
                         to_string(memory.space)));
  }
  if (warp.sanitizer() != nullptr) warp.sanitizer()->read(warp, lane, memory, false);
  TensorMapFields map{};
  std::memcpy(&map, memory.host, sizeof map);
  std::string rule = map.broken_rule();
  if (rule.empty() && map.rank() != rank)
    rule = format("it has {} dimensions, but the copy has {}", map.rank(), rank);
  if (rule.empty() && (map.is_im2col != 0) != copy.is_im2col)
    rule = copy.is_im2col ? "it is tiled, but the copy is im2col"
                          : "it is for im2col, but the copy is tiled";
  if (!rule.empty())
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION, "the tensor map is invalid: " + rule);
  return map;
}

MemoryAccess translate_range(Warp& warp, unsigned lane, Space space, AccessKind kind,
                             Address address, std::size_t bytes) {
  return warp.memory().translate(space, kind, address, bytes, lane, 1);
}

void load_box(const BulkCopy& copy, Warp& warp, unsigned lane, const TensorBox& box, Address tile) {
  const std::size_t row_bytes = box.row_bytes();
  std::vector<std::byte> bytes(box.rows().size() * row_bytes);
  std::vector<Origin> written(warp.sanitizer() != nullptr ? bytes.size() : 0, defined);
  const Segment loaded{0, bytes.size(), bytes.data(), written.empty() ? nullptr : written.data()};
  for (std::size_t start = 0; const TensorBox::Row& row : box.rows()) {
    if (row.bytes != 0) {
      const MemoryAccess from =
          translate_range(warp, lane, Space::global, AccessKind::read, row.address, row.bytes);
      std::copy_n(from.host, from.size, loaded.host + start + row.offset);
      if (warp.sanitizer() != nullptr) warp.sanitizer()->read(warp, lane, from, false);
      if (from.written != nullptr)
        std::copy_n(from.written, from.size, loaded.written + start + row.offset);
    }
    box.finish_load(row, loaded.host + start);
    start += row_bytes;
  }
  deliver(copy, warp, lane, [&](Delivery& delivery) {
    for (std::size_t at = 0; at < loaded.size; at += box.piece_bytes())
      delivery.add(box.shared_address(tile, at / row_bytes, at % row_bytes),
                   loaded.part(at, box.piece_bytes()));
  });
}

void store_box(Warp& warp, unsigned lane, const TensorBox& box, Address tile,
               std::optional<AtomicUpdate> update) {
  for (std::size_t number = 0; const TensorBox::Row& row : box.rows()) {
    // An H100 stores whole 16-byte chunks, even where the tensor's row ends within one.
    const std::size_t stored = align_up(row.bytes, bulk_alignment);
    for (std::size_t at = 0; at < stored; at += box.piece_bytes()) {
      const std::size_t bytes = std::min(box.piece_bytes(), stored - at);
      const Address from = box.shared_address(tile, number, row.offset + at);
      warp.bulk_stores(lane).start(
          warp, lane,
          translate_range(warp, lane, Space::global, AccessKind::write, row.address + at, bytes),
          translate_range(warp, lane, Space::shared, AccessKind::read, from, bytes), update);
    }
    ++number;
  }
}

void copy_tensor(const BulkCopy& copy, Warp& warp, unsigned lane) {
  const bool loads = copy.to_space == Space::shared;
  const TensorMapFields map = read_map(warp, lane, loads ? copy.from : copy.to, copy);
  TensorBox::Coordinates corner{};
  std::ranges::transform(copy.coordinates, corner.begin(),
                         [&](Slot slot) { return from_bits<std::int32_t>(warp[slot][lane]); });
  const AddressOperand& shared = loads ? copy.to : copy.from;
  const Address tile = shared.of(warp[shared.base], lane);
  if (tile % 128 != 0) {
    throw Failure(
        CUDA_ERROR_MISALIGNED_ADDRESS,
        format("the box in shared memory is {} bytes past a multiple of 128", tile % 128));
  }
  TensorBox::Coordinates offsets{};
  std::ranges::transform(copy.offsets, offsets.begin(),
                         [&](Slot slot) { return from_bits<std::uint16_t>(warp[slot][lane]); });
  const TensorBox box(map, corner, offsets);
  if (loads) return load_box(copy, warp, lane, box, tile);
  if (copy.is_im2col &&
      (std::ranges::min(map.lower_corner) < 0 || std::ranges::max(map.upper_corner) > 0))
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "the bounding box of a store must lie within the tensor");
  if (std::ranges::min(corner) < 0)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "a box that is stored cannot have a negative coordinate");
  auto update = copy.op ? AtomicUpdate::of(*copy.op, map.element()) : std::nullopt;
  if (copy.op && !update) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("TMA has no such reduction of {}", map.element().name));
  }
  if (update) update->flushes = map.type == TensorType::f32_ftz || map.type == TensorType::tf32_ftz;
  store_box(warp, lane, box, tile, update);
}

/// CUTLASS has every lane of a warp start the same store, which is no race. One of them is enough.
bool repeats_store(const BulkCopy& copy, Warp& warp, unsigned lane, unsigned first) {
  const auto is_same = [&](Slot slot) {
    return slot == no_slot || warp[slot][lane] == warp[slot][first];
  };
  return lane != first && copy.to_space == Space::global && !copy.op &&
         std::ranges::all_of(std::array{copy.to.base, copy.from.base, copy.bytes}, is_same) &&
         std::ranges::all_of(copy.coordinates, is_same);
}

template <void (*Start)(const BulkCopy&, Warp&, unsigned)>
void emit_copy(Decoder& d, BulkCopy copy) {
  d.emit({.handler =
              [](const Instruction& in, Warp& warp, LaneMask lanes) {
                for_each_lane(lanes, [&](unsigned lane) {
                  warp.set_fault_lane(lane);
                  const auto& details = details_of<BulkCopy>(in);
                  if (!repeats_store(details, warp, lane, first_lane(lanes)))
                    Start(details, warp, lane);
                });
              },
          .immediate = d.keep(std::move(copy))});
}

/// Decodes [map, {coordinates}], and returns the map's address.
AddressOperand decode_box(Decoder& d, ptx::Operand operand, BulkCopy& copy, std::size_t rank) {
  if (operand.parts.size() != 1) d.unsupported();
  for (const ptx::Operand& coordinate : d.elements(operand.parts[0]))
    copy.coordinates.push_back(d.source(coordinate, ptx_type<std::int32_t>()));
  if (copy.coordinates.size() != rank)
    d.invalid("the coordinates do not match the copy's dimensions");
  operand.parts.clear();
  return d.address(operand, Space::generic);
}

/// cp[.reduce].async.bulk [to], [from], bytes[, [mbarrier]][, offsets][, ranks][, policy]. With
/// .tensor, the operand in global memory is a box, and there are no `bytes`.
void decode_copy(Decoder& d) {
  d.ignore({".L2::cache_hint", ".tile"});
  BulkCopy copy{d.take_space(), d.take_space()};
  const bool to_shared = copy.to_space == Space::shared;
  if (!d.take(to_shared ? ".mbarrier::complete_tx::bytes" : ".bulk_group")) d.unsupported();
  const bool is_tensor = d.take(".tensor");
  const unsigned rank = d.take_one_of({".1d", ".2d", ".3d", ".4d", ".5d"}).value_or(0) + 1;
  copy.is_im2col = is_tensor && d.take(to_shared ? ".im2col" : ".im2col_no_offs");
  if (d.take(".reduce")) copy.op = take_atomic_op(d);
  if (copy.op && !is_tensor) copy.update = require_update(d, *copy.op, d.take_type());
  const bool multicasts = d.take(".multicast::cluster");
  d.require_all_taken();
  if (is_tensor && (copy.from_space == Space::shared) == to_shared) d.unsupported();

  const auto address = [&](std::size_t index, Space space) {
    return is_tensor && space != Space::shared ? decode_box(d, d.operand(index), copy, rank)
                                               : d.bracketed_address(index, space);
  };
  copy.to = address(0, copy.to_space);
  copy.from = address(1, copy.from_space);
  std::size_t next = 2;
  if (!is_tensor) copy.bytes = d.source(d.operand(next++), ptx_type<std::uint32_t>());
  if (to_shared) copy.mbarrier = d.bracketed_address(next++, Space::shared);
  if (to_shared && copy.is_im2col) {
    for (const ptx::Operand& offset : d.elements(d.operand(next++)))
      copy.offsets.push_back(d.source(offset, ptx_type<std::uint16_t>()));
    if (copy.offsets.size() + 2 != rank)
      d.invalid("the offsets do not match the copy's dimensions");
  }
  if (multicasts) copy.ranks = d.source(d.operand(next), ptx_type<std::uint16_t>());
  is_tensor ? emit_copy<copy_tensor>(d, std::move(copy))
            : emit_copy<copy_bytes>(d, std::move(copy));
}

void commit_group(const Instruction& /*in*/, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) { warp.bulk_stores(lane).commit_group(); });
}

void wait_group(const Instruction& in, Warp& warp, LaneMask lanes) {
  for_each_lane(lanes,
                [&](unsigned lane) { warp.bulk_stores(lane).complete_groups(warp, in.immediate); });
}

void decode_bulk(Decoder& d) {
  if (!d.take(".async") || !d.take(".bulk")) d.unsupported();
  if (d.take(".commit_group")) return d.emit({.handler = commit_group});
  if (d.take(".wait_group")) {
    d.take(".read");
    return d.emit({.handler = wait_group, .immediate = d.operand(0).value});
  }
  if (!d.take(".prefetch")) return decode_copy(d);
  d.ignore({".tensor", ".1d", ".2d", ".3d", ".4d", ".5d", ".L2", ".L2::", ".global", ".tile",
            ".im2col"});
}

/// st.async [to], values, [mbarrier], and red.async.
void decode_async_store(Decoder& d) {
  d.ignore({".async", ".weak", ".relaxed", ".cluster", ".v2", ".v4"});
  BulkCopy copy{d.take_space(), Space::reg};
  if (!d.take(".mbarrier::complete_tx::bytes")) d.unsupported();
  const ptx::Type type = d.take_type();
  if (d.opcode() == "red") copy.update = require_update(d, take_atomic_op(d), type);
  copy.to = d.bracketed_address(0, copy.to_space);
  for (const ptx::Operand& value : d.elements(d.operand(1)))
    copy.values.push_back(d.source(value, type));
  copy.value_bytes = type.size;
  const std::size_t bytes = copy.values.size() * type.size;
  if (type.size > 8 || bytes > 32 || !std::has_single_bit(bytes)) d.unsupported();
  copy.mbarrier = d.bracketed_address(2, copy.to_space);
  emit_copy<store_values>(d, std::move(copy));
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"cp", decode_bulk, ".bulk"},
    {"st", decode_async_store, ".async"},
    {"red", decode_async_store, ".async"},
});

}  // namespace
}  // namespace bulk_family

std::span<const Opcode> bulk_opcodes() { return bulk_family::opcodes; }

}  // namespace ptxrt::emulator
