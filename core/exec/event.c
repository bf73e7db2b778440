#include <stdlib.h>

#include "exec/wait.h"

/* One record of an event, shared by the event and the op that will stamp it. */
typedef struct mark {
  emd__point point;
  uint64_t time_ns; /* valid once the point has been reached */
  uint32_t references;
} mark;

typedef struct event_state {
  emd__object object;
  mark *latest;
} event_state;

typedef struct record_op {
  emd__op base;
  mark *stamped;
} record_op;

static void release_mark(mark *released) {
  if (!released || --released->references) return;
  emd__point_release(&released->point);
  free(released);
}

static void close_event(emd__object *object) {
  release_mark(((event_state *)object)->latest);
  free(object);
}

static const emd__class event_state_class = {"event", close_event};

static emd_status create_event(emd_device handle, emd_event *out_event) {
  EMD__FIND(emd__device, device, handle);
  EMD__REQUIRE(out_event);
  event_state *const event = malloc(sizeof *event);
  if (!event) return emd__fail_host("memory for an event");
  event->latest = NULL;
  const emd_status status = emd__object_open(&event->object, &event_state_class, &device->objects);
  if (status == EMD_OK)
    *out_event = event->object.handle;
  else
    free(event);
  return status;
}

static emd_status stamp(emd__op *op) {
  ((record_op *)op)->stamped->time_ns = emd__os_now_ns();
  return EMD_OK;
}

static void dispose_record(emd__op *op) { release_mark(((record_op *)op)->stamped); }

static emd_status record_event(emd_event event_handle, emd_stream stream_handle) {
  static const emd__op_kind kind = {stamp, dispose_record};
  EMD__FIND(event_state, event, event_handle);
  EMD__FIND(emd__stream, stream, stream_handle);
  record_op *const op = emd__op_create(stream, &kind, sizeof *op, 0);
  if (!op) return EMD_ERROR_HOST_RESOURCES;
  mark *const fresh = op->stamped = malloc(sizeof *fresh);
  if (!fresh) return emd__op_submit(&op->base, emd__fail_host("memory to record an event"));
  *fresh = (mark){.point = emd__point_latest(stream), .references = 2};
  fresh->point.tick++; /* the op's own */

  /* Submitting may release the lock, though only if it succeeds, so the event must be up to date before. */
  mark *const previous = event->latest;
  event->latest = fresh;
  const emd_status status = emd__op_submit(&op->base, EMD_OK);
  if (status != EMD_OK) event->latest = previous;
  release_mark(status == EMD_OK ? previous : fresh);
  return status;
}

static emd_status synchronize_event(emd_event handle, uint64_t timeout_ns) {
  EMD__FIND(event_state, event, handle);
  if (!event->latest) return EMD_OK;
  emd__point point = emd__point_retain(&event->latest->point);
  return emd__synchronize(&point, 1, timeout_ns);
}

static emd_status measure(emd_event start_handle, emd_event end_handle, int64_t *out_ns) {
  EMD__FIND(event_state, start, start_handle);
  EMD__FIND(event_state, end, end_handle);
  EMD__REQUIRE(out_ns);
  if (!start->latest || !end->latest)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the %s event has never been recorded", start->latest ? "end" : "start");
  emd__timeout poll = {.ns = EMD_POLL};
  EMD__TRY(emd__await(end->latest->point.stream, end->latest->point.tick, &poll));
  EMD__TRY(emd__await(start->latest->point.stream, start->latest->point.tick, &poll));
  *out_ns = (int64_t)(end->latest->time_ns - start->latest->time_ns);
  return EMD_OK;
}

static emd_status wait_for_event(emd_stream stream_handle, emd_event event_handle) {
  static const emd__op_kind kind = {0};
  EMD__FIND(emd__stream, stream, stream_handle);
  EMD__FIND(event_state, event, event_handle);
  if (!event->latest || emd__point_precedes(&event->latest->point, stream)) return EMD_OK;
  emd__op *const op = emd__op_create(stream, &kind, sizeof *op, 0);
  if (!op) return EMD_ERROR_HOST_RESOURCES;
  op->awaited = emd__point_retain(&event->latest->point);
  return emd__op_submit(op, EMD_OK);
}

static emd_status tell_order(emd_stream stream_handle, emd_event event_handle, bool *out_follows) {
  EMD__FIND(emd__stream, stream, stream_handle);
  EMD__FIND(event_state, event, event_handle);
  EMD__REQUIRE(out_follows);
  *out_follows = !event->latest || emd__point_precedes(&event->latest->point, stream);
  return EMD_OK;
}

emd_status emd_event_create(emd_device device, emd_event *out_event) {
  return EMD__CALL(create_event(device, out_event));
}

emd_status emd_event_destroy(emd_event event) { return EMD__CALL(emd__handle_close(event, &event_state_class)); }

emd_status emd_event_record(emd_event event, emd_stream stream) { return EMD__CALL(record_event(event, stream)); }

emd_status emd_event_synchronize(emd_event event, uint64_t timeout_ns) {
  return EMD__CALL(synchronize_event(event, timeout_ns));
}

emd_status emd_event_elapsed(emd_event start, emd_event end, int64_t *out_ns) {
  return EMD__CALL(measure(start, end, out_ns));
}

emd_status emd_stream_wait_event(emd_stream stream, emd_event event) {
  return EMD__CALL(wait_for_event(stream, event));
}

emd_status emd_stream_follows(emd_stream stream, emd_event event, bool *out_follows) {
  return EMD__CALL(tell_order(stream, event, out_follows));
}
