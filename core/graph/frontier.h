/* A frontier: the nodes that a capturing stream's next work will follow. They are handles, as users can destroy them.
 */
#pragma once

#include "base/status.h"

typedef struct emd__frontier {
  emd_node *nodes;
  uint64_t count;
} emd__frontier;

/* Sets it to the live nodes of both lists, without repeats. Either may be its own. */
emd_status emd__frontier_set(emd__frontier *frontier, const emd__frontier *first, const emd__frontier *second);
void emd__frontier_clear(emd__frontier *frontier);
