/* From the driver's parameters to the core's nodes, and back. What the core has no use for, such as the offsets of a
 * copy, is kept in the node's note. */
#include <string.h>

#include "graph.h"

CUresult emd__cu_node_describe(emd_node handle, emd__cu_node *out_node) {
  static const CUgraphNodeType types[] = {
      [EMD_NODE_EMPTY] = CU_GRAPH_NODE_TYPE_EMPTY,           [EMD_NODE_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
      [EMD_NODE_FILL] = CU_GRAPH_NODE_TYPE_MEMSET,           [EMD_NODE_HOST] = CU_GRAPH_NODE_TYPE_HOST,
      [EMD_NODE_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,         [EMD_NODE_RECORD_EVENT] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
      [EMD_NODE_WAIT_EVENT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT, [EMD_NODE_WAIT_VALUE] = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
      [EMD_NODE_CHILD] = CU_GRAPH_NODE_TYPE_GRAPH,           [EMD_NODE_ALLOC] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
      [EMD_NODE_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE};
  *out_node = (emd__cu_node){.core = handle, .info.struct_size = sizeof out_node->info};
  EMD__CU_TRY_VALUE(emd_node_get_info(handle, &out_node->info));
  const bool is_batch = out_node->info.kind == EMD_NODE_CHILD && out_node->info.tag == EMD__CU_TAG_BATCH;
  out_node->type = is_batch ? CU_GRAPH_NODE_TYPE_BATCH_MEM_OP : types[out_node->info.kind];
  return CUDA_SUCCESS;
}

CUresult emd__cu_node_find(emd_node handle, CUgraphNodeType type, emd__cu_node *out_node) {
  EMD__CU_TRY(emd__cu_node_describe(handle, out_node));
  if (out_node->type == type) return CUDA_SUCCESS;
  return emd__cu_invalid("the node's type is %d, not %d", (int)out_node->type, (int)type);
}

bool emd__cu_is_in_executable(const emd__cu_node *node) {
  return node->info.graph && emd_graph_get_nodes(node->info.graph, 0, NULL, &(uint64_t){0}) != EMD_OK;
}

/* ---- Setting --------------------------------------------------------------------------------------------------- */

static CUresult set_copy(const emd__cu_node *node, const CUDA_MEMCPY3D *copy) {
  if (!copy->WidthInBytes || !copy->Height || !copy->Depth) return emd__cu_invalid("the copy is empty");
  const bool has_rows = copy->Height > 1 || copy->Depth > 1 || node->info.box.height > 1 || node->info.box.depth > 1;
  if (has_rows && emd__cu_is_in_executable(node))
    return emd__cu_invalid("only a one-dimensional copy can be changed in an executable");
  EMD__CU_TRY(emd__cu_copy(node->core, copy));
  return emd__cu_result(emd_node_set_note(node->core, copy, sizeof *copy));
}

static CUresult set_fill(const emd__cu_node *node, const CUDA_MEMSET_NODE_PARAMS_v2 *given) {
  const CUDA_MEMSET_NODE_PARAMS fill = {given->dst,         given->pitch, given->value,
                                        given->elementSize, given->width, given->height};
  if (!fill.width || !fill.height) return emd__cu_invalid("the memset is empty");
  EMD__CU_TRY(emd__cu_fill(node->core, &fill));
  return emd__cu_result(emd_node_set_note(node->core, &fill, sizeof fill));
}

static CUresult set_event(const emd__cu_node *node, CUevent handle, bool records) {
  EMD__CU_REQUIRE(handle);
  emd__cu_event event;
  EMD__CU_TRY(emd__cu_event_find(handle, &event));
  return emd__cu_result(records ? emd_event_record(event.core, node->core)
                                : emd_stream_wait_event(node->core, event.core));
}

static CUresult set_child(const emd__cu_node *node, const CUDA_CHILD_GRAPH_NODE_PARAMS *params) {
  if (params->ownership != CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE)
    return emd__cu_invalid("a graph can be moved only into a new node");
  const emd_status status = emd_node_set_child(node->core, (emd_graph)params->graph);
  return status == EMD_ERROR_GRAPH_MISMATCH ? emd__cu_invalid("%s", emd_last_error()) : emd__cu_value_result(status);
}

static CUresult set_work(const emd__cu_node *node, const CUgraphNodeParams *params) {
  switch (params->type) {
  case CU_GRAPH_NODE_TYPE_EMPTY: return CUDA_SUCCESS;
  case CU_GRAPH_NODE_TYPE_KERNEL: return emd__cu_kernel_node_set(node, &params->kernel);
  case CU_GRAPH_NODE_TYPE_MEMCPY: return set_copy(node, &params->memcpy.copyParams);
  case CU_GRAPH_NODE_TYPE_MEMSET: return set_fill(node, &params->memset);
  case CU_GRAPH_NODE_TYPE_HOST:
    return emd__cu_result(emd_stream_call(node->core, params->host.fn, params->host.userData));
  case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return set_event(node, params->eventWait.event, false);
  case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return set_event(node, params->eventRecord.event, true);
  case CU_GRAPH_NODE_TYPE_GRAPH: return set_child(node, &params->graph);
  case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return emd__cu_batch_node_set(node, &params->memOp);
  default: return emd__cu_fail(CUDA_ERROR_NOT_SUPPORTED, "an allocation or free node cannot be changed");
  }
}

CUresult emd__cu_node_set(emd_node handle, const CUgraphNodeParams *params) {
  emd__cu_node node;
  EMD__CU_TRY(emd__cu_node_find(handle, params->type, &node));
  return set_work(&node, params);
}

/* ---- Adding ---------------------------------------------------------------------------------------------------- */

/* NULL stands for the current context. */
static CUresult add_work(emd__cu_place place, bool has_context, CUcontext handle, const CUgraphNodeParams *params,
                         emd_node *out_node) {
  emd__cu_context context = {0};
  if (has_context) EMD__CU_TRY(emd__cu_context_find(handle, &context));
  emd__cu_node node = {.type = params->type};
  EMD__CU_TRY_VALUE(emd_graph_add(place.graph, place.after, place.after_count, context.core, &node.core));
  const CUresult result = set_work(&node, params);
  if (result == CUDA_SUCCESS)
    *out_node = node.core;
  else
    emd_node_destroy(node.core);
  return result;
}

static CUresult add_kernel(emd__cu_place place, const CUgraphNodeParams *params, emd_node *out_node) {
  CUcontext context = NULL;
  EMD__CU_TRY(emd__cu_kernel_node_context(&params->kernel, &context));
  return add_work(place, true, context, params, out_node);
}

static CUresult add_child(emd__cu_place place, const CUDA_CHILD_GRAPH_NODE_PARAMS *params, emd_node *out_node) {
  if ((unsigned)params->ownership > CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE)
    return emd__cu_invalid("%d is not a kind of ownership", (int)params->ownership);
  return emd__cu_value_result(emd_graph_add_child(place.graph, place.after, place.after_count, (emd_graph)params->graph,
                                                  params->ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE, out_node));
}

CUresult emd__cu_node_add(emd__cu_place place, CUgraphNodeParams *params, emd_node *out_node) {
  switch (params->type) {
  case CU_GRAPH_NODE_TYPE_KERNEL: return add_kernel(place, params, out_node);
  case CU_GRAPH_NODE_TYPE_MEMCPY: return add_work(place, true, params->memcpy.copyCtx, params, out_node);
  case CU_GRAPH_NODE_TYPE_MEMSET: return add_work(place, true, params->memset.ctx, params, out_node);
  case CU_GRAPH_NODE_TYPE_EMPTY:
  case CU_GRAPH_NODE_TYPE_HOST:
  case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
  case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return add_work(place, false, NULL, params, out_node);
  case CU_GRAPH_NODE_TYPE_GRAPH: return add_child(place, &params->graph, out_node);
  case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return emd__cu_batch_node_add(place, &params->memOp, out_node);
  case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return emd__cu_alloc_node_add(place, &params->alloc, out_node);
  case CU_GRAPH_NODE_TYPE_MEM_FREE:
    return emd__cu_value_result(
        emd_graph_add_free(place.graph, place.after, place.after_count, params->free.dptr, out_node));
  case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
  case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: return EMD__CU_UNSUPPORTED("emdev has no external semaphores");
  case CU_GRAPH_NODE_TYPE_CONDITIONAL: return EMD__CU_UNSUPPORTED("conditional nodes need device-side calls");
  }
  return emd__cu_invalid("%d is not a type of node", (int)params->type);
}

/* ---- Reading. A captured node has no note. ---------------------------------------------------------------------- */

static CUDA_MEMCPY3D copy_of(const emd_node_info *info) {
  if (info->note) return *(const CUDA_MEMCPY3D *)info->note;
  const emd_box *const box = &info->box;
  const bool has_rows = box->height > 1 || box->depth > 1;
  return (CUDA_MEMCPY3D){
      .srcMemoryType = info->src_is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
      .srcHost = info->src_is_host ? (const void *)info->src : NULL,
      .srcDevice = info->src_is_host ? 0 : info->src,
      .srcPitch = has_rows ? box->src_row_pitch : 0,
      .srcHeight = box->depth > 1 ? box->src_slice_pitch / box->src_row_pitch : 0,
      .dstMemoryType = info->dst_is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
      .dstHost = info->dst_is_host ? (void *)info->dst : NULL,
      .dstDevice = info->dst_is_host ? 0 : info->dst,
      .dstPitch = has_rows ? box->dst_row_pitch : 0,
      .dstHeight = box->depth > 1 ? box->dst_slice_pitch / box->dst_row_pitch : 0,
      .WidthInBytes = box->width,
      .Height = box->height,
      .Depth = box->depth,
  };
}

static CUresult get_fill(const emd_node_info *info, CUDA_MEMSET_NODE_PARAMS_v2 *out_fill) {
  const unsigned size = (unsigned)info->data_bytes;
  if (size > sizeof out_fill->value)
    return emd__cu_invalid("the node's pattern has %u bytes, too many to report", size);
  *out_fill = (CUDA_MEMSET_NODE_PARAMS_v2){.dst = info->dst,
                                           .pitch = info->box.height > 1 ? info->box.dst_row_pitch : 0,
                                           .elementSize = size,
                                           .width = info->box.width / size,
                                           .height = info->box.height};
  memcpy(&out_fill->value, info->data, size);
  if (info->note) memcpy(out_fill, info->note, sizeof(CUDA_MEMSET_NODE_PARAMS));
  return CUDA_SUCCESS;
}

CUresult emd__cu_node_get(const emd__cu_node *node, CUgraphNodeParams *out_params) {
  const emd_node_info *const info = &node->info;
  switch (node->type) {
  case CU_GRAPH_NODE_TYPE_KERNEL: return emd__cu_kernel_node_get(node, &out_params->kernel);
  case CU_GRAPH_NODE_TYPE_MEMSET: return get_fill(info, &out_params->memset);
  case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return emd__cu_alloc_node_get(node, &out_params->alloc);
  case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return emd__cu_batch_node_get(node, &out_params->memOp);
  case CU_GRAPH_NODE_TYPE_MEMCPY: out_params->memcpy.copyParams = copy_of(info); break;
  case CU_GRAPH_NODE_TYPE_HOST: out_params->host = (CUDA_HOST_NODE_PARAMS_v2){info->function, info->user_data}; break;
  case CU_GRAPH_NODE_TYPE_GRAPH: out_params->graph.graph = (CUgraph)info->child; break;
  case CU_GRAPH_NODE_TYPE_WAIT_EVENT: out_params->eventWait.event = (CUevent)info->event; break;
  case CU_GRAPH_NODE_TYPE_EVENT_RECORD: out_params->eventRecord.event = (CUevent)info->event; break;
  case CU_GRAPH_NODE_TYPE_MEM_FREE: out_params->free.dptr = info->dst; break;
  default: break;
  }
  return CUDA_SUCCESS;
}
