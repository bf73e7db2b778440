/* The vector layer. An instruction set's file defines VECTOR_BYTES, includes this, defines the functions declared
 * here, and includes body.h. Arithmetic, comparisons and casts that keep the bits are the compiler's own operators. */
#pragma once

#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { FLOAT_LANES = VECTOR_BYTES / 4, DOUBLE_LANES = VECTOR_BYTES / 8, SHUFFLE_BYTES = 16 };

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES / 2))); /* as many lanes as `words` */
typedef uint8_t shuffled __attribute__((vector_size(SHUFFLE_BYTES)));

/* To an aligned address, around the caches. */
INLINE void stream_store(void *dst, words value);
INLINE void stream_fence(void);

/* Byte i of the result is byte order[i] of `value`. */
INLINE shuffled shuffle(shuffled value, shuffled order);

INLINE words widen_shorts(shorts value);
INLINE shorts narrow_words(words value); /* each lane is below 65536 */
INLINE void store_low_bytes(void *dst, words value);

/* Both make a NaN quiet, and keep its sign and the top of its payload. */
INLINE floats halves_to_floats(shorts value);
INLINE shorts floats_to_halves(floats value);

/* To int32_t: truncates and saturates, with NaN as 0. */
INLINE words floats_to_ints(floats value);
INLINE words clamp_ints(words value, int32_t least, int32_t greatest);

INLINE doubles low_doubles(floats value);
INLINE doubles high_doubles(floats value);

/* The rest is the same everywhere. */

#define DEFINE_ACCESS(type)                                                                                            \
  INLINE type load_##type(const void *src) {                                                                           \
    type value;                                                                                                        \
    memcpy(&value, src, sizeof value);                                                                                 \
    return value;                                                                                                      \
  }                                                                                                                    \
  INLINE void store_##type(void *dst, type value) { memcpy(dst, &value, sizeof value); }
DEFINE_ACCESS(words)
DEFINE_ACCESS(shorts)
DEFINE_ACCESS(shuffled)

/* Each lane of `mask` is all ones or all zeros. */
INLINE words choose(words mask, words if_set, words if_clear) { return (mask & if_set) | (~mask & if_clear); }
