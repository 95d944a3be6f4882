// Every entry point of the stand-in for libcuda: those that ptxrt itself uses, and the ones below.
// driver/entry_points.inc explains the form of a line.

// Start-up.
PTXRT_ENTRY(get_error_name, cuGetErrorName, , 6000, CUresult, const char**)
PTXRT_ENTRY(get_proc_address, cuGetProcAddress, , 11030, const char*, void**, int, cuuint64_t)
PTXRT_ENTRY(get_proc_address_2, cuGetProcAddress, _v2, 12000,
            const char*, void**, int, cuuint64_t, CUdriverProcAddressQueryResult*)
PTXRT_ENTRY(get_export_table, cuGetExportTable, , 3000, const void**, const CUuuid*)
PTXRT_ENTRY(profiler_start, cuProfilerStart, , 4000, )
PTXRT_ENTRY(profiler_stop, cuProfilerStop, , 4000, )

// Devices.
PTXRT_ENTRY(device_get, cuDeviceGet, , 2000, CUdevice*, int)
PTXRT_ENTRY(device_capability, cuDeviceComputeCapability, , 2000, int*, int*, CUdevice)
PTXRT_ENTRY(device_uuid, cuDeviceGetUuid, , 9020, CUuuid*, CUdevice)
PTXRT_ENTRY(device_uuid_2, cuDeviceGetUuid, _v2, 11040, CUuuid*, CUdevice)
PTXRT_ENTRY(device_bus_id, cuDeviceGetPCIBusId, , 4010, char*, int, CUdevice)

// Contexts.
PTXRT_ENTRY(reset_primary, cuDevicePrimaryCtxReset, _v2, 11000, CUdevice)
PTXRT_ENTRY(set_primary_flags, cuDevicePrimaryCtxSetFlags, _v2, 11000, CUdevice, unsigned)
PTXRT_ENTRY(context_create, cuCtxCreate, _v2, 3020, CUcontext*, unsigned, CUdevice)
PTXRT_ENTRY(context_create_3, cuCtxCreate, _v3, 11040,
            CUcontext*, CUexecAffinityParam*, int, unsigned, CUdevice)
PTXRT_ENTRY(context_create_4, cuCtxCreate, _v4, 12050,
            CUcontext*, CUctxCreateParams_st*, unsigned, CUdevice)
PTXRT_ENTRY(context_destroy, cuCtxDestroy, _v2, 4000, CUcontext)
PTXRT_ENTRY(context_detach, cuCtxDetach, , 2000, CUcontext)
PTXRT_ENTRY(set_current, cuCtxSetCurrent, , 4000, CUcontext)
PTXRT_ENTRY(context_device, cuCtxGetDevice, _v2, 13000, CUdevice*, CUcontext)
PTXRT_ENTRY(context_synchronize, cuCtxSynchronize, _v2, 13000, CUcontext)
PTXRT_ENTRY(context_flags, cuCtxGetFlags, , 7000, unsigned*)
PTXRT_ENTRY(context_id, cuCtxGetId, , 12000, CUcontext, unsigned long long*)
PTXRT_ENTRY(context_api_version, cuCtxGetApiVersion, , 3020, CUcontext, unsigned*)
PTXRT_ENTRY(get_limit, cuCtxGetLimit, , 3010, size_t*, CUlimit)
PTXRT_ENTRY(set_limit, cuCtxSetLimit, , 3010, CUlimit, size_t)
PTXRT_ENTRY(get_cache_config, cuCtxGetCacheConfig, , 3020, CUfunc_cache*)
PTXRT_ENTRY(set_cache_config, cuCtxSetCacheConfig, , 3020, CUfunc_cache)
PTXRT_ENTRY(set_bank_size, cuCtxSetSharedMemConfig, , 4020, CUsharedconfig)
PTXRT_ENTRY(reset_persisting_l2, cuCtxResetPersistingL2Cache, , 11000, )
PTXRT_ENTRY(priority_range, cuCtxGetStreamPriorityRange, , 5050, int*, int*)

