/* Conversions between the scalar types. Part of body.h. They expect the default floating-point modes. */
#pragma once

#include <math.h>

#include "kernels/loops.h"
#include "kernels/vector.h"

/* X(case labels, C type, least value) */
/* clang-format off */
#define INTEGER_TYPES(X)                                               \
  X(case EMD_TYPE_CHAR,                           int8_t,   INT8_MIN)  \
  X(case EMD_TYPE_UCHAR,                          uint8_t,  0)         \
  X(case EMD_TYPE_SHORT,                          int16_t,  INT16_MIN) \
  X(case EMD_TYPE_USHORT,                         uint16_t, 0)         \
  X(case EMD_TYPE_INT,                            int32_t,  INT32_MIN) \
  X(case EMD_TYPE_UINT,                           uint32_t, 0)         \
  X(case EMD_TYPE_LONG: case EMD_TYPE_LONGLONG,   int64_t,  INT64_MIN) \
  X(case EMD_TYPE_ULONG: case EMD_TYPE_ULONGLONG, uint64_t, 0)
/* clang-format on */

/* ---- What the vector layer converts ---- */

INLINE floats load_as_floats(emd_type type, const void *src) {
  if (type == EMD_TYPE_HALF) return halves_to_floats(load_shorts(src));
  return (floats)(type == EMD_TYPE_BFLOAT16 ? widen_shorts(load_shorts(src)) << 16 : load_words(src));
}

/* In integers, since the processors' own instructions for this flush subnormals. */
INLINE shorts floats_to_bfloat16s(floats value) {
  const words bits = (words)value;
  const words rounded = bits + 0x7FFF + (bits >> 16 & 1);
  const words is_nan = (words)(value != value); /* NOLINT(misc-redundant-expression) */
  return narrow_words(choose(is_nan, bits | 0x00400000, rounded) >> 16);
}

INLINE void store_floats_as(emd_type type, void *dst, floats value) {
  switch (type) {
  case EMD_TYPE_HALF: store_shorts(dst, floats_to_halves(value)); break;
  case EMD_TYPE_BFLOAT16: store_shorts(dst, floats_to_bfloat16s(value)); break;
  case EMD_TYPE_CHAR: store_low_bytes(dst, clamp_ints(floats_to_ints(value), INT8_MIN, INT8_MAX)); break;
  case EMD_TYPE_UCHAR: store_low_bytes(dst, clamp_ints(floats_to_ints(value), 0, UINT8_MAX)); break;
  case EMD_TYPE_SHORT:
    store_shorts(dst, narrow_words(clamp_ints(floats_to_ints(value), INT16_MIN, INT16_MAX) & 0xFFFF));
    break;
  case EMD_TYPE_USHORT: store_shorts(dst, narrow_words(clamp_ints(floats_to_ints(value), 0, UINT16_MAX))); break;
  case EMD_TYPE_INT: store_words(dst, floats_to_ints(value)); break;
  default: store_words(dst, (words)value);
  }
}

/* Of the types that `store_floats_as` takes. Unlike emd__type_bytes, it folds to a constant. */
INLINE uint64_t bytes_of(emd_type type) {
  if (type == EMD_TYPE_FLOAT || type == EMD_TYPE_INT) return 4;
  return type == EMD_TYPE_CHAR || type == EMD_TYPE_UCHAR ? 1 : 2;
}

INLINE void convert_vectors(emd_type to, unsigned char *out, emd_type from, const unsigned char *src, uint64_t count) {
  uint64_t i = 0;
#pragma GCC unroll 2
  for (; i + FLOAT_LANES <= count; i += FLOAT_LANES)
    store_floats_as(to, out + i * bytes_of(to), load_as_floats(from, src + i * bytes_of(from)));
  if (i == count) return;
  words last = {0};
  memcpy(&last, src + i * bytes_of(from), (count - i) * bytes_of(from));
  store_floats_as(to, &last, load_as_floats(from, &last));
  memcpy(out + i * bytes_of(to), &last, (count - i) * bytes_of(to));
}

/* ---- The rest: plain loops, for the compiler to vectorise ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse,bugprone-branch-clone) */
#define CONVERT_EACH(to, from, expression)                                                                             \
  for (uint64_t i = 0; i < count; i++) {                                                                               \
    const from x = ((const from *)src)[i];                                                                             \
    ((to *)out)[i] = (to)(expression);                                                                                 \
  }

static void wrap_integers(uint64_t out_bytes, void *restrict out, emd_type from, const void *restrict src,
                          uint64_t count) {
#define X(labels, type, least)                                                                                         \
  labels:                                                                                                              \
  if (out_bytes == 1 && sizeof(type) != 1) CONVERT_EACH(uint8_t, type, x);                                             \
  if (out_bytes == 2 && sizeof(type) != 2) CONVERT_EACH(uint16_t, type, x);                                            \
  if (out_bytes == 4 && sizeof(type) != 4) CONVERT_EACH(uint32_t, type, x);                                            \
  if (out_bytes == 8 && sizeof(type) != 8) CONVERT_EACH(uint64_t, type, x);                                            \
  break;
  switch (from) {
    INTEGER_TYPES(X)
  default: break;
  }
#undef X
}

/* Clears the bits below `unit`, and sets that one if any was set. A later rounding at two or more bits above it then
 * gives what it would have given for the whole number. */
