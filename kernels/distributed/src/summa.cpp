// For each panel of k, A's part is broadcast along the rows of the grid and B's down its columns,
// and every rank adds their product to its block of C. Three panels are under way at once: one on
// the network, one on the bus and one in the kernel. The broadcasts block, since the device works
// without the host, whereas few MPIs move a message while the host is elsewhere.
#include "ptxrt/mpi/summa.hpp"

#include <algorithm>
#include <map>

#include "messages.hpp"
#include "panels.hpp"
#include "ptxrt/mpi/ranks.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::mpi {
namespace {

std::size_t default_panel_width(const Block& largest_c, std::size_t element_bytes) {
  constexpr std::size_t panel_bytes = std::size_t{256} << 20U;
  const std::size_t sides = std::max<std::size_t>(largest_c.rows + largest_c.columns, 1);
  return std::clamp<std::size_t>(panel_bytes / element_bytes / sides / 32 * 32, 32, 1024);
}

void require_plain(const MatmulShape& shape) {
  if (shape == MatmulShape{shape.m, shape.n, shape.k}) return;
  throw Error(ErrorKind::usage, "summa: the shape must have no transposes and no pitches");
}

void require_filled(char matrix, std::size_t count, const Block& block) {
  if (count == block.size()) return;
  throw Error(ErrorKind::usage,
              support::format("summa: {} has {}, but this rank's block of it is {} x {}", matrix,
                              support::count_of(count, "element"), block.rows, block.columns));
}

}  // namespace

template <Real T>
class Summa<T>::State {
 public:
  State(const Context& context, const Grid& grid, const MatmulShape& shape,
        const SummaOptions& options)
      : grid_(grid),
        a_(grid.block(shape.m, shape.k)),
        b_(grid.block(shape.k, shape.n)),
        c_(grid.block(shape.m, shape.n)),
        panels_(
            cut_into_panels(shape.k, grid.rows(), grid.columns(),
                            options.panel_width != 0
                                ? options.panel_width
                                : default_panel_width(grid.block(shape.m, shape.n, 0), sizeof(T)))),
        copies_(context.create_stream()),
        kernels_(context.create_stream()) {
    plan_products(context, options.local);
    allocate(context);
  }

  SummaTimes run(std::span<const T> a, std::span<const T> b, std::span<T> c) {
    const support::Stopwatch wall;
    SummaTimes times;
    run_together(grid_.communicator(), [&] {
      require_filled('A', a.size(), a_);
      require_filled('B', b.size(), b_);
      require_filled('C', c.size(), c_);
      for (Slot& slot : slots_) wait_for(slot);  // An earlier call may have failed midway.
    });
    for (std::size_t step = 0; step < panels_.size(); ++step) {
      const support::Stopwatch stopwatch;
      broadcast(step, a, b);
      times.broadcast_ms += stopwatch.elapsed_ms();
      run_together(grid_.communicator(), [&] {
        enqueue(step);
        times.multiply_ms += wait_for(slot_of(step + 1));
      });
    }
    run_together(grid_.communicator(), [&] {
      sums_.download(c, kernels_);
      for (Slot& slot : slots_) times.multiply_ms += wait_for(slot);
    });
    times.wall_ms = wall.elapsed_ms();
    return times;
  }

  [[nodiscard]] const Matmul<T>& product_of(std::size_t step) const {
    return products_.at(panels_[step].k.count);
  }
  [[nodiscard]] std::size_t panel_count() const { return panels_.size(); }

 private:
  /// The buffers and events of one panel in flight.
  struct Slot {
    PinnedBuffer<T> host_a;
    PinnedBuffer<T> host_b;
    Buffer<T> a;
    Buffer<T> b;
    Event uploaded;
    Event started;
    Event finished;
    bool is_busy = false;
  };

  /// Loads every kernel now, so that no rank keeps the others waiting for its JIT later.
  void plan_products(const Context& context, MatmulOptions options) {
    options.allocate_workspace = false;
    const Blas blas(context, options);
    for (const Panel& panel : panels_) {
      const std::size_t width = panel.k.count;
      if (!products_.contains(width))
        products_.emplace(width, blas.plan<T>({c_.rows, c_.columns, width}));
    }
  }

