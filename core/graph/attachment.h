/* What users tie to a graph, shared with its clones, executables and launches. */
#pragma once

#include "graph/graph.h"

/* Replaces the graph's attachments with those of `model`. */
emd_status emd__attachments_share(emd__graph *graph, const emd__graph *model);
void emd__attachments_drop(emd__graph *graph);

/* Keeps them until the stream has done what it has now. */
emd_status emd__attachments_enqueue_hold(const emd__graph *graph, emd__stream *stream);
