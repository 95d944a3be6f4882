// Every call of the stand-in for libcudart that returns an error code and needs a context. Define
// these macros, and then include this file:
//
//   PTXRT_OWN(body, symbol, parameter types...)      the call has a body in this folder
//   PTXRT_SAME(member, symbol, parameter types...)   it is this entry point of the driver
//   PTXRT_HAS_VERSION(major)                         whether to list that version's own calls
//
// A parameter has the driver's type where the runtime's is passed and laid out in the same way.

// Devices.
PTXRT_OWN(runtime_version, cudaRuntimeGetVersion, int*)
PTXRT_SAME(get_version, cudaDriverGetVersion, int*)
PTXRT_OWN(driver_entry_point, cudaGetDriverEntryPoint,
          const char*, void**, unsigned long long, CUdriverProcAddressQueryResult*)
PTXRT_OWN(driver_entry_point_of, cudaGetDriverEntryPointByVersion,
          const char*, void**, unsigned, unsigned long long, CUdriverProcAddressQueryResult*)
PTXRT_SAME(device_count, cudaGetDeviceCount, int*)
PTXRT_SAME(current_device, cudaGetDevice, int*)
PTXRT_OWN(set_device, cudaSetDevice, int)
PTXRT_OWN(init_device, cudaInitDevice, int, unsigned, unsigned)
PTXRT_OWN(choose_device, cudaChooseDevice, int*, const void*)
PTXRT_OWN(get_device_flags, cudaGetDeviceFlags, unsigned*)
PTXRT_OWN(set_device_flags, cudaSetDeviceFlags, unsigned)
PTXRT_OWN(device_properties, cudaGetDeviceProperties, void*, int)
PTXRT_SAME(device_attribute, cudaDeviceGetAttribute, int*, CUdevice_attribute, int)
PTXRT_SAME(device_bus_id, cudaDeviceGetPCIBusId, char*, int, int)
PTXRT_SAME(can_access_peer, cudaDeviceCanAccessPeer, int*, int, int)
PTXRT_OWN(enable_peer_access, cudaDeviceEnablePeerAccess, int, unsigned)
PTXRT_SAME(synchronize, cudaDeviceSynchronize, )
PTXRT_OWN(reset_device, cudaDeviceReset, )
PTXRT_SAME(get_limit, cudaDeviceGetLimit, size_t*, CUlimit)
PTXRT_SAME(set_limit, cudaDeviceSetLimit, CUlimit, size_t)
PTXRT_SAME(get_cache_config, cudaDeviceGetCacheConfig, CUfunc_cache*)
PTXRT_SAME(set_cache_config, cudaDeviceSetCacheConfig, CUfunc_cache)
PTXRT_SAME(set_bank_size, cudaDeviceSetSharedMemConfig, CUsharedconfig)
PTXRT_SAME(priority_range, cudaDeviceGetStreamPriorityRange, int*, int*)
PTXRT_SAME(reset_persisting_l2, cudaCtxResetPersistingL2Cache, )
PTXRT_SAME(profiler_start, cudaProfilerStart, )
PTXRT_SAME(profiler_stop, cudaProfilerStop, )

// Kernels. A `const void*` names one by its host function, or is a handle of the driver.
PTXRT_OWN(launch, cudaLaunchKernel, const void*, dim3, dim3, void**, size_t, CUstream)
PTXRT_OWN(launch, __cudaLaunchKernel, const void*, dim3, dim3, void**, size_t, CUstream)
PTXRT_OWN(launch_cooperative, cudaLaunchCooperativeKernel,
          const void*, dim3, dim3, void**, size_t, CUstream)
PTXRT_OWN(launch_with, cudaLaunchKernelExC, const cudaLaunchConfig_t*, const void*, void**)
PTXRT_OWN(get_kernel, cudaGetKernel, CUkernel*, const void*)
PTXRT_OWN(get_function, cudaGetFuncBySymbol, CUfunction*, const void*)
PTXRT_OWN(function_attributes, cudaFuncGetAttributes, cudaFuncAttributes*, const void*)
PTXRT_OWN(set_function_attribute, cudaFuncSetAttribute, const void*, CUfunction_attribute, int)
PTXRT_OWN(set_function_cache_config, cudaFuncSetCacheConfig, const void*, CUfunc_cache)
PTXRT_OWN(set_function_bank_size, cudaFuncSetSharedMemConfig, const void*, CUsharedconfig)
PTXRT_OWN(function_name, cudaFuncGetName, const char**, const void*)
PTXRT_OWN(function_parameter, cudaFuncGetParamInfo, const void*, size_t, size_t*, size_t*)
PTXRT_OWN(blocks_per_sm, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
          int*, const void*, int, size_t)
