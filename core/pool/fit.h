/* Choosing where an allocation goes. */
#pragma once

#include "pool/heap.h"

typedef struct emd__request {
  const emd__stream *stream;
  uint64_t bytes;
  unsigned rules; /* a mask of 1 << emd_reuse_rule: whose pending frees it may have, besides the stream's own */
} emd__request;

/* Adjacent free extents that together hold a request. */
typedef struct emd__fit {
  emd__extent *first;                /* NULL if there are none */
  uint64_t vacant_bytes, idle_bytes; /* of the chunks that it touches */
} emd__fit;

/* Takes logarithmic time, and so looks at only some of the runs of extents, and of very many streams. */
emd__fit emd__fit_quickly(emd__heap *heap, const emd__request *request);

/* Misses nothing: it finds a run with the fewest vacant chunks. */
emd__fit emd__fit_thoroughly(emd__heap *heap, const emd__request *request);
