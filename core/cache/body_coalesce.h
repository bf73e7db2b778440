/* From the addresses of a warp's lanes to lookups: one per line, in the order of the lanes that first reach them.
 * Compiled once for each instruction set, whose file first defines any_equal. The loops over lanes are written for the
 * vectoriser. */
#pragma once

#include <string.h>

#include "cache/body_locate.h"

enum { LANES = EMD__WARP_THREADS, BLOCK_THREADS = 256 };

static inline uint32_t line_hash(touch value) { return (uint32_t)line_of(value) * GOLDEN_RATIO; }

/* Compares short hashes, so about one warp in a hundred is suspected wrongly. */
static inline bool may_share_lines(const touch touches[LANES]) {
  uint16_t hashes[LANES];
  for (int lane = 0; lane < LANES; lane++) hashes[lane] = line_hash(touches[lane]) >> 16;
  return any_equal(hashes);
}

/* Joins the touches of each line, in place, and returns how many are left. Whether a line is new is as good as random,
 * so nothing branches on it. */
static uint32_t merge(touch *touches, uint32_t lanes) {
  enum { SLOT_BITS = 9 };
  uint8_t places[1 << SLOT_BITS] = {0}; /* a hash table of positions in `joined`, whose position 0 stays empty */
  touch joined[1 + LANES];
  uint32_t count = 0;
  joined[0] = 0;
  for (uint32_t lane = 0; lane < lanes;) {
    touch next = touches[lane++];
    while (lane < lanes && line_of(touches[lane] ^ next) == 0) next |= touches[lane++];
    uint32_t slot = line_hash(next) >> (32 - SLOT_BITS);
    while (line_of(joined[places[slot]] ^ next) * places[slot] != 0) slot = (slot + 1) % sizeof places;
    const uint32_t place = places[slot], is_new = place == 0;
    count += is_new;
    places[slot] = (uint8_t)(place + is_new * count);
    touches[places[slot] - 1] = joined[places[slot]] = joined[place] | next;
  }
  return count;
}

static inline uint32_t coalesce(const emd__l2_geometry *geometry, const uint64_t *restrict addresses, uint32_t lanes,
                                touch flags, touch *restrict out) {
  const uint32_t line_shift = __builtin_ctz(geometry->line_bytes), sector_shift = __builtin_ctz(geometry->sector_bytes);
  const uint32_t in_line = geometry->line_bytes - 1;
  for (uint32_t lane = 0; lane < lanes; lane++) {
    const uint32_t sector = ((uint32_t)addresses[lane] & in_line) >> sector_shift;
    out[lane] = addresses[lane] >> line_shift << TOUCH_LINE_SHIFT | flags | 1U << sector;
  }
  return lanes == LANES && !may_share_lines(out) ? lanes : merge(out, lanes);
}

/* The pieces of an aligned access lie in one sector, so each makes the same touches as the first. */
static inline size_t repeat_pieces(const emd__l2_sets *cache, uint32_t bytes, touch *touches, size_t count) {
  const uint32_t pieces = emd__l2_pieces(cache, bytes);
  for (uint32_t piece = 1; piece < pieces; piece++) memcpy(touches + piece * count, touches, count * sizeof *touches);
  return pieces * count;
}

static size_t request(const emd__l2_sets *cache, uint64_t block, bool is_store, uint32_t bytes,
                      const uint64_t *addresses, uint32_t lanes, emd__lookup *out) {
  const size_t count = coalesce(&cache->geometry, addresses, lanes, flags_of(block, is_store), out);
  locate(cache, out, count);
  return repeat_pieces(cache, bytes, out, count);
}

/* ---- Sweeps ---- */

static inline uint64_t row_address(const emd__l2_pattern *pattern, uint64_t row) {
  if (pattern->index)
    row = pattern->index_bytes == 4 ? ((const uint32_t *)pattern->index)[row] : ((const uint64_t *)pattern->index)[row];
  return pattern->base + row * pattern->row_stride;
}

