#include <stdlib.h>

#include "graph/graph.h"

emd_status emd__edge_add(emd__node *from, emd__node *to) {
  emd__edge *const edge = malloc(sizeof *edge);
  if (!edge) return emd__fail_host("memory for an edge");
  *edge = (emd__edge){.from = from, .to = to};
  emd__list_append(&from->outgoing, &edge->in_outgoing);
  emd__list_append(&to->incoming, &edge->in_incoming);
  from->outgoing_count++;
  to->incoming_count++;
  return EMD_OK;
}

static void remove_edge(emd__edge *edge) {
  emd__link_remove(&edge->in_outgoing);
  emd__link_remove(&edge->in_incoming);
  edge->from->outgoing_count--;
  edge->to->incoming_count--;
  free(edge);
}

void emd__node_cut_edges(emd__node *node) {
  EMD__EACH_INCOMING (edge, node) remove_edge(edge);
  EMD__EACH (emd__edge, edge, &node->outgoing, in_outgoing) remove_edge(edge);
}

/* Searches the shorter list, so that a hub costs nothing. */
static emd__edge *find_edge(emd__node *from, emd__node *to) {
  if (from->outgoing_count < to->incoming_count) {
    EMD__EACH (emd__edge, edge, &from->outgoing, in_outgoing)
      if (edge->to == to) return edge;
  } else {
    EMD__EACH_INCOMING (edge, to)
      if (edge->from == from) return edge;
  }
  return NULL;
}

static emd_status check_ends(const emd__graph *graph, const emd_node *from, const emd_node *to, uint64_t count) {
  if (count) EMD__REQUIRE(from);
  if (count) EMD__REQUIRE(to);
  for (uint64_t i = 0; i < count; i++) EMD__TRY(emd__graph_check_nodes(graph, (emd_node[]){from[i], to[i]}, 2));
  return EMD_OK;
}

static emd__node *node_of(emd_node checked) { return (emd__node *)emd__object_named(checked); }

static emd_status connect(emd_graph handle, const emd_node *from, const emd_node *to, uint64_t count) {
  EMD__FIND(emd__graph, graph, handle);
  EMD__TRY(check_ends(graph, from, to, count));
  for (uint64_t i = 0; i < count; i++) {
    const emd_status status = find_edge(node_of(from[i]), node_of(to[i]))
                                  ? emd__fail(EMD_ERROR_INVALID_VALUE, "edge %" PRIu64 " of the list exists already", i)
                                  : emd__edge_add(node_of(from[i]), node_of(to[i]));
    if (status == EMD_OK) continue;
    while (i--) remove_edge(find_edge(node_of(from[i]), node_of(to[i])));
    return status;
  }
  return EMD_OK;
}

static emd_status disconnect(emd_graph handle, const emd_node *from, const emd_node *to, uint64_t count) {
  EMD__FIND(emd__graph, graph, handle);
  EMD__TRY(emd__graph_check_plain(graph, "lose edges"));
  EMD__TRY(check_ends(graph, from, to, count));
  for (uint64_t i = 0; i < count; i++)
    if (!find_edge(node_of(from[i]), node_of(to[i])))
      return emd__fail(EMD_ERROR_INVALID_VALUE, "edge %" PRIu64 " of the list does not exist", i);
  for (uint64_t i = 0; i < count; i++) {
    emd__edge *const edge = find_edge(node_of(from[i]), node_of(to[i]));
    if (edge) remove_edge(edge);
  }
  return EMD_OK;
}

static emd_status list_neighbours(emd_node handle, bool are_before, uint64_t capacity, emd_node *out_nodes,
                                  uint64_t *out_count) {
  EMD__FIND(emd__node, node, handle);
  EMD__REQUIRE(out_count);
  if (capacity) EMD__REQUIRE(out_nodes);
  emd__link *const head = are_before ? &node->incoming : &node->outgoing;
  for (emd__link *link = head->next; link != head && capacity; link = link->next, capacity--)
    *out_nodes++ = are_before ? EMD__OWNER(link, emd__edge, in_incoming)->from->object.handle
                              : EMD__OWNER(link, emd__edge, in_outgoing)->to->object.handle;
  *out_count = are_before ? node->incoming_count : node->outgoing_count;
  return EMD_OK;
}

static emd_status list_edges(emd_graph handle, uint64_t capacity, emd_node *out_from, emd_node *out_to,
                             uint64_t *out_count) {
  EMD__FIND(emd__graph, graph, handle);
  EMD__REQUIRE(out_count);
  if (capacity) EMD__REQUIRE(out_from);
  if (capacity) EMD__REQUIRE(out_to);
  *out_count = 0;
  EMD__EACH_NODE (node, graph) {
    EMD__EACH_INCOMING (edge, node) {
      if (++*out_count > capacity) continue;
      *out_from++ = edge->from->object.handle;
      *out_to++ = node->object.handle;
    }
  }
  return EMD_OK;
}

emd_status emd_graph_get_edges(emd_graph graph, uint64_t capacity, emd_node *out_from, emd_node *out_to,
                               uint64_t *out_count) {
  return EMD__CALL(list_edges(graph, capacity, out_from, out_to, out_count));
}

emd_status emd_graph_connect(emd_graph graph, const emd_node *from, const emd_node *to, uint64_t edge_count) {
  return EMD__CALL(connect(graph, from, to, edge_count));
}

emd_status emd_graph_disconnect(emd_graph graph, const emd_node *from, const emd_node *to, uint64_t edge_count) {
  return EMD__CALL(disconnect(graph, from, to, edge_count));
}

emd_status emd_node_get_predecessors(emd_node node, uint64_t capacity, emd_node *out_nodes, uint64_t *out_count) {
  return EMD__CALL(list_neighbours(node, true, capacity, out_nodes, out_count));
}

emd_status emd_node_get_successors(emd_node node, uint64_t capacity, emd_node *out_nodes, uint64_t *out_count) {
  return EMD__CALL(list_neighbours(node, false, capacity, out_nodes, out_count));
}
