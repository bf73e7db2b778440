/* Graphs and their topology. */
#include "graph.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void emd__cu_graphs_lock(void) { pthread_mutex_lock(&mutex); }

CUresult emd__cu_graphs_unlock_with(CUresult result) {
  pthread_mutex_unlock(&mutex);
  return result;
}

CUresult emd__cuGraphCreate(CUgraph *out_graph, unsigned flags) {
  EMD__CU_TRY(emd__cu_check_flags(flags, 0));
  return emd__cu_result(emd_graph_create((emd_graph *)out_graph));
}

CUresult emd__cuGraphDestroy(CUgraph graph) {
  return EMD__CU_GRAPHS_LOCKED(emd__cu_value_result(emd_graph_destroy((emd_graph)graph)));
}

/* The core lets any graph lose an empty node that was just added. The driver does not, if it cannot lose edges. */
static CUresult destroy_node(emd_node handle) {
  emd__cu_node node;
  EMD__CU_TRY(emd__cu_node_describe(handle, &node));
  if (emd_graph_disconnect(node.info.graph, NULL, NULL, 0) == EMD_ERROR_NOT_SUPPORTED)
    return emd__cu_fail(CUDA_ERROR_NOT_SUPPORTED, "the graph has allocation or free nodes, so it cannot lose nodes");
  return emd__cu_value_result(emd_node_destroy(handle));
}

CUresult emd__cuGraphDestroyNode(CUgraphNode node) { return EMD__CU_GRAPHS_LOCKED(destroy_node((emd_node)node)); }

CUresult emd__cuGraphClone(CUgraph *out_clone, CUgraph graph) {
  return EMD__CU_GRAPHS_LOCKED(emd__cu_value_result(emd_graph_clone((emd_graph)graph, (emd_graph *)out_clone)));
}

CUresult emd__cuGraphNodeFindInClone(CUgraphNode *out_node, CUgraphNode original, CUgraph clone) {
  EMD__CU_TRY_VALUE(emd_graph_get_nodes((emd_graph)clone, 0, NULL, &(uint64_t){0})); /* not an executable */
  return emd__cu_value_result(emd_node_find_copy((emd_graph)clone, (emd_node)original, (emd_node *)out_node));
}

/* ---- Lists ----------------------------------------------------------------------------------------------------- */

CUresult emd__cu_list(emd__cu_lister *lister, uint64_t subject, emd__cu_nodes *out_nodes) {
  *out_nodes = (emd__cu_nodes){0};
  /* A capture on another thread may add nodes between two calls. */
  for (uint64_t capacity = 0;; capacity = out_nodes->count) {
    free(out_nodes->items);
    out_nodes->items = malloc((capacity + 1) * sizeof(emd_node));
    if (!out_nodes->items) return emd__cu_fail(CUDA_ERROR_OUT_OF_MEMORY, "the host refused memory for a list");
    EMD__CU_TRY_VALUE(lister(subject, capacity, out_nodes->items, &out_nodes->count));
    if (out_nodes->count <= capacity) return CUDA_SUCCESS;
  }
}

/* The driver clears the slots that it does not use, and counts only those that it does. */
static CUresult return_list(emd__cu_lister *lister, const void *subject, CUgraphNode *out_nodes,
                            CUgraphEdgeData *out_data, size_t *count) {
  EMD__CU_REQUIRE(count);
  if (out_data) EMD__CU_REQUIRE(out_nodes);
  const size_t capacity = out_nodes ? *count : 0;
  if (out_nodes && !capacity) return emd__cu_invalid("there is room for no node");
  uint64_t total;
  EMD__CU_TRY_VALUE(lister((uint64_t)subject, capacity, (emd_node *)out_nodes, &total));
  for (size_t i = total; i < capacity; i++) out_nodes[i] = NULL;
  if (out_data) memset(out_data, 0, capacity * sizeof *out_data);
  if (!out_nodes || total < capacity) *count = total;
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphGetNodes(CUgraph graph, CUgraphNode *out_nodes, size_t *count) {
  return return_list(emd_graph_get_nodes, graph, out_nodes, NULL, count);
}

CUresult emd__cuGraphGetRootNodes(CUgraph graph, CUgraphNode *out_nodes, size_t *count) {
  return return_list(emd_graph_get_roots, graph, out_nodes, NULL, count);
}

CUresult emd__cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *out_nodes, CUgraphEdgeData *out_data,
                                            size_t *count) {
  return return_list(emd_node_get_predecessors, node, out_nodes, out_data, count);
}

CUresult emd__cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *out_nodes, size_t *count) {
  return emd__cuGraphNodeGetDependencies_v2(node, out_nodes, NULL, count);
}

CUresult emd__cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *out_nodes, CUgraphEdgeData *out_data,
                                              size_t *count) {
  return return_list(emd_node_get_successors, node, out_nodes, out_data, count);
}

CUresult emd__cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *out_nodes, size_t *count) {
  return emd__cuGraphNodeGetDependentNodes_v2(node, out_nodes, NULL, count);
}

/* ---- Edges ----------------------------------------------------------------------------------------------------- */

CUresult emd__cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *out_from, CUgraphNode *out_to, CUgraphEdgeData *out_data,
                                 size_t *count) {
  EMD__CU_REQUIRE(count);
  if (out_to || out_data) EMD__CU_REQUIRE(out_from);
  if (out_from) EMD__CU_REQUIRE(out_to);
  const size_t capacity = out_from ? *count : 0;
  if (out_from && !capacity) return emd__cu_invalid("there is room for no edge");
  uint64_t total;
  EMD__CU_TRY_VALUE(emd_graph_get_edges((emd_graph)graph, capacity, (emd_node *)out_from, (emd_node *)out_to, &total));
  for (size_t i = total; i < capacity; i++) out_from[i] = out_to[i] = NULL;
  if (out_data) memset(out_data, 0, capacity * sizeof *out_data);
  if (!out_from || total < capacity) *count = total;
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphGetEdges(CUgraph graph, CUgraphNode *out_from, CUgraphNode *out_to, size_t *count) {
  return emd__cuGraphGetEdges_v2(graph, out_from, out_to, NULL, count);
}

CUresult emd__cu_check_edge_data(const CUgraphEdgeData *data, size_t count) {
  for (size_t i = 0; data && i < count; i++)
    if (memcmp(&data[i], &(CUgraphEdgeData){0}, sizeof *data) != 0)
      return EMD__CU_UNSUPPORTED("edges with ports or a type need device-side calls");
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                        const CUgraphEdgeData *data, size_t count) {
  EMD__CU_TRY(emd__cu_check_edge_data(data, count));
  return emd__cu_value_result(emd_graph_connect((emd_graph)graph, (const emd_node *)from, (const emd_node *)to, count));
}

CUresult emd__cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
  return emd__cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

CUresult emd__cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                           const CUgraphEdgeData *data, size_t count) {
  EMD__CU_TRY(emd__cu_check_edge_data(data, count));
  return emd__cu_value_result(
      emd_graph_disconnect((emd_graph)graph, (const emd_node *)from, (const emd_node *)to, count));
}

CUresult emd__cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
  return emd__cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}
