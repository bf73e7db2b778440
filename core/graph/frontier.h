/* A frontier: the nodes that a capturing stream's next work will follow. They are handles, as users can destroy them.
 */
#pragma once

#include "base/status.h"

typedef struct emd__frontier {
  emd_node *nodes;
  uint64_t count, capacity;
} emd__frontier;

/* Appends the nodes, which must not be its own, to the first `kept`. It leaves room for one node at least. */
emd_status emd__frontier_add(emd__frontier *frontier, uint64_t kept, const emd_node *nodes, uint64_t count);

/* Drops repeats and destroyed nodes. Adding leaves that to the reader, so that joining many streams stays linear. */
void emd__frontier_tidy(emd__frontier *frontier);

void emd__frontier_clear(emd__frontier *frontier);
