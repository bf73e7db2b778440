/* A user's preloaded library, which reports each allocation and passes it on. DRIVER is the handle to look in. */
#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

CUresult cuMemAlloc(CUdeviceptr *out_address, size_t bytes) {
  CUresult (*const next)(CUdeviceptr *, size_t) = dlsym(DRIVER, "cuMemAlloc_v2");
  printf("shim: %zu bytes\n", bytes);
  return next(out_address, bytes);
}
