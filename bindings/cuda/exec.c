/* Executable graphs. The tag of one holds its flags. */
#include <stdio.h>

#include "graph.h"

enum {
  KNOWN_FLAGS = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH |
                CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
};

/* Tells an executable's tag from those of other objects. */
#define MARK (UINT64_C(0xEC) << 56)

static CUresult instantiate(CUgraphExec *out_executable, CUgraph graph, uint64_t flags,
                            CUgraphInstantiateResult *out_result) {
  *out_result = CUDA_GRAPH_INSTANTIATE_ERROR;
  EMD__CU_REQUIRE(out_executable);
  EMD__CU_TRY(emd__cu_check_flags(flags, KNOWN_FLAGS));
  const bool auto_free = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
    return auto_free ? emd__cu_invalid("device launch excludes auto-free")
                     : EMD__CU_UNSUPPORTED("kernels cannot launch graphs");
  emd_executable executable;
  const emd_status status = emd_executable_create((emd_graph)graph, auto_free, &executable);
  if (status == EMD_ERROR_INVALID_VALUE) *out_result = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
  EMD__CU_TRY_VALUE(status);
  *out_executable = (CUgraphExec)executable;
  *out_result = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  return emd__cu_result(emd_tag_set(executable, MARK | flags));
}

CUresult emd__cuGraphInstantiateWithFlags(CUgraphExec *out_executable, CUgraph graph, unsigned long long flags) {
  return instantiate(out_executable, graph, flags, &(CUgraphInstantiateResult){0});
}

CUresult emd__cuGraphInstantiate_v2(CUgraphExec *out_executable, CUgraph graph, CUgraphNode *out_node, char *out_log,
                                    size_t log_capacity) {
  const CUresult result = emd__cuGraphInstantiateWithFlags(out_executable, graph, 0);
  if (out_node) *out_node = NULL;
  if (out_log) snprintf(out_log, log_capacity, "%s", result == CUDA_SUCCESS || !out_executable ? "" : emd_last_error());
  return result;
}
EMD__CU_ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2);

CUresult emd__cuGraphInstantiateWithParams(CUgraphExec *out_executable, CUgraph graph,
                                           CUDA_GRAPH_INSTANTIATE_PARAMS *params) {
  EMD__CU_REQUIRE(params);
  const uint64_t upload = params->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
  params->hErrNode_out = NULL;
  EMD__CU_TRY(instantiate(out_executable, graph, params->flags - upload, &params->result_out));
  const CUresult result = upload ? emd__cuGraphUpload(*out_executable, params->hUploadStream) : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS) {
    params->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    emd_executable_destroy((emd_executable)*out_executable);
  }
  return result;
}

CUresult emd__cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t *out_flags) {
  EMD__CU_REQUIRE(out_flags);
  uint64_t tag;
  if (emd_tag_get((emd_executable)executable, &tag) != EMD_OK || (tag & ~(uint64_t)KNOWN_FLAGS) != MARK)
    return emd__cu_invalid("%p is not the handle of any live executable", (void *)executable);
  *out_flags = tag - MARK;
  return CUDA_SUCCESS;
}

CUresult emd__cuGraphExecDestroy(CUgraphExec executable) {
  return EMD__CU_GRAPHS_LOCKED(emd__cu_value_result(emd_executable_destroy((emd_executable)executable)));
}

CUresult emd__cuGraphUpload(CUgraphExec executable, CUstream handle) {
  EMD__CU_STREAM(stream, handle);
  return emd__cu_value_result(emd_executable_upload((emd_executable)executable, stream.core));
}

CUresult emd__cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  EMD__CU_STREAM(stream, handle);
  return emd__cu_value_result(emd_executable_launch((emd_executable)executable, stream.core));
}

/* ---- Changing one ---------------------------------------------------------------------------------------------- */

static CUresult update(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *out_info) {
  static const CUgraphExecUpdateResult results[] = {[EMD_MISMATCH_NONE] = CU_GRAPH_EXEC_UPDATE_ERROR,
                                                    [EMD_MISMATCH_SHAPE] = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
                                                    [EMD_MISMATCH_KIND] = CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED,
                                                    [EMD_MISMATCH_PARAMETERS] =
                                                        CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED};
  emd_update_info info = {.struct_size = sizeof info};
  const emd_status status = emd_executable_update((emd_executable)executable, (emd_graph)graph, &info);
  *out_info = (CUgraphExecUpdateResultInfo){status == EMD_OK ? CU_GRAPH_EXEC_UPDATE_SUCCESS : results[info.mismatch],
                                            (CUgraphNode)info.node, (CUgraphNode)info.predecessor};
  return emd__cu_value_result(status);
}

CUresult emd__cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *out_info) {
  EMD__CU_REQUIRE(out_info);
  return EMD__CU_GRAPHS_LOCKED(update(executable, graph, out_info));
}

CUresult emd__cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphNode *out_node,
                                CUgraphExecUpdateResult *out_result) {
  EMD__CU_REQUIRE(out_node);
  EMD__CU_REQUIRE(out_result);
  CUgraphExecUpdateResultInfo info = {0};
  const CUresult result = emd__cuGraphExecUpdate_v2(executable, graph, &info);
  *out_node = info.errorNode;
  *out_result = info.result;
  return result;
}

CUresult emd__cu_executable_node(CUgraphExec executable, CUgraphNode original, emd_node *out_node) {
  EMD__CU_TRY(emd__cuGraphExecGetFlags(executable, &(cuuint64_t){0})); /* not a clone */
  return emd__cu_value_result(emd_node_find_copy((emd_executable)executable, (emd_node)original, out_node));
}

CUresult emd__cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode original, unsigned is_enabled) {
  emd_node node = 0;
  EMD__CU_TRY(emd__cu_executable_node(executable, original, &node));
  return emd__cu_value_result(emd_node_set_enabled(node, is_enabled));
}

CUresult emd__cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode original, unsigned *out_is_enabled) {
  EMD__CU_REQUIRE(out_is_enabled);
  emd__cu_node node = {0};
  EMD__CU_TRY(emd__cu_executable_node(executable, original, &node.core));
  EMD__CU_TRY(emd__cu_node_describe(node.core, &node));
  if (node.type > CU_GRAPH_NODE_TYPE_MEMSET)
    return emd__cu_invalid("only a kernel, memcpy or memset node can be disabled");
  *out_is_enabled = node.info.is_enabled;
  return CUDA_SUCCESS;
}
