#include "simt_api/device_functions.h"

static void scale(int *data, char factor, size_t count) {
  const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < count) asc_stcg(data + i, factor * asc_ldcg(data + i));
}
EMD_KERNEL(scale, int *data, char factor, size_t count);

static void load_at(const char *base, size_t offset) { asc_ldcg((const int *)(base + offset)); }
EMD_KERNEL(load_at, const char *base, size_t offset);

static void count_threads(unsigned *out) {
  *out = gridDim.x * gridDim.y * gridDim.z * 1000 + blockDim.x * blockDim.y * blockDim.z;
}
EMD_KERNEL(count_threads, unsigned *out);

static void idle(void) {}
EMD_KERNEL(idle, void);
