/* What the front's files on pools share. */
#pragma once

#include "front.h"

static inline CUmemoryPool emd__cu_pool_handle(emd_pool pool) { return (CUmemoryPool)(uintptr_t)pool; }

/* Declares `variable` as the pool's emd_pool_info, or returns. */
#define EMD__CU_POOL(variable, handle)                                                                                 \
  emd_pool_info variable = {.struct_size = sizeof(variable)};                                                          \
  EMD__CU_TRY_VALUE(emd_pool_get_info((emd_pool)(handle), &(variable)))
