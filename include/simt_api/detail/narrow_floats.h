/* half and bfloat16_t. Conversions round to nearest, ties to even, whatever the host's rounding mode. */
#ifndef EMD_SIMT_DETAIL_NARROW_FLOATS_H
#define EMD_SIMT_DETAIL_NARROW_FLOATS_H

#include <stdint.h>

/* Not static in C, where a kernel that is `inline` should call nothing static. */
#ifdef __cplusplus
#define EMD_SIMT_INLINE inline __attribute__((always_inline))
#else
#define EMD_SIMT_INLINE extern __inline__ __attribute__((gnu_inline, always_inline))
#endif

EMD_SIMT_INLINE uint32_t emd_simt_float_bits(float value) {
  uint32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

EMD_SIMT_INLINE float emd_simt_bits_float(uint32_t bits) {
  float value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

EMD_SIMT_INLINE uint32_t emd_simt_shift_rounding(uint32_t bits, uint32_t count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

EMD_SIMT_INLINE uint16_t emd_simt_half_narrow(float value) {
  const uint32_t bits = emd_simt_float_bits(value), magnitude = bits & 0x7FFFFFFF, exponent = magnitude >> 23;
  uint32_t result = 0;
  if (magnitude > 0x7F800000)
    result = 0x7E00 | (magnitude >> 13 & 0x3FF); /* a quiet NaN */
  else if (exponent > 127 + 15)
    result = 0x7C00;
  else if (exponent >= 127 - 14)
    result = emd_simt_shift_rounding(magnitude - ((127U - 15) << 23), 13);
  else if (exponent >= 127 - 25)
    result = emd_simt_shift_rounding(0x800000 | (magnitude & 0x7FFFFF), 126 - exponent);
  return (uint16_t)((bits >> 16 & 0x8000) | result);
}

EMD_SIMT_INLINE float emd_simt_half_widen(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7FFFU;
  uint32_t result = (magnitude << 13) + ((127U - 15) << 23);
  if (magnitude >= 0x7C00) result |= magnitude > 0x7C00 ? 0x7FC00000 : 0x7F800000;
  /* A subnormal is the normal number with the same fraction, less that number's leading one. */
  if (magnitude < 0x400) result = emd_simt_float_bits(emd_simt_bits_float(result + (1U << 23)) - 1.0F / 16384);
  return emd_simt_bits_float((bits & 0x8000U) << 16 | (result & 0x7FFFFFFF));
}

EMD_SIMT_INLINE uint16_t emd_simt_bfloat16_t_narrow(float value) {
  const uint32_t bits = emd_simt_float_bits(value);
  return (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? bits >> 16 | 0x40 : emd_simt_shift_rounding(bits, 16));
}

EMD_SIMT_INLINE float emd_simt_bfloat16_t_widen(uint16_t bits) { return emd_simt_bits_float((uint32_t)bits << 16); }

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators */
#ifdef __cplusplus

/* The binary operator is a template so that it takes two of T only: `h * 2.0f` is then float arithmetic, rather than
 * ambiguous. Comparisons go through float. */
#define EMD_SIMT_NARROW_OPERATOR(T, op)                                                                                \
  template <class Same> friend typename Same::emd_simt_only_##T operator op(Same a, Same b) {                          \
    return static_cast<float>(a) op static_cast<float>(b);                                                             \
  }                                                                                                                    \
  T &operator op##=(float other) { return *this = static_cast<float>(*this) op other; }

#define EMD_SIMT_NARROW_FLOAT(T)                                                                                       \
  struct T {                                                                                                           \
    typedef T emd_simt_only_##T;                                                                                       \
    uint16_t bits;                                                                                                     \
    T() = default;                                                                                                     \
    T(float value) : bits(emd_simt_##T##_narrow(value)) {}                                                             \
    operator float() const { return emd_simt_##T##_widen(bits); }                                                      \
    T operator-() const { return -static_cast<float>(*this); }                                                         \
    EMD_SIMT_NARROW_OPERATOR(T, +)                                                                                     \
    EMD_SIMT_NARROW_OPERATOR(T, -)                                                                                     \
    EMD_SIMT_NARROW_OPERATOR(T, *)                                                                                     \
    EMD_SIMT_NARROW_OPERATOR(T, /)                                                                                     \
  }

#define EMD_SIMT_PAIR_OPERATOR(T, op)                                                                                  \
  EMD_SIMT_INLINE T operator op(T a, T b) { return T{a.x op b.x, a.y op b.y}; }                                        \
  EMD_SIMT_INLINE T &operator op##=(T & a, T b) { return a = a op b; }

#define EMD_SIMT_PAIR_OPERATORS(T)                                                                                     \
  EMD_SIMT_PAIR_OPERATOR(T, +) EMD_SIMT_PAIR_OPERATOR(T, -) EMD_SIMT_PAIR_OPERATOR(T, *) EMD_SIMT_PAIR_OPERATOR(T, /)

#else

#define EMD_SIMT_NARROW_FLOAT(T)                                                                                       \
  typedef struct T {                                                                                                   \
    uint16_t bits;                                                                                                     \
  } T

#define EMD_SIMT_PAIR_OPERATORS(T)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

EMD_SIMT_NARROW_FLOAT(half);
EMD_SIMT_NARROW_FLOAT(bfloat16_t);

#endif
