/* bfloat16_t and bfloat16x2_t: their loads and stores, conversions and, in C++, arithmetic. */
#ifndef EMD_SIMT_ASC_BF16_H
#define EMD_SIMT_ASC_BF16_H

#include "device_functions.h"

EMD_SIMT_INLINE bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return make_bfloat16x2_t(x, y); }

EMD_SIMT_INLINE unsigned short __bfloat16_as_ushort(bfloat16_t value) { return value.bits; }

EMD_SIMT_INLINE bfloat16_t __ushort_as_bfloat16(unsigned short bits) {
  bfloat16_t value;
  value.bits = bits;
  return value;
}

EMD_SIMT_INLINE float __bfloat162float(bfloat16_t value) { return emd_simt_bfloat16_t_widen(value.bits); }

EMD_SIMT_INLINE bfloat16_t __float2bfloat16_rn(float value) {
  return __ushort_as_bfloat16(emd_simt_bfloat16_t_narrow(value));
}

EMD_SIMT_INLINE bfloat16_t __float2bfloat16(float value) { return __float2bfloat16_rn(value); }

EMD_SIMT_INLINE float2 __bfloat1622float2(bfloat16x2_t pair) {
  return make_float2(__bfloat162float(pair.x), __bfloat162float(pair.y));
}

EMD_SIMT_INLINE bfloat16x2_t __floats2bfloat162_rn(float x, float y) {
  return make_bfloat162(__float2bfloat16(x), __float2bfloat16(y));
}

EMD_SIMT_INLINE bfloat16x2_t __float22bfloat162_rn(float2 pair) { return __floats2bfloat162_rn(pair.x, pair.y); }

EMD_SIMT_PAIR_OPERATORS(bfloat16x2_t)

#endif
