/* Reservations, physical blocks, mappings and access. */
#include "gate.h"
#include "simt_api/device_functions.h"

#define G (2 * MIB)

static emd_addr reserve(rig r, uint64_t bytes, emd_addr at) {
  emd_addr address;
  OK(emd_address_reserve(r.device, bytes, 0, at, &address));
  return address;
}

static emd_block new_block(rig r, uint64_t bytes) {
  emd_block block;
  OK(emd_block_create(r.device, bytes, &block));
  return block;
}

static void map_open(rig r, emd_addr address, uint64_t bytes, emd_block block, uint64_t offset) {
  OK(emd_map(address, bytes, block, offset));
  OK(emd_access_set(address, bytes, r.device, EMD_ACCESS_READ_WRITE));
}

/* A granule that lives only as long as its mapping, with `value` in its first and last bytes. */
static void map_marked(rig r, emd_addr address, uint8_t value) {
  const emd_block block = new_block(r, G);
  map_open(r, address, G, block, 0);
  OK(emd_block_destroy(block));
  OK(fill_bytes(r.stream, address, 1, value));
  OK(fill_bytes(r.stream, address + G - 1, 1, value));
}

static uint16_t pair_across(rig r, emd_addr boundary) {
  uint8_t pair[2];
  OK(emd_read(r.stream, boundary - 1, pair, 2));
  return (uint16_t)(pair[0] << 8 | pair[1]);
}

TEST(reservations_check_their_arguments) {
  const rig r = open_rig("generic,address-space=64GiB");
  emd_addr address;
  FAILS(emd_address_reserve(r.device, 0, 0, 0, &address), INVALID_VALUE, "size is 0");
  FAILS(emd_address_reserve(r.device, 4096, 0, 0, &address), MISALIGNED, "granularity, 2 MiB");
  FAILS(emd_address_reserve(r.device, G, 3, 0, &address), INVALID_VALUE, "power of two");
  FAILS(emd_address_reserve(r.device, G, 0, 12345, &address), MISALIGNED, "the address");
  FAILS(emd_address_reserve(r.device, G, GIB, 200 * TIB + G, &address), MISALIGNED, "the alignment");
  FAILS(emd_address_reserve(r.device, 2 * G, 0, 256 * TIB - G, &address), OUT_OF_ADDRESSES, "past 256 TiB");
  FAILS(emd_address_reserve(r.device, G, UINT64_C(1) << 63, 0, &address), OUT_OF_ADDRESSES, "no run of");
  FAILS(emd_address_reserve(r.device, G, 0, (emd_addr)&address & ~(G - 1), &address), IN_USE, "the host process");
  OK(emd_address_reserve(r.device, 40 * GIB, GIB, 0, &address));
  assert_int_equal(address % GIB, 0);
  assert_int_equal(info_of(r.device).free_bytes, info_of(r.device).total_bytes);

  emd_addr second;
  FAILS(emd_address_reserve(r.device, 32 * GIB, 0, 0, &second), OUT_OF_ADDRESSES, "24 GiB of 64 GiB free");
  FAILS(emd_alloc(r.device, 32 * GIB, &second), OUT_OF_ADDRESSES, "address space");
  FAILS(emd_address_reserve(r.device, G, 0, address + G, &second), IN_USE, "would overlap reservation #");
  FAILS(emd_free(r.device, address), INVALID_ADDRESS, "not an allocation");
  FAILS(emd_address_release(r.device, address + G), INVALID_ADDRESS, "not at its start");
  FAILS(emd_address_release(r.device, allocate(r, 1)), INVALID_ADDRESS, "not a reservation");
  OK(emd_address_release(r.device, address));
  reserve(r, 32 * GIB, 0);
  close_rig(r);
}

