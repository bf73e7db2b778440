#include "pool/fit.h"

#include "base/bits.h"
#include "exec/stream.h"

enum { QUICK_BINS = 64, QUICK_NEIGHBOURS = 32 };

static bool allows(const emd__request *request, emd_reuse_rule rule) { return request->rules & 1U << rule; }

/* The latest tick of a stream whose frees the request may have. */
static uint64_t horizon(const emd__request *request, emd__stream *other) {
  if (other == request->stream || allows(request, EMD_REUSE_WAITING)) return UINT64_MAX;
  return emd__max(allows(request, EMD_REUSE_ORDERED) ? emd__latest_tick_before(other, request->stream) : 0,
                  allows(request, EMD_REUSE_FINISHED) ? other->completed : 0);
}

static bool is_usable(const emd__request *request, const emd__extent *extent) {
  if (!extent || extent->state == EMD__USED) return false;
  return extent->state != EMD__PENDING || extent->freed.tick <= horizon(request, extent->freed.stream);
}

/* ---- One extent ---- */

/* Merging waits until it is needed, since it hides the earlier free from other streams and from the host. */
static emd__extent *fit_in_own(emd__bin *own, uint64_t bytes) {
  emd__extent *const found = emd__extents_fit(own->extents, bytes, UINT64_MAX);
  return found || !emd__bin_merge(own) ? found : emd__extents_fit(own->extents, bytes, UINT64_MAX);
}

/* A bin that has nothing goes to the back, so that later requests look at others. */
static emd__extent *fit_in_bins(emd__heap *heap, const emd__request *request, uint64_t count) {
  while (count--) {
    emd__bin *const bin = EMD__OWNER(heap->bins.next, emd__bin, in_heap);
    emd__extent *const found = emd__extents_fit(bin->extents, request->bytes, horizon(request, bin->stream));
    if (found) return found;
    emd__link_remove(&bin->in_heap);
    emd__list_append(&heap->bins, &bin->in_heap);
  }
  return NULL;
}

/* ---- Runs of extents ---- */

static uint64_t vacant_bytes_of(const emd__extent *extent) { return extent->state == EMD__VACANT ? extent->bytes : 0; }

/* Improves `best` by the runs among `count` extents from `first` upwards. */
static void sweep(const emd__request *request, emd__extent *first, uint64_t count, emd__fit *best) {
  uint64_t vacant_in_run = 0;
  for (emd__extent *last = first; last && count--; last = last->higher) {
    if (!is_usable(request, last)) {
      first = last->higher;
      vacant_in_run = 0;
      continue;
    }
    vacant_in_run += vacant_bytes_of(last);
    for (; first != last->higher && emd__extent_end(last) - first->start >= request->bytes; first = first->higher) {
      const emd_addr end = emd__round_up(first->start + request->bytes, EMD__CHUNK);
      const uint64_t vacant = vacant_in_run - (last->state == EMD__VACANT ? emd__extent_end(last) - end : 0);
      if (!best->first || vacant < best->vacant_bytes) *best = (emd__fit){.first = first, .vacant_bytes = vacant};
      vacant_in_run -= vacant_bytes_of(first);
    }
  }
}

static void sweep_around(const emd__request *request, emd__extent *seed, emd__fit *best) {
  if (!seed) return;
  uint64_t below = 0;
  for (; below < QUICK_NEIGHBOURS && is_usable(request, seed->lower); below++) seed = seed->lower;
  sweep(request, seed, below + QUICK_NEIGHBOURS, best);
}

static emd__fit count_idle(emd__fit fit, uint64_t bytes) {
  const emd_addr end = fit.first ? fit.first->start + bytes : 0;
  for (const emd__extent *extent = fit.first; extent && extent->start < end; extent = extent->higher)
    if (extent->state == EMD__SETTLED) fit.idle_bytes += emd__idle_bytes_below(extent, end);
  return fit;
}

emd__fit emd__fit_quickly(emd__heap *heap, const emd__request *request) {
  emd__bin *const own = emd__bin_find(heap, request->stream);
  emd__fit best = {.first = own ? fit_in_own(own, request->bytes) : NULL};
  if (!best.first) best.first = emd__extents_fit(heap->settled, request->bytes, 0);
  if (!best.first) best.first = fit_in_bins(heap, request, emd__min(heap->bin_count, QUICK_BINS));
  if (!best.first) {
    sweep_around(request, own ? emd__extents_largest(own->extents) : NULL, &best);
    sweep_around(request, emd__extents_largest(heap->settled), &best);
    if (heap->bin_count) sweep_around(request, EMD__OWNER(heap->bins.next, emd__bin, in_heap)->extents, &best);
    sweep_around(request, emd__extents_fit(heap->vacant, request->bytes, 0), &best);
  }
  return count_idle(best, request->bytes);
}

emd__fit emd__fit_thoroughly(emd__heap *heap, const emd__request *request) {
  emd__fit best = {.first = fit_in_bins(heap, request, heap->bin_count)};
  if (best.first) return best;
  for (emd__segment *segment = heap->segments; segment; segment = segment->next)
    sweep(request, segment->lowest, UINT64_MAX, &best);
  return count_idle(best, request->bytes);
}
