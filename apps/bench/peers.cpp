#include "peers.hpp"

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

template <Real T>
void Cublas::multiply(const MatmulShape& shape, const T* a, const T* b, T* c) const {
  // Row-major A B is column-major B A, on the same memory.
  const auto m = static_cast<int>(shape.m);
  const auto n = static_cast<int>(shape.n);
  const auto k = static_cast<int>(shape.k);
  const int untransposed = 0;
  const T one = 1;
  const T zero = 0;
  call(cublas(), sizeof(T) == 4 ? "cublasSgemm_v2" : "cublasDgemm_v2", handle_.get(), untransposed,
       int{shape.transpose_a}, n, m, k, &one, b, n, a, shape.transpose_a ? m : k, &zero, c, n);
}

template void Cublas::multiply(const MatmulShape&, const float*, const float*, float*) const;
template void Cublas::multiply(const MatmulShape&, const double*, const double*, double*) const;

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
    : n_(static_cast<int>(n)), info_(context.allocate<int>(1)) {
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
void Cusolver<T>::require_success() const {
  if (const int info = info_.download()[0]; info != 0)
    throw Error(ErrorKind::driver, support::format("cuSOLVER failed, with info = {}", info));
}

template class Cusolver<float>;
template class Cusolver<double>;

}  // namespace ptxrt::bench
