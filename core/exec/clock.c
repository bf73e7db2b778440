#include "exec/clock.h"

#include <stdlib.h>

#include "base/bits.h"
#include "exec/stream.h"
#include "observe/notice.h"
#include "pool/hooks.h"

typedef struct entry {
  emd__stream *stream; /* with a reference */
  uint64_t tick;
} entry;

struct emd__clock {
  uint64_t references;
  size_t count;
  entry entries[]; /* by stream id */
};

static size_t count_of(const emd__clock *clock) { return clock ? clock->count : 0; }

size_t emd__clock_size(const emd__clock *clock) { return count_of(clock); }

void emd__clock_release(emd__clock *clock) {
  if (!clock || --clock->references) return;
  for (size_t i = 0; i < clock->count; i++) emd__stream_release(clock->entries[i].stream);
  free(clock);
}

emd__point emd__point_retain(const emd__point *point) {
  if (point->stream) emd__stream_observe(point->stream);
  if (point->clock) point->clock->references++;
  return *point;
}

emd__point emd__point_latest(emd__stream *stream) {
  return emd__point_retain(&(emd__point){stream, stream->submitted, stream->clock});
}

void emd__point_release(emd__point *point) {
  if (!point->stream) return;
  emd__clock_release(point->clock);
  emd__stream_unobserve(point->stream);
  *point = (emd__point){0};
}

static int compare_streams(const void *left, const void *right) {
  const uint64_t a = ((const entry *)left)->stream->id, b = ((const entry *)right)->stream->id;
  return (a > b) - (a < b);
}

uint64_t emd__latest_tick_before(emd__stream *other, const emd__stream *stream) {
  const emd__clock *const clock = stream->clock;
  const entry key = {.stream = other};
  const entry *const known = clock ? bsearch(&key, clock->entries, clock->count, sizeof key, compare_streams) : NULL;
  return emd__max(known ? known->tick : 0, other->seen_by_host);
}

bool emd__point_precedes(const emd__point *point, const emd__stream *stream) {
  if (!point->stream || point->stream == stream || point->tick <= point->stream->seen_by_host) return true;
  return point->tick <= emd__latest_tick_before(point->stream, stream);
}

bool emd__clock_leaves_device(const emd__clock *clock, const emd__device *device) {
  for (size_t i = 0; i < count_of(clock); i++) {
    const entry *const it = &clock->entries[i];
    if (it->stream->device != device && it->tick > it->stream->seen_by_host) return true;
  }
  return false;
}

/* What is left to merge of one sorted list. */
typedef struct source {
  const entry *next;
  size_t count;
} source;

static source source_of(const emd__clock *clock) { return (source){clock ? clock->entries : NULL, count_of(clock)}; }

static source *lowest_of(source *sources, size_t count) {
  source *lowest = NULL;
  for (source *it = sources; it < sources + count; it++)
    if (it->count && (!lowest || compare_streams(it->next, lowest->next) < 0)) lowest = it;
  return lowest;
}

static void add_entry(emd__clock *clock, entry added) {
  entry *const last = clock->count ? &clock->entries[clock->count - 1] : NULL;
  if (last && last->stream == added.stream) {
    last->tick = emd__max(last->tick, added.tick);
  } else {
    added.stream->references++;
    clock->entries[clock->count++] = added;
  }
}

emd_status emd__order_stream_after(emd__stream *stream, const emd__point *point) {
  if (emd__point_precedes(point, stream)) return EMD_OK;
  const size_t most = count_of(stream->clock) + count_of(point->clock) + 1;
  emd__clock *const joined = malloc(sizeof *joined + most * sizeof(entry));
  if (!joined) return emd__fail_host("memory for a clock");
  *joined = (emd__clock){.references = 1};

  const entry own = {point->stream, point->tick};
  source sources[] = {source_of(stream->clock), source_of(point->clock), {&own, 1}};
  for (source *from; (from = lowest_of(sources, 3)); from->next++, from->count--)
    if (from->next->stream != stream && from->next->tick > from->next->stream->seen_by_host)
      add_entry(joined, *from->next);
  emd__clock_release(stream->clock);
  stream->clock = joined;
  return EMD_OK;
}

static void see(emd__stream *stream, uint64_t tick) {
  stream->seen_by_host = emd__max(stream->seen_by_host, tick);
  if (stream->pool_bins) emd__pools_see(stream);
  if (stream->seen_by_host == stream->submitted) emd__stream_settle(stream);
}

void emd__order_host_after(const emd__point *point) {
  if (!point->stream || point->tick <= point->stream->seen_by_host) return;
  see(point->stream, point->tick);
  for (size_t i = 0; i < count_of(point->clock); i++)
    see(point->clock->entries[i].stream, point->clock->entries[i].tick);
  EMD__NOTIFY(EMD__HOST_WAITED, .point = point);
}
