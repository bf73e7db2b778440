/* What lookups do to the sets. Compiled once for each instruction set, whose file first defines:
 *
 *   word, to_word, from_word   32 bits in whichever register suits, with C's bitwise operators
 *   pick(table, index)
 *   search, find(set, key)     the search's `sectors` are those that the set holds of the key's line
 *   push(set, search, entry)   makes the entry the most recently used, in place of the line found or else the oldest
 *   push_if(..., condition)
 *   keep_matching(items, count, mask, bits, out)   copies those that match and counts them; may write 8 too many
 */
#pragma once

#include "cache/loops.h"

enum {
  BATCH = 512,
  LOOKAHEAD = 16, /* how many lookups ahead the host fetches sets */
};

/* Lookups in columns, for the vectoriser. "Near" is the block's own partition, and "far" is the other. */
typedef struct columns {
  _Alignas(64) uint32_t key[BATCH]; /* the tag, placed as in a way */
  uint32_t loaded[BATCH], stored[BATCH];
  uint32_t home_is_far[BATCH]; /* all ones or zero */
  uint32_t held_near[BATCH], held_far[BATCH], fetched[BATCH];
  uint32_t near[BATCH + LOOKAHEAD];
} columns;

static inline void unpack(const emd__lookup *lookups, size_t count, columns *restrict out) {
  for (size_t i = 0; i < count; i++) {
    const uint32_t way = (uint32_t)lookups[i], high = (uint32_t)(lookups[i] >> 32);
    const uint32_t if_store = -(high >> (EMD__LOOKUP_STORE_SHIFT - 32) & 1);
    out->key[i] = way & ~EMD__L2_SECTORS;
    out->loaded[i] = way & EMD__L2_SECTORS & ~if_store;
    out->stored[i] = way & EMD__L2_SECTORS & if_store;
    out->home_is_far[i] = -(high >> (EMD__LOOKUP_AWAY_SHIFT - 32) & 1);
    out->near[i] = high >> (EMD__LOOKUP_SET_SHIFT - 32);
  }
  for (size_t i = 0; i < LOOKAHEAD; i++) out->near[count + i] = out->near[0];
}

/* Hits and homes are as good as random, so nothing here branches on them. */
static inline void look_up(const emd__l2_sets cache, columns *restrict batch, size_t count, bool has_far) {
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(&cache.sets[batch->near[i + LOOKAHEAD]]);
    if (has_far) __builtin_prefetch(&cache.sets[batch->near[i + LOOKAHEAD] ^ 1]);
    const uint32_t set = batch->near[i];
    const word key = to_word(batch->key[i]);
    const search near = find(&cache.sets[set], key);
    const search far = has_far ? find(&cache.sets[set ^ 1], key) : near; /* early, to overlap with the near one */
    const word fetched = pick(cache.fetched, to_word(batch->loaded[i]) & ~near.sectors);
    const word filled = fetched | to_word(batch->stored[i]);
    push(&cache.sets[set], near, key | near.sectors | filled);
    batch->held_near[i] = from_word(near.sectors);
    batch->fetched[i] = from_word(fetched);
    batch->held_far[i] = 0;
    if (!has_far) continue;
    push_if(&cache.sets[set ^ 1], far, key | far.sectors | filled, filled & to_word(batch->home_is_far[i]));
    batch->held_far[i] = from_word(far.sectors);
  }
}

static inline uint32_t count_sectors(uint32_t sectors) {
  const uint32_t pairs = sectors - (sectors >> 1 & 5);
  return (pairs & 3) + (pairs >> 2);
}

static inline void tally(const columns *batch, size_t count, emd__l2_counts *counts) {
  uint32_t loaded = 0, stored = 0, hit = 0, read = 0;
  for (size_t i = 0; i < count; i++) {
    const uint32_t held = batch->held_near[i] | (batch->held_far[i] & batch->home_is_far[i]);
    loaded += count_sectors(batch->loaded[i]);
    stored += count_sectors(batch->stored[i]);
    hit += count_sectors(batch->loaded[i] & held);
    read += count_sectors(batch->fetched[i] & ~held);
  }
  counts->load_sectors += loaded;
  counts->store_sectors += stored;
  counts->hit_sectors += hit;
  counts->dram_read_sectors += read;
}

static void apply_batch(const emd__l2_sets *cache, const emd__lookup *lookups, size_t count, emd__l2_counts *counts) {
  if (count == 0) return;
  columns batch;
  unpack(lookups, count, &batch);
  if (cache->geometry.partitions == 2)
    look_up(*cache, &batch, count, true);
  else
    look_up(*cache, &batch, count, false);
  tally(&batch, count, counts);
}

static emd__l2_counts apply(const emd__l2_sets *cache, const emd__lookups *lists, size_t list_count, emd__lookup mask,
                            emd__lookup bits) {
  emd__l2_counts counts = {0};
  emd__lookup kept[BATCH + 8];
  size_t count = 0;
  for (const emd__lookups *list = lists; list < lists + list_count; list++) {
    for (size_t done = 0, step; done < list->count; done += step) {
      step = emd__min(list->count - done, BATCH - count);
      count += keep_matching(list->items + done, step, mask, bits, kept + count);
      if (count < BATCH - BATCH / 4) continue;
      apply_batch(cache, kept, count, &counts);
      count = 0;
    }
  }
  apply_batch(cache, kept, count, &counts);
  return counts;
}
