/* Queries about a function. A native kernel uses no registers and no static shared memory of the device. */
#include "device.h"
#include "module.h"

static CUresult copy_function(const void *handle, const void *output, emd__cu_function *out_function,
                              uint64_t *out_module) {
  EMD__CU_REQUIRE(output);
  EMD__CU_FUNCTION(function, handle);
  *out_function = *function;
  *out_module = function->module->object.handle;
  return CUDA_SUCCESS;
}

/* Declares `function`, a copy that needs no lock, and `module`, or returns. `output` is the pointer that the call fills
 * in. */
#define QUERY(handle, output)                                                                                          \
  emd__cu_function function = {0};                                                                                     \
  uint64_t module = 0;                                                                                                 \
  EMD__CU_TRY(EMD__CU_LOCKED(copy_function(handle, output, &function, &module)))

/* ---- Attributes ------------------------------------------------------------------------------------------------ */

static int attribute_of(const emd__cu_function *function, CUfunction_attribute attribute, CUdevice device) {
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return emd__cu_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
    return 10 * emd__cu_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           emd__cu_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return function->max_shared_bytes;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return function->carveout;
  default: return 0;
  }
}

CUresult emd__cuKernelGetAttribute(int *out_value, CUfunction_attribute attribute, CUkernel kernel, CUdevice ordinal) {
  QUERY(kernel, out_value);
  EMD__CU_DEVICE(device, ordinal);
  if ((unsigned)attribute >= CU_FUNC_ATTRIBUTE_MAX)
    return emd__cu_invalid("%d is not an attribute of a function", (int)attribute);
  *out_value = attribute_of(&function, attribute, ordinal);
  return CUDA_SUCCESS;
}

CUresult emd__cuFuncGetAttribute(int *out_value, CUfunction_attribute attribute, CUfunction function) {
  EMD__CU_CONTEXT(context, NULL);
  return emd__cuKernelGetAttribute(out_value, attribute, (CUkernel)function, context.ordinal);
}

static CUresult set_within(int *field, int value, int least, int most) {
  if (value < least || value > most) return emd__cu_invalid("the value is %d, not %d to %d", value, least, most);
  *field = value;
  return CUDA_SUCCESS;
}

static CUresult set_attribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice ordinal) {
  EMD__CU_FUNCTION(function, kernel);
  EMD__CU_DEVICE(device, ordinal);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return set_within(&function->max_shared_bytes, value, 0,
                      emd__cu_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
    return set_within(&function->carveout, value, CU_SHAREDMEM_CARVEOUT_DEFAULT, CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
  if (attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH && attribute < CU_FUNC_ATTRIBUTE_MAX)
    return EMD__CU_UNSUPPORTED("emdev has no clusters");
  return emd__cu_invalid("the attribute %d cannot be set", (int)attribute);
}

CUresult emd__cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return EMD__CU_LOCKED(set_attribute(attribute, value, kernel, device));
}

CUresult emd__cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  EMD__CU_CONTEXT(context, NULL);
  return emd__cuKernelSetAttribute(attribute, value, (CUkernel)function, context.ordinal);
}

/* A device is free to ignore a preference. */
static CUresult check_preference(const void *handle, unsigned value, unsigned last) {
  QUERY(handle, &value);
  return value <= last ? CUDA_SUCCESS : emd__cu_invalid("%u is not a preference", value);
}

CUresult emd__cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return check_preference(function, config, CU_FUNC_CACHE_PREFER_EQUAL);
}

CUresult emd__cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice ordinal) {
  EMD__CU_DEVICE(device, ordinal);
  return check_preference(kernel, config, CU_FUNC_CACHE_PREFER_EQUAL);
}

CUresult emd__cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config) {
  return check_preference(function, config, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

/* ---- Identity -------------------------------------------------------------------------------------------------- */

static CUresult get_name(const char **out_name, const void *handle) {
  EMD__CU_REQUIRE(out_name);
  EMD__CU_FUNCTION(function, handle);
  *out_name = function->info.name;
  return CUDA_SUCCESS;
}

CUresult emd__cuFuncGetName(const char **out_name, CUfunction function) {
  return EMD__CU_LOCKED(get_name(out_name, function));
}
CUresult emd__cuKernelGetName(const char **out_name, CUkernel kernel) {
  return EMD__CU_LOCKED(get_name(out_name, kernel));
}

CUresult emd__cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *out_offset, size_t *out_bytes) {
  QUERY(handle, out_offset);
  if (index >= function.info.parameter_count)
    return emd__cu_invalid("the index is %zu, but %s has %" PRIu32 " parameters", index, function.info.name,
                           function.info.parameter_count);
  *out_offset = function.parameters[index].offset;
  if (out_bytes) *out_bytes = function.parameters[index].bytes;
  return CUDA_SUCCESS;
}

CUresult emd__cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *out_offset, size_t *out_bytes) {
  return emd__cuFuncGetParamInfo((CUfunction)kernel, index, out_offset, out_bytes);
}

