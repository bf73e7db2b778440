/* The sum of one chunk. Part of body.h. It expects the default floating-point modes. */
#pragma once

#include "kernels/body_convert.h"

/* Element i goes to lane i % SUM_LANES, however many vectors that takes, so every instruction set adds the same
 * numbers in the same order. */
enum { SUM_LANES = 32, SUM_VECTORS = SUM_LANES / DOUBLE_LANES };

INLINE void add_to_lanes(doubles lanes[SUM_VECTORS], emd_type type, const unsigned char *src) {
#pragma GCC unroll 8
  for (size_t v = 0; v < SUM_VECTORS / 2; v++) {
    const floats value = load_as_floats(type, src + v * FLOAT_LANES * bytes_of(type));
    lanes[2 * v] += low_doubles(value);
    lanes[2 * v + 1] += high_doubles(value);
  }
}

INLINE emd__total sum_reals(emd_type type, const unsigned char *src, uint64_t count) {
  doubles lanes[SUM_VECTORS] = {0};
  for (; count >= SUM_LANES; count -= SUM_LANES, src += SUM_LANES * bytes_of(type)) add_to_lanes(lanes, type, src);
  unsigned char last[SUM_LANES * sizeof(float)] = {0};
  memcpy(last, src, count * bytes_of(type));
  add_to_lanes(lanes, type, last);

  double ordered[SUM_LANES];
  memcpy(ordered, lanes, sizeof ordered);
  for (int half = SUM_LANES / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++) ordered[i] += ordered[i + half];
  return (emd__total){.real = ordered[0]};
}

/* Adds the 8- or 16-bit integers in whole vectors, taking each as unsigned once its `flip` bit is inverted. */
INLINE uint64_t sum_narrow(const unsigned char *src, uint64_t vectors, uint32_t bytes, uint32_t flip) {
  enum { RUN = 1 << 15 }; /* too short for a 32-bit lane to overflow */
  uint64_t total = 0;
  for (uint64_t first = 0; first < vectors; first += RUN) {
    words lanes = {0};
    for (uint64_t v = first; v < emd__min(first + RUN, vectors); v++) {
      words value = load_words(src + v * VECTOR_BYTES) ^ flip * (bytes == 1 ? 0x01010101 : 0x00010001);
      if (bytes == 1) value = (value & 0x00FF00FF) + (value >> 8 & 0x00FF00FF);
      lanes += (value & 0xFFFF) + (value >> 16);
    }
    for (int i = 0; i < FLOAT_LANES; i++) total += lanes[i];
  }
  return total - flip * vectors * (VECTOR_BYTES / bytes);
}

static emd__total sum_integers(emd_type from, const void *src, uint64_t count) {
  uint64_t total = 0, i = 0;
#define X(labels, type, least)                                                                                         \
  labels:                                                                                                              \
  if (sizeof(type) < 4) {                                                                                              \
    total = sum_narrow(src, count * sizeof(type) / VECTOR_BYTES, sizeof(type), (uint32_t)(0 - (uint64_t)(least)));     \
    i = count - count % (VECTOR_BYTES / sizeof(type));                                                                 \
  }                                                                                                                    \
  for (; i < count; i++) total += (uint64_t)((const type *)src)[i];                                                    \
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
