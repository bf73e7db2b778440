#include "graph/frontier.h"

#include <stdlib.h>

#include "graph/graph.h"

static void add_unmarked(emd__frontier *frontier, const emd__frontier *source, uint64_t mark) {
  for (uint64_t i = 0; source && i < source->count; i++) {
    emd__node *const node = (emd__node *)emd__object_named(source->nodes[i]);
    if (node && emd__node_visit(node, mark)) frontier->nodes[frontier->count++] = source->nodes[i];
  }
}

emd_status emd__frontier_set(emd__frontier *frontier, const emd__frontier *first, const emd__frontier *second) {
  /* Always with room for one, so that moving on to a new node cannot fail. */
  emd__frontier joined = {malloc((first->count + (second ? second->count : 0) + 1) * sizeof(emd_node)), 0};
  if (!joined.nodes) return emd__fail_host("memory for a capture");
  const uint64_t mark = emd__new_mark();
  add_unmarked(&joined, first, mark);
  add_unmarked(&joined, second, mark);
  free(frontier->nodes);
  *frontier = joined;
  return EMD_OK;
}

void emd__frontier_clear(emd__frontier *frontier) {
  free(frontier->nodes);
  *frontier = (emd__frontier){0};
}
