/* What the tests of graphs and capture share. */
#pragma once

#include "gate.h"

static inline emd_graph new_graph(void) {
  emd_graph graph;
  OK(emd_graph_create(&graph));
  return graph;
}

/* After one node, or after none if that is 0. */
static inline emd_node add_after(emd_graph graph, emd_node after, rig r) {
  emd_node node;
  OK(emd_graph_add(graph, &after, after != 0, r.device, &node));
  return node;
}

static inline emd_executable instantiate(emd_graph graph) {
  emd_executable executable;
  OK(emd_executable_create(graph, false, &executable));
  return executable;
}

static inline void launch_once(emd_graph graph, emd_stream stream) {
  const emd_executable executable = instantiate(graph);
  OK(emd_executable_launch(executable, stream));
  OK(emd_executable_destroy(executable));
}

static inline emd_node_info node_info(emd_node node) {
  emd_node_info info = {.struct_size = sizeof info};
  OK(emd_node_get_info(node, &info));
  return info;
}

static inline uint64_t count_nodes(emd_graph graph) {
  uint64_t count;
  OK(emd_graph_get_nodes(graph, 0, NULL, &count));
  return count;
}
