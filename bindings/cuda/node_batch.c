/* Nodes that wait for and write words of memory. */
#include <stddef.h>
#include <string.h>

#include "graph.h"

typedef struct note {
  CUcontext context;
  unsigned count;
  CUstreamBatchMemOpParams operations[EMD__CU_MAX_BATCH];
} note;

static CUresult add_chain(emd_graph chain, emd_device device, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params) {
  emd_node last = 0;
  for (unsigned i = 0; i < params->count; i++) {
    EMD__CU_TRY_CORE(emd_graph_add(chain, &(emd_node){last}, i > 0, device, &last));
    EMD__CU_TRY(emd__cu_memory_operation(last, &params->paramArray[i]));
  }
  return CUDA_SUCCESS;
}

/* The caller destroys the chain, also after a failure. */
static CUresult make_chain(const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params, emd_graph *out_chain) {
  *out_chain = 0;
  EMD__CU_TRY(emd__cu_check_batch(params->count, params->paramArray, params->flags));
  EMD__CU_REQUIRE(params->ctx);
  EMD__CU_CONTEXT(context, params->ctx);
  EMD__CU_TRY_CORE(emd_graph_create(out_chain));
  return add_chain(*out_chain, context.core, params);
}

static CUresult remember(emd_node node, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params) {
  note kept;
  kept.context = params->ctx;
  kept.count = params->count;
  const size_t bytes = params->count * sizeof *kept.operations;
  memcpy(kept.operations, params->paramArray, bytes);
  EMD__CU_TRY_CORE(emd_tag_set(node, EMD__CU_TAG_BATCH));
  return emd__cu_result(emd_node_set_note(node, &kept, offsetof(note, operations) + bytes));
}

CUresult emd__cu_batch_node_add(emd__cu_place place, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params,
                                emd_node *out_node) {
  emd_graph chain;
  CUresult result = make_chain(params, &chain);
  if (result == CUDA_SUCCESS)
    result =
        emd__cu_value_result(emd_graph_add_child(place.graph, place.after, place.after_count, chain, false, out_node));
  emd_graph_destroy(chain);
  return result == CUDA_SUCCESS ? remember(*out_node, params) : result;
}

CUresult emd__cu_batch_node_set(const emd__cu_node *node, const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *params) {
  emd_graph chain;
  CUresult result = make_chain(params, &chain);
  if (result == CUDA_SUCCESS)
    result =
        emd__cu_result_or(emd_node_set_child(node->core, chain), EMD_ERROR_GRAPH_MISMATCH, CUDA_ERROR_INVALID_VALUE);
  emd_graph_destroy(chain);
  return result == CUDA_SUCCESS ? remember(node->core, params) : result;
}

CUresult emd__cu_batch_node_get(const emd__cu_node *node, CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *out_params) {
  note *const kept = (note *)node->info.note;
  if (!kept) return emd__cu_invalid("the node was not made through the driver");
  *out_params = (CUDA_BATCH_MEM_OP_NODE_PARAMS_v2){kept->context, kept->count, kept->operations, 0};
  return CUDA_SUCCESS;
}
