/* The calls that add, read and change nodes. Each typed one fills in a CUgraphNodeParams for the generic one. */
#include <string.h>

#include "graph.h"

/* ---- Any type -------------------------------------------------------------------------------------------------- */

static CUresult add(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after, size_t after_count,
                    CUgraphNodeParams *params) {
  EMD__CU_REQUIRE(out_node);
  const emd__cu_place place = {(emd_graph)graph, (const emd_node *)after, after_count};
  return EMD__CU_GRAPHS_LOCKED(emd__cu_node_add(place, params, (emd_node *)out_node));
}

static CUresult set(CUgraphNode node, const CUgraphNodeParams *params) {
  return EMD__CU_GRAPHS_LOCKED(emd__cu_node_set((emd_node)node, params));
}

static CUresult set_in(CUgraphExec executable, CUgraphNode original, const CUgraphNodeParams *params) {
  emd_node node;
  EMD__CU_TRY(emd__cu_executable_node(executable, original, &node));
  return set((CUgraphNode)node, params);
}

static CUresult read_locked(CUgraphNode handle, CUgraphNodeType type, CUgraphNodeParams *out_params) {
  emd__cu_node node;
  EMD__CU_TRY(emd__cu_node_find((emd_node)handle, type, &node));
  return emd__cu_node_get(&node, out_params);
}

/* Every typed struct is the start of its type's member of the union. */
static CUresult get(CUgraphNode node, CUgraphNodeType type, void *out_params, size_t bytes) {
  EMD__CU_REQUIRE(out_params);
  CUgraphNodeParams params;
  EMD__CU_TRY(EMD__CU_GRAPHS_LOCKED(read_locked(node, type, &params)));
  memcpy(out_params, type == CU_GRAPH_NODE_TYPE_MEMCPY ? (void *)&params.memcpy.copyParams : params.reserved1, bytes);
  return CUDA_SUCCESS;
}

static CUresult check_reserved(const CUgraphNodeParams *params) {
  EMD__CU_REQUIRE(params);
  const bool is_copy = params->type == CU_GRAPH_NODE_TYPE_MEMCPY;
  if (params->reserved0[0] || params->reserved0[1] || params->reserved0[2] || params->reserved2 ||
      (is_copy && (params->memcpy.flags || params->memcpy.reserved)))
    return emd__cu_invalid("a reserved field of the parameters is not 0");
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphAddNode_v2(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after,
                                const CUgraphEdgeData *data, size_t after_count, CUgraphNodeParams *params) {
  EMD__CU_TRY(check_reserved(params));
  EMD__CU_TRY(emd__cu_check_edge_data(data, after_count));
  return add(out_node, graph, after, after_count, params);
}

CUresult emd__cuGraphAddNode(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after, size_t after_count,
                             CUgraphNodeParams *params) {
  return emd__cuGraphAddNode_v2(out_node, graph, after, NULL, after_count, params);
}

CUresult emd__cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *params) {
  EMD__CU_TRY(check_reserved(params));
  return set(node, params);
}

CUresult emd__cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *params) {
  EMD__CU_TRY(check_reserved(params));
  return set_in(executable, node, params);
}

CUresult emd__cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *out_type) {
  EMD__CU_REQUIRE(out_type);
  emd__cu_node node;
  EMD__CU_TRY(emd__cu_node_describe((emd_node)handle, &node));
  *out_type = node.type;
  return CUDA_SUCCESS;
}

/* ---- Typed calls ----------------------------------------------------------------------------------------------- */

/* Declares `params` from a typed struct, or returns. */
#define WIDEN(TYPE, member, given)                                                                                     \
  EMD__CU_REQUIRE(given);                                                                                              \
  CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_##TYPE, .reserved1 = {0}};                                    \
  memcpy(&params.member, given, sizeof *(given))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
#define GETTER(function, TYPE, Given)                                                                                  \
  CUresult emd__##function(CUgraphNode node, Given *out_params) {                                                      \
    return get(node, CU_GRAPH_NODE_TYPE_##TYPE, out_params, sizeof(Given));                                            \
  }

#define ACCESSORS(Name, suffix, TYPE, member, Given)                                                                   \
  GETTER(cuGraph##Name##NodeGetParams##suffix, TYPE, Given)                                                            \
  CUresult emd__cuGraph##Name##NodeSetParams##suffix(CUgraphNode node, const Given *given) {                           \
    WIDEN(TYPE, member, given);                                                                                        \
    return set(node, &params);                                                                                         \
  }

