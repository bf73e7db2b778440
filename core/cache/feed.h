/* What the coalescer needs of a feed. */
#pragma once

#include <stdatomic.h>

#include "cache/sets.h"

enum { EMD__BATCH_TOUCHES = 1024 };

typedef struct emd__l2_batch {
  struct emd__l2_batch *next;
  size_t count;
  emd__touch touches[EMD__BATCH_TOUCHES];
} emd__l2_batch;

struct emd__l2_feed {
  emd__l2_geometry geometry;
  emd__l2_counts counts;
  emd__l2_batch *oldest, *newest; /* touches that have not reached the cache */
  bool failed;

  emd__l2 *l2;
  emd__l2_report *report;
  void *context;
  atomic_bool has_turn; /* every earlier feed has reported, so the cache is this one's alone */
  bool closed;          /* this and `next` are guarded by the cache's mutex */
  emd__l2_feed *next;
};

/* Empties the newest batch or starts another. NULL once the host has run out of memory. */
emd__l2_batch *emd__l2_feed_make_room(emd__l2_feed *feed);

/* A batch that has room for one more request, or NULL. */
static inline emd__l2_batch *emd__l2_feed_batch(emd__l2_feed *feed) {
  emd__l2_batch *batch = feed->newest;
  return batch && batch->count + EMD__WARP_THREADS <= EMD__BATCH_TOUCHES ? batch : emd__l2_feed_make_room(feed);
}