// Modules, libraries and the linker.
PTXRT_ENTRY(module_load_file, cuModuleLoad, , 2000, CUmodule*, const char*)
PTXRT_ENTRY(module_load_data, cuModuleLoadData, , 2000, CUmodule*, const void*)
PTXRT_ENTRY(module_load_fatbin, cuModuleLoadFatBinary, , 2000, CUmodule*, const void*)
PTXRT_ENTRY(module_loading_mode, cuModuleGetLoadingMode, , 11070, CUmoduleLoadingMode*)
PTXRT_ENTRY(library_load, cuLibraryLoadData, , 12000,
            CUlibrary*, const void*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**,
            unsigned)
PTXRT_ENTRY(library_load_file, cuLibraryLoadFromFile, , 12000,
            CUlibrary*, const char*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**,
            unsigned)
PTXRT_ENTRY(library_unload, cuLibraryUnload, , 12000, CUlibrary)
PTXRT_ENTRY(library_module, cuLibraryGetModule, , 12000, CUmodule*, CUlibrary)
PTXRT_ENTRY(library_kernel, cuLibraryGetKernel, , 12000, CUkernel*, CUlibrary, const char*)
PTXRT_ENTRY(library_kernel_count, cuLibraryGetKernelCount, , 12040, unsigned*, CUlibrary)
PTXRT_ENTRY(library_kernels, cuLibraryEnumerateKernels, , 12040, CUkernel*, unsigned, CUlibrary)
PTXRT_ENTRY(library_global, cuLibraryGetGlobal, , 12000,
            CUdeviceptr*, size_t*, CUlibrary, const char*)
PTXRT_ENTRY(library_managed, cuLibraryGetManaged, , 12000,
            CUdeviceptr*, size_t*, CUlibrary, const char*)
PTXRT_ENTRY(kernel_function, cuKernelGetFunction, , 12000, CUfunction*, CUkernel)
PTXRT_ENTRY(kernel_library, cuKernelGetLibrary, , 12050, CUlibrary*, CUkernel)
PTXRT_ENTRY(kernel_name, cuKernelGetName, , 12030, const char**, CUkernel)
PTXRT_ENTRY(kernel_parameter, cuKernelGetParamInfo, , 12040, CUkernel, size_t, size_t*, size_t*)
PTXRT_ENTRY(kernel_attribute, cuKernelGetAttribute, , 12000,
            int*, CUfunction_attribute, CUkernel, CUdevice)
PTXRT_ENTRY(set_kernel_attribute, cuKernelSetAttribute, , 12000,
            CUfunction_attribute, int, CUkernel, CUdevice)
PTXRT_ENTRY(link_create, cuLinkCreate, _v2, 6050, unsigned, CUjit_option*, void**, CUlinkState*)
PTXRT_ENTRY(link_add_data, cuLinkAddData, _v2, 6050,
            CUlinkState, CUjitInputType, void*, size_t, const char*, unsigned, CUjit_option*,
            void**)
PTXRT_ENTRY(link_add_file, cuLinkAddFile, _v2, 6050,
            CUlinkState, CUjitInputType, const char*, unsigned, CUjit_option*, void**)
PTXRT_ENTRY(link_complete, cuLinkComplete, , 5050, CUlinkState, void**, size_t*)
PTXRT_ENTRY(link_destroy, cuLinkDestroy, , 5050, CUlinkState)

// Functions and launches.
PTXRT_ENTRY(set_function_cache_config, cuFuncSetCacheConfig, , 3000, CUfunction, CUfunc_cache)
PTXRT_ENTRY(set_function_bank_size, cuFuncSetSharedMemConfig, , 4020, CUfunction, CUsharedconfig)
PTXRT_ENTRY(set_block_shape, cuFuncSetBlockShape, , 2000, CUfunction, int, int, int)
PTXRT_ENTRY(launch_cooperative, cuLaunchCooperativeKernel, , 9000,
            CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
            CUstream, void**)
