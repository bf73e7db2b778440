#include "graph/attachment.h"

#include <stdlib.h>

#include "exec/host_call.h"

typedef struct emd__attachment {
  emd_host_function release;
  void *user_data;
  emd__op *errand;
  uint64_t references;
} attachment;

typedef struct hold {
  emd__op base;
  size_t count;
  attachment *held[];
} hold;

static void retain_all(attachment **copy, attachment *const *list, size_t count) {
  for (size_t i = 0; i < count; i++) (copy[i] = list[i])->references++;
}

static void release_all(attachment *const *list, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (--list[i]->references) continue;
    emd__errand_start(list[i]->errand);
    free(list[i]);
  }
}

void emd__attachments_drop(emd__graph *graph) {
  release_all(graph->attachments, graph->attachment_count);
  free(graph->attachments);
  graph->attachments = NULL;
  graph->attachment_count = 0;
}

emd_status emd__attachments_share(emd__graph *graph, const emd__graph *model) {
  const size_t count = model->attachment_count;
  attachment **const list = count ? malloc(count * sizeof(attachment *)) : NULL;
  if (count && !list) return emd__fail_host("memory for a graph");
  retain_all(list, model->attachments, count);
  emd__attachments_drop(graph);
  graph->attachments = list;
  graph->attachment_count = count;
  return EMD_OK;
}

static void end_hold(emd__op *op) { release_all(((hold *)op)->held, ((hold *)op)->count); }

emd_status emd__attachments_enqueue_hold(const emd__graph *graph, emd__stream *stream) {
  static const emd__op_kind kind = {.dispose = end_hold};
  if (!graph->attachment_count) return EMD_OK;
  hold *const op = emd__op_create_on(stream, &kind, sizeof *op + graph->attachment_count * sizeof(attachment *), 0);
  if (!op) return EMD_ERROR_HOST_RESOURCES;
  retain_all(op->held, graph->attachments, op->count = graph->attachment_count);
  return emd__op_enqueue(&op->base);
}

static emd_status attach(emd_graph handle, emd_host_function release, void *user_data) {
  EMD__FIND(emd__graph, graph, handle);
  EMD__REQUIRE(release);
  attachment **const list = realloc(graph->attachments, (graph->attachment_count + 1) * sizeof(attachment *));
  if (list) graph->attachments = list;
  attachment *const fresh = list ? malloc(sizeof *fresh) : NULL;
  emd__op *const errand = fresh ? emd__errand_create(release, user_data) : NULL;
  if (!errand) {
    free(fresh);
    return emd__fail_host("memory for a graph");
  }
  *fresh = (attachment){release, user_data, errand, 1};
  list[graph->attachment_count++] = fresh;
  return EMD_OK;
}

static emd_status detach(emd_graph handle, emd_host_function release, void *user_data) {
  EMD__FIND(emd__graph, graph, handle);
  for (size_t i = graph->attachment_count; i--;) {
    if (graph->attachments[i]->release != release || graph->attachments[i]->user_data != user_data) continue;
    release_all(&graph->attachments[i], 1);
    graph->attachments[i] = graph->attachments[--graph->attachment_count];
    return EMD_OK;
  }
  return emd__fail(EMD_ERROR_INVALID_VALUE, "that is not attached to the graph");
}

emd_status emd_graph_attach(emd_graph graph, emd_host_function release, void *user_data) {
  return EMD__CALL(attach(graph, release, user_data));
}

emd_status emd_graph_detach(emd_graph graph, emd_host_function release, void *user_data) {
  return EMD__CALL(detach(graph, release, user_data));
}
