#include "kernels/compute.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/bulk.h"
#include "kernels/plan.h"

/* ---- Kernels with an output per item ---- */

/* Streamed output is gathered here first, so that every loop has one form and only whole lines go to memory. */
enum { TILE_BYTES = 512, LONG_ROW_BYTES = 2048, PREFETCH_BYTES = 8192 };

typedef struct job {
  const emd__work *work;
  const emd__loops *loops;
  emd__loop *loop;
  bool streaming;
  _Atomic uint64_t bad_position; /* the least so far */
  uint64_t bad_bits;
} job;

static emd__mutex bad_index_mutex = EMD__MUTEX_INIT;

static void note_bad_index(job *j, emd__bad_index bad) {
  emd__mutex_lock(&bad_index_mutex);
  if (bad.position < atomic_load(&j->bad_position)) {
    atomic_store(&j->bad_position, bad.position);
    j->bad_bits = bad.bits;
  }
  emd__mutex_unlock(&bad_index_mutex);
}

/* How many items of `bytes` make up the distance that hides the memory's latency. */
static uint64_t items_ahead(uint64_t bytes) { return PREFETCH_BYTES / bytes + 1; }

/* The hardware's prefetchers lose track of an input that is read in bursts. Addresses past its end are harmless. */
static void prefetch_lines(uintptr_t address, uint64_t bytes, uint64_t step) {
  for (uint64_t at = 0; at < bytes; at += emd__max(step, EMD__LINE_BYTES))
    __builtin_prefetch((const void *)(address + at));
}

static emd__bad_index stream_items(const job *j, uint64_t first, uint64_t end) {
  alignas(EMD__LINE_BYTES) unsigned char tile[TILE_BYTES + LONG_ROW_BYTES + 2 * EMD__LINE_BYTES];
  const emd__work *work = j->work;
  const uintptr_t input = (uintptr_t)(work->index ? work->index : work->src);
  const uint64_t step = work->index ? work->index_bytes : work->src_step, bytes = work->item_bytes;
  const uint64_t ahead = items_ahead(emd__min(step, EMD__LINE_BYTES));
  const uint64_t per_tile = emd__min((TILE_BYTES - 1) / bytes + 1, emd__max(ahead / 4, EMD__LINE_BYTES));
  unsigned char *dst = work->dst + first * bytes;
  emd__bad_index bad = EMD__ALL_GOOD;
  for (uint64_t held = 0; first < end; first += per_tile) {
    const uint64_t count = emd__min(per_tile, end - first);
    prefetch_lines(input + (first + ahead) * step, count * step, step);
    bad = j->loop(work, tile + held, first, count);
    if (bad.position != EMD__NO_POSITION) break;
    const uint64_t filled = held + count * bytes;
    held = first + count < end ? (uintptr_t)(dst + filled) % EMD__LINE_BYTES : 0;
    j->loops->stream(dst, tile, filled - held);
    dst += filled - held;
    if (held) memmove(tile, tile + filled - held, EMD__LINE_BYTES);
  }
  j->loops->fence();
  return bad;
}

static void run_items(void *context, uint64_t first, uint64_t end) {
  job *j = context;
  if (first > atomic_load(&j->bad_position)) return;
  const emd__float_state state = emd__cpu_reset_float_state();
  const emd__bad_index bad = j->streaming
                                 ? stream_items(j, first, end)
                                 : j->loop(j->work, j->work->dst + first * j->work->item_bytes, first, end - first);
  emd__cpu_restore_float_state(state);
  if (bad.position != EMD__NO_POSITION) note_bad_index(j, bad);
}

static emd__bad_index run(const emd__work *work, const emd__loops *loops, emd__loop *loop, emd__plan plan,
                          emd__task_range *task) {
  job j = {.work = work, .loops = loops, .loop = loop, .streaming = plan.streaming, .bad_position = EMD__NO_POSITION};
  emd__plan_run(plan, work->count, task, &j);
  return (emd__bad_index){j.bad_position, j.bad_bits};
}

/* Reading any of a line costs all of it. */
static emd__plan plan_linear(const emd__work *work) {
  const uint64_t traffic = work->count * (work->item_bytes + emd__min(work->src_step, EMD__LINE_BYTES));
  return emd__plan_for(work->count, traffic, traffic);
}

emd__bad_index emd__compute_copy(const emd__work *work) {
  emd__bulk_move(work->dst, work->src, work->count * work->item_bytes);
  return EMD__ALL_GOOD;
}

emd__bad_index emd__compute_strided(const emd__work *work) {
  if (work->src_step == work->item_bytes) return emd__compute_copy(work);
  if (work->src_step == 0) {
    emd__bulk_fill(work->dst, work->count * work->item_bytes, work->src, (uint32_t)work->item_bytes);
    return EMD__ALL_GOOD;
  }
  const emd__loops *loops = emd__current_loops();
  return run(work, loops, loops->strided, plan_linear(work), run_items);
}

