/* A module is a shared object of native kernels. A library is a module that belongs to no context, so a CUlibrary is
 * also its CUmodule, and a CUkernel its CUfunction. */
#pragma once

#include "front.h"

typedef struct emd__cu_module emd__cu_module;

/* The tag of a kernel is the handle of this object. */
typedef struct emd__cu_function {
  emd__cu_object object;
  emd__cu_module *module;
  emd_kernel kernel;
  emd_kernel_info info;
  struct {
    uint32_t offset, bytes;
    bool is_pointer;
  } parameters[EMD_MAX_PARAMETERS];
  int max_shared_bytes, carveout;
} emd__cu_function;

struct emd__cu_module {
  emd__cu_object object;
  emd_device context;           /* the core's; 0 for a library */
  emd__cu_function **functions; /* sorted by name */
  unsigned function_count;
  emd__cu_module *previous, *next;
};

/* Under the lock. NULL, with a sentence logged, unless the handle is of a loaded module's function. */
emd__cu_function *emd__cu_function_find(const void *handle);

/* Declares `variable` as that function, or returns. */
#define EMD__CU_FUNCTION(variable, handle)                                                                             \
  emd__cu_function *const variable = emd__cu_function_find(handle);                                                    \
  if (!(variable)) return CUDA_ERROR_INVALID_HANDLE

/* What a kernel may ask for without cuFuncSetAttribute. */
enum { EMD__CU_USUAL_SHARED_BYTES = 48 << 10 };
