/* copy, strided and gather. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "kernels/plan.h"
#include "test_builtin.h"

static const emd_type index_types[] = {EMD_TYPE_INT,   EMD_TYPE_UINT,     EMD_TYPE_LONG,
                                       EMD_TYPE_ULONG, EMD_TYPE_LONGLONG, EMD_TYPE_ULONGLONG};

static rig r;
static uint64_t seed = 1;

static void set_index(buffer index, emd_type type, uint64_t position, uint64_t value) {
  const uint64_t bytes = type <= EMD_TYPE_UINT ? 4 : 8;
  memcpy(index.data + position * bytes, &value, bytes);
}

static void check_strided(emd_type type, uint64_t count, uint64_t stride) {
  const uint64_t bytes = size_of(type), src_count = count ? (count - 1) * stride + 1 : 0;
  const buffer src = random_buffer(r, &seed, src_count, bytes), dst = random_buffer(r, &seed, count, bytes);
  unsigned char *wanted = malloc(dst.bytes + 1);
  for (uint64_t i = 0; i < count; i++) memcpy(wanted + i * bytes, src.data + i * stride * bytes, bytes);
  FOR_EACH_VARIANT {
    OK(emd_launch_strided(r.stream, type, dst.address, count, src.address, src_count, stride));
    assert_output(r, dst, wanted);
    if (stride != 1) continue;
    OK(emd_launch_copy(r.stream, type, dst.address, src.address, count));
    assert_output(r, dst, wanted);
  }
  free(wanted);
  close_buffer(r, src);
  close_buffer(r, dst);
}

static void check_gather(emd_type type, emd_type index_type, uint64_t rows, uint64_t row_length, uint64_t count) {
  const uint64_t bytes = size_of(type), row_bytes = row_length * bytes;
  const buffer table = random_buffer(r, &seed, rows * row_length, bytes);
  const buffer dst = random_buffer(r, &seed, count * row_length, bytes);
  const buffer index = random_buffer(r, &seed, count, size_of(index_type));
  unsigned char *wanted = malloc(dst.bytes + 1);
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t row = random_below(&seed, rows);
    set_index(index, index_type, i, row);
    memcpy(wanted + i * row_bytes, table.data + row * row_bytes, row_bytes);
  }
  FOR_EACH_VARIANT {
    OK(emd_launch_gather(r.stream, type, dst.address, table.address, rows, row_length, index_type, index.address,
                         count));
    assert_output(r, dst, wanted);
  }
  free(wanted);
  close_buffer(r, table);
  close_buffer(r, dst);
  close_buffer(r, index);
}

TEST(copy_and_strided_match_a_plain_loop_for_every_type) {
  static const uint64_t strides[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 33};
  for (emd_type type = 0; type < EMD_TYPE_COUNT; type++)
    for (size_t i = 0; i < COUNT_OF(strides); i++) check_strided(type, random_count(&seed), strides[i]);
}

TEST(packing_close_elements_is_right_at_every_short_length) {
  static const emd_type types[] = {EMD_TYPE_UCHAR, EMD_TYPE_HALF, EMD_TYPE_FLOAT};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    for (uint64_t stride = 2; stride * size_of(types[i]) <= 8; stride++)
      for (uint64_t count = 0; count < 50; count++) check_strided(types[i], count, stride);
}

TEST(gather_matches_a_plain_loop_for_every_type) {
  for (emd_type type = 0; type < EMD_TYPE_COUNT; type++)
    for (size_t i = 0; i < COUNT_OF(index_types); i++)
      check_gather(type, index_types[i], 1 + random_count(&seed), i % 3 ? 1 + random_below(&seed, 9) : 1,
                   random_count(&seed));
}

TEST(gather_moves_rows_of_every_length) {
  for (uint64_t length = 0; length < 4200; length += length < 200 ? 1 : 77)
    check_gather(EMD_TYPE_UCHAR, index_types[length % COUNT_OF(index_types)], 11, length, 37);
}

/* One size that the threads share, and one whose output goes around the caches. */
TEST(large_launches_are_right) {
  const uint64_t sizes[] = {2 * emd__cpu_get_caches().core_bytes, emd__streaming_bytes() + MIB};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    const uint64_t bytes = sizes[i];
    check_strided(EMD_TYPE_INT2, bytes / 16 + 1, 1);
    check_strided(EMD_TYPE_FLOAT4, bytes / 16 + 3, 0);
    check_strided(EMD_TYPE_SHORT, bytes / 8 + 5, 3);
    check_strided(EMD_TYPE_CHAR, bytes / 65 + 7, 70);
    check_gather(EMD_TYPE_FLOAT, EMD_TYPE_INT, bytes / 4, 1, bytes / 64 + 1);
    check_gather(EMD_TYPE_UCHAR, EMD_TYPE_LONG, 100, 99, bytes / 99);
    check_gather(EMD_TYPE_HALF2, EMD_TYPE_UINT, bytes / 4096, 512, bytes / 4096);
    check_gather(EMD_TYPE_SHORT, EMD_TYPE_ULONG, bytes / 5000, 1251, bytes / 5000);
    check_gather(EMD_TYPE_UCHAR, EMD_TYPE_INT, 2, bytes / 2 + 1, 2);
  }
}

