/* What the front's files on pools share. */
#pragma once

#include "front.h"

static inline CUmemoryPool emd__cu_pool_handle(emd_pool pool) { return (CUmemoryPool)(uintptr_t)pool; }

/* The driver answers a bad pool with CUDA_ERROR_INVALID_VALUE. */
static inline CUresult emd__cu_pool_result(emd_status status) {
  return emd__cu_result_or(status, EMD_ERROR_INVALID_HANDLE, CUDA_ERROR_INVALID_VALUE);
}

/* Declares `variable` as the pool's emd_pool_info, or returns. */
#define EMD__CU_POOL(variable, handle)                                                                                 \
  emd_pool_info variable = {.struct_size = sizeof(variable)};                                                          \
  EMD__CU_TRY(emd__cu_pool_result(emd_pool_get_info((emd_pool)(handle), &(variable))))
