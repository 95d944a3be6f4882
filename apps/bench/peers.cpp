#include "peers.hpp"

#include "bench.hpp"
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
const SharedLibrary& cublas() {
  static const SharedLibrary library = [] {
    const CompilerInfo& compiler = nvrtc_info();
    const std::string name = support::format("libcublas.so.{}", compiler.version.major);
    SharedLibrary found(compiler.path.parent_path() / name);
    if (!found) found = SharedLibrary(name);
    if (!found) throw Error(ErrorKind::unsupported, "this suite needs cuBLAS: " + found.problem());
    return found;
  }();
  return library;
}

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
       untransposed, n, m, k, &one, b, n, a, k, &zero, c, n);
}

template void Cublas::multiply(const MatmulShape&, const float*, const float*, float*) const;
template void Cublas::multiply(const MatmulShape&, const double*, const double*, double*) const;

}  // namespace ptxrt::bench
