#include "native/launching.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static const emd_dim3 one = {1, 1, 1};

/* ---- Grids and arguments --------------------------------------------------------------------------------------- */

static uint32_t flatten(dim3 index, dim3 size) { return (index.z * size.y + index.y) * size.x + index.x; }

static void number(int *out) {
  const uint32_t i = flatten(blockIdx, gridDim) * blockDim.x * blockDim.y * blockDim.z + flatten(threadIdx, blockDim);
  out[i] += (int)i + 1;
}
EMD_KERNEL(number, int *out);

static emd_dim3 random_extent(uint64_t *seed, uint32_t x, uint32_t y, uint32_t z) {
  return (emd_dim3){1 + random_below(seed, x), 1 + random_below(seed, y), 1 + random_below(seed, z)};
}

TEST(every_thread_runs_once) {
  const rig r = open_rig("generic");
  uint64_t seed = 1;
  for (int round = 0; round < 60; round++) {
    OK(emd_setting_set("threads", (const char *[]){"1", "3", "auto"}[round % 3]));
    const emd_dim3 grid = random_extent(&seed, 40, 4, 3), block = random_extent(&seed, 70, 3, 3);
    const size_t count = (size_t)grid.x * grid.y * grid.z * block.x * block.y * block.z;
    int *values = calloc(count + 1, sizeof *values);
    const emd_addr out = upload(r, values, (count + 1) * sizeof *values);
    OK(RUN(r, number, grid, block, out));
    OK(emd_read(r.stream, out, values, (count + 1) * sizeof *values));
    for (size_t i = 0; i <= count; i++) assert_int_equal(values[i], i < count ? i + 1 : 0);
    OK(emd_free(r.device, out));
    free(values);
  }
  close_rig(r);
}

static void empty(void) {}
EMD_KERNEL(empty, void);

TEST(shapes_are_checked_against_the_device) {
  const rig h100 = open_rig("h100"), atlas = open_rig("atlas-350");
  const emd_kernel kernel = kernel_of(&emd_simt_kernel_empty);
  OK(emd_launch(atlas.stream, kernel, one, line(2048), NULL, 0));
  OK(emd_launch(h100.stream, kernel, line(65536), one, NULL, 0));
  FAILS(emd_launch(atlas.stream, kernel, (emd_dim3){256, 256, 1}, one, NULL, 0), INVALID_VALUE, "65535 blocks");
  FAILS(emd_launch(h100.stream, kernel, one, (emd_dim3){32, 33, 1}, NULL, 0), INVALID_VALUE, "1024 threads");
  FAILS(emd_launch(h100.stream, kernel, one, (emd_dim3){1, 1, 65}, NULL, 0), INVALID_VALUE, "block is 1 x 1 x 65");
  FAILS(emd_launch(h100.stream, kernel, (emd_dim3){4, 0, 1}, one, NULL, 0), INVALID_VALUE, "at least 1");
  FAILS(emd_launch(h100.stream, kernel, (emd_dim3){1U << 31, 1U << 31, 4}, one, NULL, 0), INVALID_VALUE, "grid");
  FAILS(emd_launch(kernel, kernel, one, one, NULL, 0), INVALID_HANDLE, "stream");
  FAILS(emd_launch(h100.stream, h100.stream, one, one, NULL, 0), INVALID_HANDLE, "kernel");
  OK(emd_kernel_destroy(kernel));
  close_rig(h100);
  close_rig(atlas);
}

static void distance(int *out, const char *begin, const char *end) { *out = begin ? (int)(end - begin) : -1; }
EMD_KERNEL(distance, int *out, const char *begin, const char *end);

TEST(pointers_may_be_null_or_just_past_the_end) {
  const rig r = open_rig("generic");
  const emd_addr out = allocate(r, 4);
  OK(RUN(r, distance, one, one, out, 0, 0));
  assert_int_equal(read_int(r, out), -1);
  const uint64_t sizes[] = {1, 100, 512, 4096, MIB, 2 * MIB, 6 * MIB};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    const emd_addr begin = allocate(r, sizes[i]);
    allocate(r, sizes[i]); /* a neighbour */
    OK(RUN(r, distance, one, one, out, begin, begin + sizes[i]));
    assert_int_equal(read_int(r, out), sizes[i]);
  }
  close_rig(r);
}

