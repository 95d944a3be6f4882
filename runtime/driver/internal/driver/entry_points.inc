// Every Driver API entry point that ptxrt or its differential tests use. Define PTXRT_ENTRY and
// then include this file:
//
//   PTXRT_ENTRY(member, name, suffix, version, parameter types...)
//
// `member` is the entry's name in driver::Table, and that of its body in the emulator.
// `name` and `suffix` make the symbol that libcuda exports, whose signature never changes.
// `version` is the CUDA release that introduced that signature, as in PFN_<name>_v<version>.
//
// cuda.h defines many of the names as macros, so use `name` only with # or ##.

// Start-up and errors.
PTXRT_ENTRY(init, cuInit, , 2000, unsigned)
PTXRT_ENTRY(get_version, cuDriverGetVersion, , 2020, int*)
PTXRT_ENTRY(get_error_string, cuGetErrorString, , 6000, CUresult, const char**)
PTXRT_ENTRY(dump_logs, cuLogsDumpToMemory, , 12090, unsigned*, char*, size_t*, unsigned)

// Devices.
PTXRT_ENTRY(device_count, cuDeviceGetCount, , 2000, int*)
PTXRT_ENTRY(device_name, cuDeviceGetName, , 2000, char*, int, CUdevice)
PTXRT_ENTRY(device_memory, cuDeviceTotalMem, _v2, 3020, size_t*, CUdevice)
PTXRT_ENTRY(device_attribute, cuDeviceGetAttribute, , 2000, int*, CUdevice_attribute, CUdevice)

// Contexts.
PTXRT_ENTRY(retain_primary, cuDevicePrimaryCtxRetain, , 7000, CUcontext*, CUdevice)
PTXRT_ENTRY(release_primary, cuDevicePrimaryCtxRelease, _v2, 11000, CUdevice)
PTXRT_ENTRY(primary_state, cuDevicePrimaryCtxGetState, , 7000, CUdevice, unsigned*, int*)
PTXRT_ENTRY(current_device, cuCtxGetDevice, , 2000, CUdevice*)
PTXRT_ENTRY(get_current, cuCtxGetCurrent, , 4000, CUcontext*)
PTXRT_ENTRY(push_current, cuCtxPushCurrent, _v2, 4000, CUcontext)
PTXRT_ENTRY(pop_current, cuCtxPopCurrent, _v2, 4000, CUcontext*)
PTXRT_ENTRY(synchronize, cuCtxSynchronize, , 2000, )

// Peers.
PTXRT_ENTRY(can_access_peer, cuDeviceCanAccessPeer, , 4000, int*, CUdevice, CUdevice)
PTXRT_ENTRY(enable_peer_access, cuCtxEnablePeerAccess, , 4000, CUcontext, unsigned)
PTXRT_ENTRY(copy_peer, cuMemcpyPeerAsync, , 4000,
            CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)

// Modules.
PTXRT_ENTRY(module_load, cuModuleLoadDataEx, , 2010,
            CUmodule*, const void*, unsigned, CUjit_option*, void**)
PTXRT_ENTRY(module_unload, cuModuleUnload, , 2000, CUmodule)
PTXRT_ENTRY(module_function, cuModuleGetFunction, , 2000, CUfunction*, CUmodule, const char*)
PTXRT_ENTRY(module_global, cuModuleGetGlobal, _v2, 3020,
            CUdeviceptr*, size_t*, CUmodule, const char*)
PTXRT_ENTRY(module_function_count, cuModuleGetFunctionCount, , 12040, unsigned*, CUmodule)
PTXRT_ENTRY(module_functions, cuModuleEnumerateFunctions, , 12040, CUfunction*, unsigned, CUmodule)

// Functions and launches.
PTXRT_ENTRY(function_name, cuFuncGetName, , 12030, const char**, CUfunction)
PTXRT_ENTRY(function_parameter, cuFuncGetParamInfo, , 12040, CUfunction, size_t, size_t*, size_t*)
PTXRT_ENTRY(function_attribute, cuFuncGetAttribute, , 2020, int*, CUfunction_attribute, CUfunction)
PTXRT_ENTRY(set_function_attribute, cuFuncSetAttribute, , 9000,
            CUfunction, CUfunction_attribute, int)
