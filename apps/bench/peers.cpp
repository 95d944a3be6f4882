#include "peers.hpp"

#include <utility>

#include "support/format.hpp"
#include "support/shared_library.hpp"

namespace ptxrt::bench {
namespace {

using support::SharedLibrary;

const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

/// Beside NVRTC if it is there, else wherever the loader finds it.
SharedLibrary open_peer(std::string_view title, std::string_view stem, int version) {
  const std::string name = support::format("lib{}.so.{}", stem, version);
  SharedLibrary found(nvrtc_info().path.parent_path() / name);
  if (!found) found = SharedLibrary(name);
  if (found) return found;
  throw Error(ErrorKind::unsupported, support::format("this needs {}: {}", title, found.problem()));
}

const SharedLibrary& cublas() {
  static const SharedLibrary library = open_peer("cuBLAS", "cublas", nvrtc_info().version.major);
  return library;
}

const SharedLibrary& cusolver() {
  static const SharedLibrary library =
      open_peer("cuSOLVER", "cusolver", nvrtc_info().version.major - 1);
  return library;
}

constexpr int lower_triangle = 0;

template <class... Arguments>
void call(const SharedLibrary& library, const char* symbol, Arguments... arguments) {
  const int status = library.find<int(Arguments...)>(symbol)(arguments...);
  if (status != 0)
    throw Error(ErrorKind::driver, support::format("{} returned {}", symbol, status));
}

/// As a column-major problem on the same memory, a solve has the other side and the other triangle.
template <Real T, class A, class B, class... Batch>
void call_trsm(const char* symbol, void* handle, const TrsmShape& shape, A a, B b, Batch... batch) {
  const auto m = static_cast<int>(shape.m);
  const auto n = static_cast<int>(shape.n);
  const bool is_left = shape.side == TrsmSide::left;
  const T one = 1;
  call(cublas(), symbol, handle, int{is_left}, int{shape.uplo == Uplo::lower},
       int{shape.transpose_a}, int{shape.unit_diagonal}, n, m, &one, a, is_left ? m : n, b, n,
       batch...);
}

/// Makes one of cuBLASLt's objects with its function `stem`Create. libcublas links that library.
template <class... Arguments>
std::shared_ptr<void> create_lt(const std::string& stem, Arguments... arguments) {
  void* object = nullptr;
  call(cublas(), (stem + "Create").c_str(), &object, arguments...);
  return {object, cublas().find<int(void*)>((stem + "Destroy").c_str())};
}

template <class Value>
void set_lt(const char* symbol, const std::shared_ptr<void>& object, int attribute, Value value) {
  call(cublas(), symbol, object.get(), attribute, &value, sizeof value);
}

// cudaDataType and cublasComputeType_t.
template <Real T>
constexpr int cuda_type = sizeof(T) == 4 ? 0 : 1;
template <Real T>
constexpr int compute_type = sizeof(T) == 4 ? 68 : 70;

}  // namespace

Current::Current(const Context& context) {
  call(driver(), "cuCtxPushCurrent_v2", context.native());
}

Current::~Current() {
  CUctx_st* popped = nullptr;
  driver().find<int(CUctx_st**)>("cuCtxPopCurrent_v2")(&popped);
}

BareLaunch* bare_launch() { return driver().find<BareLaunch>("cuLaunchKernel"); }

Cublas::Cublas(const Stream& stream) {
  void* handle = nullptr;
  call(cublas(), "cublasCreate_v2", &handle);
  handle_.reset(handle, cublas().find<int(void*)>("cublasDestroy_v2"));
  call(cublas(), "cublasSetStream_v2", handle, stream.native());
}

// Row-major A B is column-major B A, on the same memory.
template <Real T>
void Cublas::multiply(const MatmulShape& shape, const T* a, const T* b, T* c,
                      std::size_t batch) const {
  const auto m = static_cast<int>(shape.m);
  const auto n = static_cast<int>(shape.n);
  const auto k = static_cast<int>(shape.k);
  const int lda = shape.transpose_a ? m : k;
  const int ldb = shape.transpose_b ? k : n;
  const int type = cuda_type<T>;
  const int default_algorithm = -1;
  const T one = 1;
  const T zero = 0;
  if (batch == 1) {
    return call(cublas(), "cublasGemmEx", handle_.get(), int{shape.transpose_b},
                int{shape.transpose_a}, n, m, k, &one, b, type, ldb, a, type, lda, &zero, c, type,
                n, compute_type<T>, default_algorithm);
  }
  call(cublas(), "cublasGemmStridedBatchedEx", handle_.get(), int{shape.transpose_b},
       int{shape.transpose_a}, n, m, k, &one, b, type, ldb, shape.k * shape.n, a, type, lda,
       shape.m * shape.k, &zero, c, type, n, shape.m * shape.n, static_cast<int>(batch),
       compute_type<T>, default_algorithm);
}

template void Cublas::multiply(const MatmulShape&, const float*, const float*, float*,
                               std::size_t) const;
template void Cublas::multiply(const MatmulShape&, const double*, const double*, double*,
                               std::size_t) const;

template <Real T>
void Cublas::trsm(const TrsmShape& shape, const T* a, T* b) const {
  call_trsm<T>(sizeof(T) == 4 ? "cublasStrsm_v2" : "cublasDtrsm_v2", handle_.get(), shape, a, b);
}

template <Real T>
void Cublas::trsm_batched(const TrsmShape& shape, T* const* a, T* const* b) const {
  call_trsm<T>(sizeof(T) == 4 ? "cublasStrsmBatched" : "cublasDtrsmBatched", handle_.get(), shape,
               a, b, static_cast<int>(shape.batch));
}

template <Real T>
void Cublas::syrk(const SyrkShape& shape, const T* a, T* c) const {
  const auto n = static_cast<int>(shape.n);
  const auto k = static_cast<int>(shape.k);
  const T one = 1;
  const T zero = 0;
  call(cublas(), sizeof(T) == 4 ? "cublasSsyrk_v2" : "cublasDsyrk_v2", handle_.get(),
       int{shape.uplo == Uplo::lower}, int{!shape.transpose_a}, n, k, &one, a,
       shape.transpose_a ? n : k, &zero, c, n);
}

template void Cublas::trsm(const TrsmShape&, const float*, float*) const;
template void Cublas::trsm(const TrsmShape&, const double*, double*) const;
template void Cublas::trsm_batched(const TrsmShape&, float* const*, float* const*) const;
template void Cublas::trsm_batched(const TrsmShape&, double* const*, double* const*) const;
template void Cublas::syrk(const SyrkShape&, const float*, float*) const;
template void Cublas::syrk(const SyrkShape&, const double*, double*) const;

template <Real T>
CublasLtPlan<T>::CublasLtPlan(const Context& context, const MatmulShape& shape, std::size_t batch)
    : stream_(context.default_stream()),
      workspace_(
          context.allocate<std::byte>(std::size_t{32} << 20U)),  // as NVIDIA advises for Hopper
      handle_(create_lt("cublasLt")),
      operation_(create_lt("cublasLtMatmulDesc", compute_type<T>, cuda_type<T>)) {
  constexpr int transposes_first = 3;
  constexpr int transposes_second = 4;
  constexpr int batch_count = 5;
  constexpr int batch_stride = 6;
  constexpr int max_workspace_bytes = 1;
  set_lt("cublasLtMatmulDescSetAttribute", operation_, transposes_first, int{shape.transpose_b});
  set_lt("cublasLtMatmulDescSetAttribute", operation_, transposes_second, int{shape.transpose_a});
  const auto layout = [&](std::size_t rows, std::size_t columns, bool transposed) {
    if (transposed) std::swap(rows, columns);
    auto made = create_lt("cublasLtMatrixLayout", cuda_type<T>, columns, rows, columns);
    set_lt("cublasLtMatrixLayoutSetAttribute", made, batch_count, static_cast<int>(batch));
    set_lt("cublasLtMatrixLayoutSetAttribute", made, batch_stride, batch == 1 ? 0 : rows * columns);
    return made;
  };
  layouts_ = {layout(shape.k, shape.n, shape.transpose_b),
              layout(shape.m, shape.k, shape.transpose_a), layout(shape.m, shape.n, false)};
  const auto preference = create_lt("cublasLtMatmulPreference");
  set_lt("cublasLtMatmulPreferenceSetAttribute", preference, max_workspace_bytes,
         workspace_.size());
  int found = 0;
  call(cublas(), "cublasLtMatmulAlgoGetHeuristic", handle_.get(), operation_.get(),
       layouts_[0].get(), layouts_[1].get(), layouts_[2].get(), layouts_[2].get(), preference.get(),
       1, choice_.data(), &found);
  if (found == 0) throw Error(ErrorKind::unsupported, "cuBLASLt has no algorithm for a product");
}

template <Real T>
void CublasLtPlan<T>::multiply(const T* a, const T* b, T* c) const {
  const T one = 1;
  const T zero = 0;
  call(cublas(), "cublasLtMatmul", handle_.get(), operation_.get(), &one, b, layouts_[0].get(), a,
       layouts_[1].get(), &zero, c, layouts_[2].get(), c, layouts_[2].get(), choice_.data(),
       workspace_.data(), workspace_.size(), stream_.native());
}

template class CublasLtPlan<float>;
template class CublasLtPlan<double>;

void open_cublas() { cublas(); }
void open_cusolver() { cusolver(); }

bool has_cusolver() {
  try {
    return static_cast<bool>(cusolver());
  } catch (const Error&) {
    return false;
  }
}

template <Real T>
Cusolver<T>::Cusolver(const Context& context, std::size_t n)
    : context_(context), n_(static_cast<int>(n)), info_(context.allocate<int>(1)) {
  void* handle = nullptr;
  call(cusolver(), "cusolverDnCreate", &handle);
  handle_.reset(handle, cusolver().find<int(void*)>("cusolverDnDestroy"));
  call(cusolver(), "cusolverDnSetStream", handle, context.default_stream().native());
  int elements = 0;
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotrf_bufferSize" : "cusolverDnDpotrf_bufferSize",
       handle, lower_triangle, n_, static_cast<T*>(nullptr), n_, &elements);
  workspace_ = context.allocate<T>(elements);
}