PTXRT_OWN(blocks_per_sm_with_flags, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
          int*, const void*, int, size_t, unsigned)
PTXRT_OWN(available_shared_bytes, cudaOccupancyAvailableDynamicSMemPerBlock,
          size_t*, const void*, int, int)
PTXRT_OWN(max_active_clusters, cudaOccupancyMaxActiveClusters,
          int*, const void*, const cudaLaunchConfig_t*)
PTXRT_OWN(max_cluster_size, cudaOccupancyMaxPotentialClusterSize,
          int*, const void*, const cudaLaunchConfig_t*)

// Libraries.
PTXRT_SAME(library_load, cudaLibraryLoadData,
           CUlibrary*, const void*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**,
           unsigned)
PTXRT_SAME(library_load_file, cudaLibraryLoadFromFile,
           CUlibrary*, const char*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**,
           unsigned)
PTXRT_SAME(library_unload, cudaLibraryUnload, CUlibrary)
PTXRT_SAME(library_kernel, cudaLibraryGetKernel, CUkernel*, CUlibrary, const char*)
PTXRT_SAME(library_global, cudaLibraryGetGlobal, CUdeviceptr*, size_t*, CUlibrary, const char*)

// Memory.
PTXRT_SAME(memory_info, cudaMemGetInfo, size_t*, size_t*)
PTXRT_OWN(allocate, cudaMalloc, CUdeviceptr*, size_t)
PTXRT_OWN(allocate_pitched, cudaMallocPitch, CUdeviceptr*, size_t*, size_t, size_t)
PTXRT_OWN(allocate_3d, cudaMalloc3D, cudaPitchedPtr*, cudaExtent)
PTXRT_OWN(allocate_async, cudaMallocAsync, CUdeviceptr*, size_t, CUstream)
PTXRT_OWN(allocate_managed, cudaMallocManaged, CUdeviceptr*, size_t, unsigned)
PTXRT_SAME(free, cudaFree, CUdeviceptr)
PTXRT_SAME(free_async, cudaFreeAsync, CUdeviceptr, CUstream)
PTXRT_SAME(allocate_host, cudaMallocHost, void**, size_t)
PTXRT_SAME(allocate_pinned, cudaHostAlloc, void**, size_t, unsigned)
PTXRT_SAME(free_pinned, cudaFreeHost, void*)
PTXRT_SAME(host_register, cudaHostRegister, void*, size_t, unsigned)
PTXRT_SAME(host_unregister, cudaHostUnregister, void*)
PTXRT_SAME(host_device_pointer, cudaHostGetDevicePointer, CUdeviceptr*, void*, unsigned)
PTXRT_SAME(host_flags, cudaHostGetFlags, unsigned*, void*)
PTXRT_OWN(pointer_attributes, cudaPointerGetAttributes, cudaPointerAttributes*, CUdeviceptr)
PTXRT_SAME(attach_memory, cudaStreamAttachMemAsync, CUstream, CUdeviceptr, size_t, unsigned)
PTXRT_OWN(symbol_address, cudaGetSymbolAddress, CUdeviceptr*, const void*)
PTXRT_OWN(symbol_size, cudaGetSymbolSize, size_t*, const void*)
PTXRT_SAME(default_pool, cudaDeviceGetDefaultMemPool, CUmemoryPool*, int)
PTXRT_SAME(get_pool, cudaDeviceGetMemPool, CUmemoryPool*, int)
PTXRT_SAME(set_pool, cudaDeviceSetMemPool, int, CUmemoryPool)
PTXRT_SAME(pool_create, cudaMemPoolCreate, CUmemoryPool*, const CUmemPoolProps*)
PTXRT_SAME(pool_destroy, cudaMemPoolDestroy, CUmemoryPool)
PTXRT_SAME(pool_trim, cudaMemPoolTrimTo, CUmemoryPool, size_t)
PTXRT_SAME(pool_attribute, cudaMemPoolGetAttribute, CUmemoryPool, CUmemPool_attribute, void*)
PTXRT_SAME(set_pool_attribute, cudaMemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute, void*)
PTXRT_OWN(allocate_from_pool, cudaMallocFromPoolAsync, CUdeviceptr*, size_t, CUmemoryPool, CUstream)

