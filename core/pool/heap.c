#include "pool/heap.h"

#include <stdlib.h>

#include "base/bits.h"
#include "exec/stream.h"
#include "memory/capacity.h"

/* ---- Cutting and joining extents that are in no set ---- */

/* Carving and vacating each cut twice at most. */
static emd__extent *spares[2];
static size_t spare_count;

enum { MAX_SPARES = sizeof spares / sizeof *spares };

bool emd__heap_prepare(void) {
  for (; spare_count < MAX_SPARES; spare_count++) {
    spares[spare_count] = malloc(sizeof(emd__extent));
    if (!spares[spare_count]) return false;
  }
  return true;
}

static emd__extent *take_spare(emd__segment *segment, emd_addr start, uint64_t bytes) {
  emd__extent *const extent = spares[--spare_count];
  *extent = (emd__extent){.start = start, .bytes = bytes, .segment = segment};
  emd__link_init(&extent->link);
  return extent;
}

/* Returns the first `bytes`, as a new extent unless that is all. */
static emd__extent *cut_front(emd__extent *extent, uint64_t bytes) {
  if (bytes == extent->bytes) return extent;
  emd__extent *const front = take_spare(extent->segment, extent->start, bytes);
  front->lower = extent->lower;
  front->higher = extent;
  *(extent->lower ? &extent->lower->higher : &extent->segment->lowest) = front;
  extent->lower = front;
  extent->start += bytes;
  extent->bytes -= bytes;
  return front;
}

static void absorb(emd__extent *extent, emd__extent *neighbour) {
  extent->start = emd__min(extent->start, neighbour->start);
  extent->bytes += neighbour->bytes;
  *(neighbour->lower ? &neighbour->lower->higher : &neighbour->segment->lowest) = neighbour->higher;
  if (neighbour->higher) neighbour->higher->lower = neighbour->lower;
  if (spare_count < MAX_SPARES)
    spares[spare_count++] = neighbour;
  else
    free(neighbour);
}

/* ---- Bins ---- */

emd__bin *emd__bin_find(const emd__heap *heap, const emd__stream *stream) {
  return (emd__bin *)emd__ranges_at(stream->pool_bins, (uintptr_t)heap);
}

static emd__bin *open_bin(emd__heap *heap, emd__stream *stream) {
  emd__bin *const bin = malloc(sizeof *bin);
  if (!bin) return NULL;
  *bin = (emd__bin){.in_stream = {.start = (uintptr_t)heap, .bytes = 1}, .heap = heap, .stream = stream};
  emd__link_init(&bin->order);
  emd__link_init(&bin->in_orphans);
  emd__ranges_insert(&stream->pool_bins, &bin->in_stream);
  emd__list_append(&heap->bins, &bin->in_heap);
  heap->bin_count++;
  return bin;
}

static void close_bin(emd__bin *bin) {
  emd__ranges_remove(&bin->stream->pool_bins, &bin->in_stream);
  emd__link_remove(&bin->in_heap);
  emd__link_remove(&bin->in_orphans);
  bin->heap->bin_count--;
  free(bin);
}

/* ---- Sets ---- */

uint64_t emd__idle_bytes_below(const emd__extent *extent, emd_addr limit) {
  const emd_addr start = emd__round_up(extent->start, EMD__CHUNK);
  const emd_addr end = emd__min(emd__round_down(emd__extent_end(extent), EMD__CHUNK), emd__round_up(limit, EMD__CHUNK));
  return start < end ? end - start : 0;
}

static emd__extent **set_of(emd__heap *heap, const emd__extent *extent) {
  if (extent->state == EMD__PENDING) return &extent->bin->extents;
  return extent->state == EMD__SETTLED ? &heap->settled : &heap->vacant;
}

static void insert(emd__heap *heap, emd__extent *extent) {
  emd__extents_insert(set_of(heap, extent), extent);
  const uint64_t idle = extent->state == EMD__SETTLED ? emd__idle_bytes_below(extent, emd__extent_end(extent)) : 0;
  if (idle) emd__list_append(&heap->idle, &extent->link);
  heap->idle_bytes += idle;
}

/* A pending extent keeps its place in the bin's order. */
static void withdraw(emd__heap *heap, emd__extent *extent) {
  emd__extents_remove(set_of(heap, extent), extent);
  if (extent->state != EMD__SETTLED) return;
  emd__link_remove(&extent->link);
  heap->idle_bytes -= emd__idle_bytes_below(extent, emd__extent_end(extent));
}

/* Takes the first `bytes` of a free extent into use. */
static emd__extent *take_front(emd__heap *heap, emd__extent *extent, uint64_t bytes) {
  withdraw(heap, extent);
  emd__extent *const front = cut_front(extent, bytes);
  if (front != extent) {
    insert(heap, extent);
  } else if (extent->state == EMD__PENDING) {
    emd__link_remove(&extent->link);
    if (emd__link_is_alone(&extent->bin->order)) close_bin(extent->bin);
    extent->bin = NULL;
    emd__point_release(&extent->freed);
  }
  front->state = EMD__USED;
  return front;
}

static void put(emd__heap *heap, emd__extent *extent, emd__extent_state state) {
  emd__extent *const neighbours[] = {extent->lower, extent->higher};
  for (size_t i = 0; i < 2; i++)
    if (neighbours[i] && neighbours[i]->state == state)
      absorb(extent, take_front(heap, neighbours[i], neighbours[i]->bytes));
  extent->state = state;
  insert(heap, extent);
}