PTXRT_ENTRY(blocks_per_sm_with_flags, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000,
            int*, CUfunction, int, size_t, unsigned)
PTXRT_ENTRY(best_block_size, cuOccupancyMaxPotentialBlockSize, , 6050,
            int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int)
PTXRT_ENTRY(best_block_size_with_flags, cuOccupancyMaxPotentialBlockSizeWithFlags, , 7000,
            int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int, unsigned)
PTXRT_ENTRY(available_shared_bytes, cuOccupancyAvailableDynamicSMemPerBlock, , 10020,
            size_t*, CUfunction, int, int)
PTXRT_ENTRY(max_cluster_size, cuOccupancyMaxPotentialClusterSize, , 11070,
            int*, CUfunction, const CUlaunchConfig*)

// Memory.
PTXRT_ENTRY(allocate_pitched, cuMemAllocPitch, _v2, 3020,
            CUdeviceptr*, size_t*, size_t, size_t, unsigned)
PTXRT_ENTRY(allocate_host, cuMemAllocHost, _v2, 3020, void**, size_t)
PTXRT_ENTRY(host_register, cuMemHostRegister, _v2, 6050, void*, size_t, unsigned)
PTXRT_ENTRY(host_unregister, cuMemHostUnregister, , 4000, void*)
PTXRT_ENTRY(host_device_pointer, cuMemHostGetDevicePointer, _v2, 3020,
            CUdeviceptr*, void*, unsigned)
PTXRT_ENTRY(host_flags, cuMemHostGetFlags, , 2030, unsigned*, void*)
PTXRT_ENTRY(address_range, cuMemGetAddressRange, _v2, 3020, CUdeviceptr*, size_t*, CUdeviceptr)
PTXRT_ENTRY(pointer_attributes, cuPointerGetAttributes, , 7000,
            unsigned, CUpointer_attribute*, void**, CUdeviceptr)
PTXRT_ENTRY(prefetch_to, cuMemPrefetchAsync, _v2, 12020,
            CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream)
PTXRT_ENTRY(advise_for, cuMemAdvise, _v2, 12020, CUdeviceptr, size_t, CUmem_advise, CUmemLocation)
PTXRT_ENTRY(attach_memory, cuStreamAttachMemAsync, , 6000, CUstream, CUdeviceptr, size_t, unsigned)
PTXRT_ENTRY(array_create_2d, cuArrayCreate, _v2, 3020, CUarray*, const CUDA_ARRAY_DESCRIPTOR*)
PTXRT_ENTRY(array_descriptor, cuArray3DGetDescriptor, _v2, 3020, CUDA_ARRAY3D_DESCRIPTOR*, CUarray)
PTXRT_ENTRY(array_descriptor_2d, cuArrayGetDescriptor, _v2, 3020, CUDA_ARRAY_DESCRIPTOR*, CUarray)

// Virtual memory management.
PTXRT_ENTRY(granularity, cuMemGetAllocationGranularity, , 10020,
            size_t*, const CUmemAllocationProp*, CUmemAllocationGranularity_flags)
PTXRT_ENTRY(address_reserve, cuMemAddressReserve, , 10020,
            CUdeviceptr*, size_t, size_t, CUdeviceptr, unsigned long long)
PTXRT_ENTRY(address_free, cuMemAddressFree, , 10020, CUdeviceptr, size_t)
PTXRT_ENTRY(physical_create, cuMemCreate, , 10020,
            CUmemGenericAllocationHandle*, size_t, const CUmemAllocationProp*, unsigned long long)
PTXRT_ENTRY(physical_release, cuMemRelease, , 10020, CUmemGenericAllocationHandle)
PTXRT_ENTRY(map, cuMemMap, , 10020,
            CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)
PTXRT_ENTRY(unmap, cuMemUnmap, , 10020, CUdeviceptr, size_t)
PTXRT_ENTRY(set_access, cuMemSetAccess, , 10020,
            CUdeviceptr, size_t, const CUmemAccessDesc*, size_t)

