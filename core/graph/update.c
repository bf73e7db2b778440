#include "graph/update.h"

#include "graph/attachment.h"

static emd_status mismatch(emd_update_info *info, emd_mismatch kind, const emd__node *node, const char *what) {
  info->mismatch = kind;
  info->node = node ? node->object.handle : 0;
  return emd__fail(EMD_ERROR_GRAPH_MISMATCH, "the graph and the executable differ in %s", what);
}

static void pair_nodes(emd__graph *graph, emd__graph *model) {
  emd__link *link = graph->nodes.next;
  EMD__EACH_NODE (node, model) {
    node->twin = EMD__OWNER(link, emd__node, in_graph);
    link = link->next;
  }
}

static emd_status compare_edges(emd__node *node, emd_update_info *info) {
  if (node->incoming_count != node->twin->incoming_count)
    return mismatch(info, EMD_MISMATCH_SHAPE, node, "the number of a node's predecessors");
  emd__link *link = node->twin->incoming.next;
  EMD__EACH_INCOMING (edge, node) {
    if (edge->from->twin != EMD__OWNER(link, emd__edge, in_incoming)->from) {
      info->predecessor = edge->from->object.handle;
      return mismatch(info, EMD_MISMATCH_SHAPE, node, "a node's predecessors, or their order");
    }
    link = link->next;
  }
  return EMD_OK;
}

static const emd__device *physical_of(const emd__node *node) { return node->device ? node->device->physical : NULL; }

static emd_status compare(emd__graph *graph, emd__graph *model, emd_update_info *info) {
  if (graph->node_count != model->node_count) return mismatch(info, EMD_MISMATCH_SHAPE, NULL, "their number of nodes");
  pair_nodes(graph, model);
  EMD__EACH_NODE (node, model) {
    EMD__TRY(compare_edges(node, info));
    if (node->kind != node->twin->kind) return mismatch(info, EMD_MISMATCH_KIND, node, "the kind of a node");
    const bool uses_memory = node->promise || (node->work && node->work->max_spans);
    if (uses_memory && physical_of(node) != physical_of(node->twin))
      return mismatch(info, EMD_MISMATCH_PARAMETERS, node, "the device of a node");
    if (node->child) EMD__TRY(compare(node->twin->child, node->child, info));
  }
  return EMD_OK;
}

static emd_status take_work(emd__graph *graph, emd__graph *model) {
  EMD__EACH_NODE (node, model)
    EMD__TRY(node->child ? take_work(node->twin->child, node->child) : emd__node_imitate(node->twin, node));
  return emd__attachments_share(graph, model);
}

emd_status emd__graph_update(emd__graph *graph, emd__graph *model, emd_update_info *info) {
  EMD__TRY(compare(graph, model, info));
  return take_work(graph, model);
}
