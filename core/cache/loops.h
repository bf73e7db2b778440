/* The model's inner loops, which body_coalesce.h and body_sets.h define once for each instruction set. */
#pragma once

#include "cache/sets.h"
#include "kernels/loops.h"

/* A list of lookups was last used by another core, so it is fetched this far ahead. */
enum { EMD__LOOKUPS_AHEAD = 512 };

/* The touches of evenly spaced lanes, which depend only on where in its line the first lane is. */
typedef struct emd__l2_shape {
  uint32_t offset; /* of the first lane in line 0 */
  uint32_t count;  /* 0 until it is known */
  uint64_t touches[EMD__WARP_THREADS];
} emd__l2_shape;

/* The warps of a row start a multiple of 32 bytes apart, so this many cover lines of 512 bytes. */
enum { EMD__L2_SHAPES = 16 };

/* A pattern, and the place in it of the next warp's first thread. */
typedef struct emd__l2_cursor {
  emd__l2_pattern pattern;
  uint64_t row, column;
  emd__l2_shape shapes[EMD__L2_SHAPES];
} emd__l2_cursor;

typedef struct emd__l2_loops {
  /* Both return how many lookups they made. `out` has room for one per lane and piece, taking all warps as full. */
  size_t (*request)(const emd__l2_sets *cache, uint64_t block, bool is_store, uint32_t bytes, const uint64_t *addresses,
                    uint32_t lanes, emd__lookup *out);
  size_t (*sweep)(const emd__l2_sets *cache, emd__l2_cursor *cursors, uint32_t cursor_count, uint64_t first_thread,
                  uint64_t end_thread, emd__lookup *out);

  /* Runs the lookups that have `bits` under `mask` through the sets. */
  emd__l2_counts (*apply)(const emd__l2_sets *cache, const emd__lookups *lists, size_t list_count, emd__lookup mask,
                          emd__lookup bits);
} emd__l2_loops;

extern const emd__l2_loops emd__l2_avx512_loops, emd__l2_avx2_loops, emd__l2_portable_loops;

/* How many instructions an access of `bytes` takes. */
static inline uint32_t emd__l2_pieces(const emd__l2_sets *cache, uint32_t bytes) {
  return bytes == 32 ? bytes / cache->geometry.piece_bytes : 1;
}