  void allocate(const Context& context) {
    std::size_t workspace_bytes = 0;
    for (const auto& [width, product] : products_)
      workspace_bytes = std::max(workspace_bytes, product.workspace_bytes());
    workspace_ = context.allocate<std::byte>(workspace_bytes);
    sums_ = context.allocate<T>(c_.size());

    const std::size_t widest = products_.rbegin()->first;
    while (slots_.size() < std::min<std::size_t>(panels_.size(), 3)) {
      slots_.push_back(
          {context.allocate_pinned<T>(c_.rows * widest),
           context.allocate_pinned<T>(widest * c_.columns), context.allocate<T>(c_.rows * widest),
           context.allocate<T>(widest * c_.columns), context.create_event({.timing = false}),
           context.create_event(), context.create_event()});
    }
  }

  Slot& slot_of(std::size_t step) { return slots_[step % slots_.size()]; }

  /// Waits until the slot can be filled again, and returns how long its product took.
  static double wait_for(Slot& slot) {
    return std::exchange(slot.is_busy, false) ? slot.finished.elapsed_ms_since(slot.started) : 0;
  }

  void broadcast(std::size_t step, std::span<const T> a, std::span<const T> b) {
    const auto [k, column_with_a, row_with_b] = panels_[step];
    const std::span part_of_a(slot_of(step).host_a.data(), c_.rows * k.count);
    const std::span part_of_b(slot_of(step).host_b.data(), k.count * c_.columns);
    if (grid_.column() == column_with_a) {
      for (std::size_t row = 0; row < a_.rows; ++row) {
        std::ranges::copy(a.subspan(row * a_.columns + k.first - a_.first_column, k.count),
                          part_of_a.data() + row * k.count);
      }
    }
    if (grid_.row() == row_with_b) {
      std::ranges::copy(b.subspan((k.first - b_.first_row) * b_.columns, part_of_b.size()),
                        part_of_b.data());
    }
    messages::broadcast_bytes(grid_.row_communicator(), column_with_a,
                              std::as_writable_bytes(part_of_a));
    messages::broadcast_bytes(grid_.column_communicator(), row_with_b,
                              std::as_writable_bytes(part_of_b));
  }

  void enqueue(std::size_t step) {
    Slot& slot = slot_of(step);
    const std::size_t width = panels_[step].k.count;
    const View<T> a = slot.a.subview(0, c_.rows * width);
    const View<T> b = slot.b.subview(0, width * c_.columns);
    a.upload_async({slot.host_a.data(), a.size()}, copies_);
    b.upload_async({slot.host_b.data(), b.size()}, copies_);
    slot.uploaded.record(copies_);

    kernels_.wait(slot.uploaded);
    slot.started.record(kernels_);
    product_of(step)(a, b, sums_,
                     {.beta = step == 0 ? 0.0 : 1.0, .stream = kernels_, .workspace = workspace_});
    slot.finished.record(kernels_);
    slot.is_busy = true;
  }

  Grid grid_;
  Block a_;
  Block b_;
  Block c_;
  std::vector<Panel> panels_;
  Stream copies_;
  Stream kernels_;
  std::map<std::size_t, Matmul<T>> products_;  ///< By the panel's width.
  Buffer<std::byte> workspace_;
  Buffer<T> sums_;
  std::vector<Slot> slots_;
};

template <Real T>
Summa<T>::Summa(const Context& context, const Grid& grid, const MatmulShape& shape,
                const SummaOptions& options) {
  messages::require_same(grid.communicator(), "summa: the product",
                         support::format("{} x {} x {} in f{} with panel_width {}", shape.m,
                                         shape.n, shape.k, 8 * sizeof(T), options.panel_width));
  run_together(grid.communicator(), [&] {
    require_plain(shape);
    state_ = std::make_shared<State>(context, grid, shape, options);
  });
}

template <Real T>
SummaTimes Summa<T>::operator()(std::span<const T> a, std::span<const T> b, std::span<T> c) const {
  return state_->run(a, b, c);
}

template <Real T>
const Matmul<T>& Summa<T>::local_product() const {
  return state_->product_of(0);
}

template <Real T>
std::size_t Summa<T>::panel_count() const {
  return state_->panel_count();
}

template class Summa<float>;
template class Summa<double>;

}  // namespace ptxrt::mpi
