/* The sum of one chunk. Part of body.h. It expects the default floating-point modes. */
#pragma once

#include "kernels/body_convert.h"

/* Element i goes to lane i % SUM_LANES, however many vectors that takes, so every instruction set adds the same
 * numbers in the same order. */
enum { SUM_LANES = 32, SUM_VECTORS = SUM_LANES / DOUBLE_LANES };

INLINE void add_to_lanes(doubles lanes[SUM_VECTORS], emd_type type, const unsigned char *src) {
#pragma GCC unroll 8
  for (size_t v = 0; v < SUM_VECTORS / 2; v++) {
    const floats value = load_as_floats(type, src + v * FLOAT_LANES * real_bytes(type));
    lanes[2 * v] += low_doubles(value);
    lanes[2 * v + 1] += high_doubles(value);
  }
}

INLINE emd__total sum_reals(emd_type type, const unsigned char *src, uint64_t count) {
  doubles lanes[SUM_VECTORS] = {0};
  for (; count >= SUM_LANES; count -= SUM_LANES, src += SUM_LANES * real_bytes(type)) add_to_lanes(lanes, type, src);
  unsigned char last[SUM_LANES * sizeof(float)] = {0};
  memcpy(last, src, count * real_bytes(type));
  add_to_lanes(lanes, type, last);

  double ordered[SUM_LANES];
  memcpy(ordered, lanes, sizeof ordered);
  for (int half = SUM_LANES / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++) ordered[i] += ordered[i + half];
  return (emd__total){.real = ordered[0]};
}

/* Narrow integers are added in 32 bits, in runs too short to overflow. */
enum { NARROW_RUN = 1 << 15 };

static emd__total sum_integers(emd_type from, const void *src, uint64_t count) {
  uint64_t total = 0;
#define X(labels, type, least, greatest)                                                                               \
  labels:                                                                                                              \
  for (uint64_t first = 0; first < count; first += NARROW_RUN) {                                                       \
    int32_t narrow = 0;                                                                                                \
    for (uint64_t i = first; i < emd__min(first + NARROW_RUN, count); i++) {                                           \
      if (sizeof(type) < 4) narrow += (int32_t)((const type *)src)[i];                                                 \
      if (sizeof(type) >= 4) total += (uint64_t)((const type *)src)[i];                                                \
    }                                                                                                                  \
    total += (uint64_t)narrow;                                                                                         \
  }                                                                                                                    \
  break;
  switch (from) {
    INTEGER_TYPES(X)
  default: break;
  }
#undef X
  return (emd__total){.integer = total};
}

static emd__total sum(const emd__work *work, uint64_t first, uint64_t count) {
  const unsigned char *src = work->src + first * work->src_step;
  switch (work->src_type) {
  case EMD_TYPE_FLOAT: return sum_reals(EMD_TYPE_FLOAT, src, count);
  case EMD_TYPE_HALF: return sum_reals(EMD_TYPE_HALF, src, count);
  case EMD_TYPE_BFLOAT16: return sum_reals(EMD_TYPE_BFLOAT16, src, count);
  default: return sum_integers(work->src_type, src, count);
  }
}