#define CALLS(Name, suffix, TYPE, member, Given)                                                                       \
  ACCESSORS(Name, suffix, TYPE, member, Given)                                                                         \
  CUresult emd__cuGraphAdd##Name##Node##suffix(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after,         \
                                               size_t after_count, const Given *given) {                               \
    WIDEN(TYPE, member, given);                                                                                        \
    return add(out_node, graph, after, after_count, &params);                                                          \
  }                                                                                                                    \
  CUresult emd__cuGraphExec##Name##NodeSetParams##suffix(CUgraphExec executable, CUgraphNode node,                     \
                                                         const Given *given) {                                         \
    WIDEN(TYPE, member, given);                                                                                        \
    return set_in(executable, node, &params);                                                                          \
  }

#define CALLS_WITH_CONTEXT(Name, TYPE, member, context_member, Given)                                                  \
  ACCESSORS(Name, , TYPE, member, Given)                                                                               \
  CUresult emd__cuGraphAdd##Name##Node(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after,                 \
                                       size_t after_count, const Given *given, CUcontext context) {                    \
    WIDEN(TYPE, member, given);                                                                                        \
    params.context_member = context;                                                                                   \
    return add(out_node, graph, after, after_count, &params);                                                          \
  }                                                                                                                    \
  CUresult emd__cuGraphExec##Name##NodeSetParams(CUgraphExec executable, CUgraphNode node, const Given *given,         \
                                                 CUcontext context) {                                                  \
    WIDEN(TYPE, member, given);                                                                                        \
    params.context_member = context;                                                                                   \
    return set_in(executable, node, &params);                                                                          \
  }

#define ONLY(TYPE, member, value) (&(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_##TYPE, .member = value})

#define EVENT_CALLS(Name, TYPE, member)                                                                                \
  GETTER(cuGraph##Name##NodeGetEvent, TYPE, CUevent)                                                                   \
  CUresult emd__cuGraphAdd##Name##Node(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after,                 \
                                       size_t after_count, CUevent event) {                                            \
    return add(out_node, graph, after, after_count, ONLY(TYPE, member, event));                                        \
  }                                                                                                                    \
  CUresult emd__cuGraph##Name##NodeSetEvent(CUgraphNode node, CUevent event) {                                         \
    return set(node, ONLY(TYPE, member, event));                                                                       \
  }                                                                                                                    \
  CUresult emd__cuGraphExec##Name##NodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event) {             \
    return set_in(executable, node, ONLY(TYPE, member, event));                                                        \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

CALLS(Kernel, , KERNEL, kernel, CUDA_KERNEL_NODE_PARAMS_v1)
CALLS(Kernel, _v2, KERNEL, kernel, CUDA_KERNEL_NODE_PARAMS_v2)
CALLS(Host, , HOST, host, CUDA_HOST_NODE_PARAMS)
CALLS(BatchMemOp, , BATCH_MEM_OP, memOp, CUDA_BATCH_MEM_OP_NODE_PARAMS)
CALLS_WITH_CONTEXT(Memcpy, MEMCPY, memcpy.copyParams, memcpy.copyCtx, CUDA_MEMCPY3D)
CALLS_WITH_CONTEXT(Memset, MEMSET, memset, memset.ctx, CUDA_MEMSET_NODE_PARAMS)
EVENT_CALLS(EventRecord, EVENT_RECORD, eventRecord.event)
EVENT_CALLS(EventWait, WAIT_EVENT, eventWait.event)
GETTER(cuGraphChildGraphNodeGetGraph, GRAPH, CUgraph)
GETTER(cuGraphMemAllocNodeGetParams, MEM_ALLOC, CUDA_MEM_ALLOC_NODE_PARAMS)
GETTER(cuGraphMemFreeNodeGetParams, MEM_FREE, CUdeviceptr)

CUresult emd__cuGraphAddEmptyNode(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after, size_t after_count) {
  return add(out_node, graph, after, after_count, &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult emd__cuGraphAddChildGraphNode(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after,
                                       size_t after_count, CUgraph child) {
  return add(out_node, graph, after, after_count, ONLY(GRAPH, graph.graph, child));
}

CUresult emd__cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  return set_in(executable, node, ONLY(GRAPH, graph.graph, child));
}

CUresult emd__cuGraphAddMemAllocNode(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after, size_t after_count,
                                     CUDA_MEM_ALLOC_NODE_PARAMS *given) {
  WIDEN(MEM_ALLOC, alloc, given);
  EMD__CU_TRY(add(out_node, graph, after, after_count, &params));
  given->dptr = params.alloc.dptr;
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphAddMemFreeNode(CUgraphNode *out_node, CUgraph graph, const CUgraphNode *after, size_t after_count,
                                    CUdeviceptr address) {
  return add(out_node, graph, after, after_count, ONLY(MEM_FREE, free.dptr, address));
}
