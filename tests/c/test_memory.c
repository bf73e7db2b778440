/* Device and pinned allocations. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate.h"

static uint64_t used_bytes(rig r) { return info_of(r.device).total_bytes - info_of(r.device).free_bytes; }

static uint64_t resident_bytes(void) {
  char text[128] = "";
  FILE *const file = fopen("/proc/self/statm", "r");
  if (!file) abort();
  assert_non_null(fgets(text, sizeof text, file));
  fclose(file);
  return strtoull(strchr(text, ' '), NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* The figures are an H100's. */
TEST(capacity_is_spent_in_granules_that_small_allocations_share) {
  const rig r = open_rig("h100");
  const uint64_t cases[][2] = {{1, 2 * MIB}, {MIB + 1, 2 * MIB}, {2 * MIB + 1, 4 * MIB}, {GIB + 1, GIB + 2 * MIB}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const emd_addr address = allocate(r, cases[i][0]);
    assert_int_equal(address % 512, 0);
    assert_int_equal(used_bytes(r), cases[i][1]);
    OK(emd_free(r.device, address));
    assert_int_equal(used_bytes(r), 0);
  }
  for (int count = 1; count <= 5; count++) {
    allocate(r, 512 * KIB);
    assert_int_equal(used_bytes(r), count < 5 ? 2 * MIB : 4 * MIB);
  }
  close_rig(r);
}

TEST(a_full_device_refuses_and_recovers) {
  const rig r = open_rig("generic,memory=8MiB"), other = open_rig("generic,memory=8MiB");
  const emd_addr all = allocate(r, 8 * MIB);
  emd_addr address = 7;
  FAILS(emd_alloc(r.device, 1, &address), OUT_OF_MEMORY, "which has 0 bytes of 8 MiB free");
  FAILS(emd_alloc(other.device, UINT64_MAX, &address), OUT_OF_MEMORY, "does not fit");
  FAILS(emd_alloc_pinned(r.device, UINT64_MAX, &address), OUT_OF_MEMORY, "cannot be pinned");
  FAILS(emd_alloc(r.device, 0, &address), INVALID_VALUE, "size is 0");
  FAILS(emd_alloc(r.device, 1, NULL), INVALID_VALUE, "out_address is NULL");
  assert_int_equal(address, 7);
  allocate_pinned(r, 16 * MIB);
  allocate(other, 8 * MIB);
  OK(emd_free(r.device, all));
  allocate(r, 8 * MIB);
  close_rig(r);
  close_rig(other);
}

TEST(only_touched_pages_cost_host_memory) {
#ifdef __SANITIZE_THREAD__
  skip(); /* it leaves too few addresses */
#endif
  const uint64_t before = resident_bytes();
  rig rigs[8];
  for (size_t i = 0; i < COUNT_OF(rigs); i++) {
    rigs[i] = open_rig("generic,memory=80GiB");
    const emd_addr last = allocate(rigs[i], 80 * GIB) + 80 * GIB - 1;
    OK(fill_bytes(rigs[i].stream, last, 1, 42));
    assert_int_equal(byte_at(rigs[i].stream, last), 42);
  }
  assert_true(resident_bytes() < before + 32 * MIB);
  for (size_t i = 0; i < COUNT_OF(rigs); i++) close_rig(rigs[i]);
}

TEST(freeing_gives_memory_back_to_the_host) {
  const rig r = open_rig("generic");
  const emd_addr device = allocate(r, 128 * MIB), pinned = (emd_addr)allocate_pinned(r, 128 * MIB);
  OK(fill_bytes(r.stream, device, 128 * MIB, 1));
  OK(emd_copy(r.stream, pinned, device, 128 * MIB));
  OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  const uint64_t full = resident_bytes();
  close_rig(r);
  assert_true(resident_bytes() < full - 240 * MIB);
}

