#include "kernels/loops.h"

#define VECTOR_BYTES 16
#define SHUFFLE_IS_FAST 0
#include "kernels/vector.h"

typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));

INLINE void stream_store(void *dst, words value) { store_words(dst, value); }
INLINE void stream_fence(void) {}

INLINE shuffled shuffle(shuffled value, shuffled order) {
  shuffled result = {0};
  for (int i = 0; i < SHUFFLE_BYTES; i++) result[i] = value[order[i]];
  return result;
}

INLINE words widen_shorts(shorts value) { return __builtin_convertvector(value, words); }
INLINE shorts narrow_words(words value) { return __builtin_convertvector(value, shorts); }

INLINE void store_low_bytes(void *dst, words value) {
  for (int i = 0; i < FLOAT_LANES; i++) ((uint8_t *)dst)[i] = (uint8_t)value[i];
}

INLINE floats halves_to_floats(shorts value) {
  const words bits = widen_shorts(value), magnitude = bits & 0x7FFF;
  const words normal = (magnitude << 13) + ((127 - 15) << 23);
  /* In [0.5, 1) a float's last place is worth a half's smallest subnormal. */
  const words subnormal = (words)((floats)(magnitude | 0x3F000000) - 0.5F);
  const words special = normal | 0x7F800000 | ((words)(magnitude > 0x7C00) & 0x00400000);
  const words finite = choose((words)(magnitude < 0x0400), subnormal, normal);
  return (floats)((bits & 0x8000) << 16 | choose((words)(magnitude < 0x7C00), finite, special));
}

INLINE shorts floats_to_halves(floats value) {
  const words magnitude = (words)value & 0x7FFFFFFF;
  const words normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const words subnormal = (words)((floats)magnitude + 0.5F) & 0x7FF;
  const words special = 0x7C00 | ((words)(magnitude > 0x7F800000) & (0x200 | (magnitude >> 13 & 0x3FF)));
  const words finite = choose((words)((floats)magnitude < 0x1p-14F), subnormal, normal);
  return narrow_words(((words)value >> 16 & 0x8000) | choose((words)((floats)magnitude < 0x1p16F), finite, special));
}

INLINE words floats_to_ints(floats value) {
  const words high = (words)(value >= 0x1p31F), low = (words)(value <= -0x1p31F);
  const floats inside = (floats)((words)value & (words)(value > -0x1p31F) & ~high);
  return (words) __builtin_convertvector(inside, ints) | high >> 1 | low << 31;
}

INLINE words clamp_ints(words value, int32_t least, int32_t greatest) {
  const words raised = choose((words)((ints)value < least), (words){0} + (uint32_t)least, value);
  return choose((words)((ints)raised > greatest), (words){0} + (uint32_t)greatest, raised);
}

INLINE doubles low_doubles(floats value) { return (doubles){value[0], value[1]}; }
INLINE doubles high_doubles(floats value) { return (doubles){value[2], value[3]}; }

#define LOOPS emd__portable_loops
#include "kernels/body.h"
