/* The native kernels that the Python tests launch. */
#include <stdint.h>

#include "simt_api/asc_simt.h"

void scale(float *dst, const float *src, float factor, size_t count) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) asc_stcg(dst + i, factor * asc_ldcg(src + i));
}
EMD_KERNEL(scale, float *dst, const float *src, float factor, size_t count);

void echo(double *out, signed char a, unsigned short b, int c, unsigned long d, float e, double f, half g, bfloat16_t h,
          short2 pair, float4 quad) {
  const double values[] = {a,      b,      c,      (double)d, e, f, __half2float(g), __bfloat162float(h),
                           pair.x, pair.y, quad.x, quad.w};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) out[i] = values[i];
}
EMD_KERNEL(echo, double *, signed char, unsigned short, int, unsigned long, float, double, half, bfloat16_t, short2,
           float4);

void sizes(unsigned *out) {
  const unsigned values[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  if (blockIdx.x + blockIdx.y + blockIdx.z == 0)
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) out[i] = values[i];
}

typedef struct target {
  int *address;
  int value;
} target;

void store(target t) { asc_stcg(t.address, t.value); }

void is_null(int *out, const int *pointer) { *out = pointer == NULL; }

void spin(const volatile int *flag) {
  while (!*flag) continue;
}
