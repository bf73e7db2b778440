/* An ordered set of disjoint, non-empty address ranges. Nodes are embedded in their owners, and a set is its root. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct emd__range {
  uint64_t start, bytes;
  struct emd__range *left, *right;
  uint64_t priority;
} emd__range;

static inline uint64_t emd__range_end(const emd__range *range) { return range->start + range->bytes; }

void emd__ranges_insert(emd__range **set, emd__range *range);
void emd__ranges_remove(emd__range **set, const emd__range *range);

/* The first range that ends after `address`, and the last that does not. NULL if there is none. */
emd__range *emd__ranges_from(emd__range *set, uint64_t address);
emd__range *emd__ranges_before(emd__range *set, uint64_t address);

/* The first range that has any of [start, end), or NULL. */
static inline emd__range *emd__ranges_overlap(emd__range *set, uint64_t start, uint64_t end) {
  emd__range *const range = start < end ? emd__ranges_from(set, start) : NULL;
  return range && range->start < end ? range : NULL;
}

static inline emd__range *emd__ranges_at(emd__range *set, uint64_t address) {
  return emd__ranges_overlap(set, address, address + 1);
}