// Copies and memsets.
PTXRT_OWN(copy, cudaMemcpy, void*, const void*, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_async, cudaMemcpyAsync, void*, const void*, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_peer, cudaMemcpyPeer, void*, int, const void*, int, size_t)
PTXRT_OWN(copy_peer_async, cudaMemcpyPeerAsync, void*, int, const void*, int, size_t, CUstream)
PTXRT_OWN(copy_to_symbol, cudaMemcpyToSymbol,
          const void*, const void*, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_to_symbol_async, cudaMemcpyToSymbolAsync,
          const void*, const void*, size_t, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_from_symbol, cudaMemcpyFromSymbol,
          void*, const void*, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_from_symbol_async, cudaMemcpyFromSymbolAsync,
          void*, const void*, size_t, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_2d, cudaMemcpy2D, void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_2d_async, cudaMemcpy2DAsync,
          void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_2d_to_array, cudaMemcpy2DToArray,
          CUarray, size_t, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_2d_to_array_async, cudaMemcpy2DToArrayAsync,
          CUarray, size_t, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_2d_from_array, cudaMemcpy2DFromArray,
          void*, size_t, CUarray, size_t, size_t, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_2d_from_array_async, cudaMemcpy2DFromArrayAsync,
          void*, size_t, CUarray, size_t, size_t, size_t, size_t, cudaMemcpyKind, CUstream)
PTXRT_OWN(copy_2d_between_arrays, cudaMemcpy2DArrayToArray,
          CUarray, size_t, size_t, CUarray, size_t, size_t, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_to_array, cudaMemcpyToArray,
          CUarray, size_t, size_t, const void*, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_from_array, cudaMemcpyFromArray,
          void*, CUarray, size_t, size_t, size_t, cudaMemcpyKind)
PTXRT_OWN(copy_3d, cudaMemcpy3D, const cudaMemcpy3DParms*)
PTXRT_OWN(copy_3d_async, cudaMemcpy3DAsync, const cudaMemcpy3DParms*, CUstream)
PTXRT_OWN(set, cudaMemset, CUdeviceptr, int, size_t)
PTXRT_OWN(set_async, cudaMemsetAsync, CUdeviceptr, int, size_t, CUstream)
PTXRT_OWN(set_2d, cudaMemset2D, CUdeviceptr, size_t, int, size_t, size_t)
PTXRT_OWN(set_2d_async, cudaMemset2DAsync, CUdeviceptr, size_t, int, size_t, size_t, CUstream)
PTXRT_OWN(set_3d, cudaMemset3D, cudaPitchedPtr, int, cudaExtent)
PTXRT_OWN(set_3d_async, cudaMemset3DAsync, cudaPitchedPtr, int, cudaExtent, CUstream)

// Arrays, textures and surfaces.
PTXRT_OWN(array_create, cudaMallocArray,
          CUarray*, const cudaChannelFormatDesc*, size_t, size_t, unsigned)
PTXRT_OWN(array_create_3d, cudaMalloc3DArray,
          CUarray*, const cudaChannelFormatDesc*, cudaExtent, unsigned)
PTXRT_OWN(array_destroy, cudaFreeArray, CUarray)
PTXRT_OWN(array_info, cudaArrayGetInfo, cudaChannelFormatDesc*, cudaExtent*, unsigned*, CUarray)
PTXRT_OWN(array_channels, cudaGetChannelDesc, cudaChannelFormatDesc*, CUarray)
PTXRT_OWN(mipmap_create, cudaMallocMipmappedArray,
          CUmipmappedArray*, const cudaChannelFormatDesc*, cudaExtent, unsigned, unsigned)
PTXRT_SAME(mipmap_level, cudaGetMipmappedArrayLevel, CUarray*, CUmipmappedArray, unsigned)
PTXRT_OWN(mipmap_destroy, cudaFreeMipmappedArray, CUmipmappedArray)
PTXRT_OWN(texture_create, cudaCreateTextureObject,
          CUtexObject*, const cudaResourceDesc*, const cudaTextureDesc*, const void*)