/* The address of the next thread. Then moves past `threads`, which must not go beyond the row. */
static inline uint64_t take_run(emd__l2_cursor *at, uint32_t threads) {
  const uint64_t address = row_address(&at->pattern, at->row) + at->column * at->pattern.column_stride;
  at->column += threads;
  if (at->column == at->pattern.row_length) {
    at->column = 0;
    at->row++;
  }
  return address;
}

static inline void space_evenly(uint64_t start, uint64_t stride, uint64_t out[LANES]) {
  for (uint32_t lane = 0; lane < LANES; lane++) out[lane] = start + lane * stride;
}

static inline const emd__l2_shape *shape_at(const emd__l2_geometry *geometry, emd__l2_cursor *at, uint32_t offset) {
  emd__l2_shape *shape = &at->shapes[offset / LANES % EMD__L2_SHAPES];
  if (shape->count && shape->offset == offset) return shape;
  uint64_t addresses[LANES];
  space_evenly(offset, at->pattern.column_stride, addresses);
  shape->offset = offset;
  shape->count = coalesce(geometry, addresses, LANES, 0, shape->touches);
  return shape;
}

/* A full warp that stays in one row. */
static inline uint32_t even_warp(const emd__l2_geometry *geometry, emd__l2_cursor *at, touch flags,
                                 touch *restrict out) {
  enum { AT_ONCE = 8 };
  const uint64_t start = take_run(at, LANES);
  const emd__l2_shape *shape = shape_at(geometry, at, start & (geometry->line_bytes - 1));
  const touch origin = start >> __builtin_ctz(geometry->line_bytes) << TOUCH_LINE_SHIFT | flags;
  for (size_t done = 0; done < shape->count; done += AT_ONCE) {
    __builtin_prefetch(out + EMD__LOOKUPS_AHEAD + done, 1);
    for (size_t i = 0; i < AT_ONCE; i++) out[done + i] = shape->touches[done + i] + origin;
  }
  return shape->count;
}

static inline uint32_t uneven_warp(const emd__l2_geometry *geometry, emd__l2_cursor *at, uint32_t lanes, touch flags,
                                   touch *restrict out) {
  const emd__l2_pattern pattern = at->pattern;
  uint64_t addresses[2 * LANES];
  for (int i = 0; i < LANES; i += 8) __builtin_prefetch(out + EMD__LOOKUPS_AHEAD + i, 1);
  if (pattern.row_length == 1) {
    for (uint32_t lane = 0; lane < lanes; lane++) addresses[lane] = row_address(&pattern, at->row + lane);
    at->row += lanes;
  } else {
    for (uint32_t lane = 0, run; lane < lanes; lane += run) {
      run = (uint32_t)emd__min(lanes - lane, pattern.row_length - at->column);
      space_evenly(take_run(at, run), pattern.column_stride, addresses + lane);
    }
  }
  return coalesce(geometry, addresses, lanes, flags, out);
}

static size_t sweep(const emd__l2_sets *cache, emd__l2_cursor *cursors, uint32_t cursor_count, uint64_t first_thread,
                    uint64_t end_thread, emd__lookup *out) {
  const emd__l2_geometry geometry = cache->geometry;
  for (emd__l2_cursor *at = cursors; at < cursors + cursor_count; at++) {
    at->row = first_thread / at->pattern.row_length;
    at->column = first_thread % at->pattern.row_length;
  }
  size_t count = 0;
  for (uint64_t thread = first_thread; thread < end_thread; thread += LANES) {
    const uint32_t lanes = (uint32_t)emd__min(end_thread - thread, LANES);
    for (emd__l2_cursor *at = cursors; at < cursors + cursor_count; at++) {
      const touch flags = flags_of(thread / BLOCK_THREADS, at->pattern.is_store);
      const uint32_t made = lanes == LANES && at->pattern.row_length - at->column >= LANES
                                ? even_warp(&geometry, at, flags, out + count)
                                : uneven_warp(&geometry, at, lanes, flags, out + count);
      count += repeat_pieces(cache, at->pattern.bytes, out + count, made);
    }
  }
  locate(cache, out, count);
  return count;
}