// Memory pools.
PTXRT_ENTRY(default_pool, cuDeviceGetDefaultMemPool, , 11020, CUmemoryPool*, CUdevice)
PTXRT_ENTRY(get_pool, cuDeviceGetMemPool, , 11020, CUmemoryPool*, CUdevice)
PTXRT_ENTRY(set_pool, cuDeviceSetMemPool, , 11020, CUdevice, CUmemoryPool)
PTXRT_ENTRY(pool_create, cuMemPoolCreate, , 11020, CUmemoryPool*, const CUmemPoolProps*)
PTXRT_ENTRY(pool_destroy, cuMemPoolDestroy, , 11020, CUmemoryPool)
PTXRT_ENTRY(pool_trim, cuMemPoolTrimTo, , 11020, CUmemoryPool, size_t)
PTXRT_ENTRY(pool_attribute, cuMemPoolGetAttribute, , 11020,
            CUmemoryPool, CUmemPool_attribute, void*)
PTXRT_ENTRY(set_pool_attribute, cuMemPoolSetAttribute, , 11020,
            CUmemoryPool, CUmemPool_attribute, void*)
PTXRT_ENTRY(allocate_from_pool, cuMemAllocFromPoolAsync, , 11020,
            CUdeviceptr*, size_t, CUmemoryPool, CUstream)

// Copies and memsets. Those without a stream use the default one.
PTXRT_ENTRY(copy_unified, cuMemcpyAsync, , 4000, CUdeviceptr, CUdeviceptr, size_t, CUstream)
PTXRT_ENTRY(copy_unified_now, cuMemcpy, , 4000, CUdeviceptr, CUdeviceptr, size_t)
PTXRT_ENTRY(upload_now, cuMemcpyHtoD, _v2, 3020, CUdeviceptr, const void*, size_t)
PTXRT_ENTRY(download_now, cuMemcpyDtoH, _v2, 3020, void*, CUdeviceptr, size_t)
PTXRT_ENTRY(copy_now, cuMemcpyDtoD, _v2, 3020, CUdeviceptr, CUdeviceptr, size_t)
PTXRT_ENTRY(upload_array_now, cuMemcpyHtoA, _v2, 3020, CUarray, size_t, const void*, size_t)
PTXRT_ENTRY(download_array_now, cuMemcpyAtoH, _v2, 3020, void*, CUarray, size_t, size_t)
PTXRT_ENTRY(copy_2d_now, cuMemcpy2D, _v2, 3020, const CUDA_MEMCPY2D*)
PTXRT_ENTRY(copy_2d_unaligned_now, cuMemcpy2DUnaligned, _v2, 3020, const CUDA_MEMCPY2D*)
PTXRT_ENTRY(copy_3d_now, cuMemcpy3D, _v2, 3020, const CUDA_MEMCPY3D*)
PTXRT_ENTRY(set_halves, cuMemsetD16Async, , 3020, CUdeviceptr, unsigned short, size_t, CUstream)
PTXRT_ENTRY(set_bytes_now, cuMemsetD8, _v2, 3020, CUdeviceptr, unsigned char, size_t)
PTXRT_ENTRY(set_halves_now, cuMemsetD16, _v2, 3020, CUdeviceptr, unsigned short, size_t)
PTXRT_ENTRY(set_words_now, cuMemsetD32, _v2, 3020, CUdeviceptr, unsigned, size_t)
PTXRT_ENTRY(set_bytes_2d, cuMemsetD2D8Async, , 3020,
            CUdeviceptr, size_t, unsigned char, size_t, size_t, CUstream)
PTXRT_ENTRY(set_words_2d, cuMemsetD2D32Async, , 3020,
            CUdeviceptr, size_t, unsigned, size_t, size_t, CUstream)