PTXRT_OWN(texture_destroy, cudaDestroyTextureObject, CUtexObject)
PTXRT_OWN(surface_create, cudaCreateSurfaceObject, CUsurfObject*, const cudaResourceDesc*)
PTXRT_OWN(surface_destroy, cudaDestroySurfaceObject, CUsurfObject)

// Streams and events.
PTXRT_OWN(stream_create, cudaStreamCreate, CUstream*)
PTXRT_SAME(stream_create_plain, cudaStreamCreateWithFlags, CUstream*, unsigned)
PTXRT_SAME(stream_create, cudaStreamCreateWithPriority, CUstream*, unsigned, int)
PTXRT_SAME(stream_destroy, cudaStreamDestroy, CUstream)
PTXRT_SAME(stream_flags, cudaStreamGetFlags, CUstream, unsigned*)
PTXRT_SAME(stream_priority, cudaStreamGetPriority, CUstream, int*)
PTXRT_SAME(stream_id, cudaStreamGetId, CUstream, unsigned long long*)
PTXRT_SAME(stream_device, cudaStreamGetDevice, CUstream, int*)
PTXRT_SAME(set_stream_attribute, cudaStreamSetAttribute,
           CUstream, CUstreamAttrID, const CUstreamAttrValue*)
PTXRT_SAME(stream_synchronize, cudaStreamSynchronize, CUstream)
PTXRT_SAME(stream_query, cudaStreamQuery, CUstream)
PTXRT_SAME(stream_wait, cudaStreamWaitEvent, CUstream, CUevent, unsigned)
PTXRT_SAME(add_callback, cudaStreamAddCallback, CUstream, CUstreamCallback, void*, unsigned)
PTXRT_SAME(launch_host_function, cudaLaunchHostFunc, CUstream, CUhostFn, void*)
PTXRT_OWN(event_create, cudaEventCreate, CUevent*)
PTXRT_SAME(event_create, cudaEventCreateWithFlags, CUevent*, unsigned)
PTXRT_SAME(event_destroy, cudaEventDestroy, CUevent)
PTXRT_SAME(event_record, cudaEventRecord, CUevent, CUstream)
PTXRT_SAME(event_record_with_flags, cudaEventRecordWithFlags, CUevent, CUstream, unsigned)
PTXRT_SAME(event_synchronize, cudaEventSynchronize, CUevent)
PTXRT_SAME(event_query, cudaEventQuery, CUevent)
PTXRT_SAME(event_elapsed, cudaEventElapsedTime, float*, CUevent, CUevent)

// Stream capture.
PTXRT_SAME(begin_capture, cudaStreamBeginCapture, CUstream, CUstreamCaptureMode)
PTXRT_SAME(begin_capture_to_graph, cudaStreamBeginCaptureToGraph,
           CUstream, CUgraph, const CUgraphNode*, const CUgraphEdgeData_st*, size_t,
           CUstreamCaptureMode)
PTXRT_SAME(end_capture, cudaStreamEndCapture, CUstream, CUgraph*)
PTXRT_SAME(is_capturing, cudaStreamIsCapturing, CUstream, CUstreamCaptureStatus*)
PTXRT_SAME(exchange_capture_mode, cudaThreadExchangeStreamCaptureMode, CUstreamCaptureMode*)

// Graphs.
PTXRT_SAME(graph_create, cudaGraphCreate, CUgraph*, unsigned)
PTXRT_SAME(graph_destroy, cudaGraphDestroy, CUgraph)
PTXRT_SAME(graph_clone, cudaGraphClone, CUgraph*, CUgraph)
PTXRT_SAME(node_in_clone, cudaGraphNodeFindInClone, CUgraphNode*, CUgraphNode, CUgraph)
PTXRT_SAME(node_type, cudaGraphNodeGetType, CUgraphNode, CUgraphNodeType*)
PTXRT_SAME(node_destroy, cudaGraphDestroyNode, CUgraphNode)
PTXRT_SAME(graph_nodes, cudaGraphGetNodes, CUgraph, CUgraphNode*, size_t*)
PTXRT_SAME(graph_roots, cudaGraphGetRootNodes, CUgraph, CUgraphNode*, size_t*)
PTXRT_SAME(add_empty_node, cudaGraphAddEmptyNode, CUgraphNode*, CUgraph, const CUgraphNode*, size_t)
PTXRT_OWN(add_kernel_node, cudaGraphAddKernelNode,
          CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const cudaKernelNodeParams*)
