/* The latest few spans over whole runs of mappings. Finding and leasing a run takes time for each of its mappings, and
 * a growing allocator launches on the same run of thousands again and again. Any change to a mapping forgets them all.
 */
#pragma once

#include "memory/span.h"

/* On success the span has a reference of its own. */
bool emd__run_recall(const emd__device *device, emd_addr address, emd__span *out_span);
void emd__run_remember(const emd__device *device, const emd__span *span);
