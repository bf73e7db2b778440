#include <stdlib.h>

#include "exec/wait.h"
#include "graph/capture.h"

/* One record of an event, shared by the event and the op that will stamp it. */
typedef struct mark {
  emd__point point;
  uint64_t time_ns; /* valid once the point has been reached */
  uint32_t references;
} mark;

typedef struct event_state {
  emd__object object;
  mark *latest;
  emd__captured_record captured; /* in place of `latest`, if it has a capture */
} event_state;

/* A record or a wait. It names the event by handle, since a graph can outlive that. */
typedef struct event_op {
  emd__op base;
  emd_event event;
  mark *stamped;
} event_op;

static void release_mark(mark *released) {
  if (!released || --released->references) return;
  emd__point_release(&released->point);
  free(released);
}

static void close_event(emd__object *object) {
  release_mark(((event_state *)object)->latest);
  emd__captured_record_clear(&((event_state *)object)->captured);
  free(object);
}

static const emd__class event_state_class = {"event", close_event};

static emd_status create_event(emd_device handle, emd_event *out_event) {
  EMD__FIND(emd__device, device, handle);
  EMD__REQUIRE(out_event);
  event_state *const event = calloc(1, sizeof *event);
  if (!event) return emd__fail_host("memory for an event");
  const emd_status status = emd__object_open(&event->object, &event_state_class, &device->objects);
  if (status == EMD_OK)
    *out_event = event->object.handle;
  else
    free(event);
  return status;
}

static emd_status check_not_captured(const event_state *event) {
  return event->captured.capture ? emd__captured_record_refuse(&event->captured) : EMD_OK;
}

static void describe(const emd__op *op, emd_node_info *info) { info->event = ((const event_op *)op)->event; }

static emd_status bind_record(emd__op *base) {
  event_op *const op = (event_op *)base;
  if (!emd__object_find(op->event, &event_state_class)) return EMD_ERROR_INVALID_HANDLE;
  op->stamped = malloc(sizeof *op->stamped);
  if (!op->stamped) return emd__fail_host("memory to record an event");
  *op->stamped = (mark){.references = 1};
  return EMD_OK;
}

static void become_latest(emd__op *base) {
  const event_op *const op = (event_op *)base;
  if (!op->stamped) return;
  event_state *const event = (event_state *)emd__object_named(op->event);
  op->stamped->point = emd__point_latest(base->stream);
  op->stamped->references++;
  release_mark(event->latest);
  event->latest = op->stamped;
  emd__captured_record_clear(&event->captured);
}

static void stamp(emd__op *base) {
  mark *const stamped = ((event_op *)base)->stamped;
  if (stamped) stamped->time_ns = emd__os_now_ns();
  release_mark(stamped);
}

static emd_status bind_wait(emd__op *base) {
  EMD__FIND(event_state, event, ((event_op *)base)->event);
  if (event->latest) base->awaited = emd__point_retain(&event->latest->point);
  return EMD_OK;
}

static emd_status submit(uint64_t target, const emd__op_kind *kind, emd_event event) {
  event_op *op;
  EMD__TRY(emd__op_create(target, kind, sizeof *op, 0, &op));
  op->event = event;
  return emd__op_submit(&op->base);
}

/* NULL if the handle is a node's, or wrong. */
static emd__stream *stream_named(uint64_t handle) {
  emd__object *const object = emd__object_named(handle);
  return object && object->class_of == &emd__stream_class ? (emd__stream *)object : NULL;
}

static emd_status record_event(emd_event handle, uint64_t target) {
  static const emd__op_kind kind = {EMD_NODE_RECORD_EVENT, .bind = bind_record, .queued = become_latest,
                                    .dispose = stamp, .describe = describe};
  EMD__FIND(event_state, event, handle);
  emd__stream *const stream = stream_named(target);
  if (!stream || !stream->capture) return submit(target, &kind, handle);
  EMD__TRY(emd__capture_record(stream, &event->captured));
  release_mark(event->latest);
  event->latest = NULL;
  return EMD_OK;
}

static emd_status wait_for_event(uint64_t target, emd_event handle) {
  static const emd__op_kind kind = {EMD_NODE_WAIT_EVENT, .bind = bind_wait, .describe = describe};
  EMD__FIND(event_state, event, handle);
  emd__stream *const stream = stream_named(target);
  if (stream && (stream->capture || event->captured.capture))
    return emd__capture_wait(stream, &event->captured, event->latest != NULL);
  return submit(target, &kind, handle);
}

static emd_status synchronize_event(emd_event handle, uint64_t timeout_ns) {
  EMD__FIND(event_state, event, handle);
  EMD__TRY(check_not_captured(event));
  if (!event->latest) return EMD_OK;
  emd__point point = emd__point_retain(&event->latest->point);
  return emd__synchronize(&point, 1, timeout_ns);
}

static emd_status measure(emd_event start_handle, emd_event end_handle, int64_t *out_ns) {
  EMD__FIND(event_state, start, start_handle);
  EMD__FIND(event_state, end, end_handle);
  EMD__REQUIRE(out_ns);
  EMD__TRY(check_not_captured(start));
  EMD__TRY(check_not_captured(end));
  if (!start->latest || !end->latest)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the %s event has never been recorded", start->latest ? "end" : "start");
  emd__point points[] = {emd__point_retain(&start->latest->point), emd__point_retain(&end->latest->point)};
  EMD__TRY(emd__synchronize(points, 2, EMD_POLL));
  *out_ns = (int64_t)(end->latest->time_ns - start->latest->time_ns);
  return EMD_OK;
}

static emd_status tell_order(emd_stream stream_handle, emd_event event_handle, bool *out_follows) {
  EMD__FIND(emd__stream, stream, stream_handle);
  EMD__FIND(event_state, event, event_handle);
  EMD__REQUIRE(out_follows);
  EMD__TRY(check_not_captured(event));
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