PTXRT_OWN(add_copy_node, cudaGraphAddMemcpyNode,
          CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const cudaMemcpy3DParms*)
PTXRT_OWN(add_copy_node_1d, cudaGraphAddMemcpyNode1D,
          CUgraphNode*, CUgraph, const CUgraphNode*, size_t, void*, const void*, size_t,
          cudaMemcpyKind)
PTXRT_OWN(add_memset_node, cudaGraphAddMemsetNode,
          CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMSET_NODE_PARAMS*)
PTXRT_SAME(add_host_node, cudaGraphAddHostNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_HOST_NODE_PARAMS*)
PTXRT_SAME(add_child_node, cudaGraphAddChildGraphNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUgraph)
PTXRT_SAME(add_record_node, cudaGraphAddEventRecordNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)
PTXRT_SAME(add_wait_node, cudaGraphAddEventWaitNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)
PTXRT_SAME(add_allocation_node, cudaGraphAddMemAllocNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUDA_MEM_ALLOC_NODE_PARAMS*)
PTXRT_SAME(add_free_node, cudaGraphAddMemFreeNode,
           CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUdeviceptr)
PTXRT_OWN(get_kernel_node, cudaGraphKernelNodeGetParams, CUgraphNode, cudaKernelNodeParams*)
PTXRT_OWN(set_kernel_node, cudaGraphKernelNodeSetParams, CUgraphNode, const cudaKernelNodeParams*)
PTXRT_OWN(set_copy_node, cudaGraphMemcpyNodeSetParams, CUgraphNode, const cudaMemcpy3DParms*)
PTXRT_SAME(get_memset_node, cudaGraphMemsetNodeGetParams, CUgraphNode, CUDA_MEMSET_NODE_PARAMS*)
PTXRT_SAME(set_memset_node, cudaGraphMemsetNodeSetParams,
           CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)
PTXRT_SAME(get_host_node, cudaGraphHostNodeGetParams, CUgraphNode, CUDA_HOST_NODE_PARAMS*)
PTXRT_SAME(set_host_node, cudaGraphHostNodeSetParams, CUgraphNode, const CUDA_HOST_NODE_PARAMS*)

// User objects.
PTXRT_SAME(user_object_create, cudaUserObjectCreate,
           CUuserObject*, void*, CUhostFn, unsigned, unsigned)
PTXRT_SAME(user_object_retain, cudaUserObjectRetain, CUuserObject, unsigned)
PTXRT_SAME(user_object_release, cudaUserObjectRelease, CUuserObject, unsigned)
PTXRT_SAME(graph_retain_user_object, cudaGraphRetainUserObject,
           CUgraph, CUuserObject, unsigned, unsigned)
PTXRT_SAME(graph_release_user_object, cudaGraphReleaseUserObject, CUgraph, CUuserObject, unsigned)

// Executable graphs.
PTXRT_SAME(graph_instantiate, cudaGraphInstantiate, CUgraphExec*, CUgraph, unsigned long long)
PTXRT_SAME(graph_instantiate, cudaGraphInstantiateWithFlags,
           CUgraphExec*, CUgraph, unsigned long long)
PTXRT_SAME(graph_instantiate_with, cudaGraphInstantiateWithParams,
           CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*)
PTXRT_SAME(graph_exec_destroy, cudaGraphExecDestroy, CUgraphExec)
PTXRT_SAME(graph_upload, cudaGraphUpload, CUgraphExec, CUstream)
PTXRT_SAME(graph_launch, cudaGraphLaunch, CUgraphExec, CUstream)
PTXRT_SAME(graph_exec_flags, cudaGraphExecGetFlags, CUgraphExec, cuuint64_t*)
PTXRT_SAME(graph_exec_update, cudaGraphExecUpdate,
           CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo*)
PTXRT_OWN(graph_exec_set_kernel, cudaGraphExecKernelNodeSetParams,
          CUgraphExec, CUgraphNode, const cudaKernelNodeParams*)
PTXRT_OWN(graph_exec_set_copy, cudaGraphExecMemcpyNodeSetParams,
          CUgraphExec, CUgraphNode, const cudaMemcpy3DParms*)
PTXRT_OWN(graph_exec_set_copy_1d, cudaGraphExecMemcpyNodeSetParams1D,
          CUgraphExec, CUgraphNode, void*, const void*, size_t, cudaMemcpyKind)
