/* What the tests of native kernels share. */
#pragma once

#include "../support.h"
#include "simt_api/asc_simt.h"

static inline emd_dim3 line(uint32_t length) { return (emd_dim3){length, 1, 1}; }

static inline emd_kernel kernel_of(const emd_simt_export *export) {
  emd_kernel kernel;
  OK(emd_kernel_create(export->function, "tested", export->signature, &kernel));
  return kernel;
}

/* Launches and waits, and returns the first failure. The kernel is destroyed while it may still be queued. */
static inline emd_status run_kernel(rig r, emd_kernel kernel, emd_dim3 grid, emd_dim3 block, const void *arguments,
                                    uint64_t bytes) {
  const emd_status status = emd_launch(r.stream, kernel, grid, block, arguments, bytes);
  OK(emd_kernel_destroy(kernel));
  return status == EMD_OK ? emd_stream_synchronize(r.stream, EMD_FOREVER) : status;
}

/* For a kernel whose parameters all have eight bytes. */
#define RUN(r, name, grid, block, ...)                                                                                 \
  run_kernel(r, kernel_of(&emd_simt_kernel_##name), grid, block, (const uint64_t[]){__VA_ARGS__},                      \
             sizeof(uint64_t[]){__VA_ARGS__})

static inline int read_int(rig r, emd_addr address) {
  int value;
  OK(emd_read(r.stream, address, &value, sizeof value));
  return value;
}

static inline size_t global_thread(void) { return blockIdx.x * (size_t)blockDim.x + threadIdx.x; }