TEST(any_address_works_whatever_the_hosts_width) {
#ifdef __SANITIZE_THREAD__
  skip(); /* it takes nearly all of the host's addresses */
#endif
  const rig r = open_rig("generic");
  const uint64_t places[][2] = {{40 * TIB, 32 * TIB}, {200 * TIB, GIB}, {256 * TIB - 2 * G, 2 * G}, {0, 100 * TIB}};
  for (int lap = 0; lap < 2; lap++) {
    for (size_t i = 0; i < COUNT_OF(places); i++) {
      const uint64_t bytes = places[i][1];
      const emd_addr start = reserve(r, bytes, places[i][0]);
      if (places[i][0]) assert_int_equal(start, places[i][0]);
      map_marked(r, start, 1);
      map_marked(r, start + bytes - G, 2);
      OK(emd_launch_copy(r.stream, EMD_TYPE_CHAR, start + bytes - 1, start, 1));
      assert_int_equal(byte_at(r.stream, start + bytes - 1), 1);
      FAILS(emd_address_release(r.device, start), IN_USE, "unmap it first");
      OK(emd_unmap(start, bytes));
      OK(emd_address_release(r.device, start));
    }
  }
  close_rig(r);
}

TEST(reservations_never_crowd_out_memory) {
#ifdef __SANITIZE_THREAD__
  skip(); /* it leaves too few addresses */
#endif
  const rig r = open_rig("generic");
  for (int i = 0; i < 30000; i++) reserve(r, GIB, 0);
  allocate(r, 64 * GIB);
  close_rig(r);
}

TEST(mappings_check_their_arguments) {
  const rig r = open_rig("generic");
  const emd_addr start = reserve(r, 8 * G, 0);
  emd_block block;
  FAILS(emd_block_create(r.device, G + 4096, &block), MISALIGNED, "the size");
  FAILS(emd_block_create(r.device, TIB, &block), OUT_OF_MEMORY, "1 TiB does not fit");
  block = new_block(r, 2 * G);
  FAILS(emd_map(start + 4096, G, block, 0), MISALIGNED, "the address");
  FAILS(emd_map(start, G, block, 1), MISALIGNED, "the offset");
  FAILS(emd_map(start, 2 * G, block, G), OUT_OF_BOUNDS, "a block of 4 MiB");
  FAILS(emd_map(start + 7 * G, 2 * G, block, 0), OUT_OF_BOUNDS, "2 MiB past the end of reservation");
  FAILS(emd_map(start, -G, block, 0), OUT_OF_BOUNDS, "past the end of reservation");
  FAILS(emd_map(allocate(r, G), G, block, 0), INVALID_ADDRESS, "in no reservation");
  OK(emd_map(start, 2 * G, block, 0));
  FAILS(emd_map(start + G, G, block, 0), IN_USE, "overlaps mapping #");
  FAILS(emd_unmap(start, G), INVALID_VALUE, "ends at offset 2 MiB of mapping");
  FAILS(emd_unmap(start + G, 2 * G), INVALID_VALUE, "starts at offset 2 MiB of mapping");
  FAILS(emd_access_set(start, G, r.device, EMD_ACCESS_READ), INVALID_VALUE, "all of it or none");
  FAILS(emd_access_set(start, 3 * G, r.device, EMD_ACCESS_READ), INVALID_ADDRESS, "where nothing is mapped");
  FAILS(fill_bytes(r.stream, start, 1, 0), NO_ACCESS, "not been granted");
  FAILS(fill_bytes(r.stream, start + 2 * G, 1, 0), INVALID_ADDRESS, "where nothing is mapped");

  emd_pointer_info info = {.struct_size = sizeof info};
  OK(emd_pointer_get_info(start + G, &info));
  assert_int_equal(info.kind, EMD_MEMORY_MAPPED);
  assert_int_equal(info.block, block);
  assert_int_equal(info.bytes, 2 * G);
  OK(emd_pointer_get_info(start + 2 * G, &info));
  assert_int_equal(info.kind, EMD_MEMORY_RESERVED);
  assert_int_equal(info.bytes, 8 * G);
  close_rig(r);
}

