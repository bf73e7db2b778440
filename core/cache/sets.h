/* The cache itself: partitions of 16-way sets with LRU eviction. docs/l2.md gives the rules.
 *
 * A touch is what one warp request asks of one line, packed as: line number, partition of the block, store flag, and
 * one bit per sector. */
#pragma once

#include <stddef.h>

#include "cache/l2.h"

enum {
  EMD__L2_WAYS = 16,
  EMD__TOUCH_SECTORS = 15,
  EMD__TOUCH_STORE_SHIFT = 4,
  EMD__TOUCH_PARTITION_SHIFT = 5,
  EMD__TOUCH_LINE_SHIFT = 8,
};

typedef uint64_t emd__touch;

/* Most recently used first. A way holds a tag above four bits that say which sectors are present. */
typedef struct emd__l2_set {
  _Alignas(64) uint32_t ways[EMD__L2_WAYS];
} emd__l2_set;

typedef struct emd__l2_sets {
  emd__l2_set *sets; /* the partitions are interleaved */
  uint32_t count;    /* in each partition */
  uint32_t partitions;
  uint32_t reciprocal, reciprocal_shift;   /* divide a 31-bit number by `count` */
  uint8_t fetched[EMD__TOUCH_SECTORS + 1]; /* the sectors that a miss on these sectors brings in */
} emd__l2_sets;

bool emd__l2_sets_init(emd__l2_sets *cache, const emd__l2_geometry *geometry);
void emd__l2_sets_dispose(emd__l2_sets *cache);

/* Adds to all the counts but `requests`. */
void emd__l2_sets_apply(emd__l2_sets *cache, const emd__touch *touches, size_t count, emd__l2_counts *counts);

/* Every bit of `x` affects the high bits of the result. */
static inline uint32_t emd__l2_hash(uint32_t x) {
  x *= 0x9E3779B1U;
  return (x ^ (x >> 15)) * 0x85EBCA6BU;
}
