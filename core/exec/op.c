#include "exec/op.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "exec/queue.h"
#include "exec/schedule.h"
#include "exec/wait.h"
#include "exec/workers.h"
#include "observe/notice.h"

/* A thread that gets this far ahead of a stream waits for it, where that is safe, so that memory stays steady. */
enum { MAX_BACKLOG = 4096 };

void *emd__op_create(emd__stream *stream, const emd__op_kind *kind, size_t bytes, uint32_t max_spans) {
  const size_t spans_offset = emd__round_up(bytes, _Alignof(emd__span));
  emd__op *const op = malloc(spans_offset + max_spans * sizeof(emd__span));
  if (!op) {
    emd__set_host_error("memory to queue work");
    return NULL;
  }
  memset(op, 0, bytes);
  stream->references++;
  op->kind = kind;
  op->stream = stream;
  op->device = stream->device;
  op->origin = emd__current_origin();
  op->spans = (emd__span *)((char *)op + spans_offset);
  return op;
}

emd_status emd__op_add_span(emd__op *op, emd__agent agent, const char *role, emd_addr address, uint64_t bytes,
                            emd_access access) {
  EMD__TRY(emd__span_acquire(op->device, agent, role, address, bytes, access, &op->spans[op->span_count]));
  op->span_count++;
  return EMD_OK;
}

void emd__op_dispose(emd__op *op) {
  if (op->kind->dispose) op->kind->dispose(op);
  for (uint32_t i = 0; i < op->span_count; i++) emd__span_release(&op->spans[i]);
  emd__point_release(&op->awaited);
}

void emd__op_free(emd__op *op) {
  emd__stream_release(op->stream);
  free(op->fault_message);
  free(op);
}

/* The steps that can fail. */
static emd_status admit(emd__op *op) {
  emd__stream *const stream = op->stream;
  if (!stream->object.handle) return emd__fail(EMD_ERROR_INVALID_HANDLE, "the stream has been destroyed");
  op->held_until_ns = emd__schedule_hold();
  const bool runs_at_once = !stream->first && op->weight == EMD__LIGHT && !op->held_until_ns && !emd__op_is_blocked(op);
  if (!runs_at_once) EMD__TRY(emd__workers_require());
  return op->awaited.stream ? emd__order_stream_after(stream, &op->awaited) : EMD_OK;
}

emd_status emd__op_submit(emd__op *op, emd_status prepared) {
  const emd_status status = prepared == EMD_OK ? admit(op) : prepared;
  if (status != EMD_OK) {
    emd__op_dispose(op);
    emd__op_free(op);
    return status;
  }
  emd__stream *const stream = op->stream;
  const bool is_urgent = op->weight == EMD__HOST_FUNCTION && !op->held_until_ns;
  emd__queue_append(op);
  EMD__NOTIFY(EMD__OP_SUBMITTED, .op = op);

  stream->references++;
  emd__queue_run(stream, op->tick, EMD__LIGHT);
  if (is_urgent) emd__workers_hurry(stream);
  if (stream->submitted - stream->completed > MAX_BACKLOG && !emd__stream_may_block(stream))
    (void)emd__await(stream, stream->submitted - MAX_BACKLOG / 2, &(emd__timeout){.ns = EMD_FOREVER});
  emd__stream_release(stream);
  return EMD_OK;
}
