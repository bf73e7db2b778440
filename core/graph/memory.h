/* Graph memory at launch: what each device keeps for allocation nodes, and bringing promises to life. */
#pragma once

#include "graph/promise.h"

/* Checks that each allocation node can allocate and each free node has something to free. */
emd_status emd__graph_memory_check(emd__graph *graph, bool auto_free);

/* The devices whose memory a launch needs. Each keeps the amount itself, until the next reservation. */
typedef struct emd__demand {
  uint64_t mark;
  uint64_t device_mask;
  emd__device *devices[EMD_MAX_DEVICES];
} emd__demand;

/* Takes from each device what it must add to its memory for graphs, for a launch that follows the stream's work and
 * the point. Launches share memory unless they may run at the same time. */
emd_status emd__graph_memory_reserve(emd__graph *graph, const emd__stream *stream, const emd__point *after,
                                     emd__demand *out_demand);

/* Keeps the memory from other launches, and from trimming, until the stream has done what it has now. */
emd_status emd__graph_memory_enqueue_claims(const emd__demand *demand, emd__stream *stream);

/* Frees what earlier launches left alive. It only enqueues. */
emd_status emd__graph_memory_enqueue_leftover_frees(emd__graph *graph, emd__stream *stream);

emd_status emd__promise_allocate(emd__promise *promise);
