#include "kernels/loops.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 32
#define SHUFFLE_IS_FAST 1
#include "kernels/vector.h"

INLINE void stream_store(void *dst, words value) { _mm256_stream_si256(dst, (__m256i)value); }
INLINE void stream_fence(void) { _mm_sfence(); }
INLINE shuffled shuffle(shuffled value, shuffled order) {
  return (shuffled)_mm_shuffle_epi8((__m128i)value, (__m128i)order);
}
INLINE words widen_shorts(shorts value) { return (words)_mm256_cvtepu16_epi32((__m128i)value); }
INLINE shorts narrow_words(words value) {
  return (shorts)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)value), _mm256_extracti128_si256((__m256i)value, 1));
}
INLINE void store_low_bytes(void *dst, words value) {
  const __m128i narrow = (__m128i)narrow_words(value & 0xFF);
  _mm_storel_epi64(dst, _mm_packus_epi16(narrow, narrow));
}
INLINE floats halves_to_floats(shorts value) { return _mm256_cvtph_ps((__m128i)value); }
INLINE shorts floats_to_halves(floats value) { return (shorts)_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT); }
INLINE words floats_to_ints(floats value) {
  const words is_number = (words)_mm256_cmp_ps(value, value, _CMP_ORD_Q);
  return ((words)_mm256_cvttps_epi32(value) ^ (words)(value >= 0x1p31F)) & is_number; /* overflow gave INT32_MIN */
}
INLINE words clamp_ints(words value, int32_t least, int32_t greatest) {
  return (words)_mm256_min_epi32(_mm256_max_epi32((__m256i)value, _mm256_set1_epi32(least)),
                                 _mm256_set1_epi32(greatest));
}
INLINE doubles low_doubles(floats value) { return _mm256_cvtps_pd(_mm256_castps256_ps128(value)); }
INLINE doubles high_doubles(floats value) { return _mm256_cvtps_pd(_mm256_extractf128_ps(value, 1)); }

#define LOOPS emd__avx2_loops
#include "kernels/body.h"
#endif
