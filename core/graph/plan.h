/* A launch replays a graph's nodes as ordinary ops, so everything that observes streams also observes graphs. The plan
 * is the order of the nodes, and the lane of each: the launching stream, or a hidden one for a parallel branch. */
#pragma once

#include "graph/graph.h"

/* For nested graphs too. Fails on a cycle. */
emd_status emd__plan_make(emd__graph *graph);
void emd__plan_drop(emd__graph *graph);

/* Enqueues the nodes after the stream's work, and has the stream follow them all. It keeps the lock, and leaves the
 * hidden lanes in line for the workers. */
emd_status emd__plan_enqueue(emd__graph *graph, emd__stream *stream);
