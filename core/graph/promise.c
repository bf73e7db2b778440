#include "graph/promise.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/text.h"
#include "memory/arena.h"
#include "memory/capacity.h"

/* How far back an allocation node looks for addresses to reuse. A bound keeps building a graph linear. */
enum { MAX_ANCESTORS = 256 };

static void destroy_extent(emd__backing *backing) {
  emd__extent *const extent = EMD__OWNER(backing, emd__extent, whole.backing);
  emd__ranges_remove(&emd__promised, &extent->whole.region.range);
  emd__arena_give_back(&emd__device_arena, &extent->aside);
  emd__slot_return(&extent->whole.slot);
  emd__device_release(extent->whole.region.device);
  free(extent);
}

static emd_status create_extent(emd__device *device, uint64_t bytes, emd__extent **out_extent) {
  if (bytes > device->spec.memory_bytes)
    return emd__fail(EMD_ERROR_OUT_OF_MEMORY, "%s can never fit on device %" PRIu32 ", which has %s", EMD__SIZE(bytes),
                     device->ordinal, EMD__SIZE(device->spec.memory_bytes));
  emd__extent *const extent = calloc(1, sizeof *extent);
  if (!extent) return emd__fail_host("memory for a node");
  emd__allocation *const whole = &extent->whole;
  extent->aside.bytes = emd__round_up(bytes, EMD__ALLOCATION_ALIGNMENT);
  emd_status status = emd__arena_set_aside(&emd__device_arena, emd__regions, emd__alignment_for(bytes), &extent->aside);
  if (status == EMD_OK && (status = emd__slot_take(extent->aside.bytes + EMD__RED_ZONE, &whole->slot)) != EMD_OK)
    emd__arena_give_back(&emd__device_arena, &extent->aside);
  if (status != EMD_OK) {
    free(extent);
    return status;
  }
  whole->region = (emd__region){.range = {.start = extent->aside.start, .bytes = bytes},
                                .kind = EMD_MEMORY_DEVICE,
                                .device = emd__device_retain(device),
                                .readers = UINT64_MAX,
                                .writers = UINT64_MAX};
  whole->backing = (emd__backing){whole->slot.host, whole->slot.bytes, 0, destroy_extent};
  whole->cache_address = emd__cache_addresses_take(device, bytes);
  whole->is_stream_ordered = true;
  emd__link_init(&extent->promises);
  emd__ranges_insert(&emd__promised, &whole->region.range);
  *out_extent = extent;
  return EMD_OK;
}

void emd__promise_release(emd__promise *promise) {
  if (--promise->references) return;
  emd__link_remove(&promise->in_extent);
  emd__backing_release(&promise->extent->whole.backing);
  free(promise);
}

void emd__promise_describe(const emd__promise *promise, emd_node_info *info) {
  info->dst = promise->address;
  info->box.width = promise->bytes;
  info->data = promise->peer_count ? promise->peers : NULL;
  info->data_bytes = promise->peer_count * sizeof *promise->peers;
}

/* The nearest free node before `node` that has room to spare, or NULL. */
static emd__node *find_spare(emd__node *node, uint64_t bytes) {
  emd__node *queue[MAX_ANCESTORS] = {node};
  const uint64_t mark = emd__new_mark();
  for (size_t next = 0, count = 1; next < count; next++) {
    emd__node *const ancestor = queue[next];
    if (ancestor->spare_end - ancestor->spare_start >= bytes && emd__promise_device(ancestor->promise) == node->device)
      return ancestor;
    EMD__EACH_INCOMING (edge, ancestor) {
      if (count == MAX_ANCESTORS) break;
      if (emd__node_visit(edge->from, mark)) queue[count++] = edge->from;
    }
  }
  return NULL;
}

static emd_status place(emd__promise *promise, emd__node *node) {
  emd__node *const donor = node->graph->has_memory_nodes ? find_spare(node, promise->bytes) : NULL;
  if (donor) {
    promise->extent = donor->promise->extent;
    promise->address = donor->spare_start;
    donor->spare_start =
        emd__min(emd__round_up(promise->address + promise->bytes, EMD__ALLOCATION_ALIGNMENT), donor->spare_end);
  } else {
    EMD__TRY(create_extent(node->device, promise->bytes, &promise->extent));
    promise->address = promise->extent->aside.start;
  }
  promise->extent->whole.backing.references++;
  emd__list_append(&promise->extent->promises, &promise->in_extent);
  return EMD_OK;
}

static emd_status check_peers(const emd_device *peers, uint64_t count) {
  if (count > emd__device_count())
    return emd__fail(EMD_ERROR_INVALID_VALUE, "%" PRIu64 " peers are listed, but there are only %" PRIu32 " devices",
                     count, emd__device_count());
  if (count) EMD__REQUIRE(peers);
  for (uint64_t i = 0; i < count; i++)
    if (!emd__object_find(peers[i], &emd__device_class)) return EMD_ERROR_INVALID_HANDLE;
  return EMD_OK;
}

