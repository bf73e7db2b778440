/* The inner loops of the built-in kernels, which body.h defines once for each instruction set. They see host memory
 * only, start no threads, and neither take nor need the core's lock. */
#pragma once

#include "base/bits.h"
#include "emdev.h"

/* What a kernel computes: `count` items of `item_bytes` each. An item is an element, or one of gather's rows. */
typedef struct emd__work {
  unsigned char *dst;
  const unsigned char *src;
  uint64_t count;
  uint64_t item_bytes;
  uint64_t src_step; /* bytes from one item of src to the next */

  emd_type dst_type, src_type; /* convert and sum */

  const void *index; /* gather */
  uint32_t index_bytes;
  uint64_t index_limit; /* taken as unsigned, every good index is below this */
  uint64_t rows_ahead;  /* how far ahead to prefetch, or 0 */
} emd__work;

typedef struct emd__bad_index {
  uint64_t position; /* EMD__NO_POSITION if all is well */
  uint64_t bits;     /* as loaded, not sign-extended */
} emd__bad_index;

#define EMD__NO_POSITION UINT64_MAX
#define EMD__ALL_GOOD ((emd__bad_index){.position = EMD__NO_POSITION})

/* Writes items [first, first + count) to `out`, stopping at a bad index. */
typedef emd__bad_index emd__loop(const emd__work *work, unsigned char *out, uint64_t first, uint64_t count);

typedef union emd__total {
  uint64_t integer;
  double real;
} emd__total;

typedef struct emd__loops {
  /* Streaming stores go around the caches. Other threads may not see them until `fence`. */
  void (*stream)(unsigned char *dst, const unsigned char *src, uint64_t bytes);
  void (*fence)(void);

  /* `pattern` holds EMD_MAX_PATTERN_BYTES, of which both `bytes` and the address are multiples. */
  void (*fill)(unsigned char *dst, uint64_t bytes, const unsigned char *pattern, bool streaming);

  emd__loop *strided, *gather, *convert;
  emd__total (*sum)(const emd__work *work, uint64_t first, uint64_t count);
} emd__loops;

extern const emd__loops emd__avx512_loops, emd__avx2_loops, emd__neon_loops, emd__portable_loops;

/* Those of the "isa" setting. */
const emd__loops *emd__current_loops(void);

static inline bool emd__is_real(emd_type type) {
  return type == EMD_TYPE_FLOAT || type == EMD_TYPE_HALF || type == EMD_TYPE_BFLOAT16;
}

/* Exactly one load, so that the value checked is the value used even if another thread is writing it. */
static inline uint64_t emd__load_index(const void *index, uint64_t position, uint32_t index_bytes) {
  return index_bytes == 4 ? __atomic_load_n((const uint32_t *)index + position, __ATOMIC_RELAXED)
                          : __atomic_load_n((const uint64_t *)index + position, __ATOMIC_RELAXED);
}