TEST(bad_arguments_are_named) {
  const rig r = open_rig("generic"), other = open_rig("generic");
  const emd_addr out = allocate(r, 4), freed = allocate(r, 4);
  OK(emd_free(r.device, freed));
  FAILS(RUN(r, distance, one, one, out, (uintptr_t)&r, 0), INVALID_ADDRESS, "argument 2 (begin)");
  FAILS(RUN(r, distance, one, one, out, out, freed), INVALID_ADDRESS, "argument 3 (end)");
  FAILS(RUN(r, distance, one, one, allocate(other, 4), 0, 0), NO_ACCESS, "argument 1 (out)");
  FAILS(RUN(r, distance, one, one, out, 0), INVALID_VALUE, "takes 24 bytes of arguments, not 16");
  FAILS(RUN(r, distance, one, one, out, 0, 0, 0), INVALID_VALUE, "not 32");
  FAILS(run_kernel(r, kernel_of(&emd_simt_kernel_distance), one, one, NULL, 24), INVALID_VALUE, "arguments is NULL");
  close_rig(r);
  close_rig(other);
}

static void copy(int *dst, const int *src) { asc_stcg(dst + global_thread(), asc_ldcg(src + global_thread())); }
EMD_KERNEL(copy, int *dst, const int *src);

TEST(queued_work_keeps_its_arguments_and_their_memory) {
  OK(emd_setting_set("schedule", "late"));
  const rig r = open_rig("generic");
  const emd_kernel kernel = kernel_of(&emd_simt_kernel_copy);
  const emd_addr dst = allocate(r, 4), src = upload(r, &(int){42}, 4);
  emd_addr arguments[] = {dst, src};
  OK(emd_launch(r.stream, kernel, one, one, arguments, sizeof arguments));
  memset(arguments, 0, sizeof arguments);
  OK(emd_free(r.device, src));
  OK(emd_kernel_destroy(kernel));
  assert_int_equal(read_int(r, dst), 42);
  close_rig(r);
  OK(emd_setting_set("schedule", "eager"));
}

/* ---- Accesses -------------------------------------------------------------------------------------------------- */

static void poke(char *base, long offset) { asc_stwt((int *)(base + offset), 7); }
EMD_KERNEL(poke, char *base, long offset);

/* Its address is a number, which the launch does not translate. */
static void peek(int *out, emd_addr address) { *out = asc_ldca((const int *)address); }
EMD_KERNEL(peek, int *out, emd_addr address);

TEST(accesses_are_checked_against_the_requested_size) {
  const rig r = open_rig("generic");
  const emd_addr base = allocate(r, 102), neighbour = upload(r, &(int){1}, 4), out = allocate(r, 4);
  OK(RUN(r, poke, one, one, base + 102, -6));
  OK(RUN(r, peek, one, one, out, base + 96));
  assert_int_equal(read_int(r, out), 7);
  FAILS(RUN(r, poke, one, one, base, 100), OUT_OF_BOUNDS, "offset 100 of allocation");
  FAILS(RUN(r, poke, one, one, base, 104), OUT_OF_BOUNDS, "argument 1 (base)");
  FAILS(RUN(r, poke, one, one, base, -4), OUT_OF_BOUNDS, "offset -4 of allocation");
  FAILS(RUN(r, poke, one, one, base, neighbour - base), OUT_OF_BOUNDS, "102 bytes");
  FAILS(RUN(r, poke, one, one, base, 2), MISALIGNED, "misaligned at offset 2 ");
  FAILS(RUN(r, peek, one, one, out, base + 100), OUT_OF_BOUNDS, "offset 100 of allocation");
  FAILS(RUN(r, peek, one, one, out, base + 1), MISALIGNED, "asc_ldca at " __FILE__ ":");
  assert_int_equal(read_int(r, neighbour), 1);
  close_rig(r);
}

TEST(a_bad_access_never_reaches_host_memory) {
  const rig r = open_rig("generic");
  int host = 1;
  const emd_addr out = allocate(r, 4), freed = allocate(r, 4);
  OK(emd_free(r.device, freed));
  FAILS(RUN(r, poke, one, one, 0, (uintptr_t)&host), INVALID_ADDRESS, "writes 4 bytes");
  FAILS(RUN(r, poke, one, one, 0, 0), INVALID_ADDRESS, "asc_stwt");
  FAILS(RUN(r, peek, one, one, out, UINT64_MAX - 3), INVALID_ADDRESS, "reads 4 bytes");
  FAILS(RUN(r, peek, one, one, out, freed), INVALID_ADDRESS, "asc_ldca");
  assert_int_equal(host, 1);
  close_rig(r);
}

TEST(pinned_memory_is_reached_at_its_own_address) {
  const rig r = open_rig("generic");
  emd_addr out, in;
  OK(emd_alloc_pinned(r.device, 4, &out));
  OK(emd_alloc_pinned(r.device, 4, &in));
  *(int *)in = 5;
  OK(RUN(r, peek, one, one, out, in));
  assert_int_equal(*(int *)out, 5);
  FAILS(RUN(r, poke, one, one, out, 4), OUT_OF_BOUNDS, "offset 4");
  close_rig(r);
}

