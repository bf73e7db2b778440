/* A heap is a pool's addresses: segments, each cut into extents. It knows what state every byte is in, and leaves
 * choosing to fit.h and paying to pool.h. Neighbours that are both settled, or both vacant, are always merged. */
#pragma once

#include "pool/extent.h"
#include "pool/stretch.h"

typedef struct emd__segment {
  emd__stretch stretch; /* whole chunks, and a margin for overruns */
  emd__extent *lowest;
  uint64_t cache_address;
  struct emd__segment *next;
} emd__segment;

/* The pending extents of one heap on one stream. It exists only while it has some. */
typedef struct emd__bin {
  emd__range in_stream; /* first; its start is the heap's address */
  struct emd__heap *heap;
  emd__stream *stream;
  emd__extent *extents;
  emd__link order;      /* oldest free first */
  uint64_t merged_tick; /* no two neighbours were both freed by then */
  emd__link in_heap, in_orphans;
} emd__bin;

typedef struct emd__heap {
  emd__segment *segments;
  emd__extent *settled, *vacant;
  emd__link bins;
  uint64_t bin_count;
  emd__link idle;      /* the settled extents that hold a whole chunk */
  uint64_t idle_bytes; /* in those chunks */
} emd__heap;

void emd__heap_init(emd__heap *heap);

/* Nothing may be used or pending. */
void emd__heap_clear(emd__heap *heap);

/* Makes sure that the next call to add or carve cannot fail. */
bool emd__heap_prepare(void);

/* Takes over a segment, whose first `bytes` become vacant. */
void emd__heap_add(emd__heap *heap, emd__segment *segment, uint64_t bytes);

/* Makes one used extent of `bytes` from the free ones that start with `first`. */
emd__extent *emd__heap_carve(emd__heap *heap, emd__extent *first, uint64_t bytes);

/* Frees a used extent: for any stream, or after a point that is its stream's latest. False if the host has no memory.
 */
void emd__heap_settle(emd__heap *heap, emd__extent *extent);
bool emd__heap_defer(emd__heap *heap, emd__extent *extent, const emd__point *after);

/* Turns up to `bytes` of idle chunks vacant, and returns how much that was. */
uint64_t emd__heap_vacate(emd__heap *heap, uint64_t bytes);

/* The bytes of a settled extent's whole chunks that start below `limit`. */
uint64_t emd__idle_bytes_below(const emd__extent *extent, emd_addr limit);

emd__bin *emd__bin_find(const emd__heap *heap, const emd__stream *stream);

/* Merges the bin's neighbours, which then count as freed when the later was. True if there were any. */
bool emd__bin_merge(emd__bin *bin);

/* Settles what the host has waited for. The bin is gone if that was everything. */
void emd__bin_settle(emd__bin *bin);
