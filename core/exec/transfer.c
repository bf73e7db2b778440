/* Copies and fills as ops. Pageable memory is host memory that emdev did not allocate, and so cannot keep alive. */
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "exec/box.h"
#include "exec/schedule.h"
#include "exec/wait.h"
#include "memory/region.h"

/* Staging this much is cheaper than waiting for the work that is ahead. */
#define ALWAYS_STAGED_BYTES (64 * EMD__KIB)

typedef struct transfer {
  emd__op base;
  emd__rows rows;
  uint32_t pattern_bytes; /* of a fill */
  unsigned char *staged;
  unsigned char pattern[];
} transfer;

static emd_status run_transfer(emd__op *op) {
  const transfer *const moved = (transfer *)op;
  if (moved->pattern_bytes)
    emd__rows_fill(&moved->rows, moved->pattern_bytes);
  else
    emd__rows_copy(&moved->rows);
  return EMD_OK;
}

static void dispose_transfer(emd__op *op) { free(((transfer *)op)->staged); }

static emd_status create_transfer(emd_stream handle, const emd_box *box, size_t pattern_bytes, transfer **out_op) {
  static const emd__op_kind kind = {run_transfer, dispose_transfer};
  EMD__FIND(emd__stream, stream, handle);
  emd__rows rows;
  EMD__TRY(emd__rows_from_box(box, &rows));
  transfer *const op = *out_op = emd__op_create(stream, &kind, sizeof *op + pattern_bytes, 2);
  if (!op) return EMD_ERROR_HOST_RESOURCES;
  op->rows = rows;
  op->base.weight = emd__rows_cost(&rows) <= EMD__LIGHT_BYTES ? EMD__LIGHT : EMD__HEAVY;
  return EMD_OK;
}

static emd_status bind_device(transfer *op, emd__side *side, const char *role, emd_addr address) {
  const emd_access access = side == &op->rows.dst ? EMD_ACCESS_WRITE : EMD_ACCESS_READ;
  EMD__TRY(emd__op_add_span(&op->base, EMD__BY_COPY_ENGINE, role, address, side->extent, access));
  side->host = op->base.spans[op->base.span_count - 1].host;
  return EMD_OK;
}

static emd_status bind_host(transfer *op, emd__side *side, const void *data, uint64_t data_bytes,
                            bool *out_is_pageable) {
  const emd_addr address = (emd_addr)data;
  *out_is_pageable = side->extent && !emd__is_emulated_address(address);
  if (side->extent == 0) return EMD_OK;
  if (!data) return emd__fail(EMD_ERROR_INVALID_VALUE, "the host buffer is NULL");
  if (side->extent > data_bytes)
    return emd__fail(EMD_ERROR_OUT_OF_BOUNDS, "the box takes %" PRIu64 " bytes of a host buffer that has %" PRIu64,
                     side->extent, data_bytes);
  side->host = (unsigned char *)data;
  if (*out_is_pageable) return EMD_OK;
  const emd__region *const region = emd__region_at(address);
  if (region && region->kind != EMD_MEMORY_PINNED)
    return emd__fail(EMD_ERROR_INVALID_ADDRESS, "the host buffer is in %s, which is not host memory",
                     EMD__REGION(region));
  return bind_device(op, side, "the host buffer", address);
}

/* For an op that uses the caller's pageable memory, and so must be over when the call returns. */
static emd_status submit_and_finish(transfer *op, bool is_host_wait) {
  emd__point end = emd__point_latest(op->base.stream);
  end.tick++; /* the op's own */
  emd_status status = emd__op_submit(&op->base, EMD_OK);
  if (status == EMD_OK) {
    status = emd__await(end.stream, end.tick, &(emd__timeout){.ns = EMD_FOREVER});
    /* Only a deadlock ends that wait early. The op is then still queued, and must not touch the buffer later. */
    if (status != EMD_OK) op->rows.depth = 0;
  }
  if (status == EMD_OK && is_host_wait) return emd__synchronize(&end, 1, EMD_FOREVER);
  emd__point_release(&end);
  return status;
}

static emd_status stage(transfer *op) {
  emd__rows packing = op->rows;
  op->staged = malloc(emd__rows_bytes(&packing));
  if (!op->staged) return emd__fail_host("memory to stage a write");
  packing.dst = op->rows.src = emd__rows_packed(&packing, op->staged);
  emd__unlock();
  emd__rows_copy(&packing);
  emd__lock();
  return EMD_OK;
}

/* Writing straight from the caller's memory saves a copy, but it means waiting for the stream. */
static bool should_stage(const transfer *op) {
  const emd__stream *const stream = op->base.stream;
  if (!emd__schedule_is_eager() || emd__stream_may_block(stream)) return true;
  return stream->first && emd__rows_bytes(&op->rows) <= ALWAYS_STAGED_BYTES;
}

