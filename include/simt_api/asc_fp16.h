/* half and half2: their loads and stores, conversions and, in C++, arithmetic. */
#ifndef EMD_SIMT_ASC_FP16_H
#define EMD_SIMT_ASC_FP16_H

#include "device_functions.h"

EMD_SIMT_INLINE unsigned short __half_as_ushort(half value) { return value.bits; }

EMD_SIMT_INLINE half __ushort_as_half(unsigned short bits) {
  half value;
  value.bits = bits;
  return value;
}

EMD_SIMT_INLINE float __half2float(half value) { return emd_simt_half_widen(value.bits); }
EMD_SIMT_INLINE half __float2half_rn(float value) { return __ushort_as_half(emd_simt_half_narrow(value)); }
EMD_SIMT_INLINE half __float2half(float value) { return __float2half_rn(value); }

EMD_SIMT_INLINE float2 __half22float2(half2 pair) { return make_float2(__half2float(pair.x), __half2float(pair.y)); }
EMD_SIMT_INLINE half2 __floats2half2_rn(float x, float y) { return make_half2(__float2half(x), __float2half(y)); }
EMD_SIMT_INLINE half2 __float22half2_rn(float2 pair) { return __floats2half2_rn(pair.x, pair.y); }

EMD_SIMT_PAIR_OPERATORS(half2)

#endif