template <Real T>
void Cusolver<T>::factor(T* a) const {
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotrf" : "cusolverDnDpotrf", handle_.get(),
       lower_triangle, n_, a, n_, workspace_.data(), static_cast<int>(workspace_.size()),
       info_.data());
}

template <Real T>
void Cusolver<T>::solve(const T* u, T* b, std::size_t columns) const {
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotrs" : "cusolverDnDpotrs", handle_.get(),
       lower_triangle, n_, static_cast<int>(columns), u, n_, b, n_, info_.data());
}

template <Real T>
void Cusolver<T>::invert(T* u) const {
  int elements = 0;
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotri_bufferSize" : "cusolverDnDpotri_bufferSize",
       handle_.get(), lower_triangle, n_, u, n_, &elements);
  if (std::cmp_less(workspace_.size(), elements)) workspace_ = context_.allocate<T>(elements);
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotri" : "cusolverDnDpotri", handle_.get(),
       lower_triangle, n_, u, n_, workspace_.data(), elements, info_.data());
}

template <Real T>
void Cusolver<T>::factor_batch(const View<T*>& a, const View<int>& infos) const {
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotrfBatched" : "cusolverDnDpotrfBatched",
       handle_.get(), lower_triangle, n_, a.data(), n_, infos.data(), static_cast<int>(a.size()));
}

template <Real T>
void Cusolver<T>::solve_batch(const View<T*>& u, const View<T*>& b) const {
  call(cusolver(), sizeof(T) == 4 ? "cusolverDnSpotrsBatched" : "cusolverDnDpotrsBatched",
       handle_.get(), lower_triangle, n_, 1, u.data(), n_, b.data(), n_, info_.data(),
       static_cast<int>(u.size()));
}

template <Real T>
void Cusolver<T>::require_success() const {
  if (const int info = info_.download()[0]; info != 0)
    throw Error(ErrorKind::driver, support::format("cuSOLVER failed, with info = {}", info));
}

template class Cusolver<float>;
template class Cusolver<double>;

}  // namespace ptxrt::bench