PTXRT_ENTRY(launch, cuLaunchKernel, , 4000,
            CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
            CUstream, void**, void**)
PTXRT_ENTRY(launch_with, cuLaunchKernelEx, , 11060,
            const CUlaunchConfig*, CUfunction, void**, void**)
PTXRT_ENTRY(blocks_per_sm, cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050,
            int*, CUfunction, int, size_t)
PTXRT_ENTRY(max_active_clusters, cuOccupancyMaxActiveClusters, , 11070,
            int*, CUfunction, const CUlaunchConfig*)

// Memory.
PTXRT_ENTRY(memory_info, cuMemGetInfo, _v2, 3020, size_t*, size_t*)
PTXRT_ENTRY(allocate, cuMemAlloc, _v2, 3020, CUdeviceptr*, size_t)
PTXRT_ENTRY(free, cuMemFree, _v2, 3020, CUdeviceptr)
PTXRT_ENTRY(allocate_async, cuMemAllocAsync, , 11020, CUdeviceptr*, size_t, CUstream)
PTXRT_ENTRY(free_async, cuMemFreeAsync, , 11020, CUdeviceptr, CUstream)
PTXRT_ENTRY(pointer_attribute, cuPointerGetAttribute, , 4000,
            void*, CUpointer_attribute, CUdeviceptr)
PTXRT_ENTRY(allocate_pinned, cuMemHostAlloc, , 2020, void**, size_t, unsigned)
PTXRT_ENTRY(free_pinned, cuMemFreeHost, , 2000, void*)
PTXRT_ENTRY(upload, cuMemcpyHtoDAsync, _v2, 3020, CUdeviceptr, const void*, size_t, CUstream)
PTXRT_ENTRY(download, cuMemcpyDtoHAsync, _v2, 3020, void*, CUdeviceptr, size_t, CUstream)
PTXRT_ENTRY(copy, cuMemcpyDtoDAsync, _v2, 3020, CUdeviceptr, CUdeviceptr, size_t, CUstream)
PTXRT_ENTRY(copy_2d, cuMemcpy2DAsync, _v2, 3020, const CUDA_MEMCPY2D*, CUstream)
PTXRT_ENTRY(copy_3d, cuMemcpy3DAsync, _v2, 3020, const CUDA_MEMCPY3D*, CUstream)
PTXRT_ENTRY(set_bytes, cuMemsetD8Async, , 3020, CUdeviceptr, unsigned char, size_t, CUstream)
PTXRT_ENTRY(set_words, cuMemsetD32Async, , 3020, CUdeviceptr, unsigned, size_t, CUstream)
PTXRT_ENTRY(encode_tensor_map, cuTensorMapEncodeTiled, , 12000,
            CUtensorMap*, CUtensorMapDataType, unsigned, void*, const cuuint64_t*,
            const cuuint64_t*, const unsigned*, const unsigned*, CUtensorMapInterleave,
            CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill)
PTXRT_ENTRY(encode_im2col_map, cuTensorMapEncodeIm2col, , 12000,
            CUtensorMap*, CUtensorMapDataType, unsigned, void*, const cuuint64_t*,
            const cuuint64_t*, const int*, const int*, unsigned, unsigned, const unsigned*,
            CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
            CUtensorMapFloatOOBfill)

// Managed memory.
PTXRT_ENTRY(allocate_managed, cuMemAllocManaged, , 6000, CUdeviceptr*, size_t, unsigned)
PTXRT_ENTRY(prefetch, cuMemPrefetchAsync, , 8000, CUdeviceptr, size_t, CUdevice, CUstream)
PTXRT_ENTRY(advise, cuMemAdvise, , 8000, CUdeviceptr, size_t, CUmem_advise, CUdevice)