TEST(mappings_are_reached_as_their_grants_allow) {
  const rig r = open_rig("generic");
  const uint64_t page = info_of(r.device).granularity;
  emd_addr base;
  emd_block block;
  OK(emd_address_reserve(r.device, 5 * page, 0, 200 * TIB, &base));
  OK(emd_block_create(r.device, page, &block));
  for (int i = 0; i < 4; i++) OK(emd_map(base + i * page, page, block, 0));
  OK(emd_access_set(base, 2 * page, r.device, EMD_ACCESS_READ_WRITE));
  OK(emd_access_set(base + 2 * page, page, r.device, EMD_ACCESS_READ));
  const emd_addr out = allocate(r, 4);

  OK(RUN(r, poke, one, one, base, page));
  OK(RUN(r, peek, one, one, out, base + 2 * page));
  assert_int_equal(read_int(r, out), 7);
  OK(RUN(r, copy, one, line(2), allocate(r, 8), base + 2 * page - 4));
  FAILS(RUN(r, poke, one, one, base + 2 * page, 0), NO_ACCESS, "only read");
  FAILS(RUN(r, poke, one, one, base, 2 * page), NO_ACCESS, "only read");
  FAILS(RUN(r, poke, one, one, base, 3 * page), NO_ACCESS, "asc_stwt");
  FAILS(RUN(r, peek, one, one, out, base + 3 * page), NO_ACCESS, "asc_ldca");
  FAILS(RUN(r, peek, one, one, out, base + 4 * page), INVALID_ADDRESS, "asc_ldca");
  close_rig(r);
}

typedef struct row {
  emd_addr values;
  unsigned long length;
} row;

static void ends_of_rows(int *out, const row *rows, size_t count) {
  const row *mine = &rows[global_thread() * 7 % count];
  const int *values = (const int *)asc_ldcg(&mine->values);
  out[global_thread()] = asc_ldcg(values) + asc_ldcg(values + asc_ldcg(&mine->length) - 1);
}
EMD_KERNEL(ends_of_rows, int *, const row *, size_t);

TEST(pointers_in_device_memory_are_followed) {
  enum { ROWS = 4096, THREADS = 4 * ROWS };
  static row rows[ROWS];
  static int sums[THREADS];
  const rig r = open_rig("generic");
  const uint64_t free_bytes = info_of(r.device).free_bytes;
  uint64_t seed = 1;
  for (int i = 0; i < ROWS; i++) {
    rows[i].length = 2 + random_below(&seed, 1U << random_below(&seed, 14));
    rows[i].values = allocate(r, 4 * rows[i].length);
    OK(emd_write(r.stream, rows[i].values, &i, 4));
    OK(emd_write(r.stream, rows[i].values + 4 * rows[i].length - 4, &(int){2 * i}, 4));
  }
  const emd_addr out = allocate(r, sizeof sums), table = upload(r, rows, sizeof rows);
  OK(RUN(r, ends_of_rows, line(THREADS / 64), line(64), out, table, ROWS));
  OK(emd_read(r.stream, out, sums, sizeof sums));
  for (int i = 0; i < THREADS; i++) assert_int_equal(sums[i], 3 * (i * 7 % ROWS));

  for (int i = 0; i < ROWS; i++) OK(emd_free(r.device, rows[i].values));
  FAILS(RUN(r, ends_of_rows, one, one, out, table, ROWS), INVALID_ADDRESS, "asc_ldcg");
  OK(emd_free(r.device, out));
  OK(emd_free(r.device, table));
  assert_int_equal(info_of(r.device).free_bytes, free_bytes);
  close_rig(r);
}

/* The first block to go wrong takes the longest to get there. */
static void late_fault(const int *src, size_t first_bad) {
  if (global_thread() == first_bad) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  (void)asc_ldcg(src + (global_thread() >= first_bad));
}
EMD_KERNEL(late_fault, const int *, size_t);

TEST(the_first_fault_in_block_order_is_reported) {
  const rig r = open_rig("generic");
  const emd_addr src = allocate(r, 4);
  const char *const threads[] = {"1", "2", "8", "auto"};
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    OK(emd_setting_set("threads", threads[i]));
    FAILS(RUN(r, late_fault, line(500), line(10), src, 37), OUT_OF_BOUNDS, "block (3, 0, 0), thread (7, 0, 0)");
    assert_non_null(strstr(emd_last_error(), "tested"));
    OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  }
  close_rig(r);
}

