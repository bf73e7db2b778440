/* What a launch of a built-in kernel checks, and what it tells the L2 model. */
#include "test_builtin.h"

static rig r;
static emd_addr a, b, c; /* 4 KiB each */

TEST(bad_types_and_streams_are_refused) {
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_COUNT, a, b, 1), INVALID_VALUE, "type");
  FAILS(emd_launch_strided(r.stream, (emd_type)-1, a, 1, b, 1, 1), INVALID_VALUE, "type");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, b, 1, 1, EMD_TYPE_USHORT, c, 1), INVALID_VALUE,
        "index_type is unsigned short");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, b, 1, 1, EMD_TYPE_FLOAT, c, 1), INVALID_VALUE, "32- or 64-bit");
  FAILS(emd_launch_convert(r.stream, EMD_TYPE_FLOAT2, a, EMD_TYPE_HALF, b, 1), INVALID_VALUE, "dst_type is float2");
  FAILS(emd_launch_convert(r.stream, EMD_TYPE_FLOAT, a, EMD_TYPE_HALF2, b, 1), INVALID_VALUE, "src_type is half2");
  FAILS(emd_launch_sum(r.stream, EMD_TYPE_INT4, a, b, 1), INVALID_VALUE, "scalar");
  FAILS(emd_launch_copy(r.device, EMD_TYPE_INT, a, b, 1), INVALID_HANDLE, "stream");
}

TEST(every_array_is_aligned_to_its_element) {
  for (emd_type type = 0; type < EMD_TYPE_COUNT; type++) {
    const uint64_t bytes = size_of(type);
    OK(emd_launch_copy(r.stream, type, a + bytes, b + bytes, 1));
    if (bytes == 1) continue;
    FAILS(emd_launch_copy(r.stream, type, a + bytes / 2, b, 1), MISALIGNED, "dst");
    FAILS(emd_launch_strided(r.stream, type, a, 1, b + bytes / 2, 1, 1), MISALIGNED, "src");
    FAILS(emd_launch_gather(r.stream, type, a, b + bytes / 2, 1, 1, EMD_TYPE_INT, c, 1), MISALIGNED, "table");
  }
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, b, 1, 1, EMD_TYPE_LONG, c + 4, 1), MISALIGNED, "index");
  FAILS(emd_launch_sum(r.stream, EMD_TYPE_CHAR, a + 4, b, 1), MISALIGNED, "8 bytes");
}

TEST(ranges_are_checked_to_the_element) {
  OK(emd_launch_copy(r.stream, EMD_TYPE_INT, a, b, 1024));
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_INT, a + 4, b, 1024), OUT_OF_BOUNDS, "dst");
  FAILS(emd_launch_convert(r.stream, EMD_TYPE_HALF, a, EMD_TYPE_FLOAT, b, 1025), OUT_OF_BOUNDS, "src");
  OK(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 4, b, 10, 3));
  FAILS(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 4, b, 9, 3), OUT_OF_BOUNDS, "4 elements at stride 3");
  FAILS(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 4, b, 0, 0), OUT_OF_BOUNDS, "which has 0");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, b, 33, 32, EMD_TYPE_INT, c, 1), OUT_OF_BOUNDS, "table");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_CHAR, a, b, 1, 1, EMD_TYPE_LONG, c, 513), OUT_OF_BOUNDS, "index");
  FAILS(emd_launch_sum(r.stream, EMD_TYPE_INT, a, 0, 1), INVALID_ADDRESS, "src");
}

TEST(sizes_cannot_wrap) {
  const uint64_t huge = UINT64_C(1) << 62;
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_INT, a, b, huge + 1), OUT_OF_BOUNDS, "dst");
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_CHAR, a, b, UINT64_MAX), OUT_OF_BOUNDS, "dst");
  FAILS(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 5, b, 1, huge), OUT_OF_BOUNDS, "stride");
  FAILS(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 2, b, huge + 1, huge), OUT_OF_BOUNDS, "src");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_CHAR, a, b, huge, 4, EMD_TYPE_INT, c, 1), OUT_OF_BOUNDS, "table");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, b, 1, huge, EMD_TYPE_INT, c, 1), OUT_OF_BOUNDS, "dst");
  FAILS(emd_launch_sum(r.stream, EMD_TYPE_LONG, a, b, huge), OUT_OF_BOUNDS, "src");
  OK(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 1, b, 1, UINT64_MAX));
}

TEST(an_output_may_touch_an_input_but_not_overlap_it) {
  OK(emd_launch_copy(r.stream, EMD_TYPE_INT, a, a, 8));
  OK(emd_launch_copy(r.stream, EMD_TYPE_INT, a + 32, a, 8));
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_INT, a + 28, a, 8), INVALID_VALUE, "dst overlaps src by 4 bytes");
  FAILS(emd_launch_copy(r.stream, EMD_TYPE_INT, a, a + 28, 8), INVALID_VALUE, "dst overlaps src by 4 bytes");
  FAILS(emd_launch_strided(r.stream, EMD_TYPE_INT, a, 4, a, 8, 2), INVALID_VALUE, "overlaps src");
  FAILS(emd_launch_convert(r.stream, EMD_TYPE_INT, a, EMD_TYPE_FLOAT, a, 1), INVALID_VALUE, "overlaps src");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, a, a, 1, 1, EMD_TYPE_INT, c, 1), INVALID_VALUE, "overlaps table");
  FAILS(emd_launch_gather(r.stream, EMD_TYPE_INT, c, a, 1, 1, EMD_TYPE_INT, c, 1), INVALID_VALUE, "overlaps index");
  FAILS(emd_launch_sum(r.stream, EMD_TYPE_INT, a + 8, a, 3), INVALID_VALUE, "overlaps src");
}

