/* Graph memory at launch: what each device keeps for allocation nodes, and bringing promises to life. */
#pragma once

#include "graph/promise.h"

/* Checks that each allocation node can allocate and each free node has something to free. */
emd_status emd__graph_memory_check(emd__graph *graph, bool auto_free);

/* Takes from each device what a launch needs beyond what it already keeps for graphs. */
emd_status emd__graph_memory_reserve(emd__graph *graph);

/* Frees what earlier launches left alive. It only enqueues. */
emd_status emd__graph_memory_enqueue_leftover_frees(emd__graph *graph, emd__stream *stream);

emd_status emd__promise_allocate(emd__promise *promise);
