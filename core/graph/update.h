/* Giving an executable the work of another graph. */
#pragma once

#include "graph/graph.h"

/* `graph` is part of an executable. On EMD_ERROR_GRAPH_MISMATCH, `info` says why. */
emd_status emd__graph_update(emd__graph *graph, emd__graph *model, emd_update_info *info);
