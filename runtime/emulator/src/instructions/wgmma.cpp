// wgmma: a warpgroup multiplies matrices from shared memory. Each warp computes its 16 rows as soon
// as it issues the instruction. The sanitizer checks that the kernel does not rely on that.
#include "cluster.hpp"
#include "failure.hpp"
#include "instructions/access.hpp"
#include "matrix/fragments.hpp"

namespace ptxrt::emulator {
namespace wgmma_family {
namespace {

constexpr std::size_t chunk_bytes = 16;

/// An operand in shared memory, as its 64-bit descriptor gives it.
class SharedMatrix {
 public:
  SharedMatrix(Warp& warp, Slot descriptor, bool is_k_major)
      : warp_(warp), is_k_major_(is_k_major) {
    const std::uint64_t bits = warp[descriptor][0];
    const auto bytes_at = [&](unsigned shift) { return (bits >> shift & 0x3FFFU) * chunk_bytes; };
    start_ = bytes_at(0);
    leading_bytes_ = bytes_at(16);
    stride_bytes_ = bytes_at(32);
    base_offset_ = (bits >> 49U & 7U) * 128;
    span_ = std::array<std::size_t, 4>{chunk_bytes, 128, 64, 32}.at(bits >> 62U);
    if (Sanitizer* sanitizer = warp.sanitizer()) {
      agent_ = {sanitizer->order().wgmma_agent_of(warp), warp.shadow().open_group()};
      const Origin origin = warp.shadow().origin_of(descriptor, 0);
      if (origin != defined) sanitizer->report_use(warp, 0, origin);
    }
  }

  /// Reads `count` rows of A or columns of B, from `first` on. `vector(i)` is where the i-th goes,
  /// and `spoil(i, origin)` is called if it is undefined.
  template <class Vector, class Spoil>
  void read(unsigned first, unsigned count, std::size_t k_bytes, Vector vector, Spoil spoil) {
    if (is_k_major_) {
      for (unsigned i = 0; i < count; ++i) {
        for (std::size_t at = 0; at < k_bytes; at += chunk_bytes) {
          const MemoryAccess chunk = chunk_at(k_major_offset(first + i, at));
          std::memcpy(&vector(i)[at], chunk.host, chunk_bytes);
          if (const Origin origin = origin_of(chunk, 0, chunk_bytes); origin != defined)
            spoil(i, origin);
        }
      }
      return;
    }
    // Only 16-bit types can be transposed, so a chunk has one k of eight vectors.
    for (unsigned i = 0; i < count; i += 8) {
      for (std::size_t at = 0; at < k_bytes; at += 2) {
        const MemoryAccess chunk = chunk_at(mn_major_offset(first + i, at / 2));
        for (unsigned j = 0; j < 8; ++j) {
          std::memcpy(&vector(i + j)[at], chunk.host + std::size_t{2} * j, 2);
          if (const Origin origin = origin_of(chunk, std::size_t{2} * j, 2); origin != defined)
            spoil(i + j, origin);
        }
      }
    }
  }

 private:
  [[nodiscard]] bool is_swizzled() const { return span_ != chunk_bytes; }

  [[nodiscard]] std::size_t k_major_offset(std::size_t vector, std::size_t k_byte) const {
    return vector / 8 * stride_bytes_ + vector % 8 * span_ + k_byte / span_ * leading_bytes_ +
           k_byte % span_;
  }

  [[nodiscard]] std::size_t mn_major_offset(std::size_t vector, std::size_t k) const {
    const auto [between_spans, between_ks] = is_swizzled()
                                                 ? std::pair(leading_bytes_, stride_bytes_)
                                                 : std::pair(stride_bytes_, leading_bytes_);
    return 2 * vector / span_ * between_spans + 2 * vector % span_ + k % 8 * span_ +
           k / 8 * between_ks;
  }

  MemoryAccess chunk_at(std::size_t offset) {
    const Address address = warp_.block().rank() * shared_rank_stride +
                            swizzled(start_ + offset - base_offset_, span_) + base_offset_;
    if (!variable_.holds(address, chunk_bytes))
      variable_ = warp_.memory().shared().find(address, chunk_bytes);
    const MemoryAccess chunk{variable_.part(address, chunk_bytes), ptx::Space::shared};
    if (agent_) warp_.sanitizer()->start_async(warp_, 0, chunk, AccessKind::read, *agent_);
    return chunk;
  }

  Origin origin_of(const MemoryAccess& chunk, std::size_t offset, std::size_t bytes) {
    return agent_ ? warp_.sanitizer()->origin_of(warp_, 0, chunk, offset, bytes) : defined;
  }

