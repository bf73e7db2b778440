/* Every x86-64 and AArch64 processor has vectors of this size: SSE2 and NEON. */
#include "cache/loops.h"

typedef int32_t ways __attribute__((vector_size(16)));

/* SSE2 can shift zeros in, but cannot shift across two vectors. */
static inline ways shift_in(ways before, ways value) {
  const ways zero = {0};
  return __builtin_shufflevector(before, zero, 3, 4, 5, 6) | __builtin_shufflevector(zero, value, 3, 4, 5, 6);
}

static inline uint32_t or_lanes(ways value) {
  value |= __builtin_shufflevector(value, value, 2, 3, 0, 1);
  return (uint32_t)(value[0] | value[1]);
}

#include "cache/narrow.h"

#include "cache/body_coalesce.h"
#include "cache/body_sets.h"

const emd__l2_loops emd__l2_portable_loops = {request, sweep, apply};