emd_status emd__graph_add_alloc(emd__graph *graph, const emd_node *after, uint64_t after_count, emd__device *device,
                                uint64_t bytes, const emd_device *peers, uint64_t peer_count, emd__node **out_node) {
  if (bytes == 0) return emd__fail(EMD_ERROR_INVALID_VALUE, "the size is 0");
  EMD__TRY(check_peers(peers, peer_count));
  emd__node *node;
  EMD__TRY(emd__graph_add(graph, after, after_count, device->physical, &node));
  emd__promise *const promise = malloc(sizeof *promise + peer_count * sizeof *peers);
  if (promise)
    *promise =
        (emd__promise){.bytes = bytes, .origin = emd__current_origin(), .owner = graph->object.handle, .references = 1};
  const emd_status status = promise ? place(promise, node) : emd__fail_host("memory for a node");
  if (status != EMD_OK) {
    free(promise);
    emd__node_destroy(node);
    return status;
  }
  emd__link_init(&promise->frees);
  for (; promise->peer_count < peer_count; promise->peer_count++)
    promise->peers[promise->peer_count] = peers[promise->peer_count];
  node->kind = EMD_NODE_ALLOC;
  node->promise = promise;
  emd__graph_note_memory_node(graph);
  *out_node = node;
  return EMD_OK;
}

/* Of several at one address, the newest. */
static emd_status find_promise(emd_addr address, emd__promise **out_promise) {
  emd__extent *const extent = (emd__extent *)emd__ranges_at(emd__promised, address);
  for (emd__link *link = extent ? extent->promises.previous : NULL; extent && link != &extent->promises;
       link = link->previous) {
    *out_promise = EMD__OWNER(link, emd__promise, in_extent);
    if ((*out_promise)->address == address) return EMD_OK;
  }
  return emd__fail(EMD_ERROR_INVALID_ADDRESS, "0x%" PRIx64 " is not the address of any allocation node", address);
}

static emd_status check_freeable(emd__promise *promise, const emd__graph *graph) {
  EMD__EACH (emd__node, earlier, &promise->frees, in_frees) {
    if (earlier->graph == graph) return emd__fail(EMD_ERROR_INVALID_VALUE, "the graph already frees that allocation");
    if (earlier->graph->object.handle == promise->owner)
      return emd__fail(EMD_ERROR_INVALID_VALUE, "that allocation is freed in its own graph, and so never outlives it");
    if (graph->object.handle == promise->owner)
      return emd__fail(EMD_ERROR_INVALID_VALUE, "another graph frees that allocation, so it must outlive its own");
  }
  return EMD_OK;
}

emd_status emd__graph_add_free(emd__graph *graph, const emd_node *after, uint64_t after_count, emd_addr address,
                               emd__node **out_node) {
  emd__promise *promise;
  EMD__TRY(find_promise(address, &promise));
  EMD__TRY(check_freeable(promise, graph));
  EMD__TRY(emd__graph_add(graph, after, after_count, NULL, out_node));
  emd__node *const node = *out_node;
  node->kind = EMD_NODE_FREE;
  node->promise = emd__promise_retain(promise);
  emd__list_append(&promise->frees, &node->in_frees);
  if (graph->object.handle == promise->owner) {
    node->spare_start = address;
    node->spare_end = address + promise->bytes;
  }
  emd__graph_note_memory_node(graph);
  return EMD_OK;
}

static emd_status add_alloc(emd_graph graph_handle, const emd_node *after, uint64_t after_count,
                            emd_device device_handle, uint64_t bytes, const emd_device *peers, uint64_t peer_count,
                            emd_node *out_node, emd_addr *out_address) {
  EMD__FIND(emd__graph, graph, graph_handle);
  EMD__FIND(emd__device, device, device_handle);
  EMD__REQUIRE(out_node);
  EMD__REQUIRE(out_address);
  emd__node *node;
  EMD__TRY(emd__graph_add_alloc(graph, after, after_count, device, bytes, peers, peer_count, &node));
  *out_node = node->object.handle;
  *out_address = node->promise->address;
  return EMD_OK;
}

static emd_status add_free(emd_graph handle, const emd_node *after, uint64_t after_count, emd_addr address,
                           emd_node *out_node) {
  EMD__FIND(emd__graph, graph, handle);
  EMD__REQUIRE(out_node);
  emd__node *node;
  EMD__TRY(emd__graph_add_free(graph, after, after_count, address, &node));
  *out_node = node->object.handle;
  return EMD_OK;
}

emd_status emd_graph_add_alloc(emd_graph graph, const emd_node *after, uint64_t after_count, emd_device device,
                               uint64_t bytes, const emd_device *peers, uint64_t peer_count, emd_node *out_node,
                               emd_addr *out_address) {
  return EMD__CALL(add_alloc(graph, after, after_count, device, bytes, peers, peer_count, out_node, out_address));
}

emd_status emd_graph_add_free(emd_graph graph, const emd_node *after, uint64_t after_count, emd_addr address,
                              emd_node *out_node) {
  return EMD__CALL(add_free(graph, after, after_count, address, out_node));
}
