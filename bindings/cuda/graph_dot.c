/* A graph as Graphviz text. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph.h"

static const struct {
  const char *name;
  unsigned flag; /* that asks for its parameters */
} types[] = {
    [CU_GRAPH_NODE_TYPE_KERNEL] = {"KERNEL", CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_MEMCPY] = {"MEMCPY", CU_GRAPH_DEBUG_DOT_FLAGS_MEMCPY_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_MEMSET] = {"MEMSET", CU_GRAPH_DEBUG_DOT_FLAGS_MEMSET_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_HOST] = {"HOST", CU_GRAPH_DEBUG_DOT_FLAGS_HOST_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_GRAPH] = {"GRAPH", 0},
    [CU_GRAPH_NODE_TYPE_EMPTY] = {"EMPTY", 0},
    [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = {"EVENT_WAIT", CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = {"EVENT_RECORD", CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = {"MEM_ALLOC", CU_GRAPH_DEBUG_DOT_FLAGS_MEM_ALLOC_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_MEM_FREE] = {"MEM_FREE", CU_GRAPH_DEBUG_DOT_FLAGS_MEM_FREE_NODE_PARAMS},
    [CU_GRAPH_NODE_TYPE_BATCH_MEM_OP] = {"BATCH_MEM_OP", CU_GRAPH_DEBUG_DOT_FLAGS_BATCH_MEM_OP_NODE_PARAMS},
};

static void print_kernel_name(FILE *file, emd_kernel kernel) {
  emd_kernel_info info = {.struct_size = sizeof info};
  if (emd_kernel_get_info(kernel, &info) != EMD_OK) return;
  fputs("\\n", file);
  for (const char *letter = info.name; *letter; letter++) {
    if (*letter == '"' || *letter == '\\') fputc('\\', file);
    fputc(*letter, file);
  }
}

static void print_parameters(FILE *file, const emd_node_info *info) {
  const emd_box box = info->box;
  const emd_dim3 grid = info->grid, block = info->block;
  if (info->dst) fprintf(file, "\\nat 0x%" PRIx64, info->dst);
  if (info->src) fprintf(file, "\\nfrom 0x%" PRIx64, info->src);
  if (box.width) fprintf(file, "\\n%" PRIu64 " bytes", box.width);
  if (box.height > 1 || box.depth > 1) fprintf(file, " x %" PRIu64 " x %" PRIu64, box.height, box.depth);
  if (grid.x) fprintf(file, "\\ngrid %u x %u x %u", grid.x, grid.y, grid.z);
  if (block.x) fprintf(file, "\\nblock %u x %u x %u", block.x, block.y, block.z);
  if (info->function) fprintf(file, "\\n%p(%p)", (void *)info->function, info->user_data);
  if (info->event) fprintf(file, "\\nevent 0x%" PRIx64, info->event);
}

static CUresult print_graph(FILE *file, emd_graph graph, unsigned flags);

static CUresult print_node(FILE *file, emd_node handle, uint64_t index, unsigned flags) {
  emd__cu_node node;
  EMD__CU_TRY(emd__cu_node_describe(handle, &node));
  fprintf(file, "  node_%" PRIx64 " [label=\"%" PRIu64 "\\n%s", handle, index, types[node.type].name);
  if (node.info.kernel) print_kernel_name(file, node.info.kernel);
  const bool is_verbose = flags & CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE;
  if (is_verbose || flags & types[node.type].flag) print_parameters(file, &node.info);
  if (is_verbose || flags & CU_GRAPH_DEBUG_DOT_FLAGS_HANDLES) fprintf(file, "\\nhandle 0x%" PRIx64, handle);
  fputs("\"];\n", file);

  emd__cu_nodes before;
  const CUresult result = emd__cu_list(emd_node_get_predecessors, handle, &before);
  for (uint64_t i = 0; result == CUDA_SUCCESS && i < before.count; i++)
    fprintf(file, "  node_%" PRIx64 " -> node_%" PRIx64 ";\n", before.items[i], handle);
  free(before.items);
  const bool is_opened =
      node.type == CU_GRAPH_NODE_TYPE_GRAPH || (node.info.child && (is_verbose || flags & types[node.type].flag));
  return result == CUDA_SUCCESS && is_opened ? print_graph(file, node.info.child, flags) : result;
}

static CUresult print_graph(FILE *file, emd_graph graph, unsigned flags) {
  emd__cu_nodes nodes;
  CUresult result = emd__cu_list(emd_graph_get_nodes, graph, &nodes);
  fprintf(file, "subgraph cluster_%" PRIx64 " {\n", graph);
  for (uint64_t i = 0; result == CUDA_SUCCESS && i < nodes.count; i++)
    result = print_node(file, nodes.items[i], i, flags);
  fputs("}\n", file);
  free(nodes.items);
  return result;
}

CUresult emd__cuGraphDebugDotPrint(CUgraph graph, const char *path, unsigned flags) {
  EMD__CU_REQUIRE(path);
  EMD__CU_TRY_VALUE(emd_graph_get_nodes((emd_graph)graph, 0, NULL, &(uint64_t){0}));
  FILE *const file = fopen(path, "we");
  if (!file) return emd__cu_fail(CUDA_ERROR_OPERATING_SYSTEM, "cannot open %.200s: %s", path, strerror(errno));
  fputs("digraph dot {\nnode [shape=box];\n", file);
  const CUresult result = print_graph(file, (emd_graph)graph, flags);
  fputs("}\n", file);
  if (ferror(file) | fclose(file))
    return emd__cu_fail(CUDA_ERROR_OPERATING_SYSTEM, "cannot write %.200s: %s", path, strerror(errno));
  return result;
}