TEST(no_elements_need_no_memory) {
  OK(emd_launch_copy(r.stream, EMD_TYPE_INT, 0, 1, 0));
  OK(emd_launch_strided(r.stream, EMD_TYPE_INT, 0, 0, 0, 5, 2));
  OK(emd_launch_gather(r.stream, EMD_TYPE_INT, 0, 0, 5, 2, EMD_TYPE_INT, 0, 0));
  OK(emd_launch_convert(r.stream, EMD_TYPE_INT, 0, EMD_TYPE_HALF, 0, 0));
  uint64_t total = 1;
  const emd_addr dst = upload(r, &total, sizeof total);
  OK(emd_launch_sum(r.stream, EMD_TYPE_FLOAT, dst, 0, 0));
  OK(emd_read(r.stream, dst, &total, sizeof total));
  assert_int_equal(total, 0);
}

TEST(inputs_need_read_access_and_outputs_write_access) {
  const rig other = open_rig("generic");
  const emd_addr own = allocate(other, 4);
  FAILS(emd_launch_copy(other.stream, EMD_TYPE_INT, own, a, 1), NO_ACCESS, "src");
  OK(emd_access_set(a, 4 * KIB, other.device, EMD_ACCESS_READ));
  OK(emd_launch_copy(other.stream, EMD_TYPE_INT, own, a, 1));
  FAILS(emd_launch_copy(other.stream, EMD_TYPE_INT, a, own, 1), NO_ACCESS, "dst");
  close_rig(other);
}

TEST(a_device_without_cached_loads_refuses) {
  const rig weak = open_rig("generic,cached-loads=0");
  FAILS(emd_launch_copy(weak.stream, EMD_TYPE_INT, allocate(weak, 4), allocate(weak, 4), 1), NOT_SUPPORTED,
        "cached loads");
  FAILS(emd_launch_sum(weak.stream, EMD_TYPE_INT, allocate(weak, 8), 0, 0), NOT_SUPPORTED, "sum");
  close_rig(weak);
}

TEST(the_isa_setting_takes_what_the_processor_has) {
  char best[16], now[16];
  OK(emd_setting_get("isa", best, sizeof best));
  FAILS(emd_setting_set("isa", "sse9"), INVALID_VALUE, "sse9");
  FAILS(emd_setting_set("isa", strcmp(best, "neon") == 0 ? "avx2" : "neon"), NOT_SUPPORTED, "lacks");
  OK(emd_setting_get("isa", now, sizeof now));
  assert_string_equal(now, best);
  OK(emd_setting_set("isa", " Portable "));
  OK(emd_setting_get("isa", now, sizeof now));
  assert_string_equal(now, "portable");
  OK(emd_setting_set("isa", best));
}

static void assert_record(emd_profile profile, uint64_t index, const char *name, uint64_t requests, uint64_t loads,
                          uint64_t stores) {
  emd_kernel_record record = {.struct_size = sizeof record};
  OK(emd_profile_get_record(profile, index, EMD_FOREVER, &record));
  assert_string_equal(record.name, name);
  assert_int_equal(record.requests, requests);
  assert_int_equal(record.load_sectors, loads);
  assert_int_equal(record.store_sectors, stores);
}

/* Two warps each, and sectors of 32 bytes. */
TEST(a_profile_sees_each_kernels_accesses) {
  OK(emd_write(r.stream, c, (int32_t[]){9, 9, 0, 5}, 16));
  emd_profile profile;
  OK(emd_profile_start(r.device, &profile));
  OK(emd_launch_copy(r.stream, EMD_TYPE_FLOAT, a, b + 4, 64));
  OK(emd_launch_strided(r.stream, EMD_TYPE_FLOAT, a, 64, b, 1024, 8));
  OK(emd_launch_strided(r.stream, EMD_TYPE_FLOAT, a, 64, b, 1024, 0));
  OK(emd_launch_gather(r.stream, EMD_TYPE_FLOAT, a, b, 64, 16, EMD_TYPE_INT, c, 4));
  OK(emd_launch_convert(r.stream, EMD_TYPE_HALF, a, EMD_TYPE_FLOAT, b, 64));
  OK(emd_launch_sum(r.stream, EMD_TYPE_SHORT, a, b, 64));
  OK(emd_launch_copy(r.stream, EMD_TYPE_FLOAT, a, b, 0));
  assert_record(profile, 0, "copy", 2, 10, 8);
  assert_record(profile, 1, "strided", 2, 64, 8);
  assert_record(profile, 2, "strided", 2, 2, 8);
  assert_record(profile, 3, "gather", 4, 2 + 2 + 4, 8); /* the indices, row 9 twice over, rows 0 and 5 */
  assert_record(profile, 4, "convert", 2, 8, 4);
  assert_record(profile, 5, "sum", 2, 4, 1);
  assert_record(profile, 6, "copy", 0, 0, 0);
  OK(emd_profile_destroy(profile));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_types_and_streams_are_refused),
      cmocka_unit_test(every_array_is_aligned_to_its_element),
      cmocka_unit_test(ranges_are_checked_to_the_element),
      cmocka_unit_test(sizes_cannot_wrap),
      cmocka_unit_test(an_output_may_touch_an_input_but_not_overlap_it),
      cmocka_unit_test(no_elements_need_no_memory),
      cmocka_unit_test(inputs_need_read_access_and_outputs_write_access),
      cmocka_unit_test(a_device_without_cached_loads_refuses),
      cmocka_unit_test(the_isa_setting_takes_what_the_processor_has),
      cmocka_unit_test(a_profile_sees_each_kernels_accesses),
  };
  r = open_rig("h100");
  a = allocate(r, 4 * KIB);
  b = allocate(r, 4 * KIB);
  c = allocate(r, 4 * KIB);
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  close_rig(r);
  return failures;
}
