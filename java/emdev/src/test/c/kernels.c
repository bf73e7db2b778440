#include "simt_api/asc_bf16.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/device_functions.h"
#include "simt_api/kernel.h"

#include <string.h>

__global__ void scale(float *dst, float *src, float factor, size_t count) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) asc_stcg(dst + i, factor * asc_ldcg(src + i));
}
EMD_KERNEL(scale, float *, float *, float, size_t);

/* Has no exported signature. */
EMD_API void extents(unsigned *out) {
  const unsigned values[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  if (blockIdx.x + blockIdx.y + blockIdx.z == 0) memcpy(out, values, sizeof values);
}

__global__ void is_null(int *out, void *pointer) { *out = pointer == NULL; }
EMD_KERNEL(is_null, int *, void *);

/* store_FLOAT4 and so on: the bytes of the value that arrived. */
#define STORE(constant, value, type, lane, lanes)                                                                      \
  __global__ void store_##constant(void *out, type argument) { memcpy(out, &argument, sizeof argument); }              \
  EMD_KERNEL(store_##constant, void *, type);
EMD_TYPE_LIST(STORE)
STORE(DOUBLE, , double, , )

typedef struct pair {
  int number;
  float weight;
} pair;

__global__ void weigh(float *out, pair argument) { *out = (float)argument.number * argument.weight; }
EMD_KERNEL_SIGNATURE(weigh, weigh, "float *, {int, float}");
