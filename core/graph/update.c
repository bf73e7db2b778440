#include "graph/update.h"

#include <stdlib.h>

#include "graph/attachment.h"
#include "memory/region.h"

static unsigned locate(emd_addr address, bool is_host) {
  if (is_host) return EMD__ON_HOST;
  emd__is_rehearsing = true;
  const emd__region *const region = emd__region_at(address);
  emd__is_rehearsing = false;
  if (!emd__has_memory(region) || region->kind == EMD_MEMORY_MAPPED) return EMD__SOMEWHERE;
  return region->kind == EMD_MEMORY_DEVICE ? EMD__ON_DEVICE_0 + region->device->ordinal : EMD__ON_HOST;
}

emd__outline emd__outline_of(const emd__op *description) {
  const emd_node_kind kind = description->kind->node_kind;
  if (kind != EMD_NODE_COPY && kind != EMD_NODE_FILL) return (emd__outline){0};
  emd_node_info info = {0};
  description->kind->describe(description, &info);
  const unsigned dst = locate(info.dst, info.dst_is_host);
  if (kind == EMD_NODE_COPY) return (emd__outline){.dst = dst, .src = locate(info.src, info.src_is_host)};
  if (info.box.height <= 1) return (emd__outline){.dst = dst};
  return (emd__outline){dst, EMD__SOMEWHERE, info.box.width, info.box.height, info.box.dst_row_pitch, info.data_bytes};
}

static bool has_moved(unsigned from, unsigned to) {
  return from != to && from != EMD__SOMEWHERE && to != EMD__SOMEWHERE;
}

const char *emd__outlines_compare(const emd__outline *old, const emd__outline *fresh) {
  if (has_moved(old->dst, fresh->dst) || has_moved(old->src, fresh->src)) return "whose memory a node uses";
  const bool is_alike = old->width == fresh->width && old->height == fresh->height && old->pitch == fresh->pitch &&
                        old->pattern_bytes == fresh->pattern_bytes;
  return is_alike ? NULL : "the shape of a fill with several rows";
}

static emd_status mismatch(emd_update_info *info, emd_mismatch kind, const emd__node *node, const char *what) {
  info->mismatch = kind;
  info->node = node ? node->object.handle : 0;
  return emd__fail(EMD_ERROR_GRAPH_MISMATCH, "the graph and the executable differ in %s", what);
}

/* The model's nodes that have a twin, in the order in which they got it. Both of a pair have the mark. */
typedef struct pairing {
  uint64_t mark, count;
  emd__node **paired;
} pairing;

/* False if either has another twin. */
static bool pair(pairing *pairs, emd__node *node, emd__node *twin) {
  if (node->mark == pairs->mark) return node->twin == twin;
  if (!emd__node_visit(twin, pairs->mark)) return false;
  node->mark = pairs->mark;
  node->twin = twin;
  pairs->paired[pairs->count++] = node;
  return true;
}

static emd_status pair_exits(pairing *pairs, emd__graph *graph, emd__graph *model, emd_update_info *info) {
  emd__link *link = graph->nodes.next;
  EMD__EACH_NODE (node, model) {
    if (node->outgoing_count) continue;
    while (link != &graph->nodes && EMD__OWNER(link, emd__node, in_graph)->outgoing_count) link = link->next;
    if (link == &graph->nodes) return mismatch(info, EMD_MISMATCH_SHAPE, node, "their number of last nodes");
    pair(pairs, node, EMD__OWNER(link, emd__node, in_graph));
    link = link->next;
  }
  return EMD_OK;
}

static emd_status pair_predecessors(pairing *pairs, emd__node *node, emd_update_info *info) {
  if (node->incoming_count != node->twin->incoming_count)
    return mismatch(info, EMD_MISMATCH_SHAPE, node, "the number of a node's predecessors");
  emd__link *link = node->twin->incoming.next;
  EMD__EACH_INCOMING (edge, node) {
    if (!pair(pairs, edge->from, EMD__OWNER(link, emd__edge, in_incoming)->from)) {
      info->predecessor = edge->from->object.handle;
      return mismatch(info, EMD_MISMATCH_SHAPE, node, "a node's predecessors, or their order");
    }
    link = link->next;
  }
  return EMD_OK;
}

/* Backwards from the last nodes, so that it does not matter how a capture's streams were interleaved. */
static emd_status pair_nodes(emd__graph *graph, emd__graph *model, emd_update_info *info) {
  if (graph->node_count != model->node_count) return mismatch(info, EMD_MISMATCH_SHAPE, NULL, "their number of nodes");
  pairing pairs = {emd__new_mark(), 0, malloc((model->node_count + 1) * sizeof(emd__node *))};
  if (!pairs.paired) return emd__fail_host("memory to compare graphs");
  emd_status status = pair_exits(&pairs, graph, model, info);
  for (uint64_t i = 0; status == EMD_OK && i < pairs.count; i++)
    status = pair_predecessors(&pairs, pairs.paired[i], info);
  free((void *)pairs.paired);
  if (status != EMD_OK || pairs.count == model->node_count) return status;
  return mismatch(info, EMD_MISMATCH_SHAPE, NULL, "that the graph has a cycle");
}

static const emd__device *physical_of(const emd__node *node) { return node->device ? node->device->physical : NULL; }

static emd_status compare(emd__graph *graph, emd__graph *model, emd_update_info *info) {
  EMD__TRY(pair_nodes(graph, model, info));
  EMD__EACH_NODE (node, model) {
    if (node->kind != node->twin->kind) return mismatch(info, EMD_MISMATCH_KIND, node, "the kind of a node");
    const bool uses_memory = node->promise || (node->work && node->work->max_spans);
    if (uses_memory && physical_of(node) != physical_of(node->twin))
      return mismatch(info, EMD_MISMATCH_PARAMETERS, node, "the device of a node");
    const char *const difference = emd__outlines_compare(&node->twin->outline, &node->outline);
    if (difference) return mismatch(info, EMD_MISMATCH_PARAMETERS, node, difference);
    if (node->child) EMD__TRY(compare(node->twin->child, node->child, info));
  }
  return EMD_OK;
}

static emd_status take_work(emd__graph *graph, emd__graph *model) {
  EMD__EACH_NODE (node, model) {
    EMD__TRY(emd__node_imitate(node->twin, node));
    if (node->child) EMD__TRY(take_work(node->twin->child, node->child));
  }
  return emd__attachments_share(graph, model);
}

emd_status emd__graph_update(emd__graph *graph, emd__graph *model, emd_update_info *info) {
  EMD__TRY(compare(graph, model, info));
  return take_work(graph, model);
}