TEST(access_is_per_device_and_per_mapping) {
  const rig r = open_rig("generic"), peer = open_rig("generic");
  const emd_addr start = reserve(r, 2 * G, 0), theirs = allocate(peer, 2);
  map_marked(r, start, 1);
  map_marked(r, start + G, 2);
  OK(emd_copy(peer.stream, theirs, start, 1));
  OK(emd_access_set(start, G, peer.device, EMD_ACCESS_READ));
  OK(emd_launch_copy(peer.stream, EMD_TYPE_CHAR, theirs, start + G - 1, 1));
  FAILS(emd_launch_copy(peer.stream, EMD_TYPE_CHAR, theirs, start + G - 1, 2), NO_ACCESS, "src is in mapping #");
  OK(emd_access_set(start + G, G, r.device, EMD_ACCESS_READ));
  FAILS(fill_bytes(r.stream, start, 2 * G, 9), NO_ACCESS, "only read access");
  assert_int_equal(pair_across(r, start + G), 0x0102);
  close_rig(peer);
  close_rig(r);
}

TEST(a_block_has_one_content_and_lasts_until_its_last_unmap) {
  const rig r = open_rig("generic,memory=4MiB");
  const emd_addr start = reserve(r, 3 * G, 0);
  const emd_block block = new_block(r, 2 * G);
  map_open(r, start, 2 * G, block, 0);
  map_open(r, start + 2 * G, G, block, G);
  OK(emd_block_destroy(block));
  OK(fill_bytes(r.stream, start + G + 5, 1, 77));
  OK(emd_unmap(start, 2 * G));
  assert_int_equal(byte_at(r.stream, start + 2 * G + 5), 77);
  assert_int_equal(info_of(r.device).free_bytes, 0);
  OK(emd_unmap(start, 3 * G));
  assert_int_equal(info_of(r.device).free_bytes, 2 * G);
  close_rig(r);
}

TEST(a_run_grows_both_ways_and_across_reservations) {
  enum { HALF = 600 };
  const rig r = open_rig("generic");
  const emd_addr middle = reserve(r, HALF * G, 210 * TIB);
  reserve(r, HALF * G, middle - HALF * G);
  for (uint64_t i = 0; i < HALF; i++) {
    map_marked(r, middle + i * G, (uint8_t)i);
    map_marked(r, middle - (i + 1) * G, (uint8_t)i);
    if (i) assert_int_equal(pair_across(r, middle + i * G), (uint8_t)(i - 1) << 8 | (uint8_t)i);
  }
  uint8_t marks[2 * HALF];
  const emd_box box = {.width = 1, .height = sizeof marks, .depth = 1, .src_row_pitch = G};
  OK(emd_read_box(r.stream, middle - HALF * G, &box, marks, sizeof marks));
  for (int i = 0; i < HALF; i++) {
    assert_int_equal(marks[HALF + i], (uint8_t)i);
    assert_int_equal(marks[HALF - 1 - i], (uint8_t)i);
  }
  close_rig(r);
}

TEST(queued_work_keeps_the_block_it_was_given) {
  const rig r = open_rig("generic");
  const emd_stream slow = new_stream(r);
  const emd_addr start = reserve(r, 2 * G, 0), out = allocate(r, 1);
  map_marked(r, start, 1);
  map_marked(r, start + G, 2);
  gate held;
  hold(slow, &held);
  OK(emd_copy(slow, out, start, 1));
  OK(fill_bytes(slow, start + G - 1, 2, 3));
  OK(emd_unmap(start, G));
  map_marked(r, start, 4);
  let_go(&held);
  assert_int_equal(byte_at(slow, out), 1);
  assert_int_equal(pair_across(r, start + G), 0x0403);
  close_rig(r);
}

static void copy_byte(signed char *run, uint64_t from) { asc_stcg(run, asc_ldcg(run + from)); }

