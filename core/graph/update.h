/* Giving an executable the work of another graph. */
#pragma once

#include "graph/graph.h"

emd__outline emd__outline_of(const emd__op *description);

/* What keeps work from replacing other work in an executable, or NULL. It completes "they differ in ...". */
const char *emd__outlines_compare(const emd__outline *old, const emd__outline *fresh);

/* `graph` is part of an executable. On EMD_ERROR_GRAPH_MISMATCH, `info` says why. */
emd_status emd__graph_update(emd__graph *graph, emd__graph *model, emd_update_info *info);