static emd_status copy(emd_stream stream, emd_addr dst, emd_addr src, const emd_box *box) {
  transfer *op;
  EMD__TRY(create_transfer(stream, box, 0, &op));
  emd_status status = bind_device(op, &op->rows.dst, "dst", dst);
  if (status == EMD_OK) status = bind_device(op, &op->rows.src, "src", src);
  return emd__op_submit(&op->base, status);
}

static emd_status upload(emd_stream stream, emd_addr dst, const emd_box *box, const void *data, uint64_t data_bytes) {
  transfer *op;
  EMD__TRY(create_transfer(stream, box, 0, &op));
  bool is_pageable = false;
  emd_status status = bind_device(op, &op->rows.dst, "dst", dst);
  if (status == EMD_OK) status = bind_host(op, &op->rows.src, data, data_bytes, &is_pageable);
  if (status != EMD_OK || !is_pageable) return emd__op_submit(&op->base, status);
  return should_stage(op) ? emd__op_submit(&op->base, stage(op)) : submit_and_finish(op, false);
}

static emd_status download(emd_stream stream, emd_addr src, const emd_box *box, void *data, uint64_t data_bytes) {
  transfer *op;
  EMD__TRY(create_transfer(stream, box, 0, &op));
  bool is_pageable = false;
  emd_status status = bind_device(op, &op->rows.src, "src", src);
  if (status == EMD_OK) status = bind_host(op, &op->rows.dst, data, data_bytes, &is_pageable);
  return status == EMD_OK && is_pageable ? submit_and_finish(op, true) : emd__op_submit(&op->base, status);
}

static emd_status check_pattern_fits(const emd__rows *rows, emd_addr dst, uint64_t pattern_bytes) {
  const struct {
    const char *name;
    uint64_t value;
  } parts[] = {{"dst", rows->depth ? dst : 0},
               {"the width", rows->width},
               {"the row pitch", rows->height > 1 ? rows->dst.row_pitch : 0},
               {"the slice pitch", rows->depth > 1 ? rows->dst.slice_pitch : 0}};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (parts[i].value & (pattern_bytes - 1))
      return emd__fail(EMD_ERROR_MISALIGNED, "%s is not a multiple of the pattern's %" PRIu64 " bytes", parts[i].name,
                       pattern_bytes);
  return EMD_OK;
}

static emd_status fill(emd_stream stream, emd_addr dst, const emd_box *box, const void *pattern,
                       uint64_t pattern_bytes) {
  EMD__REQUIRE(pattern);
  if (!emd__is_power_of_two(pattern_bytes) || pattern_bytes > EMD_MAX_PATTERN_BYTES)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the pattern has %" PRIu64 " bytes, not a power of two up to %d",
                     pattern_bytes, EMD_MAX_PATTERN_BYTES);
  transfer *op;
  EMD__TRY(create_transfer(stream, box, pattern_bytes, &op));
  op->pattern_bytes = (uint32_t)pattern_bytes;
  op->rows.src.host = memcpy(op->pattern, pattern, pattern_bytes);
  emd_status status = check_pattern_fits(&op->rows, dst, pattern_bytes);
  if (status == EMD_OK) status = bind_device(op, &op->rows.dst, "dst", dst);
  return emd__op_submit(&op->base, status);
}

#define LINE(bytes) (&(emd_box){.width = (bytes), .height = 1, .depth = 1})

emd_status emd_copy(emd_stream stream, emd_addr dst, emd_addr src, uint64_t bytes) {
  return EMD__CALL(copy(stream, dst, src, LINE(bytes)));
}

emd_status emd_write(emd_stream stream, emd_addr dst, const void *data, uint64_t data_bytes) {
  return EMD__CALL(upload(stream, dst, LINE(data_bytes), data, data_bytes));
}

emd_status emd_read(emd_stream stream, emd_addr src, void *out_data, uint64_t data_bytes) {
  return EMD__CALL(download(stream, src, LINE(data_bytes), out_data, data_bytes));
}

emd_status emd_fill(emd_stream stream, emd_addr dst, uint64_t bytes, const void *pattern, uint64_t pattern_bytes) {
  return EMD__CALL(fill(stream, dst, LINE(bytes), pattern, pattern_bytes));
}

emd_status emd_copy_box(emd_stream stream, emd_addr dst, emd_addr src, const emd_box *box) {
  return EMD__CALL(copy(stream, dst, src, box));
}

emd_status emd_write_box(emd_stream stream, emd_addr dst, const emd_box *box, const void *data, uint64_t data_bytes) {
  return EMD__CALL(upload(stream, dst, box, data, data_bytes));
}

emd_status emd_read_box(emd_stream stream, emd_addr src, const emd_box *box, void *out_data, uint64_t data_bytes) {
  return EMD__CALL(download(stream, src, box, out_data, data_bytes));
}

emd_status emd_fill_box(emd_stream stream, emd_addr dst, const emd_box *box, const void *pattern,
                        uint64_t pattern_bytes) {
  return EMD__CALL(fill(stream, dst, box, pattern, pattern_bytes));
}