CUresult emd__cuFuncGetModule(CUmodule *out_module, CUfunction handle) {
  QUERY(handle, out_module);
  *out_module = (CUmodule)module;
  return CUDA_SUCCESS;
}

CUresult emd__cuKernelGetLibrary(CUlibrary *out_library, CUkernel kernel) {
  QUERY(kernel, out_library);
  *out_library = (CUlibrary)module;
  return CUDA_SUCCESS;
}

CUresult emd__cuKernelGetFunction(CUfunction *out_function, CUkernel kernel) {
  QUERY(kernel, out_function);
  *out_function = (CUfunction)kernel;
  return CUDA_SUCCESS;
}

CUresult emd__cuFuncIsLoaded(CUfunctionLoadingState *out_state, CUfunction handle) {
  QUERY(handle, out_state);
  *out_state = CU_FUNCTION_LOADING_STATE_LOADED;
  return CUDA_SUCCESS;
}

CUresult emd__cuFuncLoad(CUfunction function) { return emd__cuFuncIsLoaded(&(CUfunctionLoadingState){0}, function); }

/* ---- Occupancy ------------------------------------------------------------------------------------------------- */

#define FIGURE(name) emd__cu_attribute(context.ordinal, CU_DEVICE_ATTRIBUTE_##name)

static int least(int a, int b) { return a < b ? a : b; }

CUresult emd__cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *out_blocks, CUfunction handle, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  EMD__CU_CONTEXT(context, NULL);
  QUERY(handle, out_blocks);
  EMD__CU_TRY(emd__cu_check_flags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE));
  if (threads <= 0) return emd__cu_invalid("a block of %d threads is empty", threads);
  *out_blocks = 0;
  if (threads > FIGURE(MAX_THREADS_PER_BLOCK) || shared_bytes > (size_t)function.max_shared_bytes) return CUDA_SUCCESS;
  const int warp = FIGURE(WARP_SIZE);
  const int by_threads = FIGURE(MAX_THREADS_PER_MULTIPROCESSOR) / ((threads + warp - 1) / warp * warp);
  const int by_memory =
      FIGURE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / ((int)shared_bytes + FIGURE(RESERVED_SHARED_MEMORY_PER_BLOCK));
  *out_blocks = least(least(by_threads, by_memory), FIGURE(MAX_BLOCKS_PER_MULTIPROCESSOR));
  return CUDA_SUCCESS;
}

CUresult emd__cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out_blocks, CUfunction function, int threads,
                                                          size_t shared_bytes) {
  return emd__cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out_blocks, function, threads, shared_bytes, 0);
}

/* The largest block among those that keep the most threads resident. */
CUresult emd__cuOccupancyMaxPotentialBlockSizeWithFlags(int *out_grid, int *out_block, CUfunction function,
                                                        CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                                        int limit, unsigned flags) {
  EMD__CU_CONTEXT(context, NULL);
  EMD__CU_REQUIRE(out_grid);
  EMD__CU_REQUIRE(out_block);
  if (limit < 0) return emd__cu_invalid("the limit on a block is %d", limit);
  const int warp = FIGURE(WARP_SIZE), most = FIGURE(MAX_THREADS_PER_BLOCK);
  int best_threads = 0, best_blocks = 0;
  for (int threads = limit ? least(limit, most) : most; threads > 0; threads = (threads - 1) / warp * warp) {
    int blocks = 0;
    EMD__CU_TRY(emd__cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        &blocks, function, threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes, flags));
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_threads = threads;
    best_blocks = blocks;
  }
  *out_grid = best_blocks * FIGURE(MULTIPROCESSOR_COUNT);
  *out_block = best_threads;
  return CUDA_SUCCESS;
}

CUresult emd__cuOccupancyMaxPotentialBlockSize(int *out_grid, int *out_block, CUfunction function,
                                               CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
  return emd__cuOccupancyMaxPotentialBlockSizeWithFlags(out_grid, out_block, function, shared_bytes_for, shared_bytes,
                                                        limit, 0);
}