TEST(a_bad_free_names_the_cause) {
  const rig r = open_rig("generic"), other = open_rig("generic");
  const emd_addr address = allocate(r, 1000);
  FAILS(emd_free(r.device, address + 256), INVALID_ADDRESS, "at offset 256 of allocation #");
  FAILS(emd_free(r.device, address + 1008), INVALID_ADDRESS, "8 bytes past the end of allocation #");
  FAILS(emd_free(other.device, address), INVALID_ADDRESS, "does not belong to device");
  FAILS(emd_free(r.device, (emd_addr)&r), INVALID_ADDRESS, "not device or pinned memory");
  FAILS(emd_free(r.device, 0), INVALID_ADDRESS, "not device or pinned memory");
  FAILS(emd_free(r.device, UINT64_MAX), INVALID_ADDRESS, "not device or pinned memory");
  OK(emd_free(r.device, address));
  assert_int_not_equal(allocate(r, 1000), address);
  FAILS(emd_free(r.device, address), INVALID_ADDRESS, "has been freed");
  close_rig(r);
  close_rig(other);
}

TEST(addresses_come_round_again_and_skip_live_memory) {
  const rig r = open_rig("generic");
  const emd_addr kept = upload(r, "k", 1), first = allocate(r, 4 * GIB);
  OK(emd_free(r.device, first));
  int laps = 0;
  for (emd_addr previous = first, next; laps < 2; previous = next) {
    next = allocate(r, 4 * GIB);
    assert_true(kept < next || kept >= next + 4 * GIB);
    laps += next < previous;
    OK(emd_free(r.device, next));
  }
  assert_int_equal(byte_at(r.stream, kept), 'k');
  close_rig(r);
}

TEST(any_byte_leads_to_its_allocation) {
  const rig r = open_rig("generic");
  const emd_addr device = allocate(r, 5000), pinned = (emd_addr)allocate_pinned(r, 3);
  emd_pointer_info info = {.struct_size = sizeof info};
  OK(emd_pointer_get_info(device + 4999, &info));
  assert_int_equal(info.kind, EMD_MEMORY_DEVICE);
  assert_int_equal(info.base, device);
  assert_int_equal(info.bytes, 5000);
  assert_int_equal(info.device, r.device);
  const uint64_t id = info.id;
  OK(emd_pointer_get_info(pinned, &info));
  assert_int_equal(info.kind, EMD_MEMORY_PINNED);
  assert_int_equal(info.id, id + 1);
  FAILS(emd_pointer_get_info(device + 5000, &info), INVALID_ADDRESS, "0 bytes past the end");
  close_rig(r);
  FAILS(emd_pointer_get_info(device, &info), INVALID_ADDRESS, "freed");
}

TEST(the_host_crashes_on_device_memory_as_on_hardware) {
  const rig r = open_rig("generic");
  const volatile char *const device = (char *)allocate(r, 64);
  const pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    _exit(*device);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
  close_rig(r);
}

TEST(freed_pinned_memory_is_harmless_and_recognised) {
  const rig r = open_rig("generic");
  char *const stale = allocate_pinned(r, 100), *const kept = allocate_pinned(r, 100);
  *stale = *kept = 1;
  OK(emd_free(r.device, (emd_addr)stale));
  assert_int_equal(*stale, 0);
  assert_int_equal(*kept, 1);
  FAILS(emd_write(r.stream, allocate(r, 1), stale, 1), INVALID_ADDRESS, "freed");
  close_rig(r);
}

TEST(queued_work_keeps_freed_memory_to_itself) {
  const rig r = open_rig("generic");
  const emd_stream other = new_stream(r);
  const emd_addr src = upload(r, "a", 1), dst = allocate(r, 1);
  gate held;
  hold(r.stream, &held);
  OK(emd_copy(r.stream, dst, src, 1));
  OK(emd_free(r.device, src));
  OK(emd_write(other, allocate(r, 1), "b", 1));
  let_go(&held);
  assert_int_equal(byte_at(r.stream, dst), 'a');
  close_rig(r);
}

