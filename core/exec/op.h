/* An op is one piece of work on a stream. Each kind embeds emd__op as its first member, and is launched like this:
 *
 *   EMD__FIND(emd__stream, stream, handle);
 *   my_op *op = emd__op_create(stream, &my_kind, sizeof *op, 2);
 *   if (!op) return EMD_ERROR_HOST_RESOURCES;
 *   return emd__op_submit(&op->base, prepare(op));    // prepare adds the spans, and may fail
 */
#pragma once

#include "base/call.h"
#include "exec/clock.h"
#include "memory/span.h"

typedef struct emd__op emd__op;

extern const emd__class emd__stream_class;

emd__device *emd__stream_device(const emd__stream *stream);

/* Who may run an op, besides emdev's own threads. Each level allows less than the one before. */
typedef enum emd__weight {
  EMD__LIGHT,       /* quick enough for the thread that submits it */
  EMD__HEAVY,       /* certain to end, so any thread that waits for it */
  EMD__USER_KERNEL, /* may never end, so only a thread that waits with no timeout */
  EMD__HOST_FUNCTION
} emd__weight;

/* The most bytes that a light op moves. */
#define EMD__LIGHT_BYTES (256 * EMD__KIB)

typedef struct emd__op_kind {
  /* Runs without the lock; NULL for an op that only marks a place. A failure becomes the stream's fault. */
  emd_status (*run)(emd__op *op);
  /* Frees what the op owns besides its spans, whether or not it ran. May be NULL. */
  void (*dispose)(emd__op *op);
} emd__op_kind;

struct emd__op {
  const emd__op_kind *kind;
  emd__stream *stream;
  emd__device *device;
  emd__origin origin;
  emd__weight weight;      /* EMD__LIGHT unless changed before submitting */
  const char *kernel_name; /* set by kernels before submitting; lasts as long as the op */
  emd__l2_feed *l2;        /* non-NULL while a kernel runs under a profile; the stream closes it */
  emd__span *spans;        /* the memory that it touches */
  uint32_t span_count;

  emd__point awaited; /* what must finish first, besides the ops before it; may be empty */

  emd__op *next;
  uint64_t tick;          /* its place in the stream, from 1 */
  uint64_t held_until_ns; /* by the schedule, unless someone asks for it first */
  emd_status fault;
  char *fault_message;
};

/* A zeroed op of `bytes` with room for `max_spans`, or NULL with the sentence stored. */
void *emd__op_create(emd__stream *stream, const emd__op_kind *kind, size_t bytes, uint32_t max_spans);

/* emd__span_acquire into the op's next span. */
emd_status emd__op_add_span(emd__op *op, emd__agent agent, const char *role, emd_addr address, uint64_t bytes,
                            emd_access access);

/* Queues the op if `prepared` is EMD_OK, and otherwise frees it and returns that. It may release the lock for a while,
 * and the op may be gone when it returns. */
emd_status emd__op_submit(emd__op *op, emd_status prepared);

/* The two steps of freeing an op. One that faulted takes the second only when the fault is reported. */
void emd__op_dispose(emd__op *op);
void emd__op_free(emd__op *op);
