/* Where lines and blocks belong: all of the model's hashing. Compiled once for each instruction set. */
#pragma once

#include "cache/loops.h"

/* What one request asks of one line, before its set is known: the line's number, the block's partition, a flag for
 * stores, and one bit per sector. */
typedef uint64_t touch;
enum { TOUCH_STORE_SHIFT = 4, TOUCH_PARTITION_SHIFT = 5, TOUCH_LINE_SHIFT = 8 };

/* Tags are exact within an aligned region of 2^31 lines. */
enum { REGION_SHIFT = 31 };

#define GOLDEN_RATIO 0x9E3779B1U

/* Every bit of `x` affects the high bits of the result. */
static inline uint32_t hash(uint32_t x) {
  x *= GOLDEN_RATIO;
  return (x ^ (x >> 15)) * 0x85EBCA6BU;
}

static inline uint32_t high_product(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }

static inline uint64_t line_of(touch value) { return value >> TOUCH_LINE_SHIFT; }

static inline touch flags_of(uint64_t block, bool is_store) {
  return hash((uint32_t)block) >> 31 << TOUCH_PARTITION_SHIFT | (uint32_t)is_store << TOUCH_STORE_SHIFT;
}

/* Turns touches into lookups, in place.
 *
 * A row is as many consecutive lines as there are sets. It puts one line in each set, starting from one that its hash
 * chooses. Its number is the tag, offset in each region by an amount that keeps the regions' tags far apart. */
static inline void locate(const emd__l2_sets *cache, touch *restrict touches, size_t count) {
  const uint32_t sets = cache->count, reciprocal = cache->reciprocal, reciprocal_shift = cache->reciprocal_shift;
  const uint32_t partition_bits = cache->geometry.partitions - 1;
  for (size_t i = 0; i < count; i++) {
    const uint32_t line = (uint32_t)line_of(touches[i]) & INT32_MAX;
    const uint32_t region = (uint32_t)(line_of(touches[i]) >> REGION_SHIFT);
    const uint32_t row = high_product(line, reciprocal) >> reciprocal_shift;
    const uint32_t tag = row + (region * GOLDEN_RATIO >> EMD__L2_SECTOR_BITS);
    const uint32_t rotated = line - row * sets + high_product(hash(tag), sets);
    const uint32_t set = rotated < sets ? rotated : rotated - sets;

    const uint32_t flags = (uint32_t)touches[i], is_store = flags >> TOUCH_STORE_SHIFT & 1;
    const uint32_t near = flags >> TOUCH_PARTITION_SHIFT & partition_bits;
    const uint32_t is_away = (hash(line) >> 31 & partition_bits) ^ near;
    const uint32_t high = (set << partition_bits | near) << (EMD__LOOKUP_SET_SHIFT - 32) |
                          is_away << (EMD__LOOKUP_AWAY_SHIFT - 32) | is_store << (EMD__LOOKUP_STORE_SHIFT - 32);
    touches[i] = (uint64_t)high << 32 | (tag << EMD__L2_SECTOR_BITS | (flags & EMD__L2_SECTORS));
  }
}
