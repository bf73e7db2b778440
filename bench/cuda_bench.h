/* What the benchmarks of the CUDA front share. */
#pragma once

#include <emdev/cuda.h>

#include "bench.h"

#define OK(call) require((call) == CUDA_SUCCESS, #call " failed")

static inline void enter_primary_context(void) {
  CUcontext context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
}

/* Its pool keeps what is freed. */
static inline CUstream open_stream(void) {
  CUstream stream;
  CUmemoryPool pool;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
  return stream;
}

/* Adds an allocation node and its free behind `*last`, which may be NULL. */
static inline void add_allocation_and_free(CUgraph graph, size_t bytes, CUgraphNode *last) {
  CUDA_MEM_ALLOC_NODE_PARAMS params = {
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
      .bytesize = bytes};
  CUgraphNode allocation;
  OK(cuGraphAddMemAllocNode(&allocation, graph, last, *last != NULL, &params));
  OK(cuGraphAddMemFreeNode(last, graph, &allocation, 1, params.dptr));
}
