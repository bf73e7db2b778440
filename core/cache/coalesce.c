/* From the addresses of a warp's lanes to touches: one per line, in the order of the lanes that first reach them. */
#include "cache/feed.h"

enum { BLOCK_THREADS = 256, WIDEST_ACCESS = 32 };

static uint32_t coalesce(const emd__l2_geometry *geometry, const uint64_t *addresses, uint32_t lanes, emd__touch *out) {
  const int line_shift = __builtin_ctz(geometry->line_bytes), sector_shift = __builtin_ctz(geometry->sector_bytes);
  uint32_t count = 0;
  for (uint32_t lane = 0; lane < lanes; lane++) {
    const uint64_t line = addresses[lane] >> line_shift;
    uint32_t i = 0;
    while (i < count && out[i] >> EMD__TOUCH_LINE_SHIFT != line) i++;
    if (i == count) out[count++] = line << EMD__TOUCH_LINE_SHIFT;
    out[i] |= 1U << ((addresses[lane] & (geometry->line_bytes - 1)) >> sector_shift);
  }
  return count;
}

void emd__l2_request(emd__l2_feed *feed, uint64_t block, bool is_store, uint32_t bytes, const uint64_t *addresses,
                     uint32_t lanes) {
  const emd__touch flags = (emd__touch)is_store << EMD__TOUCH_STORE_SHIFT |
                           (emd__touch)(emd__l2_hash((uint32_t)block) >> 31) << EMD__TOUCH_PARTITION_SHIFT;
  for (uint32_t pieces = bytes == WIDEST_ACCESS ? bytes / feed->geometry.piece_bytes : 1; pieces && lanes; pieces--) {
    emd__l2_batch *batch = emd__l2_feed_batch(feed);
    if (!batch) return;
    const uint32_t count = coalesce(&feed->geometry, addresses, lanes, batch->touches + batch->count);
    for (uint32_t i = 0; i < count; i++) batch->touches[batch->count++] |= flags;
    feed->counts.requests += !is_store;
  }
}

static uint64_t address_of(const emd__l2_pattern *pattern, uint64_t thread) {
  uint64_t row = thread / pattern->row_length;
  if (pattern->index)
    row = pattern->index_bytes == 4 ? ((const uint32_t *)pattern->index)[row] : ((const uint64_t *)pattern->index)[row];
  return pattern->base + row * pattern->row_stride + thread % pattern->row_length * pattern->column_stride;
}

void emd__l2_sweep(emd__l2_feed *feed, uint64_t threads, const emd__l2_pattern *patterns, uint32_t pattern_count) {
  for (uint64_t first = 0; first < threads; first += EMD__WARP_THREADS) {
    const uint32_t lanes = threads - first < EMD__WARP_THREADS ? (uint32_t)(threads - first) : EMD__WARP_THREADS;
    for (const emd__l2_pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
      uint64_t addresses[EMD__WARP_THREADS];
      for (uint32_t lane = 0; lane < lanes; lane++) addresses[lane] = address_of(pattern, first + lane);
      emd__l2_request(feed, first / BLOCK_THREADS, pattern->is_store, pattern->bytes, addresses, lanes);
    }
  }
}