TEST(plain_memory_opens_to_a_peer_by_grant) {
  const rig r = open_rig("generic");
  rig peer = open_rig("generic");
  const emd_addr ours = upload(r, "x", 1), theirs = allocate(peer, 1);
  OK(emd_copy(peer.stream, theirs, ours, 1));
  FAILS(emd_launch_copy(peer.stream, EMD_TYPE_CHAR, theirs, ours, 1), NO_ACCESS, "has not been granted access");
  OK(emd_access_set(ours, 1, peer.device, EMD_ACCESS_READ));
  OK(emd_launch_copy(peer.stream, EMD_TYPE_CHAR, theirs, ours, 1));
  FAILS(emd_launch_copy(peer.stream, EMD_TYPE_CHAR, ours, theirs, 1), NO_ACCESS, "has only read access");
  FAILS(emd_access_set(ours, 2, peer.device, EMD_ACCESS_READ), INVALID_VALUE, "exactly the 1 bytes");
  FAILS(emd_access_set(ours, 1, peer.device, EMD_ACCESS_WRITE), INVALID_VALUE, "choose none");

  close_rig(peer);
  peer = open_rig("generic"); /* takes over the ordinal, and must not inherit the grant */
  emd_access access;
  OK(emd_access_get(ours, peer.device, &access));
  assert_int_equal(access, EMD_ACCESS_NONE);
  close_rig(peer);
  close_rig(r);
}

TEST(random_allocations_never_share_bytes) {
  const rig r = open_rig("generic");
  struct {
    emd_addr address;
    uint64_t bytes;
  } live[250] = {0};
  uint64_t seed = 3;
  for (int round = 0; round < 5000; round++) {
    const uint8_t slot = (uint8_t)random_below(&seed, COUNT_OF(live));
    if (live[slot].address) {
      assert_int_equal(byte_at(r.stream, live[slot].address), slot);
      assert_int_equal(byte_at(r.stream, live[slot].address + live[slot].bytes - 1), slot);
      OK(emd_free(r.device, live[slot].address));
    }
    const uint64_t bytes = live[slot].bytes = 1 + random_below(&seed, UINT64_C(2) << random_below(&seed, 21));
    live[slot].address = round % 5 ? allocate(r, bytes) : (emd_addr)allocate_pinned(r, bytes);
    OK(fill_bytes(r.stream, live[slot].address, bytes, slot));
  }
  for (size_t slot = 0; slot < COUNT_OF(live); slot++) OK(emd_free(r.device, live[slot].address));
  assert_int_equal(used_bytes(r), 0);
  close_rig(r);
}

TEST(allocations_outnumber_the_hosts_limit_on_mappings) {
  const rig r = open_rig("generic");
  for (int i = 0; i < 100000; i++) {
    allocate(r, 4096);
    allocate_pinned(r, 1);
  }
  assert_int_equal(used_bytes(r), (100000 * (4 * KIB) / (2 * MIB) + 1) * 2 * MIB);
  close_rig(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(capacity_is_spent_in_granules_that_small_allocations_share),
      cmocka_unit_test(a_full_device_refuses_and_recovers),
      cmocka_unit_test(only_touched_pages_cost_host_memory),
      cmocka_unit_test(freeing_gives_memory_back_to_the_host),
      cmocka_unit_test(a_bad_free_names_the_cause),
      cmocka_unit_test(addresses_come_round_again_and_skip_live_memory),
      cmocka_unit_test(any_byte_leads_to_its_allocation),
      cmocka_unit_test(the_host_crashes_on_device_memory_as_on_hardware),
      cmocka_unit_test(freed_pinned_memory_is_harmless_and_recognised),
      cmocka_unit_test(queued_work_keeps_freed_memory_to_itself),
      cmocka_unit_test(plain_memory_opens_to_a_peer_by_grant),
      cmocka_unit_test(random_allocations_never_share_bytes),
      cmocka_unit_test(allocations_outnumber_the_hosts_limit_on_mappings),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
