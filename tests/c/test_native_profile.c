/* How threads that run one after another are put back together as warps. */
#include "native/launching.h"

static emd_profile start(rig r) {
  emd_profile profile;
  OK(emd_profile_start(r.device, &profile));
  return profile;
}

static emd_kernel_record finish(emd_profile profile) {
  emd_kernel_record record = {.struct_size = sizeof record};
  OK(emd_profile_get_record(profile, 0, EMD_FOREVER, &record));
  OK(emd_profile_destroy(profile));
  return record;
}

#define PROFILE(record, r, ...)                                                                                        \
  do {                                                                                                                 \
    const emd_profile profile = start(r);                                                                              \
    OK(RUN(r, __VA_ARGS__));                                                                                           \
    (record) = finish(profile);                                                                                        \
  } while (0)

static void copy(float *dst, const float *src, size_t stride) {
  const size_t i = (blockIdx.x * (size_t)blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  asc_stcg(dst + i, asc_ldcg(src + i * stride));
}
EMD_KERNEL(copy, float *, const float *, size_t);

TEST(warps_span_rows_but_not_blocks) {
  const rig r = open_rig("h100");
  const emd_addr dst = allocate(r, KIB), src = allocate(r, KIB);
  emd_kernel_record record;
  PROFILE(record, r, copy, line(3), ((emd_dim3){8, 5, 1}), dst, src, 1);
  assert_string_equal(record.name, "tested");
  assert_int_equal(record.requests, 3 * 2);
  assert_int_equal(record.load_sectors, 3 * 5);
  assert_int_equal(record.store_sectors, 3 * 5);
  close_rig(r);
}

TEST(counts_equal_those_of_the_built_in_kernel) {
  enum { COUNT = 64 * 256 };
  const rig r = open_rig("h100,l2=256KiB");
  const emd_addr dst = allocate(r, MIB), src = allocate(r, 4 * MIB);
  for (uint64_t stride = 1; stride < 50; stride += 4) {
    emd_kernel_record native;
    PROFILE(native, r, copy, line(COUNT / 256), line(256), dst, src + 4, stride);
    const emd_profile profile = start(r);
    OK(emd_launch_strided(r.stream, EMD_TYPE_FLOAT, dst, COUNT, src + 4, MIB - 1, stride));
    const emd_kernel_record built_in = finish(profile);
    assert_int_equal(native.requests, built_in.requests);
    assert_int_equal(native.load_sectors, built_in.load_sectors);
    assert_int_equal(native.store_sectors, built_in.store_sectors);
    assert_int_equal(native.dram_read_sectors, built_in.dram_read_sectors);
  }
  close_rig(r);
}

static void branches(const float *src) { (void)(threadIdx.x % 2 ? asc_ldcg(src + threadIdx.x) : asc_ldcg(src + 32)); }
EMD_KERNEL(branches, const float *);

TEST(two_branches_on_one_line_are_two_requests) {
  const rig r = open_rig("h100");
  emd_kernel_record record;
  PROFILE(record, r, branches, line(1), line(32), allocate(r, KIB));
  assert_int_equal(record.requests, 2);
  assert_int_equal(record.load_sectors, 4 + 1);
  close_rig(r);
}

static void store_then_load(long4 *sector) {
  if (threadIdx.x == 31) asc_stcg(sector, make_long4(1, 2, 3, 4));
  (void)asc_ldcg(&sector->x);
}
EMD_KERNEL(store_then_load, long4 *);

TEST(a_request_of_the_last_lane_alone_keeps_its_place_in_the_program) {
  const rig r = open_rig("h100");
  emd_kernel_record record;
  PROFILE(record, r, store_then_load, line(1), line(32), allocate(r, 32));
  assert_int_equal(record.hit_sectors, 1);
  assert_int_equal(record.dram_read_sectors, 0);
  close_rig(r);
}

/* Both loops read one sector per step, which all lanes share. */
static void loops(const float *src, const int2 *steps) {
  const int2 mine = steps[global_thread()];
  for (long i = 0; i < mine.x; i++) (void)asc_ldcg(src + 8 * (i % 32) + threadIdx.x % 8);
  for (long i = 0; i < mine.y; i++) (void)asc_ldca(src + 8 * (31 - i % 32));
}
EMD_KERNEL(loops, const float *, const int2 *);

TEST(a_warp_takes_as_many_steps_as_its_longest_lane) {
  enum { WARPS = 12 };
  const rig r = open_rig("h100");
  uint64_t seed = 1;
  for (uint64_t most = 2; most < 50000; most *= 3) {
    int2 steps[WARPS][32];
    uint64_t requests = 0;
    for (int warp = 0; warp < WARPS; warp++) {
      int2 longest = {0, 0};
      for (int2 *lane = steps[warp]; lane < steps[warp] + 32; lane++) {
        *lane = make_int2((int)random_below(&seed, most), random_below(&seed, 8) ? 0 : (int)random_below(&seed, most));
        longest = make_int2(lane->x > longest.x ? lane->x : longest.x, lane->y > longest.y ? lane->y : longest.y);
      }
      requests += longest.x + longest.y;
    }
    emd_kernel_record record;
    PROFILE(record, r, loops, line(WARPS / 2), line(64), allocate(r, KIB), upload(r, steps, sizeof steps));
    assert_int_equal(record.requests, requests);
    assert_int_equal(record.load_sectors, requests);
  }
  close_rig(r);
}

static void two_ways(const float *window, emd_addr address) {
  (void)asc_ldcg(threadIdx.x % 2 ? window : (const float *)address);
}
EMD_KERNEL(two_ways, const float *, emd_addr);

TEST(a_window_and_its_device_address_are_the_same_sector) {
  const rig r = open_rig("h100");
  const emd_addr src = allocate(r, KIB);
  emd_kernel_record record;
  PROFILE(record, r, two_ways, line(1), line(32), src + 64, src + 68);
  assert_int_equal(record.load_sectors, 1);
  close_rig(r);
}

TEST(a_fault_leaves_the_counts_of_the_warps_before_it) {
  const rig r = open_rig("h100");
  const emd_profile profile = start(r);
  FAILS(RUN(r, copy, line(4), line(32), allocate(r, KIB), allocate(r, 280), 1), OUT_OF_BOUNDS, "block (2, 0, 0)");
  assert_int_equal(finish(profile).requests, 2);
  close_rig(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(warps_span_rows_but_not_blocks),
      cmocka_unit_test(counts_equal_those_of_the_built_in_kernel),
      cmocka_unit_test(two_branches_on_one_line_are_two_requests),
      cmocka_unit_test(a_request_of_the_last_lane_alone_keeps_its_place_in_the_program),
      cmocka_unit_test(a_warp_takes_as_many_steps_as_its_longest_lane),
      cmocka_unit_test(a_window_and_its_device_address_are_the_same_sector),
      cmocka_unit_test(a_fault_leaves_the_counts_of_the_warps_before_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
