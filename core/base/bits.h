/* Small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t emd__min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t emd__max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline bool emd__is_power_of_two(uint64_t value) { return value && !(value & (value - 1)); }

/* `unit` is a power of two. */
static inline uint64_t emd__round_down(uint64_t value, uint64_t unit) { return value & ~(unit - 1); }
static inline uint64_t emd__round_up(uint64_t value, uint64_t unit) { return emd__round_down(value + unit - 1, unit); }

/* SplitMix64's output function: every bit of the result depends on every bit of `x`. */
static inline uint64_t emd__scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ (x >> 27)) * UINT64_C(0x94D049BB133111EB);
  return x ^ (x >> 31);
}