/* ---- The heap ---- */

void emd__heap_init(emd__heap *heap) {
  *heap = (emd__heap){0};
  emd__link_init(&heap->bins);
  emd__link_init(&heap->idle);
}

void emd__heap_clear(emd__heap *heap) {
  for (emd__segment *segment = heap->segments, *next; segment; segment = next) {
    next = segment->next;
    for (emd__extent *extent = segment->lowest, *higher; extent; extent = higher) {
      higher = extent->higher;
      free(extent);
    }
    emd__stretch_close(&segment->stretch);
    free(segment);
  }
}

void emd__heap_add(emd__heap *heap, emd__segment *segment, uint64_t bytes) {
  segment->next = heap->segments;
  heap->segments = segment;
  segment->lowest = take_spare(segment, segment->stretch.addresses.start, bytes);
  put(heap, segment->lowest, EMD__VACANT);
}

/* Takes whole chunks, and settles what is left of the last. */
static emd__extent *take_vacancy(emd__heap *heap, emd__extent *vacancy, uint64_t bytes, bool is_large) {
  emd__extent *const chunks = take_front(heap, vacancy, emd__round_up(bytes, EMD__CHUNK));
  emd__stretch_occupy(&chunks->segment->stretch, chunks->start, chunks->bytes, is_large);
  emd__extent *const front = cut_front(chunks, bytes);
  if (front != chunks) put(heap, chunks, EMD__SETTLED);
  return front;
}

emd__extent *emd__heap_carve(emd__heap *heap, emd__extent *first, uint64_t bytes) {
  emd__extent *used = NULL;
  for (uint64_t left = bytes; left; left = bytes - used->bytes) {
    emd__extent *const next = used ? used->higher : first;
    const uint64_t part = emd__min(left, next->bytes);
    emd__extent *const taken = next->state == EMD__VACANT ? take_vacancy(heap, next, part, bytes > EMD__SMALL_BYTES)
                                                          : take_front(heap, next, part);
    if (used)
      absorb(used, taken);
    else
      used = taken;
  }
  return used;
}

void emd__heap_settle(emd__heap *heap, emd__extent *extent) { put(heap, extent, EMD__SETTLED); }

bool emd__heap_defer(emd__heap *heap, emd__extent *extent, const emd__point *after) {
  emd__bin *bin = emd__bin_find(heap, after->stream);
  if (!bin) bin = open_bin(heap, after->stream);
  if (!bin) return false;
  extent->state = EMD__PENDING;
  extent->bin = bin;
  extent->freed = emd__point_retain(after);
  emd__list_append(&bin->order, &extent->link);
  insert(heap, extent);
  return true;
}

/* Vacates the extent's highest chunks. */
static uint64_t vacate_in(emd__heap *heap, emd__extent *extent, uint64_t most) {
  const uint64_t bytes = emd__min(most, emd__idle_bytes_below(extent, emd__extent_end(extent)));
  const emd_addr start = emd__round_down(emd__extent_end(extent), EMD__CHUNK) - bytes;
  emd__extent *const below = extent->start < start ? take_front(heap, extent, start - extent->start) : NULL;
  emd__stretch_vacate(&extent->segment->stretch, start, bytes);
  put(heap, take_front(heap, extent, bytes), EMD__VACANT);
  if (below) put(heap, below, EMD__SETTLED);
  return bytes;
}

uint64_t emd__heap_vacate(emd__heap *heap, uint64_t bytes) {
  uint64_t done = 0;
  while (done < bytes && heap->idle_bytes && emd__heap_prepare())
    done += vacate_in(heap, EMD__OWNER(heap->idle.previous, emd__extent, link), bytes - done);
  return done;
}

/* The extent takes in a neighbour that was freed before it on the same stream. */
static bool absorb_older(emd__extent *extent, emd__extent *neighbour) {
  emd__bin *const bin = extent->bin;
  if (!neighbour || neighbour->bin != bin || neighbour->freed.tick > extent->freed.tick) return false;
  withdraw(bin->heap, extent);
  absorb(extent, take_front(bin->heap, neighbour, neighbour->bytes));
  insert(bin->heap, extent);
  return true;
}

bool emd__bin_merge(emd__bin *bin) {
  const uint64_t merged_tick = bin->merged_tick;
  bool has_merged = false;
  for (emd__link *link = bin->order.previous; link != &bin->order; link = link->previous) {
    emd__extent *const extent = EMD__OWNER(link, emd__extent, link);
    if (extent->freed.tick <= merged_tick) break;
    bin->merged_tick = emd__max(bin->merged_tick, extent->freed.tick);
    while (absorb_older(extent, extent->lower) || absorb_older(extent, extent->higher)) has_merged = true;
  }
  return has_merged;
}

void emd__bin_settle(emd__bin *bin) {
  emd__heap *const heap = bin->heap;
  const uint64_t seen = bin->stream->seen_by_host;
  EMD__EACH (emd__extent, extent, &bin->order, link) {
    if (extent->freed.tick > seen) return;
    put(heap, take_front(heap, extent, extent->bytes), EMD__SETTLED);
  }
}
