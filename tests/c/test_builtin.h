/* What the tests of the built-in kernels and of bulk moves share. */
#pragma once

#include "support.h"

enum { GUARD_BYTES = 160, GUARD = 0xA5 };

/* Steps `*variant`, from 0, through each instruction set that this processor has, with one thread and with three.
 * Returns false after the last, with the defaults back in force. */
static inline bool next_variant(unsigned *variant) {
  static const char *const sets[] = {"portable", "neon", "avx2", "avx512"};
  while (*variant < 2 * COUNT_OF(sets)) {
    const unsigned chosen = (*variant)++;
    OK(emd_setting_set("threads", chosen % 2 ? "3" : "1"));
    if (emd_setting_set("isa", sets[chosen / 2]) == EMD_OK) return true;
  }
  OK(emd_setting_set("threads", "auto"));
  OK(emd_setting_set("isa", "auto"));
  return false;
}

#define FOR_EACH_VARIANT for (unsigned variant = 0; next_variant(&variant);)

static inline uint64_t size_of(emd_type type) {
  emd_type_info info = {.struct_size = sizeof info};
  OK(emd_type_get_info(type, &info));
  return info.bytes;
}

static inline void randomize(uint64_t *seed, unsigned char *data, uint64_t bytes) {
  for (uint64_t at = 0; at < bytes; at += 8) {
    const uint64_t word = next_random(seed);
    memcpy(data + at, &word, bytes - at < 8 ? bytes - at : 8);
  }
}

/* cmocka's own comparison is slow, and prints every byte that differs. */
static inline void assert_same_bytes(const void *got, const void *wanted, uint64_t bytes) {
  if (bytes == 0 || memcmp(got, wanted, bytes) == 0) return;
  const unsigned char *a = got, *b = wanted;
  uint64_t at = 0;
  while (a[at] == b[at]) at++;
  char isa[16];
  OK(emd_setting_get("isa", isa, sizeof isa));
  fail_msg("%s: byte %ju of %ju is 0x%02x, not 0x%02x", isa, (uintmax_t)at, (uintmax_t)bytes, a[at], b[at]);
}

/* Pinned memory, so that a test sees the bytes directly, with guard bytes on both sides. */
typedef struct buffer {
  emd_addr allocation, address;
  unsigned char *data;
  uint64_t bytes;
} buffer;

static inline buffer open_buffer(rig r, uint64_t bytes, uint64_t offset) {
  buffer b = {.bytes = bytes};
  const uint64_t total = offset + bytes + UINT64_C(2) * GUARD_BYTES;
  OK(emd_alloc_pinned(r.device, total, &b.allocation));
  memset((void *)b.allocation, GUARD, total);
  b.address = b.allocation + GUARD_BYTES + offset;
  b.data = (unsigned char *)b.address;
  return b;
}

static inline buffer random_buffer(rig r, uint64_t *seed, uint64_t count, uint64_t element_bytes) {
  const buffer b = open_buffer(r, count * element_bytes, random_below(seed, 67) * element_bytes);
  randomize(seed, b.data, b.bytes);
  return b;
}

static inline void close_buffer(rig r, buffer b) {
  for (int i = 0; i < GUARD_BYTES; i++) assert_true(b.data[-1 - i] == GUARD && b.data[b.bytes + i] == GUARD);
  OK(emd_free(r.device, b.allocation));
}

/* Waits, compares, and spoils the output for the next launch. */
static inline void assert_output(rig r, buffer dst, const void *wanted) {
  OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  assert_same_bytes(dst.data, wanted, dst.bytes);
  memset(dst.data, GUARD, dst.bytes);
}

/* Mostly short, where the ends of the loops matter. */
static inline uint64_t random_count(uint64_t *seed) {
  return random_below(seed, UINT64_C(4) << random_below(seed, 11));
}
