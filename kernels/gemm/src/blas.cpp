// Blas: products of any shape and type.
#include "device_call.hpp"
#include "gemm/products.hpp"
#include "matmul_state.hpp"

namespace ptxrt {

class Blas::State : public ops::gemm::Products {
 public:
  using Products::Products;

  void queue(ops::DataType type, const MatmulShape& shape, const MatmulBatch& batch,
             const ops::gemm::DeviceMatrices& matrices, const MatmulCall& call) {
    ops::gemm::validate(shape, batch);
    const auto chosen = planner(type, batch);
    queue_product(*chosen, {shape, batch, chosen->plan_for(shape, batch)}, workspace(), matrices,
                  call);
  }
};

Blas::Blas(const Context& context, const MatmulOptions& options)
    : state_(std::make_shared<State>(context, options)) {}

void Blas::matmul(const MatmulShape& shape, const View<const float>& a, const View<const float>& b,
                  const View<float>& c, const MatmulCall& call) const {
  state_->queue(ops::DataType::f32, shape, {}, {a, b, c}, call);
}

void Blas::matmul(const MatmulShape& shape, const View<const double>& a,
                  const View<const double>& b, const View<double>& c,
                  const MatmulCall& call) const {
  state_->queue(ops::DataType::f64, shape, {}, {a, b, c}, call);
}

void Blas::matmul_batched(const MatmulShape& shape, const MatmulBatch& batch,
                          const View<const float>& a, const View<const float>& b,
                          const View<float>& c, const MatmulCall& call) const {
  state_->queue(ops::DataType::f32, shape, batch, {a, b, c}, call);
}

void Blas::matmul_batched(const MatmulShape& shape, const MatmulBatch& batch,
                          const View<const double>& a, const View<const double>& b,
                          const View<double>& c, const MatmulCall& call) const {
  state_->queue(ops::DataType::f64, shape, batch, {a, b, c}, call);
}

void Blas::matmul_batched(const MatmulShape& shape, const View<const float* const>& a,
                          const View<const float* const>& b, const View<float* const>& c,
                          const MatmulCall& call) const {
  state_->queue(ops::DataType::f32, shape, {c.size()}, {a, b, c}, call);
}

void Blas::matmul_batched(const MatmulShape& shape, const View<const double* const>& a,
                          const View<const double* const>& b, const View<double* const>& c,
                          const MatmulCall& call) const {
  state_->queue(ops::DataType::f64, shape, {c.size()}, {a, b, c}, call);
}

template <Real T>
Matmul<T> Blas::plan(const MatmulShape& shape) const {
  return plan_batched<T>(shape, {});
}

template <Real T>
Matmul<T> Blas::plan_batched(const MatmulShape& shape, const MatmulBatch& batch) const {
  ops::gemm::validate(shape, batch);
  return Matmul<T>(std::make_shared<ops::gemm::MatmulState>(
      state_->planner(ops::data_type_of<T>, batch), shape, batch));
}

template <Real T>
std::vector<Variant> Blas::variants() const {
  return state_->planner(ops::data_type_of<T>)->variants();
}

template <Real T>
TuneReport Blas::tune(const MatmulShape& shape, const TuneOptions& options) const {
  return tune_batched<T>(shape, {}, options);
}

template <Real T>
TuneReport Blas::tune_batched(const MatmulShape& shape, const MatmulBatch& batch,
                              const TuneOptions& options) const {
  ops::gemm::validate(shape, batch);
  return state_->planner(ops::data_type_of<T>, batch)->tune_for(shape, batch, options);
}

TuningResults Blas::tuning() const { return state_->tuning(); }

template Matmul<float> Blas::plan(const MatmulShape&) const;
template Matmul<double> Blas::plan(const MatmulShape&) const;
template std::vector<Variant> Blas::variants<float>() const;
template std::vector<Variant> Blas::variants<double>() const;
template TuneReport Blas::tune<float>(const MatmulShape&, const TuneOptions&) const;
template TuneReport Blas::tune<double>(const MatmulShape&, const TuneOptions&) const;
template Matmul<float> Blas::plan_batched(const MatmulShape&, const MatmulBatch&) const;
template Matmul<double> Blas::plan_batched(const MatmulShape&, const MatmulBatch&) const;
template TuneReport Blas::tune_batched<float>(const MatmulShape&, const MatmulBatch&,
                                              const TuneOptions&) const;
template TuneReport Blas::tune_batched<double>(const MatmulShape&, const MatmulBatch&,
                                               const TuneOptions&) const;

}  // namespace ptxrt
