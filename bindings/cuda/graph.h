/* What the files on graphs share. Every call that adds or changes a node is turned into a CUgraphNodeParams first. */
#pragma once

#include "front.h"

/* ---- graph.c ---- */

/* Keeps nodes as they are, while the front reads through the pointers that the core gives for them. */
void emd__cu_graphs_lock(void);
CUresult emd__cu_graphs_unlock_with(CUresult result);
#define EMD__CU_GRAPHS_LOCKED(expression) (emd__cu_graphs_lock(), emd__cu_graphs_unlock_with(expression))

typedef struct emd__cu_nodes {
  emd_node *items;
  uint64_t count;
} emd__cu_nodes;

/* emd_graph_get_nodes, or a call like it. */
typedef emd_status emd__cu_lister(uint64_t subject, uint64_t capacity, emd_node *out_nodes, uint64_t *out_count);

/* The caller frees the items, also after a failure. */
CUresult emd__cu_list(emd__cu_lister *lister, uint64_t subject, emd__cu_nodes *out_nodes);

/* Refuses all but ordinary edges. `data` may be NULL. */
CUresult emd__cu_check_edge_data(const CUgraphEdgeData *data, size_t count);

/* ---- node.c. These expect the lock, but for emd__cu_node_describe. ---- */

/* Where a new node goes. */
typedef struct emd__cu_place {
  emd_graph graph;
  const emd_node *after;
  size_t after_count;
} emd__cu_place;

/* The core's view of a node, and the driver's type for it. */
typedef struct emd__cu_node {
  emd_node core;
  CUgraphNodeType type;
  emd_node_info info;
} emd__cu_node;

CUresult emd__cu_node_describe(emd_node handle, emd__cu_node *out_node);

/* The same for a node that must be of the type. */
CUresult emd__cu_node_find(emd_node handle, CUgraphNodeType type, emd__cu_node *out_node);

bool emd__cu_is_in_executable(const emd__cu_node *node);

/* Sets the address in an allocation's parameters. */
CUresult emd__cu_node_add(emd__cu_place place, CUgraphNodeParams *params, emd_node *out_node);

/* For a graph's node or an executable's. */
CUresult emd__cu_node_set(emd_node handle, const CUgraphNodeParams *params);

CUresult emd__cu_node_get(const emd__cu_node *node, CUgraphNodeParams *out_params);

/* ---- node_kernel.c, node_memory.c and node_batch.c: the same for the types that need more than a few lines ---- */

/* The context of the function; for a library's kernel, the one that the parameters name. */
CUresult emd__cu_kernel_node_context(const CUDA_KERNEL_NODE_PARAMS_v3 *params, CUcontext *out_context);
CUresult emd__cu_kernel_node_set(const emd__cu_node *node, const CUDA_KERNEL_NODE_PARAMS_v3 *params);
CUresult emd__cu_kernel_node_get(const emd__cu_node *node, CUDA_KERNEL_NODE_PARAMS_v3 *out_params);

CUresult emd__cu_alloc_node_add(emd__cu_place place, CUDA_MEM_ALLOC_NODE_PARAMS_v2 *params, emd_node *out_node);
CUresult emd__cu_alloc_node_get(const emd__cu_node *node, CUDA_MEM_ALLOC_NODE_PARAMS_v2 *out_params);

/* A batch is a child node with this tag, whose graph is the chain of its operations. */
enum { EMD__CU_TAG_BATCH = 1 };

CUresult emd__cu_batch_node_add(emd__cu_place place, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params,
                                emd_node *out_node);
CUresult emd__cu_batch_node_set(const emd__cu_node *node, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params);
CUresult emd__cu_batch_node_get(const emd__cu_node *node, CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *out_params);

/* ---- exec.c ---- */

/* The executable's copy of a node. */
CUresult emd__cu_executable_node(CUgraphExec executable, CUgraphNode original, emd_node *out_node);

/* ---- capture.c ---- */

bool emd__cu_is_capturing(emd_stream stream);

/* Appends a node to a capturing stream, for work that the core would not capture as one node of that type. */
CUresult emd__cu_capture_node(emd_stream stream, CUgraphNodeParams *params);
CUresult emd__cu_capture_launch(const emd__cu_stream *stream, const CUDA_KERNEL_NODE_PARAMS *launch);
