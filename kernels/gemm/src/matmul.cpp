// Matmul: the products of one shape.
#include "device_call.hpp"
#include "manifest.hpp"
#include "out_of_core.hpp"

namespace ptxrt {
namespace ops::gemm {

/// A Matmul without its element type.
class MatmulState {
 public:
  MatmulState(std::shared_ptr<Planner> planner, const MatmulShape& shape)
      : planner_(std::move(planner)),
        shape_(validated(shape)),
        plans_(*planner_, shape),
        workspace_(planner_->context(), planner_->options().allocate_workspace) {
    // A product that is too large for the device will come from host memory, and that path has
    // workspaces of its own.
    const auto [a, b, c] = layouts_of(shape);
    const Size bytes =
        (a.count() + b.count() + c.count()) * size_of(planner_->type()) + plans_.workspace_bytes();
    const Size device_bytes = planner_->context().device().properties().memory_bytes;
    if (bytes <= planner_->options().max_device_bytes.value_or(device_bytes))
      workspace_.reserve({plans_.workspace_bytes()});
  }

  void queue(const DeviceMatrices& matrices, const MatmulCall& call) {
    const LoadedPlan& plan = plans_.for_addresses(matrices.a.address(), matrices.b.address());
    queue_product(*planner_, plan, workspace_, shape_, matrices, call);
  }

  void run(const HostMatrices& matrices, const MatmulCall& call) {
    const auto& [a, b, c] = matrices;
    validate_memory(shape_, planner_->type(),
                    {ByteRange::of(a), ByteRange::of(b), ByteRange::of(c)});
    if (!call.workspace.empty()) {
      throw Error(
          ErrorKind::usage,
          "matmul: a call on host memory takes no workspace; max_device_bytes caps its own");
    }
    if (shape_.m == 0 || shape_.n == 0) return;
    const Context& context = planner_->context();
    (call.stream.native() != nullptr ? call.stream : context.default_stream()).synchronize();

    // A small matrix in pageable memory does no harm among large pinned ones.
    const auto needs_no_staging = [&](std::span<const std::byte> memory) {
      return memory.size() <= (1U << 20U) || context.is_pinned(memory);
    };
    const bool pinned = needs_no_staging(a) && needs_no_staging(b) && needs_no_staging(c);
    const std::lock_guard lock(out_of_core_mutex_);
    if (!out_of_core_ || out_of_core_->is_for_pinned() != pinned)
      out_of_core_.emplace(*planner_, shape_, pinned);
    out_of_core_->run(matrices, call);
  }

  [[nodiscard]] const ShapePlans& plans() const { return plans_; }

 private:
  static const MatmulShape& validated(const MatmulShape& shape) {
    validate(shape);
    return shape;
  }

  std::shared_ptr<Planner> planner_;
  MatmulShape shape_;
  ShapePlans plans_;
  Workspace workspace_;

  support::Mutex out_of_core_mutex_;
  std::optional<OutOfCoreGemm> out_of_core_;  ///< Made at the first call on host memory.
};

}  // namespace ops::gemm

std::string_view to_string(MatmulKernel kernel) {
  constexpr std::array<std::string_view, 6> names{"auto", "split", "mma", "fma", "tiled", "naive"};
  return names.at(static_cast<std::size_t>(kernel));
}

template <Real T>
Matmul<T>::Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options)
    : Matmul(std::make_shared<ops::gemm::Planner>(context, ops::data_type_of<T>, options), shape) {}

template <Real T>
Matmul<T>::Matmul(std::shared_ptr<ops::gemm::Planner> planner, const MatmulShape& shape)
    : state_(std::make_shared<ops::gemm::MatmulState>(std::move(planner), shape)) {}

template <Real T>
void Matmul<T>::operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                           const MatmulCall& call) const {
  state_->queue({a, b, c}, call);
}

template <Real T>
void Matmul<T>::operator()(std::span<const T> a, std::span<const T> b, std::span<T> c,
                           const MatmulCall& call) const {
  state_->run({std::as_bytes(a), std::as_bytes(b), std::as_writable_bytes(c)}, call);
}

template <Real T>
MatmulKernel Matmul<T>::kernel() const {
  return ops::gemm::kernel_of(selection().variant()).kind;
}

template <Real T>
std::string Matmul<T>::name() const {
  return state_->plans().aligned().name;
}

template <Real T>
const Selection& Matmul<T>::selection() const {
  return state_->plans().aligned().selection;
}

template <Real T>
std::size_t Matmul<T>::workspace_bytes() const {
  return state_->plans().workspace_bytes();
}

template class Matmul<float>;
template class Matmul<double>;

}  // namespace ptxrt
