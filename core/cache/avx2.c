#include "cache/loops.h"

#if defined(__x86_64__)
typedef int32_t ways __attribute__((vector_size(32)));

static inline ways shift_in(ways before, ways value) {
  return __builtin_shufflevector(before, value, 7, 8, 9, 10, 11, 12, 13, 14);
}

static inline uint32_t or_lanes(ways value) {
  value |= __builtin_shufflevector(value, value, 4, 5, 6, 7, 0, 1, 2, 3);
  value |= __builtin_shufflevector(value, value, 2, 3, 0, 1, 6, 7, 4, 5);
  return (uint32_t)(value[0] | value[1]);
}

#include "cache/narrow.h"

#include "cache/body_coalesce.h"
#include "cache/body_sets.h"

const emd__l2_loops emd__l2_avx2_loops = {request, sweep, apply};
#endif
