#include "cache/loops.h"

#if defined(__x86_64__)
#include <immintrin.h>

/* Only lane 0 counts. Staying in vector registers from a set's load to its store saves a third of the time. */
typedef __m512i word;

typedef struct search {
  __m512i ways;
  __mmask16 matches;
  word sectors;
} search;

static inline word to_word(uint32_t value) { return _mm512_set1_epi32((int)value); }
static inline uint32_t from_word(word value) { return (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(value)); }

static inline word pick(const uint32_t table[16], word index) {
  return _mm512_permutexvar_epi32(index, _mm512_loadu_si512(table));
}

static inline search find(const emd__l2_set *set, word key) {
  const __m512i ways = _mm512_load_si512(set), difference = ways ^ key;
  const __mmask16 matches = _mm512_testn_epi32_mask(difference, to_word(~EMD__L2_SECTORS));
  return (search){ways, matches, _mm512_maskz_compress_epi32(matches, difference)};
}

static inline __mmask16 minus_one(__mmask16 mask) { return _kadd_mask16(mask, 0xFFFF); }

static inline void push_unless(emd__l2_set *set, search found, word entry, __mmask16 frozen) {
  const __m512i before = _mm512_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14);
  const __m512i pushed = _mm512_mask_permutexvar_epi32(entry, 0xFFFE, before, found.ways);
  const __mmask16 up_to_match = _kxor_mask16(found.matches, minus_one(found.matches));
  _mm512_store_si512(set, _mm512_mask_mov_epi32(found.ways, up_to_match & ~frozen, pushed));
}

static inline void push(emd__l2_set *set, search found, word entry) { push_unless(set, found, entry, 0); }

static inline void push_if(emd__l2_set *set, search found, word entry, word condition) {
  push_unless(set, found, entry, minus_one(_mm512_mask_test_epi32_mask(1, condition, condition)));
}

static inline bool any_equal(const uint16_t values[EMD__WARP_THREADS]) {
  const __m512i lanes = _mm512_set_epi16(31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12,
                                         11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const __m512i all = _mm512_loadu_si512(values);
  __m512i least = _mm512_set1_epi16(-1);
  for (int distance = 1; distance <= EMD__WARP_THREADS / 2; distance++) {
    const __m512i others = _mm512_add_epi16(lanes, _mm512_set1_epi16((short)distance));
    least = _mm512_min_epu16(least, all ^ _mm512_permutexvar_epi16(others, all));
  }
  return _mm512_testn_epi16_mask(least, least);
}

static inline size_t keep_matching(const emd__lookup *items, size_t count, emd__lookup mask, emd__lookup bits,
                                   emd__lookup *restrict out) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i += 8) {
    __builtin_prefetch(items + i + EMD__LOOKUPS_AHEAD);
    const __mmask8 present = count - i < 8 ? (1U << (count - i)) - 1 : 0xFF;
    const __m512i values = _mm512_maskz_loadu_epi64(present, items + i);
    const __mmask8 wanted = _mm512_mask_cmpeq_epi64_mask(present, values & _mm512_set1_epi64((int64_t)mask),
                                                         _mm512_set1_epi64((int64_t)bits));
    _mm512_storeu_si512(out + kept, _mm512_maskz_compress_epi64(wanted, values));
    kept += __builtin_popcount(wanted);
  }
  return kept;
}

#include "cache/body_coalesce.h"
#include "cache/body_sets.h"

const emd__l2_loops emd__l2_avx512_loops = {request, sweep, apply};
#endif
