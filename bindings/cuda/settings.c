/* A context's flags, limits and cache preferences. They are checked and kept, and change nothing in emdev. */
#include "context.h"

emd__cu_settings emd__cu_default_settings(unsigned flags) {
  return (emd__cu_settings){.flags = flags,
                            .banks = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE,
                            .limits = {[CU_LIMIT_STACK_SIZE] = 1024,
                                       [CU_LIMIT_PRINTF_FIFO_SIZE] = 8650752,
                                       [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
                                       [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
                                       [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64}};
}

/* Takes the lock, which the caller releases, whatever the result. */
static CUresult lock_current(emd__cu_slot **out_slot) {
  emd__cu_lock();
  return emd__cu_slot_find(NULL, false, out_slot);
}

/* The body of a call that does one thing with `settings`, those of the current context. */
#define WITH_SETTINGS(action)                                                                                          \
  emd__cu_slot *slot;                                                                                                  \
  const CUresult result = lock_current(&slot);                                                                         \
  emd__cu_settings *const settings = result == CUDA_SUCCESS ? &slot->settings : NULL;                                  \
  if (settings) (action);                                                                                              \
  return emd__cu_unlock_with(result)

/* ---- Flags ----------------------------------------------------------------------------------------------------- */

CUresult emd__cu_check_context_flags(unsigned flags) {
  const unsigned policies = flags & CU_CTX_SCHED_MASK;
  if (policies & (policies - 1)) return emd__cu_invalid("the flags name more than one way to wait");
  return emd__cu_check_flags(flags, CU_CTX_FLAGS_MASK);
}

CUresult emd__cuCtxGetFlags(unsigned *out_flags) {
  EMD__CU_REQUIRE(out_flags);
  WITH_SETTINGS(*out_flags = settings->flags | CU_CTX_MAP_HOST);
}

CUresult emd__cuCtxSetFlags(unsigned flags) {
  EMD__CU_TRY(emd__cu_check_context_flags(flags));
  WITH_SETTINGS(settings->flags = flags);
}

/* ---- Limits ---------------------------------------------------------------------------------------------------- */

static CUresult check_limit(CUlimit limit) {
  if ((unsigned)limit >= CU_LIMIT_MAX) return emd__cu_invalid("%d is not a limit", (int)limit);
  if (limit == CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH)
    return emd__cu_fail(CUDA_ERROR_UNSUPPORTED_LIMIT, "kernels of this device cannot wait for kernels");
  return CUDA_SUCCESS;
}

CUresult emd__cuCtxGetLimit(size_t *out_value, CUlimit limit) {
  EMD__CU_REQUIRE(out_value);
  EMD__CU_TRY(check_limit(limit));
  WITH_SETTINGS(*out_value = settings->limits[limit]);
}

CUresult emd__cuCtxSetLimit(CUlimit limit, size_t value) {
  EMD__CU_TRY(check_limit(limit));
  if (limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && value) return EMD__CU_UNSUPPORTED("emdev has no L2 persistence");
  if (limit >= CU_LIMIT_SHMEM_SIZE)
    return emd__cu_fail(CUDA_ERROR_UNSUPPORTED_LIMIT, "the limit %d is for contexts shared with graphics", (int)limit);
  if (limit == CU_LIMIT_MAX_L2_FETCH_GRANULARITY && value > 128)
    return emd__cu_invalid("the L2 cache fetches at most 128 bytes, not %zu", value);
  WITH_SETTINGS(settings->limits[limit] = value);
}

/* ---- Caches ---------------------------------------------------------------------------------------------------- */

CUresult emd__cuCtxGetCacheConfig(CUfunc_cache *out_config) {
  EMD__CU_REQUIRE(out_config);
  WITH_SETTINGS(*out_config = settings->cache);
}

CUresult emd__cuCtxSetCacheConfig(CUfunc_cache config) {
  if ((unsigned)config > CU_FUNC_CACHE_PREFER_EQUAL) return emd__cu_invalid("%d is not a preference", (int)config);
  WITH_SETTINGS(settings->cache = config);
}

CUresult emd__cuCtxGetSharedMemConfig(CUsharedconfig *out_config) {
  EMD__CU_REQUIRE(out_config);
  WITH_SETTINGS(*out_config = settings->banks);
}

/* The banks of an H100 have a fixed size. */
CUresult emd__cuCtxSetSharedMemConfig(CUsharedconfig config) {
  if ((unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE) return CUDA_SUCCESS;
  return emd__cu_invalid("%d is not a bank size", (int)config);
}
