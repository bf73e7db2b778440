#include "cache/sets.h"

#include <string.h>

#include "os/os.h"

enum { TAG_SHIFT = 4, REGION_SHIFT = 31 };

static uint64_t state_bytes(const emd__l2_sets *cache) {
  const uint64_t page = emd__os_page_bytes();
  return ((uint64_t)cache->count * cache->partitions * sizeof(emd__l2_set) + page - 1) & -page;
}

bool emd__l2_sets_init(emd__l2_sets *cache, const emd__l2_geometry *geometry) {
  cache->partitions = geometry->partitions;
  cache->count = (uint32_t)(geometry->bytes / geometry->partitions / geometry->line_bytes / EMD__L2_WAYS);
  cache->reciprocal_shift = REGION_SHIFT + 32 - __builtin_clz(cache->count - 1);
  cache->reciprocal = (uint32_t)((UINT64_C(1) << cache->reciprocal_shift) / cache->count + 1);
  const uint32_t group = geometry->fetch_bytes / geometry->sector_bytes;
  for (uint32_t missing = 0; missing <= EMD__TOUCH_SECTORS; missing++) {
    cache->fetched[missing] = 0;
    for (uint32_t sectors = (1U << group) - 1; sectors <= EMD__TOUCH_SECTORS; sectors <<= group)
      if (missing & sectors) cache->fetched[missing] |= sectors;
  }
  cache->sets = emd__os_map(0, state_bytes(cache), EMD__READ_WRITE);
  return cache->sets != NULL;
}

void emd__l2_sets_dispose(emd__l2_sets *cache) { emd__os_unmap(cache->sets, state_bytes(cache)); }

/* Makes the line the set's most recently used, with no sectors if it is new. */
static uint32_t *use(emd__l2_set *set, uint32_t key) {
  uint32_t way = 0;
  while (way < EMD__L2_WAYS - 1 && (set->ways[way] ^ key) > EMD__TOUCH_SECTORS) way++;
  const uint32_t entry = (set->ways[way] ^ key) > EMD__TOUCH_SECTORS ? key : set->ways[way];
  memmove(set->ways + 1, set->ways, way * sizeof *set->ways);
  set->ways[0] = entry;
  return set->ways;
}

static void apply(emd__l2_sets *cache, emd__touch touch, emd__l2_counts *counts) {
  const uint32_t line = (touch >> EMD__TOUCH_LINE_SHIFT) & INT32_MAX, wanted = touch & EMD__TOUCH_SECTORS;
  const uint32_t region = (uint32_t)(touch >> (EMD__TOUCH_LINE_SHIFT + REGION_SHIFT));
  const uint32_t row = (uint32_t)((uint64_t)line * cache->reciprocal >> cache->reciprocal_shift);
  const uint32_t tag = row + (region * 0x9E3779B1U >> TAG_SHIFT), key = tag << TAG_SHIFT;
  const uint64_t index = (line + ((uint64_t)emd__l2_hash(tag) * cache->count >> 32)) % cache->count;
  emd__l2_set *sets = cache->sets + index * cache->partitions;
  const uint32_t home = (emd__l2_hash(line) >> 31) & (cache->partitions - 1);
  const uint32_t local = (touch >> EMD__TOUCH_PARTITION_SHIFT) & (cache->partitions - 1);
  if ((touch >> EMD__TOUCH_STORE_SHIFT) & 1) {
    counts->store_sectors += __builtin_popcount(wanted);
    *use(sets + home, key) |= wanted;
    return;
  }
  uint32_t *near = use(sets + local, key), present = *near;
  const uint32_t fetched = cache->fetched[wanted & ~present];
  if (fetched && home != local) {
    uint32_t *far = use(sets + home, key);
    present |= *far;
    *far |= fetched;
  }
  *near |= fetched;
  counts->load_sectors += __builtin_popcount(wanted);
  counts->hit_sectors += __builtin_popcount(wanted & present);
  counts->dram_read_sectors += __builtin_popcount(fetched & ~present);
}

void emd__l2_sets_apply(emd__l2_sets *cache, const emd__touch *touches, size_t count, emd__l2_counts *counts) {
  for (size_t i = 0; i < count; i++) apply(cache, touches[i], counts);
}