PTXRT_ENTRY(set_bytes_2d_now, cuMemsetD2D8, _v2, 3020,
            CUdeviceptr, size_t, unsigned char, size_t, size_t)
PTXRT_ENTRY(set_words_2d_now, cuMemsetD2D32, _v2, 3020,
            CUdeviceptr, size_t, unsigned, size_t, size_t)

// Texture and surface references.
PTXRT_ENTRY(module_texture, cuModuleGetTexRef, , 2000, CUtexref*, CUmodule, const char*)
PTXRT_ENTRY(module_surface, cuModuleGetSurfRef, , 3000, CUsurfref*, CUmodule, const char*)
PTXRT_ENTRY(bind_array, cuTexRefSetArray, , 2000, CUtexref, CUarray, unsigned)
PTXRT_ENTRY(bind_mipmap, cuTexRefSetMipmappedArray, , 5000, CUtexref, CUmipmappedArray, unsigned)
PTXRT_ENTRY(bind_address, cuTexRefSetAddress, _v2, 3020, size_t*, CUtexref, CUdeviceptr, size_t)
PTXRT_ENTRY(bind_address_2d, cuTexRefSetAddress2D, _v3, 4010,
            CUtexref, const CUDA_ARRAY_DESCRIPTOR*, CUdeviceptr, size_t)
PTXRT_ENTRY(set_texture_format, cuTexRefSetFormat, , 2000, CUtexref, CUarray_format, int)
PTXRT_ENTRY(set_address_mode, cuTexRefSetAddressMode, , 2000, CUtexref, int, CUaddress_mode)
PTXRT_ENTRY(set_filter, cuTexRefSetFilterMode, , 2000, CUtexref, CUfilter_mode)
PTXRT_ENTRY(set_mipmap_filter, cuTexRefSetMipmapFilterMode, , 5000, CUtexref, CUfilter_mode)
PTXRT_ENTRY(set_level_bias, cuTexRefSetMipmapLevelBias, , 5000, CUtexref, float)
PTXRT_ENTRY(set_level_limits, cuTexRefSetMipmapLevelClamp, , 5000, CUtexref, float, float)
PTXRT_ENTRY(set_anisotropy, cuTexRefSetMaxAnisotropy, , 5000, CUtexref, unsigned)
PTXRT_ENTRY(set_border_color, cuTexRefSetBorderColor, , 8000, CUtexref, float*)
PTXRT_ENTRY(set_texture_flags, cuTexRefSetFlags, , 2000, CUtexref, unsigned)
PTXRT_ENTRY(bind_surface, cuSurfRefSetArray, , 3000, CUsurfref, CUarray, unsigned)

// Streams and events.
PTXRT_ENTRY(stream_create_plain, cuStreamCreate, , 2000, CUstream*, unsigned)
PTXRT_ENTRY(stream_flags, cuStreamGetFlags, , 5050, CUstream, unsigned*)
PTXRT_ENTRY(stream_id, cuStreamGetId, , 12000, CUstream, unsigned long long*)
PTXRT_ENTRY(stream_device, cuStreamGetDevice, , 12080, CUstream, CUdevice*)
PTXRT_ENTRY(set_stream_attribute, cuStreamSetAttribute, , 11000,
            CUstream, CUstreamAttrID, const CUstreamAttrValue*)
PTXRT_ENTRY(add_callback, cuStreamAddCallback, , 5000, CUstream, CUstreamCallback, void*, unsigned)
PTXRT_ENTRY(event_record_with_flags, cuEventRecordWithFlags, , 11010, CUevent, CUstream, unsigned)
PTXRT_ENTRY(event_elapsed_2, cuEventElapsedTime, _v2, 12080, float*, CUevent, CUevent)

// Stream capture.
PTXRT_ENTRY(is_capturing, cuStreamIsCapturing, , 10000, CUstream, CUstreamCaptureStatus*)
PTXRT_ENTRY(capture_info_3, cuStreamGetCaptureInfo, _v3, 12030,
            CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
            const CUgraphEdgeData_st**, size_t*)
