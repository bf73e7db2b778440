#include "kernels/bulk.h"
#include "kernels/plan.h"
#include "test_builtin.h"

static uint64_t seed = 3;

/* Case 0 goes around the caches, case 1 is shared among threads, and the rest are small. */
static uint64_t size_for(int i) {
  return random_count(&seed) + (i == 0   ? emd__streaming_bytes() + KIB
                                : i == 1 ? 2 * emd__cpu_get_caches().core_bytes
                                         : 0);
}

static unsigned char *random_bytes(uint64_t bytes) {
  unsigned char *data = aligned_alloc(128, (bytes | 127) + 1);
  randomize(&seed, data, bytes);
  return data;
}

static void check_move(uint64_t to, uint64_t from, uint64_t bytes) {
  const uint64_t total = (to > from ? to : from) + bytes + GUARD_BYTES;
  unsigned char *before = random_bytes(total), *got = malloc(total), *wanted = malloc(total);
  memcpy(wanted, before, total);
  memcpy(wanted + to, before + from, bytes);
  FOR_EACH_VARIANT {
    memcpy(got, before, total);
    emd__bulk_move(got + to, got + from, bytes);
    assert_same_bytes(got, wanted, total);
  }
  free(before);
  free(got);
  free(wanted);
}

TEST(a_move_changes_exactly_its_bytes) {
  for (int i = 0; i < 50; i++) {
    const uint64_t bytes = size_for(i);
    check_move(GUARD_BYTES + random_below(&seed, 64), bytes + 300 + random_below(&seed, 64), bytes);
  }
}

TEST(overlapping_moves_act_as_memmove) {
  for (int i = 1; i < 20; i++) {
    const uint64_t bytes = size_for(i) + 1, shifts[] = {0, 1, bytes / 2, bytes - 1, bytes};
    for (size_t k = 0; k < COUNT_OF(shifts); k++) {
      check_move(shifts[k], 0, bytes);
      check_move(0, shifts[k], bytes);
    }
  }
}

TEST(a_fill_repeats_its_pattern_over_exactly_its_bytes) {
  for (int i = 0; i < 200; i++) {
    const uint32_t period = UINT32_C(1) << (i + 4) % 8;
    const uint64_t bytes = size_for(i) / period * period, start = (1 + random_below(&seed, 130)) * period;
    const uint64_t total = start + bytes + GUARD_BYTES;
    unsigned char *pattern = random_bytes(period), *got = random_bytes(total), *wanted = malloc(total);
    memset(wanted, GUARD, total);
    for (uint64_t at = 0; at < bytes; at += period) memcpy(wanted + start + at, pattern, period);
    FOR_EACH_VARIANT {
      memset(got, GUARD, total);
      emd__bulk_fill(got + start, bytes, pattern, period);
      assert_same_bytes(got, wanted, total);
    }
    free(pattern);
    free(got);
    free(wanted);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_move_changes_exactly_its_bytes),
      cmocka_unit_test(overlapping_moves_act_as_memmove),
      cmocka_unit_test(a_fill_repeats_its_pattern_over_exactly_its_bytes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
