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
INLINE floats halves_to_floats(shorts value) { return _mm512_cvtph_ps((__m256i)value); }
INLINE shorts floats_to_halves(floats value) { return (shorts)_mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT); }
INLINE doubles low_doubles(floats value) { return _mm512_cvtps_pd(_mm512_castps512_ps256(value)); }
INLINE doubles high_doubles(floats value) { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(value, 1)); }

#define LOOPS emd__avx512_loops
#include "kernels/body.h"
#endif