  Warp& warp_;
  bool is_k_major_;
  Address start_;
  std::size_t leading_bytes_;
  std::size_t stride_bytes_;
  std::size_t base_offset_;
  std::size_t span_;
  Segment variable_{};
  std::optional<AsyncAgent> agent_;
};

struct Wgmma {
  MatrixForm form;
  unsigned columns;
  std::vector<Slot> d{};
  std::vector<Slot> a{};  ///< One slot is a descriptor.
  Slot b = no_slot;
  Slot metadata = no_slot;
  unsigned selector = 0;
  Slot adds = no_slot;
  bool transposes_a = false;
  bool transposes_b = false;
};

void run_wgmma(const Instruction& in, Warp& warp, LaneMask /*whole_warp*/) {
  const auto& wgmma = details_of<Wgmma>(in);
  WarpTile tile(warp, wgmma.form, tile_rows, wgmma.columns);
  if (wgmma.a.size() == 1) {
    SharedMatrix(warp, wgmma.a[0], !wgmma.transposes_a)
        .read(
            warp.number() % warpgroup_warps * tile_rows, tile_rows, 2 * chunk_bytes,
            [&](unsigned row) -> KVector& { return tile.row_of_a(row); },
            [&](unsigned row, Origin origin) { tile.spoil_row(row, origin); });
  } else {
    tile.load_a(wgmma.a);
  }
  if (wgmma.metadata != no_slot) tile.expand_sparse_a(wgmma.metadata, wgmma.selector);
  SharedMatrix(warp, wgmma.b, !wgmma.transposes_b)
      .read(
          0, wgmma.columns, wgmma.form.k_bytes(),
          [&](unsigned column) -> KVector& { return tile.column_of_b(column); },
          [&](unsigned column, Origin origin) { tile.spoil_column(column, origin); });
  tile.multiply(from_bits<bool>(warp[wgmma.adds][0]) ? wgmma.d : std::span<const Slot>{}, wgmma.d);
  if (warp.sanitizer() == nullptr) return;
  if (!warp.shadow().is_fenced()) {
    warp.sanitizer()->report(warp, 0, warp.next_instruction() - 1,
                             [] { return "no wgmma.fence comes before the warp's first wgmma"; });
  }
  for (const Slot slot : wgmma.d) warp.shadow().add_accumulator(slot, warp.next_instruction() - 1);
}

/// wgmma.mma_async[.sp].SHAPE.D.A.B d, a, b[, metadata, selector], adds
///     [, sign of a, sign of b[[, transposes a], transposes b]]
void decode_product(Decoder& d) {
  const bool is_sparse = d.take(".sp");
  const auto [m, n, k] = take_matrix_shape(d);
  Wgmma wgmma{{.k = k}, n};
  MatrixForm& form = wgmma.form;
  for (MatrixType* type : {&form.d, &form.a, &form.b}) *type = require_matrix_type(d);
  form.c = form.d;
  finish_form(d, form);
  if (m != 64 || n % 8 != 0 || form.k_bytes() != (is_sparse ? 64 : 32) || form.a == MatrixType::f64)
    d.unsupported();

  const bool a_is_shared = d.operand(1).kind != ptx::Operand::Kind::vector;
  wgmma.d = destination_registers(d, 0, accumulator_registers(form.d, tile_rows, n));
  wgmma.a = source_registers(d, 1, a_is_shared ? 1 : 4);
  wgmma.b = d.source(d.operand(2), ptx_type<std::uint64_t>());
  std::size_t next = 3;
  if (is_sparse) {
    wgmma.metadata = d.source(d.operand(next++), ptx_type<std::uint32_t>());
    wgmma.selector = d.operand(next++).value % 4;
  }
  wgmma.adds = d.source(d.operand(next++), ptx_type<bool>());
  if (form.d != MatrixType::s32) {
    form.negates = d.operand(next).value != d.operand(next + 1).value;
    next += 2;
  }
  if (bits_of(form.a) == 16) {
    wgmma.transposes_a = a_is_shared && d.operand(next++).value != 0;
    wgmma.transposes_b = d.operand(next++).value != 0;
  }
  d.require_operands(next);
  d.scopes().routine().uses_wgmma = true;
  d.set_flow(DataFlow::Kind::wgmma);
  emit_for_whole_warp(d, {.handler = run_wgmma, .immediate = d.keep(std::move(wgmma))});
}

void fence(const Instruction& /*in*/, Warp& warp, LaneMask /*lanes*/) { warp.shadow().fence(); }

/// The warpgroup meets here. On a GPU a group is complete for all four warps at once, so kernels
/// let one thread release the operands of all.
void commit_group(const Instruction& /*in*/, Warp& warp, LaneMask lanes) {
  if ((lanes & 1U) != 0) warp.shadow().commit_group();
  warp.wait_at_barrier(
      lanes, {named_barrier_count + warp.number() / warpgroup_warps, warpgroup_warps * warp_size});
}

void wait_group(const Instruction& in, Warp& warp, LaneMask /*lanes*/) {
  if (Sanitizer* sanitizer = warp.sanitizer()) {
    Ordering& order = sanitizer->order();
    order.await(warp, order.wgmma_agent_of(warp), warp.shadow().wait_for_groups(in.immediate));
  }
}

void decode_wgmma(Decoder& d) {
  d.ignore({".sync", ".aligned"});
  if (d.take(".fence")) return d.emit({.handler = fence});
  if (d.take(".commit_group")) return d.emit({.handler = commit_group});
  if (d.take(".wait_group"))
    return d.emit({.handler = wait_group, .immediate = d.operand(0).value});
  if (!d.take(".mma_async")) d.unsupported();
  decode_product(d);
}

constexpr auto opcodes = std::to_array<Opcode>({{"wgmma", decode_wgmma}});

}  // namespace
}  // namespace wgmma_family

std::span<const Opcode> wgmma_opcodes() { return wgmma_family::opcodes; }

}  // namespace ptxrt::emulator