// Arrays, textures and surfaces.
PTXRT_ENTRY(array_create, cuArray3DCreate, _v2, 3020, CUarray*, const CUDA_ARRAY3D_DESCRIPTOR*)
PTXRT_ENTRY(array_destroy, cuArrayDestroy, , 2000, CUarray)
PTXRT_ENTRY(mipmap_create, cuMipmappedArrayCreate, , 5000,
            CUmipmappedArray*, const CUDA_ARRAY3D_DESCRIPTOR*, unsigned)
PTXRT_ENTRY(mipmap_level, cuMipmappedArrayGetLevel, , 5000, CUarray*, CUmipmappedArray, unsigned)
PTXRT_ENTRY(mipmap_destroy, cuMipmappedArrayDestroy, , 5000, CUmipmappedArray)
PTXRT_ENTRY(texture_create, cuTexObjectCreate, , 5000,
            CUtexObject*, const CUDA_RESOURCE_DESC*, const CUDA_TEXTURE_DESC*,
            const CUDA_RESOURCE_VIEW_DESC*)
PTXRT_ENTRY(texture_destroy, cuTexObjectDestroy, , 5000, CUtexObject)
PTXRT_ENTRY(surface_create, cuSurfObjectCreate, , 5000, CUsurfObject*, const CUDA_RESOURCE_DESC*)
PTXRT_ENTRY(surface_destroy, cuSurfObjectDestroy, , 5000, CUsurfObject)

// Streams.
PTXRT_ENTRY(stream_create, cuStreamCreateWithPriority, , 5050, CUstream*, unsigned, int)
PTXRT_ENTRY(stream_priority, cuStreamGetPriority, , 5050, CUstream, int*)
PTXRT_ENTRY(stream_context, cuStreamGetCtx, , 9020, CUstream, CUcontext*)
PTXRT_ENTRY(stream_destroy, cuStreamDestroy, _v2, 4000, CUstream)
PTXRT_ENTRY(stream_synchronize, cuStreamSynchronize, , 2000, CUstream)
PTXRT_ENTRY(stream_query, cuStreamQuery, , 2000, CUstream)
PTXRT_ENTRY(stream_wait, cuStreamWaitEvent, , 3020, CUstream, CUevent, unsigned)
PTXRT_ENTRY(launch_host_function, cuLaunchHostFunc, , 10000, CUstream, CUhostFn, void*)

// Events.
PTXRT_ENTRY(event_create, cuEventCreate, , 2000, CUevent*, unsigned)
PTXRT_ENTRY(event_destroy, cuEventDestroy, _v2, 4000, CUevent)
PTXRT_ENTRY(event_record, cuEventRecord, , 2000, CUevent, CUstream)
PTXRT_ENTRY(event_synchronize, cuEventSynchronize, , 2000, CUevent)
PTXRT_ENTRY(event_query, cuEventQuery, , 2000, CUevent)
PTXRT_ENTRY(event_elapsed, cuEventElapsedTime, , 2000, float*, CUevent, CUevent)

// Stream capture and graphs.
PTXRT_ENTRY(begin_capture, cuStreamBeginCapture, _v2, 10010, CUstream, CUstreamCaptureMode)
PTXRT_ENTRY(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, , 10010, CUstreamCaptureMode*)
PTXRT_ENTRY(end_capture, cuStreamEndCapture, , 10000, CUstream, CUgraph*)
PTXRT_ENTRY(capture_info, cuStreamGetCaptureInfo, _v2, 11030,
            CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*)
PTXRT_ENTRY(graph_destroy, cuGraphDestroy, , 10000, CUgraph)
PTXRT_ENTRY(graph_instantiate, cuGraphInstantiateWithFlags, , 11040,
            CUgraphExec*, CUgraph, unsigned long long)
PTXRT_ENTRY(graph_exec_destroy, cuGraphExecDestroy, , 10000, CUgraphExec)
PTXRT_ENTRY(graph_launch, cuGraphLaunch, , 10000, CUgraphExec, CUstream)
PTXRT_ENTRY(graph_exec_set_kernel, cuGraphExecKernelNodeSetParams, _v2, 12000,
            CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*)

#undef PTXRT_ENTRY