#define ROUND_TO_ODD(x, unit) (((x) | (((x) & ((unit) - 1)) + ((unit) - 1))) & ~((unit) - 1))

/* At most 24 significant bits, so exact as a float, and with the same nearest bfloat16 as `x`. */
INLINE uint32_t shorten32(uint32_t x, bool is_signed) {
  return (is_signed && x >> 31 ? ~x : x) >> 24 ? ROUND_TO_ODD(x, UINT32_C(1) << 15) : x;
}

INLINE uint64_t shorten64(uint64_t x, bool is_signed) {
  const uint64_t size = is_signed && x >> 63 ? ~x : x;
  uint64_t unit = size >> 24 ? UINT64_C(1) << 15 : 1;
  unit = size >> 39 ? UINT64_C(1) << 30 : unit;
  unit = size >> 54 ? UINT64_C(1) << 45 : unit;
  return ROUND_TO_ODD(x, unit);
}

/* If the floats are to be rounded again, to bfloat16, they must not be rounded here. Half overflows before then. */
static void integers_to_floats(void *restrict out, emd_type from, const void *restrict src, uint64_t count,
                               bool for_bfloat16) {
#define X(labels, type, least)                                                                                         \
  labels:                                                                                                              \
  if (!for_bfloat16 || sizeof(type) < 4) {                                                                             \
    CONVERT_EACH(float, type, x);                                                                                      \
  } else if (sizeof(type) == 4) {                                                                                      \
    CONVERT_EACH(float, type, (type)shorten32((uint32_t)x, (least) != 0));                                             \
  } else {                                                                                                             \
    CONVERT_EACH(float, type, (type)shorten64((uint64_t)x, (least) != 0));                                             \
  }                                                                                                                    \
  break;
  switch (from) {
    INTEGER_TYPES(X)
  default: break;
  }
#undef X
}

/* A cast is defined only between the limits. NaN fails every comparison, and so becomes 0. */
static void floats_to_wide_integers(emd_type to, void *restrict out, const void *restrict src, uint64_t count) {
  if (to == EMD_TYPE_UINT) {
    CONVERT_EACH(uint32_t, float, x >= 0x1p32F ? UINT32_MAX : x > 0 ? (uint32_t)x : 0);
  } else if (to == EMD_TYPE_LONG || to == EMD_TYPE_LONGLONG) {
    CONVERT_EACH(int64_t, float, fabsf(x) < 0x1p63F ? (int64_t)x : x > 0 ? INT64_MAX : x < 0 ? INT64_MIN : 0);
  } else {
    CONVERT_EACH(uint64_t, float, x >= 0x1p64F ? UINT64_MAX : x > 0 ? (uint64_t)x : 0);
  }
}
/* NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse,bugprone-branch-clone) */

/* ---- Every pair ---- */

static void to_floats(void *out, emd_type from, const void *src, uint64_t count, bool for_bfloat16) {
  switch (from) {
  case EMD_TYPE_HALF: convert_vectors(EMD_TYPE_FLOAT, out, EMD_TYPE_HALF, src, count); break;
  case EMD_TYPE_BFLOAT16: convert_vectors(EMD_TYPE_FLOAT, out, EMD_TYPE_BFLOAT16, src, count); break;
  default: integers_to_floats(out, from, src, count, for_bfloat16);
  }
}

static void from_floats(emd_type to, void *out, const void *src, uint64_t count) {
  switch (to) {
  case EMD_TYPE_HALF: convert_vectors(EMD_TYPE_HALF, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_BFLOAT16: convert_vectors(EMD_TYPE_BFLOAT16, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_CHAR: convert_vectors(EMD_TYPE_CHAR, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_UCHAR: convert_vectors(EMD_TYPE_UCHAR, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_SHORT: convert_vectors(EMD_TYPE_SHORT, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_USHORT: convert_vectors(EMD_TYPE_USHORT, out, EMD_TYPE_FLOAT, src, count); break;
  case EMD_TYPE_INT: convert_vectors(EMD_TYPE_INT, out, EMD_TYPE_FLOAT, src, count); break;
  default: floats_to_wide_integers(to, out, src, count);
  }
}

static void through_floats(const emd__work *work, unsigned char *out, const unsigned char *src, uint64_t count) {
  enum { BATCH = 256 };
  _Alignas(VECTOR_BYTES) float between[BATCH];
  for (uint64_t i = 0; i < count; i += BATCH) {
    const uint64_t n = emd__min(count - i, BATCH);
    to_floats(between, work->src_type, src + i * work->src_step, n, work->dst_type == EMD_TYPE_BFLOAT16);
    from_floats(work->dst_type, out + i * work->item_bytes, between, n);
  }
}

/* Not for pairs with the same bits, which are copies. */
static emd__bad_index convert(const emd__work *work, unsigned char *out, uint64_t first, uint64_t count) {
  const emd_type to = work->dst_type, from = work->src_type;
  const unsigned char *src = work->src + first * work->src_step;
  if (!emd__is_real(to) && !emd__is_real(from))
    wrap_integers(work->item_bytes, out, from, src, count);
  else if (to == EMD_TYPE_FLOAT)
    to_floats(out, from, src, count, false);
  else if (from == EMD_TYPE_FLOAT)
    from_floats(to, out, src, count);
  else
    through_floats(work, out, src, count);
  return EMD__ALL_GOOD;
}
