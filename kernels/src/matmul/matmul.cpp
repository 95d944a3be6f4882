#include <algorithm>
#include <array>

#include "plan.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using support::format;

void require_addressable(const MatmulShape& shape) {
  constexpr std::size_t most = std::size_t{1} << 48U;
  const auto fits = [](std::size_t rows, std::size_t columns) {
    return rows <= most && columns <= most / std::max<std::size_t>(rows, 1);
  };
  if (fits(shape.m, shape.k) && fits(shape.k, shape.n) && fits(shape.m, shape.n)) return;
  throw Error(ErrorKind::usage,
              format("matmul: m = {}, n = {}, k = {} is more than any memory holds", shape.m,
                     shape.n, shape.k));
}

void require_sizes(const MatmulShape& shape, std::size_t a, std::size_t b, std::size_t c) {
  const auto require = [](char name, std::size_t size, std::size_t rows, std::size_t columns) {
    if (size == rows * columns) return;
    throw Error(ErrorKind::usage,
                format("matmul: {} has {}, but is to be {} x {} = {}", name,
                       support::count_of(size, "element"), rows, columns, rows * columns));
  };
  require('A', a, shape.m, shape.k);
  require('B', b, shape.k, shape.n);
  require('C', c, shape.m, shape.n);
}

void require_apart(char name, const View<const std::byte>& input, const View<std::byte>& c) {
  if (input.address() < c.address() + c.size() && c.address() < input.address() + input.size()) {
    throw Error(ErrorKind::usage, format("matmul: C overlaps {}; give it memory of its own", name));
  }
}

std::unique_ptr<detail::MatmulPlan> plan(const Context& context,
                                         const detail::MatmulProblem& problem,
                                         MatmulOptions options) {
  require_addressable(problem.shape);
  const Device device = context.device();
  const bool can_split = !problem.is_double && device.has(Feature::wgmma);
  if (options.kernel == MatmulKernel::automatic) {
    const bool split = can_split && detail::split_pays(problem.shape);
    options.kernel = split ? MatmulKernel::split : MatmulKernel::fma;
  }
  if (options.kernel != MatmulKernel::split) return plan_one_kernel(context, problem, options);
  if (!can_split) {
    throw Error(ErrorKind::unsupported,
                format("the split kernel is for f32 on a Hopper GPU, but this is {} on {}",
                       problem.is_double ? "f64" : "f32", to_string(device)));
  }
  return detail::plan_split(context, problem.shape, options.jit);
}

}  // namespace

std::string_view to_string(MatmulKernel kernel) {
  constexpr std::array<std::string_view, 5> names{"auto", "split", "fma", "tiled", "naive"};
  return names.at(static_cast<std::size_t>(kernel));
}

template <Real T>
Matmul<T>::Matmul(const Context& context, const MatmulShape& shape, const MatmulOptions& options)
    : context_(context),
      shape_(shape),
      plan_(plan(context, {shape, std::same_as<T, double>}, options)) {}

template <Real T>
void Matmul<T>::operator()(const View<const T>& a, const View<const T>& b, const View<T>& c,
                           const Stream& stream) const {
  require_sizes(shape_, a.size(), b.size(), c.size());
  if (c.empty()) return;
  const detail::MatmulOperands operands{a.template as<const std::byte>(),
                                        b.template as<const std::byte>(),
                                        c.template as<std::byte>()};
  require_apart('A', operands.a, operands.c);
  require_apart('B', operands.b, operands.c);
  context_.require_owns(a, "matmul: A");
  context_.require_owns(b, "matmul: B");
  context_.require_owns(c, "matmul: C");
  plan_->enqueue(operands, stream);
}

template <Real T>
void Matmul<T>::operator()(std::span<const T> a, std::span<const T> b, std::span<T> c) const {
  require_sizes(shape_, a.size(), b.size(), c.size());
  const Buffer<T> product = context_.allocate<T>(c.size());
  const Buffer<T> left = context_.upload(a);
  const Buffer<T> right = context_.upload(b);
  (*this)(left, right, product);
  product.download(c);
}

template <Real T>
MatmulKernel Matmul<T>::kernel() const {
  return plan_->kernel();
}

template <Real T>
std::string Matmul<T>::name() const {
  return plan_->name();
}

template <Real T>
const LoadReport& Matmul<T>::report() const {
  return plan_->module().report();
}

template <Real T>
std::size_t Matmul<T>::workspace_bytes() const {
  return plan_->workspace_bytes();
}

template class Matmul<float>;
template class Matmul<double>;

}  // namespace ptxrt
