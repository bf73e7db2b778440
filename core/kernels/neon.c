#include "kernels/loops.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define VECTOR_BYTES 16
#define SHUFFLE_IS_FAST 1
#include "kernels/vector.h"

/* Arm's cores go around the caches by themselves once they see whole lines written in a row. */
INLINE void stream_store(void *dst, words value) { vst1q_u8(dst, (uint8x16_t)value); }
INLINE void stream_fence(void) {}
INLINE shuffled shuffle(shuffled value, shuffled order) {
  return (shuffled)vqtbl1q_u8((uint8x16_t)value, (uint8x16_t)order);
}
INLINE words widen_shorts(shorts value) { return (words)vmovl_u16((uint16x4_t)value); }
INLINE shorts narrow_words(words value) { return (shorts)vmovn_u32((uint32x4_t)value); }
INLINE void store_low_bytes(void *dst, words value) {
  const shuffled low = shuffle((shuffled)value, (shuffled){0, 4, 8, 12});
  memcpy(dst, &low, FLOAT_LANES);
}
INLINE floats halves_to_floats(shorts value) { return (floats)vcvt_f32_f16((float16x4_t)value); }
INLINE shorts floats_to_halves(floats value) { return (shorts)vcvt_f16_f32((float32x4_t)value); }
INLINE words floats_to_ints(floats value) { return (words)vcvtq_s32_f32((float32x4_t)value); }
INLINE words clamp_ints(words value, int32_t least, int32_t greatest) {
  return (words)vminq_s32(vmaxq_s32((int32x4_t)value, vdupq_n_s32(least)), vdupq_n_s32(greatest));
}
INLINE doubles low_doubles(floats value) { return (doubles)vcvt_f64_f32(vget_low_f32((float32x4_t)value)); }
INLINE doubles high_doubles(floats value) { return (doubles)vcvt_high_f64_f32((float32x4_t)value); }

#define LOOPS emd__neon_loops
#include "kernels/body.h"
#endif
