/* What the bodies need, for vectors that hold less than a set. The including file first defines `ways`, a vector of
 * int32_t, and:
 *
 *   shift_in(before, value)   the last lane of `before`, then all but the last of `value`
 *   or_lanes(value)
 */
#pragma once

#include <string.h>

#include "cache/sets.h"

enum { VECTORS = sizeof(emd__l2_set) / sizeof(ways) };

typedef uint32_t word;

typedef struct search {
  ways held[VECTORS];
  uint32_t matches;
  word sectors;
} search;

static inline word to_word(uint32_t value) { return value; }
static inline uint32_t from_word(word value) { return value; }
static inline word pick(const uint32_t table[16], word index) { return table[index]; }

/* Each way's own bit, above the sectors' bits. */
static inline ways way_bits(int vector) {
  static const int32_t bits[EMD__L2_WAYS] = {0x10,   0x20,   0x40,   0x80,   0x100,   0x200,   0x400,   0x800,
                                             0x1000, 0x2000, 0x4000, 0x8000, 0x10000, 0x20000, 0x40000, 0x80000};
  ways part;
  memcpy(&part, (const char *)bits + vector * sizeof part, sizeof part);
  return part;
}

static inline search find(const emd__l2_set *set, word key) {
  search found;
  ways matched = {0};
  for (int i = 0; i < VECTORS; i++) {
    memcpy(&found.held[i], (const char *)set + i * sizeof(ways), sizeof(ways));
    const ways difference = found.held[i] ^ (int32_t)key;
    matched |= (difference >> EMD__L2_SECTOR_BITS == 0) & (difference | way_bits(i));
  }
  found.matches = or_lanes(matched);
  found.sectors = found.matches & EMD__L2_SECTORS;
  found.matches &= ~EMD__L2_SECTORS;
  return found;
}

static inline void push_if(emd__l2_set *set, search found, word entry, word condition) {
  const uint32_t up_to_match = (found.matches ^ (found.matches - 1)) & -(uint32_t)(condition != 0);
  ways before = (ways){0} + (int32_t)entry;
  for (int i = 0; i < VECTORS; before = found.held[i++]) {
    const ways stay = (way_bits(i) & (int32_t)up_to_match) == 0;
    const ways updated = (found.held[i] & stay) | (shift_in(before, found.held[i]) & ~stay);
    memcpy((char *)set + i * sizeof(ways), &updated, sizeof(ways));
  }
}

static inline void push(emd__l2_set *set, search found, word entry) { push_if(set, found, entry, 1); }

static inline bool any_equal(const uint16_t values[EMD__WARP_THREADS]) {
  uint16_t twice[2 * EMD__WARP_THREADS], any = 0;
  for (int lane = 0; lane < EMD__WARP_THREADS; lane++) twice[lane] = twice[lane + EMD__WARP_THREADS] = values[lane];
  for (int lane = 0; lane < EMD__WARP_THREADS; lane++)
    for (int distance = 1; distance <= EMD__WARP_THREADS / 2; distance++)
      any |= -(twice[lane] == twice[lane + distance]);
  return any;
}

static inline size_t keep_matching(const emd__lookup *items, size_t count, emd__lookup mask, emd__lookup bits,
                                   emd__lookup *restrict out) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(items + i + EMD__LOOKUPS_AHEAD);
    out[kept] = items[i];
    kept += (items[i] & mask) == bits;
  }
  return kept;
}