TEST(a_device_without_cached_loads_runs_only_plain_kernels) {
  const rig r = open_rig("atlas-a3");
  const emd_addr out = upload(r, &(int){0}, 4);
  OK(RUN(r, number, one, one, out));
  FAILS(RUN(r, poke, one, one, out, 0), NOT_SUPPORTED, "atlas-a3");
  assert_int_equal(read_int(r, out), 1);
  close_rig(r);
}

TEST(outside_a_launch_a_kernel_is_one_plain_thread) {
  int dst[2] = {0, 0};
  copy(dst, (const int[]){3, 4});
  number(dst);
  assert_memory_equal(dst, ((int[]){4, 0}), sizeof dst);
}

/* ---- Threads --------------------------------------------------------------------------------------------------- */

static atomic_uint arrivals;

static void meet(int *met) {
  arrivals++;
  for (const time_t deadline = time(NULL) + 20; arrivals < gridDim.x && time(NULL) < deadline;) sched_yield();
  met[blockIdx.x] = arrivals == gridDim.x;
}
EMD_KERNEL(meet, int *);

TEST(two_heavy_blocks_run_at_once) {
  OK(emd_setting_set("threads", "2"));
  const rig r = open_rig("generic");
  const emd_addr met = allocate(r, 8);
  OK(RUN(r, meet, line(2), one, met));
  assert_true(read_int(r, met) && read_int(r, met + 4));
  close_rig(r);
  OK(emd_setting_set("threads", "auto"));
}

static void launches_another(int *out, emd_stream stream, emd_kernel kernel, emd_addr its_out) {
  const bool ran = emd_launch(stream, kernel, line(2), line(3), &its_out, sizeof its_out) == EMD_OK &&
                   emd_stream_synchronize(stream, EMD_FOREVER) == EMD_OK;
  asc_stcg(out, ran ? (int)(blockDim.x + threadIdx.x) : -1);
}
EMD_KERNEL(launches_another, int *, uint64_t, uint64_t, emd_addr);

TEST(a_kernel_keeps_its_position_while_it_waits_for_another) {
  const rig r = open_rig("generic");
  emd_stream second;
  OK(emd_stream_create(r.device, &second));
  const emd_kernel inner = kernel_of(&emd_simt_kernel_number);
  const emd_addr out = allocate(r, 4), inner_out = upload(r, (int[6]){0}, 24);
  OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  OK(RUN(r, launches_another, one, line(5), out, second, inner, inner_out));
  assert_int_equal(read_int(r, out), 9);
  assert_int_equal(read_int(r, inner_out + 20), 5 * 6);
  OK(emd_kernel_destroy(inner));
  close_rig(r);
}

static void widen_flag(int *out, bool flag) { *out = flag; }

TEST(a_bool_arrives_as_zero_or_one) {
  const rig r = open_rig("generic");
  emd_kernel kernel;
  OK(emd_kernel_create((void (*)(void))widen_flag, "widen_flag", "int *, const bool flag", &kernel));
  const uint64_t arguments[] = {allocate(r, 4), 2};
  OK(emd_launch(r.stream, kernel, (emd_dim3){1, 1, 1}, (emd_dim3){1, 1, 1}, arguments, sizeof arguments));
  assert_int_equal(byte_at(r.stream, arguments[0]), 1);
  OK(emd_kernel_destroy(kernel));
  close_rig(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_bool_arrives_as_zero_or_one),
      cmocka_unit_test(every_thread_runs_once),
      cmocka_unit_test(shapes_are_checked_against_the_device),
      cmocka_unit_test(pointers_may_be_null_or_just_past_the_end),
      cmocka_unit_test(bad_arguments_are_named),
      cmocka_unit_test(queued_work_keeps_its_arguments_and_their_memory),
      cmocka_unit_test(accesses_are_checked_against_the_requested_size),
      cmocka_unit_test(a_bad_access_never_reaches_host_memory),
      cmocka_unit_test(pinned_memory_is_reached_at_its_own_address),
      cmocka_unit_test(mappings_are_reached_as_their_grants_allow),
      cmocka_unit_test(pointers_in_device_memory_are_followed),
      cmocka_unit_test(the_first_fault_in_block_order_is_reported),
      cmocka_unit_test(a_device_without_cached_loads_runs_only_plain_kernels),
      cmocka_unit_test(outside_a_launch_a_kernel_is_one_plain_thread),
      cmocka_unit_test(two_heavy_blocks_run_at_once),
      cmocka_unit_test(a_kernel_keeps_its_position_while_it_waits_for_another),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
