/* Extents are the pieces into which a pool's addresses are cut. Free ones are kept in sets, ordered by size. */
#pragma once

#include "base/list.h"
#include "exec/clock.h"

typedef enum emd__extent_state {
  EMD__USED,
  EMD__PENDING, /* freed at a point that the host has not waited for */
  EMD__SETTLED, /* free for any stream */
  EMD__VACANT   /* whole chunks of addresses, with no memory reserved */
} emd__extent_state;

typedef struct emd__extent emd__extent;

struct emd__extent {
  uint64_t start, bytes;
  emd__extent *left, *right; /* in its set */
  uint64_t priority;
  uint64_t earliest_tick; /* of the frees in its subtree */
  emd__point freed;       /* empty unless pending */
  emd__extent_state state;
  emd__extent *lower, *higher; /* its neighbours in the segment */
  struct emd__segment *segment;
  struct emd__bin *bin; /* while pending */
  emd__link link;       /* in its bin's order; or among the settled extents that hold a whole chunk */
};

static inline uint64_t emd__extent_end(const emd__extent *extent) { return extent->start + extent->bytes; }

/* A set is its root. An extent's start, size and tick must not change while it is in one. */
void emd__extents_insert(emd__extent **set, emd__extent *extent);
void emd__extents_remove(emd__extent **set, const emd__extent *extent);

/* The smallest, and then lowest, that holds `bytes` and was freed no later than `tick`; or NULL. */
emd__extent *emd__extents_fit(emd__extent *set, uint64_t bytes, uint64_t tick);
emd__extent *emd__extents_largest(emd__extent *set);
