/* A promise is what an allocation node makes: memory at a fixed address, which each launch brings to life as an
 * ordinary allocation. Promises that reuse each other's addresses share an extent: addresses set aside, with their
 * window. */
#pragma once

#include "graph/graph.h"
#include "memory/allocation.h"

typedef struct emd__extent {
  emd__allocation whole; /* in emd__promised; its backing's references are the extent's */
  emd__range aside;
  emd__link promises; /* oldest first */
  uint64_t mark;
} emd__extent;

struct emd__promise {
  emd__extent *extent;
  emd__link in_extent;
  emd_addr address;
  uint64_t bytes;
  emd__origin origin;
  emd_graph owner;
  emd__link frees;         /* the nodes that free it */
  emd__allocation *living; /* from a launch to a free */
  uint64_t references;
  uint64_t mark;
  uint64_t peer_count;
  emd_device peers[];
};

static inline emd__promise *emd__promise_retain(emd__promise *promise) {
  promise->references++;
  return promise;
}

void emd__promise_release(emd__promise *promise);
void emd__promise_describe(const emd__promise *promise, emd_node_info *info);

/* The physical device. */
static inline emd__device *emd__promise_device(const emd__promise *promise) {
  return promise->extent->whole.region.device;
}

emd_status emd__graph_add_alloc(emd__graph *graph, const emd_node *after, uint64_t after_count, emd__device *device,
                                uint64_t bytes, const emd_device *peers, uint64_t peer_count, emd__node **out_node);
emd_status emd__graph_add_free(emd__graph *graph, const emd_node *after, uint64_t after_count, emd_addr address,
                               emd__node **out_node);
