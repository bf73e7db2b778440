#include "exec/stream.h"

#include <stdlib.h>

#include "exec/fault.h"

void emd__stream_release(emd__stream *stream) {
  if (--stream->references) return;
  emd__device_release(stream->device);
  free(stream);
}

static void close_stream(emd__object *object) { emd__stream_release((emd__stream *)object); }

const emd__class emd__stream_class = {"stream", close_stream};

emd__device *emd__stream_device(const emd__stream *stream) { return stream->device; }

emd_status emd__stream_open(emd__device *device, emd__stream **out_stream) {
  static uint64_t next_id;
  emd__stream *const stream = malloc(sizeof *stream);
  if (!stream) return emd__fail_host("memory for a stream");
  *stream =
      (emd__stream){.device = emd__device_retain(device), .id = next_id++, .references = 1, .wake_at = UINT64_MAX};
  emd__link_init(&stream->in_busy_streams);
  emd__link_init(&stream->in_line);
  emd__link_init(&stream->dependants);
  const emd_status status = emd__object_open(&stream->object, &emd__stream_class, &device->objects);
  if (status == EMD_OK)
    *out_stream = stream;
  else
    emd__stream_release(stream);
  return status;
}

void emd__stream_mark_busy(emd__stream *stream) {
  if (emd__link_is_alone(&stream->in_busy_streams)) stream->references++;
  emd__link_remove(&stream->in_busy_streams);
  emd__list_append(&stream->device->busy_streams, &stream->in_busy_streams);
}

/* Only busy streams have clocks, so the cycles of references between clocks and streams end here. */
void emd__stream_settle(emd__stream *stream) {
  if (emd__link_is_alone(&stream->in_busy_streams)) return;
  emd__link_remove(&stream->in_busy_streams);
  emd__clock_release(stream->clock);
  stream->clock = NULL;
  emd__stream_release(stream);
}

void emd__streams_abandon(emd__device *device) {
  while (!emd__link_is_alone(&device->busy_streams))
    emd__stream_settle(EMD__OWNER(device->busy_streams.next, emd__stream, in_busy_streams));
  emd__faults_drop_orphans();
}

static emd_status create_stream(emd_device handle, emd_stream *out_stream) {
  EMD__FIND(emd__device, device, handle);
  EMD__REQUIRE(out_stream);
  emd__stream *stream;
  EMD__TRY(emd__stream_open(device, &stream));
  *out_stream = stream->object.handle;
  return EMD_OK;
}

static emd_status destroy_stream(emd_stream handle) {
  EMD__FIND(emd__stream, stream, handle);
  if (stream == stream->device->default_stream)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "a device's default stream ends only with the device");
  emd__object_close(&stream->object);
  return EMD_OK;
}

typedef struct host_call {
  emd__op base;
  emd_host_function function;
  void *user_data;
} host_call;

static emd_status run_host_call(emd__op *op) {
  const host_call *const call = (host_call *)op;
  call->function(call->user_data);
  return EMD_OK;
}

static emd_status queue_host_call(emd_stream handle, emd_host_function function, void *user_data) {
  static const emd__op_kind kind = {.run = run_host_call};
  EMD__FIND(emd__stream, stream, handle);
  EMD__REQUIRE(function);
  host_call *const call = emd__op_create(stream, &kind, sizeof *call, 0);
  if (!call) return EMD_ERROR_HOST_RESOURCES;
  call->base.weight = EMD__HOST_FUNCTION;
  call->function = function;
  call->user_data = user_data;
  return emd__op_submit(&call->base, EMD_OK);
}

emd_status emd_stream_create(emd_device device, emd_stream *out_stream) {
  return EMD__CALL(create_stream(device, out_stream));
}

emd_status emd_stream_destroy(emd_stream stream) { return EMD__CALL(destroy_stream(stream)); }

emd_status emd_stream_call(emd_stream stream, emd_host_function function, void *user_data) {
  return EMD__CALL(queue_host_call(stream, function, user_data));
}
