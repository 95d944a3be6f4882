// The driver's entry points, with those that only this library needs.
#pragma once

#include "driver/result.hpp"
#include "support/fork.hpp"

namespace ptxrt::cublas {

struct DriverCalls {
  template <class... Arguments>
  using Entry = driver::Entry<Arguments...>;

  support::SharedLibrary library{"libcuda.so.1"};
  const support::SharedLibrary* from = library ? &library : nullptr;
  driver::Table table{from};

  Entry<CUcontext, unsigned long long*> context_id{from, "cuCtxGetId", {}};
  Entry<CUmemoryPool*, const CUmemPoolProps*> pool_create{from, "cuMemPoolCreate", {}};
  Entry<CUmemoryPool, CUmemPool_attribute, void*> set_pool_attribute{
      from, "cuMemPoolSetAttribute", {}};
  Entry<CUdeviceptr*, std::size_t, CUmemoryPool, CUstream> allocate_from_pool{
      from, "cuMemAllocFromPoolAsync", {}};
  Entry<CUuserObject*, void*, CUhostFn, unsigned, unsigned> user_object_create{
      from, "cuUserObjectCreate", {}};
  Entry<CUuserObject, unsigned> user_object_release{from, "cuUserObjectRelease", {}};
  Entry<CUgraph, CUuserObject, unsigned, unsigned> graph_retain_user_object{
      from, "cuGraphRetainUserObject", {}};

  /// Calls an entry in the current context, and throws unless it succeeds.
  template <class... Parameters, class... Arguments>
  void call(const Entry<Parameters...>& entry, Arguments... arguments) const {
    driver::call(table, entry, arguments...);
  }
};

inline const DriverCalls& driver_calls() {
  return support::singleton([] { return DriverCalls{}; });
}

}  // namespace ptxrt::cublas
