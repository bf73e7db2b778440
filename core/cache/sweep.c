/* Regular kernels, a wave of threads at a time: the cores coalesce its parts, and then it goes to the feed. */
#include <stdlib.h>

#include "cache/feed.h"
#include "cache/loops.h"
#include "exec/parallel.h"

enum { PART_THREADS = 16384, MAX_PARTS = 8 };

typedef struct wave {
  const emd__l2_sets *cache;
  uint64_t first_thread, end_thread;
  uint32_t pattern_count;
  emd__l2_cursor *cursors; /* for each part, one per pattern */
  emd__lookups parts[MAX_PARTS];
} wave;

static uint64_t divide_up(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0); }

static void start_cursor(emd__l2_cursor *cursor, const emd__l2_pattern *pattern) {
  cursor->pattern = *pattern;
  for (int i = 0; i < EMD__L2_SHAPES; i++) cursor->shapes[i].count = 0;
  if (pattern->index || pattern->row_length > 1) return;
  /* As one long row, every warp has a shape. */
  cursor->pattern.row_length = UINT64_MAX;
  cursor->pattern.column_stride = pattern->row_stride;
}

/* Makes room for the first wave, which is the largest, in one block that starts with the cursors. */
static bool prepare(wave *w, uint64_t threads, const emd__l2_pattern *patterns) {
  const uint64_t parts = emd__min(divide_up(threads, PART_THREADS), MAX_PARTS);
  const uint64_t part_lanes = divide_up(emd__min(threads, PART_THREADS), EMD__WARP_THREADS) * EMD__WARP_THREADS;
  uint64_t capacity = 0;
  for (uint32_t i = 0; i < w->pattern_count; i++) capacity += part_lanes * emd__l2_pieces(w->cache, patterns[i].bytes);
  const uint64_t cursors = parts * w->pattern_count;
  w->cursors = malloc(cursors * sizeof(emd__l2_cursor) + parts * capacity * sizeof(emd__lookup));
  if (!w->cursors) return false;
  for (uint64_t i = 0; i < cursors; i++) start_cursor(&w->cursors[i], &patterns[i % w->pattern_count]);
  for (uint64_t i = 0; i < parts; i++) w->parts[i].items = (emd__lookup *)(w->cursors + cursors) + i * capacity;
  return true;
}

static void coalesce_parts(void *context, uint64_t first, uint64_t end) {
  wave *w = context;
  for (uint64_t i = first; i < end; i++) {
    const uint64_t thread = w->first_thread + i * PART_THREADS;
    w->parts[i].count = w->cache->loops->sweep(w->cache, w->cursors + i * w->pattern_count, w->pattern_count, thread,
                                               emd__min(thread + PART_THREADS, w->end_thread), w->parts[i].items);
  }
}

void emd__l2_sweep(emd__l2_feed *feed, uint64_t threads, const emd__l2_pattern *patterns, uint32_t pattern_count) {
  if (threads == 0 || pattern_count == 0) return;
  wave w = {.cache = feed->cache, .pattern_count = pattern_count};
  if (!prepare(&w, threads, patterns)) emd__l2_feed_fail(feed);
  for (; w.first_thread < threads && !feed->failed; w.first_thread = w.end_thread) {
    const uint64_t parts = emd__min(divide_up(threads - w.first_thread, PART_THREADS), MAX_PARTS);
    w.end_thread = emd__min(w.first_thread + parts * PART_THREADS, threads);
    emd__parallel_for(parts, 1, coalesce_parts, &w);
    emd__l2_feed_add(feed, w.parts, parts);
  }
  free(w.cursors);
  for (const emd__l2_pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++)
    if (!pattern->is_store)
      feed->counts.requests += divide_up(threads, EMD__WARP_THREADS) * emd__l2_pieces(feed->cache, pattern->bytes);
}
