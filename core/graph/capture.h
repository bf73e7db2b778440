/* Capture: streams whose work becomes nodes. */
#pragma once

#include "exec/op.h"
#include "graph/frontier.h"

typedef struct emd__capture emd__capture;

/* ---- In place of queueing, for a stream that has a capture ---- */

/* Takes over the op. */
emd_status emd__capture_work(emd__op *op);

/* `peers` is a mask of emd__device_bit. */
emd_status emd__capture_alloc(emd__stream *stream, emd__device *device, uint64_t peers, uint64_t bytes,
                              emd_addr *out_address);
emd_status emd__capture_free(emd__stream *stream, emd_addr address);

/* An event's record in a capture, which may since have ended. Empty if it has no capture. */
typedef struct emd__captured_record {
  emd__capture *capture;
  emd__frontier frontier;
} emd__captured_record;

emd_status emd__capture_record(emd__stream *stream, emd__captured_record *record);
void emd__captured_record_clear(emd__captured_record *record);

/* A wait for an event, when the stream, the record or both are in a capture. */
emd_status emd__capture_wait(emd__stream *stream, const emd__captured_record *record, bool has_ordinary_record);

/* ---- What captures forbid. Each failure spoils the captures concerned. `action` completes "cannot ...". ---- */

emd_status emd__capture_refuse(emd__capture *capture, const char *action);
emd_status emd__captured_record_refuse(const emd__captured_record *record);

/* A call that a graph could not repeat, as the modes of the captures and the thread say. */
emd_status emd__captures_permit(const char *action);
emd_status emd__captures_permit_default_stream(const emd__device *device);
emd_status emd__captures_permit_device_wait(const emd__device *device);

/* ---- When part of a capture is destroyed ---- */

void emd__capture_lose_stream(emd__stream *stream);
void emd__capture_lose_graph(emd__capture *capture);