TEST(gather_reaches_rows_past_two_to_the_31) {
  const uint64_t rows = (UINT64_C(1) << 32) + 8;
  const emd_addr table = allocate(r, rows);
  const uint32_t narrow[] = {0x80000000, 0xFFFFFFFF, 0x7FFFFFFF};
  const uint64_t wide = rows - 1;
  for (int i = 0; i < 3; i++) OK(emd_write(r.stream, table + narrow[i], &"abc"[i], 1));
  OK(emd_write(r.stream, table + wide, "d", 1));
  const emd_addr narrow_index = upload(r, narrow, sizeof narrow), wide_index = upload(r, &wide, sizeof wide);
  const buffer dst = open_buffer(r, 4, 0);
  FOR_EACH_VARIANT {
    OK(emd_launch_gather(r.stream, EMD_TYPE_CHAR, dst.address, table, rows, 1, EMD_TYPE_UINT, narrow_index, 3));
    OK(emd_launch_gather(r.stream, EMD_TYPE_CHAR, dst.address + 3, table, rows, 1, EMD_TYPE_LONG, wide_index, 1));
    assert_output(r, dst, "abcd");
    OK(emd_launch_gather(r.stream, EMD_TYPE_CHAR, dst.address, table, rows, 1, EMD_TYPE_INT, narrow_index, 3));
    FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), OUT_OF_BOUNDS, "index[0] is -2147483648, but the table has");
  }
  close_buffer(r, dst);
  OK(emd_free(r.device, table));
}

/* Every index after the first bad one is bad too, so that each thread finds one of its own. */
static void check_bad_index(emd_type index_type, uint64_t count, uint64_t row_length, uint64_t bad, const char *text) {
  const buffer table = open_buffer(r, 10 * row_length, 0), dst = open_buffer(r, count * row_length, 0);
  const buffer index = open_buffer(r, count * size_of(index_type), 0);
  const uint64_t first = count / 2 + random_below(&seed, count / 2);
  for (uint64_t i = 0; i < count; i++) set_index(index, index_type, i, i < first ? i % 10 : i == first ? bad : 77);
  char wanted[128];
  snprintf(wanted, sizeof wanted, "index[%ju] is %s, but the table has 10 rows", (uintmax_t)first, text);
  FOR_EACH_VARIANT {
    OK(emd_launch_gather(r.stream, EMD_TYPE_CHAR, dst.address, table.address, 10, row_length, index_type, index.address,
                         count));
    FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), OUT_OF_BOUNDS, wanted);
  }
  close_buffer(r, table);
  close_buffer(r, dst);
  close_buffer(r, index);
}

TEST(a_fault_names_the_first_bad_index) {
  check_bad_index(EMD_TYPE_INT, 2, 1, 10, "10");
  check_bad_index(EMD_TYPE_INT, 300000, 4, UINT64_MAX, "-1");
  check_bad_index(EMD_TYPE_UINT, 100, 7, UINT32_MAX, "4294967295");
  check_bad_index(EMD_TYPE_LONG, 2000, 3000, UINT64_C(1) << 63, "-9223372036854775808");
  check_bad_index(EMD_TYPE_LONGLONG, 99, 64, UINT64_C(1) << 32, "4294967296");
  check_bad_index(EMD_TYPE_ULONG, emd__streaming_bytes() / 256, 256, UINT64_MAX, "18446744073709551615");
}

TEST(an_empty_table_has_no_good_index) {
  const emd_addr index = upload(r, &(int32_t){0}, 4);
  OK(emd_launch_gather(r.stream, EMD_TYPE_INT, allocate(r, 4), 0, 0, 1, EMD_TYPE_INT, index, 1));
  FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), OUT_OF_BOUNDS, "index[0] is 0, but the table has 0 rows");
}

static atomic_bool stop_flipping;

static void *flip_index(void *index) {
  for (uint64_t turn = 0; !atomic_load(&stop_flipping); turn++)
    __atomic_store_n((uint64_t *)index, (turn & 1) << 45, __ATOMIC_RELAXED);
  return NULL;
}

TEST(an_index_that_changes_meanwhile_is_used_as_checked) {
  const buffer index = open_buffer(r, 8, 0), dst = open_buffer(r, 4, 0);
  const emd_addr table = upload(r, "good", 4);
  set_index(index, EMD_TYPE_LONG, 0, 0);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, flip_index, index.data), 0);
  for (int i = 0; i < 20000; i++) {
    OK(emd_launch_gather(r.stream, EMD_TYPE_INT, dst.address, table, 1, 1, EMD_TYPE_LONG, index.address, 1));
    const emd_status status = emd_stream_synchronize(r.stream, EMD_FOREVER);
    if (status == EMD_OK) assert_output(r, dst, "good");
    if (status != EMD_OK) FAILS(status, OUT_OF_BOUNDS, "index[0] is 35184372088832, but the table has 1 row");
  }
  atomic_store(&stop_flipping, true);
  pthread_join(thread, NULL);
  close_buffer(r, index);
  close_buffer(r, dst);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copy_and_strided_match_a_plain_loop_for_every_type),
      cmocka_unit_test(packing_close_elements_is_right_at_every_short_length),
      cmocka_unit_test(gather_matches_a_plain_loop_for_every_type),
      cmocka_unit_test(gather_moves_rows_of_every_length),
      cmocka_unit_test(large_launches_are_right),
      cmocka_unit_test(gather_reaches_rows_past_two_to_the_31),
      cmocka_unit_test(a_fault_names_the_first_bad_index),
      cmocka_unit_test(an_empty_table_has_no_good_index),
      cmocka_unit_test(an_index_that_changes_meanwhile_is_used_as_checked),
  };
  r = open_rig("generic");
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  close_rig(r);
  return failures;
}
