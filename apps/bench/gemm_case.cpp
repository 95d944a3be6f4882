#include "gemm_case.hpp"

#include <cmath>

#include "support/format.hpp"

namespace ptxrt::bench {
namespace {

using Call = std::function<void()>;

std::string name_of(const GemmCase& wanted, char type) {
  const MatmulShape& shape = wanted.shape;
  if (wanted.batch != 1 && !wanted.names_transposes)
    return support::format("{}gemm-batched {}x{}", type, wanted.batch, shape.n);
  const std::string count =
      wanted.batch == 1 ? "" : support::format("-batched {} of", wanted.batch);
  std::string name = support::format("{}gemm{} {}x{}x{}", type, count, shape.m, shape.n, shape.k);
  if (wanted.names_transposes)
    name += {' ', shape.transpose_a ? 'T' : 'N', shape.transpose_b ? 'T' : 'N'};
  if (wanted.kernel != MatmulKernel::automatic) name += ' ' + std::string(to_string(wanted.kernel));
  if (wanted.timing != GemmTiming::idle)
    name += wanted.timing == GemmTiming::cold ? " cold" : " sustained";
  return name;
}

/// The time of a call in the second of two equal runs, which each take a quarter of a second.
double sustained_ms(const Context& context, const Call& call) {
  const int calls = static_cast<int>(250 / context.time_ms(call)) + 1;
  const auto run = [&] {
    for (int i = 0; i < calls; ++i) call();
  };
  run();
  return context.time_ms(run) / calls;
}

Medians time_both(const Context& context, GemmTiming timing, const Call& ours, const Call& peer) {
  const auto filler = context.allocate<std::byte>(
      timing == GemmTiming::cold ? 4 * context.device().properties().l2_bytes : 0);
  const auto time_of = [&](const Call& call) {
    if (timing == GemmTiming::sustained) return sustained_ms(context, call);
    if (timing == GemmTiming::cold) {
      filler.fill({});
      context.synchronize();
    }
    return context.time_ms(call);
  };
  const auto our_time = [&] { return time_of(ours); };
  const auto peer_time = [&] { return time_of(peer); };
  if (timing == GemmTiming::sustained) return interleave(3, our_time, peer_time, 0);
  const double peer_ms = peer_time();
  return peer_ms > 100 ? interleave(5, our_time, peer_time, 1)
                       : interleave(peer_ms < 0.4 ? 101 : 21, our_time, peer_time);
}

template <Real T>
Row measure_gemm(const Context& context, const DeviceMatrices& matrices, const Cublas& cublas,
                 const GemmCase& wanted) {
  const MatmulShape& shape = wanted.shape;
  const auto operands = matrices.product<T>(shape, wanted.batch, wanted.data.a, wanted.data.b);
  const auto ours = context.allocate<T>(wanted.batch * shape.m * shape.n);
  const auto theirs = context.allocate<T>(ours.size());

  const T* const a = operands.a.data();
  const T* const b = operands.b.data();
  const CublasLtPlan<T> planned(context, shape, wanted.batch);
  const Call by_gemm_ex = [&] { cublas.multiply(shape, a, b, theirs.data(), wanted.batch); };
  const Call by_plan = [&] { planned.multiply(a, b, theirs.data()); };
  const Medians peers = interleave(
      5, [&] { return context.time_ms(by_gemm_ex); }, [&] { return context.time_ms(by_plan); }, 1);
  const bool plan_is_faster = peers.peer_ms < peers.ours_ms;

  ours.fill(NAN);
  theirs.fill(NAN);
  const auto product =
      Blas(context, {.kernel = wanted.kernel}).plan_batched<T>(shape, {wanted.batch});
  const Medians times = time_both(
      context, wanted.timing, [&] { product(operands.a, operands.b, ours); },
      plan_is_faster ? by_plan : by_gemm_ex);
  const auto errors = matrices.errors(operands, {ours, theirs});
  return {.name = name_of(wanted, sizeof(T) == 4 ? 's' : 'd'),
          .peer = "cuBLAS",
          .ours_ms = times.ours_ms,
          .peer_ms = times.peer_ms,
          .ours_error = errors[0].relative,
          .peer_error = errors[1].relative,
          .labels = {{"data", std::string(wanted.data.name)},
                     {"kernel", product.name()},
                     {"peer_call", plan_is_faster ? "cublasLtMatmul" : "cublasGemmEx"}},
          .figures = {{"bound_share", errors[0].bound_share}}};
}

}  // namespace

template <Real T>
void run_gemm_cases(const std::vector<GemmCase>& cases, const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const Cublas cublas(context.default_stream());
  const DeviceMatrices matrices(context);
  for (const GemmCase& wanted : cases) report(measure_gemm<T>(context, matrices, cublas, wanted));
}

template void run_gemm_cases<float>(const std::vector<GemmCase>&, const Report&);
template void run_gemm_cases<double>(const std::vector<GemmCase>&, const Report&);

}  // namespace ptxrt::bench