emd__bad_index emd__compute_convert(const emd__work *work) {
  const bool both_integers = !emd__is_real(work->dst_type) && !emd__is_real(work->src_type);
  if (both_integers ? work->item_bytes == work->src_step : work->dst_type == work->src_type)
    return emd__compute_copy(work);
  const emd__loops *loops = emd__current_loops();
  return run(work, loops, loops->convert, plan_linear(work), run_items);
}

/* Rows that do not fit in a tile are copies in their own right. */
static void run_long_rows(void *context, uint64_t first, uint64_t end) {
  job *j = context;
  const emd__work *work = j->work;
  const uint64_t bytes = work->item_bytes;
  for (uint64_t i = first; i < end; i++) {
    const uint64_t row = emd__load_index(work->index, i, work->index_bytes);
    if (row >= work->index_limit) {
      note_bad_index(j, (emd__bad_index){i, row});
      break;
    }
    if (work->rows_ahead && i + 1 < end) {
      const uint64_t next = emd__load_index(work->index, i + 1, work->index_bytes);
      prefetch_lines((uintptr_t)work->src + next * bytes, LONG_ROW_BYTES, 1);
    }
    if (j->streaming)
      j->loops->stream(work->dst + i * bytes, work->src + row * bytes, bytes);
    else
      emd__bulk_move(work->dst + i * bytes, work->src + row * bytes, bytes);
  }
  j->loops->fence();
}

emd__bad_index emd__compute_gather(const emd__work *work) {
  const uint64_t out_bytes = work->count * work->item_bytes, index_bytes = work->count * work->index_bytes;
  const uint64_t row_cost = emd__max(work->item_bytes, EMD__LINE_BYTES), read_bytes = work->count * row_cost;
  const uint64_t table_bytes = emd__min(work->index_limit * work->item_bytes, read_bytes);
  emd__plan plan =
      emd__plan_for(work->count, out_bytes + index_bytes + read_bytes, out_bytes + index_bytes + table_bytes);
  /* Such rows may be too few to share out, but each is shared as it is copied. */
  if (work->item_bytes > emd__streaming_bytes() / 2) plan = (emd__plan){.grain = work->count};
  emd__work tuned = *work;
  if (table_bytes > emd__cpu_get_caches().core_bytes) tuned.rows_ahead = items_ahead(row_cost);
  const emd__loops *loops = emd__current_loops();
  return run(&tuned, loops, loops->gather, plan, work->item_bytes > LONG_ROW_BYTES ? run_long_rows : run_items);
}

/* ---- sum ---- */

/* Chunks depend on the count alone, and their totals are added in order, so the threads cannot change the result. */
enum { CHUNK_UNIT = 1 << 14, MAX_CHUNKS = 512 };

typedef struct reduction {
  const emd__work *work;
  const emd__loops *loops;
  uint64_t chunk_length;
  emd__total *totals;
} reduction;

static void sum_chunks(void *context, uint64_t first, uint64_t end) {
  const reduction *r = context;
  const emd__float_state state = emd__cpu_reset_float_state();
  for (uint64_t chunk = first; chunk < end; chunk++) {
    const uint64_t start = chunk * r->chunk_length;
    r->totals[chunk] = r->loops->sum(r->work, start, emd__min(r->chunk_length, r->work->count - start));
  }
  emd__cpu_restore_float_state(state);
}

/* Which NaN an addition yields varies with the processor. */
static void store_real_total(unsigned char *dst, const emd__total *totals, uint64_t count) {
  const emd__float_state state = emd__cpu_reset_float_state();
  double total = 0;
  for (uint64_t i = 0; i < count; i++) total += totals[i].real;
  if (isnan(total)) total = NAN;
  memcpy(dst, &total, sizeof total);
  emd__cpu_restore_float_state(state);
}

static void store_integer_total(unsigned char *dst, const emd__total *totals, uint64_t count) {
  uint64_t total = 0;
  for (uint64_t i = 0; i < count; i++) total += totals[i].integer;
  memcpy(dst, &total, sizeof total);
}

emd__bad_index emd__compute_sum(const emd__work *work) {
  emd__total totals[MAX_CHUNKS];
  const uint64_t chunk_length = (work->count / CHUNK_UNIT / MAX_CHUNKS + 1) * CHUNK_UNIT;
  const uint64_t chunks = (work->count + chunk_length - 1) / chunk_length;
  const uint64_t bytes = work->count * work->src_step;
  emd__plan_run(emd__plan_for(chunks, bytes, bytes), chunks, sum_chunks,
                &(reduction){work, emd__current_loops(), chunk_length, totals});
  (emd__is_real(work->src_type) ? store_real_total : store_integer_total)(work->dst, totals, chunks);
  return EMD__ALL_GOOD;
}
