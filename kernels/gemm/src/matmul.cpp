// Matmul: the products of one shape.
#include "manifest.hpp"
#include "matmul_state.hpp"

namespace ptxrt {

std::string_view to_string(MatmulKernel kernel) {
  constexpr std::array<std::string_view, 7> names{"auto",  "split", "mma", "fma",
                                                  "tiled", "naive", "int8"};
  return names.at(static_cast<std::size_t>(kernel));
}

template <Real T>
Matmul<T>::Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options)
    : Matmul(std::make_shared<ops::gemm::MatmulState>(
          std::make_shared<ops::gemm::Planner>(context, ops::data_type_of<T>, options), shape)) {}

template <Real T>
void Matmul<T>::operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                           const MatmulCall& call) const {
  state_->queue({a, b, c}, call);
}

template <Real T>
void Matmul<T>::operator()(const View<const T* const>& a, const View<const T* const>& b,
                           const View<T* const>& c, const MatmulCall& call) const {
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
  return state_->plan().name;
}

template <Real T>
const Selection& Matmul<T>::selection() const {
  return state_->plan().selection;
}

template <Real T>
std::size_t Matmul<T>::workspace_bytes() const {
  return state_->plan().workspace.bytes;
}

template class Matmul<float>;
template class Matmul<double>;

}  // namespace ptxrt