PTXRT_OWN(graph_exec_set_memset, cudaGraphExecMemsetNodeSetParams,
          CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)
PTXRT_SAME(graph_exec_set_host, cudaGraphExecHostNodeSetParams,
           CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS*)
PTXRT_SAME(node_enabled, cudaGraphNodeGetEnabled, CUgraphExec, CUgraphNode, unsigned*)
PTXRT_SAME(set_node_enabled, cudaGraphNodeSetEnabled, CUgraphExec, CUgraphNode, unsigned)

// Version 13 gave the plain names to the signatures that version 12 has under a suffix.
#if PTXRT_HAS_VERSION(13)
#define PTXRT_NEWER(member, symbol, suffix, ...) PTXRT_SAME(member, symbol, __VA_ARGS__)
#else
#define PTXRT_NEWER(member, symbol, suffix, ...) PTXRT_SAME(member, symbol##suffix, __VA_ARGS__)
#endif
PTXRT_NEWER(prefetch_to, cudaMemPrefetchAsync, _v2,
            CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream)
PTXRT_NEWER(advise_for, cudaMemAdvise, _v2, CUdeviceptr, size_t, CUmem_advise, CUmemLocation)
PTXRT_NEWER(capture_info_3, cudaStreamGetCaptureInfo, _v3,
            CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
            const CUgraphEdgeData_st**, size_t*)
PTXRT_NEWER(update_capture_2, cudaStreamUpdateCaptureDependencies, _v2,
            CUstream, CUgraphNode*, const CUgraphEdgeData_st*, size_t, unsigned)
PTXRT_NEWER(graph_edges_2, cudaGraphGetEdges, _v2,
            CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_NEWER(node_dependencies_2, cudaGraphNodeGetDependencies, _v2,
            CUgraphNode, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_NEWER(node_dependents_2, cudaGraphNodeGetDependentNodes, _v2,
            CUgraphNode, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_NEWER(add_edges_2, cudaGraphAddDependencies, _v2,
            CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData_st*, size_t)
PTXRT_NEWER(remove_edges_2, cudaGraphRemoveDependencies, _v2,
            CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData_st*, size_t)

#if PTXRT_HAS_VERSION(12)
PTXRT_OWN(device_properties, cudaGetDeviceProperties_v2, void*, int)
PTXRT_SAME(synchronize, cudaThreadSynchronize, )
PTXRT_OWN(reset_device, cudaThreadExit, )
PTXRT_SAME(get_limit, cudaThreadGetLimit, size_t*, CUlimit)
PTXRT_SAME(set_limit, cudaThreadSetLimit, CUlimit, size_t)
PTXRT_SAME(get_cache_config, cudaThreadGetCacheConfig, CUfunc_cache*)
PTXRT_SAME(set_cache_config, cudaThreadSetCacheConfig, CUfunc_cache)
PTXRT_SAME(event_elapsed, cudaEventElapsedTime_v2, float*, CUevent, CUevent)
PTXRT_SAME(prefetch, cudaMemPrefetchAsync, CUdeviceptr, size_t, int, CUstream)
PTXRT_SAME(advise, cudaMemAdvise, CUdeviceptr, size_t, CUmem_advise, int)
PTXRT_SAME(capture_info, cudaStreamGetCaptureInfo_v2,
           CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*)
PTXRT_SAME(update_capture, cudaStreamUpdateCaptureDependencies,
           CUstream, CUgraphNode*, size_t, unsigned)
PTXRT_SAME(graph_edges, cudaGraphGetEdges, CUgraph, CUgraphNode*, CUgraphNode*, size_t*)
PTXRT_SAME(node_dependencies, cudaGraphNodeGetDependencies, CUgraphNode, CUgraphNode*, size_t*)
PTXRT_SAME(node_dependents, cudaGraphNodeGetDependentNodes, CUgraphNode, CUgraphNode*, size_t*)
PTXRT_SAME(add_edges, cudaGraphAddDependencies,
           CUgraph, const CUgraphNode*, const CUgraphNode*, size_t)
PTXRT_SAME(remove_edges, cudaGraphRemoveDependencies,
           CUgraph, const CUgraphNode*, const CUgraphNode*, size_t)
#endif

#undef PTXRT_NEWER
#undef PTXRT_OWN
#undef PTXRT_SAME
#undef PTXRT_HAS_VERSION
