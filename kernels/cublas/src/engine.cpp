#include "engine.hpp"

#include <map>

#include "add_terms_kernels.hpp"
#include "device/add_terms_params.hpp"
#include "model.hpp"
#include "settings.hpp"
#include "support/logging.hpp"
#include "workspaces.hpp"

namespace ptxrt::cublas {
namespace {

/// The kernels, plans and memory of one context. Any thread may use it.
class Engine {
 public:
  explicit Engine(const Context& context)
      : context_(context),
        model_(context.device()),
        blas_(context, {.allocate_workspace = false}),
        add_terms_(context),
        workspaces_(context) {}

  template <Real T>
  Outcome run(const Gemm& gemm) {
    const std::optional<Matmul<T>> product = plan<T>(gemm);
    if (!product) return Outcome::no_gain;
    const std::size_t bytes = product->workspace_bytes();
    const Stream stream = context_.borrow_stream(gemm.stream);
    const Workspaces::Lease workspace = workspaces_.lease(gemm.stream, bytes);
    const MatmulCall call{.alpha = gemm.value_of(gemm.alpha),
                          .beta = gemm.c.data == gemm.d.data ? gemm.value_of(gemm.beta) : 0,
                          .stream = stream,
                          .workspace = context_.borrow_memory(workspace.data(), bytes)};
    try {
      gemm.by_pointers ? queue_by_pointers(*product, gemm, call) : queue(*product, gemm, call);
    } catch (const Error& error) {
      // Arguments are refused before the first launch, and with beta = 0 a repeat does no harm.
      if (error.kind() == ErrorKind::usage || call.beta == 0) throw;
      support::log(LogLevel::error, "a call of cuBLAS failed: {}", error.what());
      return Outcome::failed;
    }
    return Outcome::taken;
  }

 private:
  /// All that the model and the plan depend on.
  using Key = std::array<std::int64_t, 15>;

  template <Real T>
  using Plans = std::map<Key, std::optional<Matmul<T>>>;

  static Key key_of(const Gemm& g) {
    return {g.m,
            g.n,
            g.k,
            g.count,
            g.by_pointers,
            g.a.ld,
            g.b.ld,
            g.d.ld,
            g.a.stride,
            g.b.stride,
            g.d.stride,
            g.a.transpose != Transpose::none,
            g.b.transpose != Transpose::none,
            g.has_added_terms(),
            g.has_separate_c()};
  }

  /// The call's product; nullopt if cuBLAS should have it.
  template <Real T>
  std::optional<Matmul<T>> plan(const Gemm& gemm) {
    constexpr std::size_t max_plans = 4096;
    const Key key = key_of(gemm);
    auto& plans = std::get<Plans<T>>(plans_);
    const std::lock_guard lock(mutex_);
    if (const auto found = plans.find(key); found != plans.end()) return found->second;
    if (plans.size() >= max_plans) plans.clear();
    if (settings().mode == Mode::automatic && !model_.is_faster(gemm)) return plans[key];
    return plans[key] = blas_.plan_batched<T>(gemm.shape(), gemm.batch());
  }

  template <class T>
  View<T> borrow(const Matrix& matrix, std::size_t count) const {
    return context_.borrow_memory(static_cast<T*>(const_cast<void*>(matrix.data)), count);
  }

  template <Real T>
  void queue_by_pointers(const Matmul<T>& product, const Gemm& gemm, const MatmulCall& call) const {
    const auto count = static_cast<std::size_t>(gemm.count);
    product(borrow<const T* const>(gemm.b, count), borrow<const T* const>(gemm.a, count),
            borrow<T* const>(gemm.d, count), call);
  }

  template <Real T>
  void queue(const Matmul<T>& product, const Gemm& gemm, const MatmulCall& call) const {
    const auto input = [&](const Matrix& matrix, std::int64_t rows, std::int64_t columns) {
      return borrow<const T>(matrix, gemm.layout_of(matrix, rows, columns).span());
    };
    const View<T> d = borrow<T>(gemm.d, gemm.layout_of(gemm.d, gemm.m, gemm.n).span());
    const T* c = gemm.has_separate_c() ? input(gemm.c, gemm.m, gemm.n).data() : nullptr;
    const T* bias = gemm.bias.data != nullptr ? input(gemm.bias, gemm.m, 1).data() : nullptr;
    product(input(gemm.b, gemm.k, gemm.n), input(gemm.a, gemm.m, gemm.k), d, call);
    if (!gemm.has_added_terms()) return;

    const AddTermsParams params{
        gemm.m,    gemm.n,        gemm.d.ld,        gemm.d.stride,
        gemm.c.ld, gemm.c.stride, gemm.bias.stride, gemm.value_of(gemm.beta)};
    const auto tiles =
        static_cast<std::size_t>(params.row_tiles() * params.column_tiles() * gemm.count);
    const LaunchConfig config{
        .grid = tiles, .block = {block_rows, block_columns}, .stream = call.stream};
    if constexpr (std::is_same_v<T, float>) {
      add_terms_.add_terms_f32(config, d, c, bias, params);
    } else {
      add_terms_.add_terms_f64(config, d, c, bias, params);
    }
  }

  Context context_;
  Model model_;
  Blas blas_;
  embedded::AddTermsKernels add_terms_;
  Workspaces workspaces_;

  support::Mutex mutex_;
  std::tuple<Plans<float>, Plans<double>> plans_;
};

/// Makes the current context's engine; null if its card is left to cuBLAS.
std::unique_ptr<Engine> make_engine() {
  const DriverCalls& cuda = driver_calls();
  CUdevice ordinal = 0;
  cuda.call(cuda.table.current_device, &ordinal);
  if (settings().mode == Mode::automatic && !is_measured(Device(ordinal).properties()))
    return nullptr;
  return std::make_unique<Engine>(Context::current({.cache = Cache::in_memory()}));
}

/// Engines are found by the context's id, since a context that is reset keeps its handle. None is
/// ever destroyed: its context may be gone, with all that the engine would release.
Engine* engine_of(CUcontext context) {
  struct Engines {
    support::Mutex mutex;
    std::map<unsigned long long, std::unique_ptr<Engine>> by_id;
  };
  const DriverCalls& cuda = driver_calls();
  unsigned long long id = 0;
  cuda.call(cuda.context_id, context, &id);
  Engines& engines = support::singleton([] { return Engines{}; });
  const std::lock_guard lock(engines.mutex);
  if (const auto found = engines.by_id.find(id); found != engines.by_id.end())
    return found->second.get();
  return engines.by_id.emplace(id, make_engine()).first->second.get();
}

}  // namespace

Outcome run_in_current_context(const Gemm& gemm) {
  const DriverCalls& cuda = driver_calls();
  CUcontext context = nullptr;
  if (!cuda.context_id || cuda.table.get_current(&context) != CUDA_SUCCESS || context == nullptr)
    return Outcome::no_context;
  // Loading a kernel or allocating would otherwise invalidate a capture, on any thread.
  const driver::RelaxedCapture relaxed(cuda.table);
  Engine* const engine = engine_of(context);
  if (engine == nullptr) return Outcome::unmeasured_card;
  return dispatch(gemm.type(), [&]<class T>() { return engine->run<T>(gemm); });
}

}  // namespace ptxrt::cublas