PTXRT_ENTRY(begin_capture_to_graph, cuStreamBeginCaptureToGraph, , 12030,
            CUstream, CUgraph, const CUgraphNode*, const CUgraphEdgeData_st*, size_t,
            CUstreamCaptureMode)
PTXRT_ENTRY(update_capture, cuStreamUpdateCaptureDependencies, , 11030,
            CUstream, CUgraphNode*, size_t, unsigned)
PTXRT_ENTRY(update_capture_2, cuStreamUpdateCaptureDependencies, _v2, 12030,
            CUstream, CUgraphNode*, const CUgraphEdgeData_st*, size_t, unsigned)

// The structure of graphs.
PTXRT_ENTRY(graph_create, cuGraphCreate, , 10000, CUgraph*, unsigned)
PTXRT_ENTRY(graph_clone, cuGraphClone, , 10000, CUgraph*, CUgraph)
PTXRT_ENTRY(node_in_clone, cuGraphNodeFindInClone, , 10000, CUgraphNode*, CUgraphNode, CUgraph)
PTXRT_ENTRY(node_type, cuGraphNodeGetType, , 10000, CUgraphNode, CUgraphNodeType*)
PTXRT_ENTRY(node_destroy, cuGraphDestroyNode, , 10000, CUgraphNode)
PTXRT_ENTRY(graph_nodes, cuGraphGetNodes, , 10000, CUgraph, CUgraphNode*, size_t*)
PTXRT_ENTRY(graph_roots, cuGraphGetRootNodes, , 10000, CUgraph, CUgraphNode*, size_t*)
PTXRT_ENTRY(graph_edges, cuGraphGetEdges, , 10000, CUgraph, CUgraphNode*, CUgraphNode*, size_t*)
PTXRT_ENTRY(graph_edges_2, cuGraphGetEdges, _v2, 12030,
            CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_ENTRY(node_dependencies, cuGraphNodeGetDependencies, , 10000,
            CUgraphNode, CUgraphNode*, size_t*)
PTXRT_ENTRY(node_dependencies_2, cuGraphNodeGetDependencies, _v2, 12030,
            CUgraphNode, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_ENTRY(node_dependents, cuGraphNodeGetDependentNodes, , 10000,
            CUgraphNode, CUgraphNode*, size_t*)
PTXRT_ENTRY(node_dependents_2, cuGraphNodeGetDependentNodes, _v2, 12030,
            CUgraphNode, CUgraphNode*, CUgraphEdgeData_st*, size_t*)
PTXRT_ENTRY(add_edges, cuGraphAddDependencies, , 10000,
            CUgraph, const CUgraphNode*, const CUgraphNode*, size_t)
PTXRT_ENTRY(add_edges_2, cuGraphAddDependencies, _v2, 12030,
            CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData_st*, size_t)
PTXRT_ENTRY(remove_edges, cuGraphRemoveDependencies, , 10000,
            CUgraph, const CUgraphNode*, const CUgraphNode*, size_t)
PTXRT_ENTRY(remove_edges_2, cuGraphRemoveDependencies, _v2, 12030,
            CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData_st*, size_t)

// The nodes of graphs.
PTXRT_ENTRY(add_empty_node, cuGraphAddEmptyNode, , 10000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t)
PTXRT_ENTRY(add_kernel_node, cuGraphAddKernelNode, _v2, 12000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_KERNEL_NODE_PARAMS*)
PTXRT_ENTRY(add_copy_node, cuGraphAddMemcpyNode, , 10000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMCPY3D*, CUcontext)
PTXRT_ENTRY(add_memset_node, cuGraphAddMemsetNode, , 10000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMSET_NODE_PARAMS*,
            CUcontext)
PTXRT_ENTRY(add_host_node, cuGraphAddHostNode, , 10000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_HOST_NODE_PARAMS*)
PTXRT_ENTRY(add_child_node, cuGraphAddChildGraphNode, , 10000,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUgraph)
PTXRT_ENTRY(add_record_node, cuGraphAddEventRecordNode, , 11010,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)
PTXRT_ENTRY(add_wait_node, cuGraphAddEventWaitNode, , 11010,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)
PTXRT_ENTRY(add_allocation_node, cuGraphAddMemAllocNode, , 11040,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUDA_MEM_ALLOC_NODE_PARAMS*)
PTXRT_ENTRY(add_free_node, cuGraphAddMemFreeNode, , 11040,
            CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUdeviceptr)
PTXRT_ENTRY(get_kernel_node, cuGraphKernelNodeGetParams, _v2, 12000,
            CUgraphNode, CUDA_KERNEL_NODE_PARAMS*)
PTXRT_ENTRY(set_kernel_node, cuGraphKernelNodeSetParams, _v2, 12000,
            CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*)
PTXRT_ENTRY(get_copy_node, cuGraphMemcpyNodeGetParams, , 10000, CUgraphNode, CUDA_MEMCPY3D*)
PTXRT_ENTRY(set_copy_node, cuGraphMemcpyNodeSetParams, , 10000, CUgraphNode, const CUDA_MEMCPY3D*)
PTXRT_ENTRY(get_memset_node, cuGraphMemsetNodeGetParams, , 10000,
            CUgraphNode, CUDA_MEMSET_NODE_PARAMS*)
PTXRT_ENTRY(set_memset_node, cuGraphMemsetNodeSetParams, , 10000,
            CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)
PTXRT_ENTRY(get_host_node, cuGraphHostNodeGetParams, , 10000, CUgraphNode, CUDA_HOST_NODE_PARAMS*)
PTXRT_ENTRY(set_host_node, cuGraphHostNodeSetParams, , 10000,
            CUgraphNode, const CUDA_HOST_NODE_PARAMS*)

// User objects.
PTXRT_ENTRY(user_object_create, cuUserObjectCreate, , 11030,
            CUuserObject*, void*, CUhostFn, unsigned, unsigned)
PTXRT_ENTRY(user_object_retain, cuUserObjectRetain, , 11030, CUuserObject, unsigned)
PTXRT_ENTRY(user_object_release, cuUserObjectRelease, , 11030, CUuserObject, unsigned)
PTXRT_ENTRY(graph_retain_user_object, cuGraphRetainUserObject, , 11030,
            CUgraph, CUuserObject, unsigned, unsigned)
PTXRT_ENTRY(graph_release_user_object, cuGraphReleaseUserObject, , 11030,
            CUgraph, CUuserObject, unsigned)

// Executable graphs.
PTXRT_ENTRY(graph_instantiate_with, cuGraphInstantiateWithParams, , 12000,
            CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*)
PTXRT_ENTRY(graph_upload, cuGraphUpload, , 11010, CUgraphExec, CUstream)
PTXRT_ENTRY(graph_exec_flags, cuGraphExecGetFlags, , 12000, CUgraphExec, cuuint64_t*)
PTXRT_ENTRY(graph_exec_update, cuGraphExecUpdate, _v2, 12000,
            CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo*)
PTXRT_ENTRY(graph_exec_set_copy, cuGraphExecMemcpyNodeSetParams, , 10020,
            CUgraphExec, CUgraphNode, const CUDA_MEMCPY3D*, CUcontext)
PTXRT_ENTRY(graph_exec_set_memset, cuGraphExecMemsetNodeSetParams, , 10020,
            CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*, CUcontext)
PTXRT_ENTRY(graph_exec_set_host, cuGraphExecHostNodeSetParams, , 10020,
            CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS*)
PTXRT_ENTRY(node_enabled, cuGraphNodeGetEnabled, , 11060, CUgraphExec, CUgraphNode, unsigned*)
PTXRT_ENTRY(set_node_enabled, cuGraphNodeSetEnabled, , 11060, CUgraphExec, CUgraphNode, unsigned)

#include "driver/entry_points.inc"