TEST(each_launch_sees_the_run_as_it_is_then) {
  const rig r = open_rig("generic");
  const emd_addr start = reserve(r, 2 * G, 0), arguments[] = {start, G};
  const emd_dim3 one = {1, 1, 1};
  emd_kernel kernel;
  OK(emd_kernel_create((void (*)(void))copy_byte, "copy_byte", "char *, uint64_t", &kernel));
  map_marked(r, start, 0);
  for (uint8_t mark = 1; mark < 3; mark++) {
    OK(emd_launch(r.stream, kernel, one, one, arguments, sizeof arguments));
    FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), INVALID_ADDRESS, "nothing is mapped");
    map_marked(r, start + G, mark);
    for (int i = 0; i < 2; i++) OK(emd_launch(r.stream, kernel, one, one, arguments, sizeof arguments));
    assert_int_equal(byte_at(r.stream, start), mark);
    OK(mark == 1 ? emd_unmap(start + G, G) : emd_access_set(start + G, G, r.device, EMD_ACCESS_NONE));
  }
  OK(emd_launch(r.stream, kernel, one, one, arguments, sizeof arguments));
  FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), NO_ACCESS, "not been granted");
  OK(emd_kernel_destroy(kernel));
  close_rig(r);
}

TEST(a_mapping_outlives_its_blocks_device) {
  const rig r = open_rig("generic"), lender = open_rig("generic");
  const emd_addr start = reserve(r, G, 0);
  map_open(r, start, G, new_block(lender, G), 0);
  OK(fill_bytes(r.stream, start, 1, 5));
  close_rig(lender);
  assert_int_equal(byte_at(r.stream, start), 5);
  close_rig(r);
}

/* Each slot is a granule, and the model is which granule of which block it shows. */
TEST(random_mappings_agree_with_a_table) {
  enum { SLOTS = 400, BLOCKS = 50, UNMAPPED = -1 };
  const rig r = open_rig("generic");
  const emd_addr start = reserve(r, (SLOTS + 1) * G, 0);
  emd_block blocks[BLOCKS];
  uint8_t first_bytes[BLOCKS] = {0};
  int shown[SLOTS + 1];
  for (int i = 0; i < BLOCKS; i++) blocks[i] = new_block(r, G);
  for (int i = 0; i <= SLOTS; i++) shown[i] = UNMAPPED;
  uint64_t seed = 4;
  for (int round = 0; round < 10000; round++) {
    const uint64_t slot = random_below(&seed, SLOTS), step = random_below(&seed, 100);
    const emd_addr at = start + slot * G;
    if (step == 0) {
      const uint64_t count = 1 + random_below(&seed, SLOTS - slot);
      OK(emd_unmap(at, count * G));
      for (uint64_t i = 0; i < count; i++) shown[slot + i] = UNMAPPED;
    } else if (shown[slot] == UNMAPPED) {
      shown[slot] = (int)random_below(&seed, BLOCKS);
      map_open(r, at, G, blocks[shown[slot]], 0);
    } else if (shown[slot + 1] == UNMAPPED) {
      FAILS(fill_bytes(r.stream, at + G - 1, 2, 0), OUT_OF_BOUNDS, "1 past the end of mapping");
      assert_int_equal(byte_at(r.stream, at), first_bytes[shown[slot]]);
    } else {
      OK(fill_bytes(r.stream, at + G - 1, 2, first_bytes[shown[slot + 1]] = (uint8_t)round));
    }
  }
  close_rig(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reservations_check_their_arguments),
      cmocka_unit_test(any_address_works_whatever_the_hosts_width),
      cmocka_unit_test(reservations_never_crowd_out_memory),
      cmocka_unit_test(mappings_check_their_arguments),
      cmocka_unit_test(access_is_per_device_and_per_mapping),
      cmocka_unit_test(a_block_has_one_content_and_lasts_until_its_last_unmap),
      cmocka_unit_test(a_run_grows_both_ways_and_across_reservations),
      cmocka_unit_test(queued_work_keeps_the_block_it_was_given),
      cmocka_unit_test(each_launch_sees_the_run_as_it_is_then),
      cmocka_unit_test(a_mapping_outlives_its_blocks_device),
      cmocka_unit_test(random_mappings_agree_with_a_table),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
