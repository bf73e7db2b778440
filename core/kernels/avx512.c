#include "kernels/loops.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 64
#define SHUFFLE_IS_FAST 1
#include "kernels/vector.h"

INLINE void stream_store(void *dst, words value) { _mm512_stream_si512(dst, (__m512i)value); }
INLINE void stream_fence(void) { _mm_sfence(); }
INLINE shuffled shuffle(shuffled value, shuffled order) {
  return (shuffled)_mm_shuffle_epi8((__m128i)value, (__m128i)order);
}
INLINE words widen_shorts(shorts value) { return (words)_mm512_cvtepu16_epi32((__m256i)value); }
INLINE shorts narrow_words(words value) { return (shorts)_mm512_cvtepi32_epi16((__m512i)value); }
INLINE void store_low_bytes(void *dst, words value) { _mm_storeu_si128(dst, _mm512_cvtepi32_epi8((__m512i)value)); }
INLINE floats halves_to_floats(shorts value) { return _mm512_cvtph_ps((__m256i)value); }
INLINE shorts floats_to_halves(floats value) { return (shorts)_mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT); }
INLINE words floats_to_ints(floats value) {
  const __m512i ints = _mm512_maskz_cvttps_epi32(_mm512_cmp_ps_mask(value, value, _CMP_ORD_Q), value);
  const __mmask16 too_large = _mm512_cmp_ps_mask(value, _mm512_set1_ps(0x1p31F), _CMP_GE_OQ);
  return (words)_mm512_mask_blend_epi32(too_large, ints, _mm512_set1_epi32(INT32_MAX));
}
INLINE words clamp_ints(words value, int32_t least, int32_t greatest) {
  return (words)_mm512_min_epi32(_mm512_max_epi32((__m512i)value, _mm512_set1_epi32(least)),
                                 _mm512_set1_epi32(greatest));
}
INLINE doubles low_doubles(floats value) { return _mm512_cvtps_pd(_mm512_castps512_ps256(value)); }
INLINE doubles high_doubles(floats value) { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(value, 1)); }

#define LOOPS emd__avx512_loops
#include "kernels/body.h"
#endif
