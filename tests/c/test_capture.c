/* Stream capture. */
#include <pthread.h>

#include "graphs.h"

static emd_capture_state state_of(emd_stream stream) {
  emd_capture_info info = {.struct_size = sizeof info};
  OK(emd_capture_get_info(stream, &info));
  return info.state;
}

static void begin(emd_stream stream, emd_capture_mode mode) { OK(emd_capture_begin(stream, mode, 0, NULL, 0)); }

TEST(forks_and_joins_become_edges) {
  const rig r = open_rig("generic");
  const emd_stream trunk = new_stream(r), side = new_stream(r);
  const emd_addr bytes = upload(r, "....", 4);
  begin(trunk, EMD_CAPTURE_GLOBAL);
  OK(fill_bytes(trunk, bytes, 2, 'a'));
  OK(emd_stream_wait_event(side, record_on(r, trunk)));
  assert_int_equal(state_of(side), EMD_CAPTURE_ACTIVE);
  OK(fill_bytes(trunk, bytes, 1, 'b'));
  OK(fill_bytes(side, bytes + 1, 1, 'c'));
  OK(emd_stream_wait_event(trunk, record_on(r, side)));
  uint64_t count;
  OK(emd_capture_get_frontier(trunk, 0, NULL, &count));
  assert_int_equal(count, 2);
  OK(emd_launch_copy(trunk, EMD_TYPE_CHAR, bytes + 2, bytes, 2));
  emd_graph graph;
  OK(emd_capture_end(trunk, &graph));
  assert_int_equal(state_of(side), EMD_CAPTURE_NONE);
  assert_int_equal(count_nodes(graph), 4);
  assert_int_equal(byte_at(trunk, bytes), '.');

  char text[5] = "";
  launch_once(graph, side);
  OK(emd_read(side, bytes, text, 4));
  assert_string_equal(text, "bcbc");
  OK(emd_graph_destroy(graph));
  close_rig(r);
}

TEST(an_unjoined_fork_fails_the_capture) {
  const rig r = open_rig("generic");
  const emd_stream trunk = new_stream(r), side = new_stream(r);
  const emd_addr byte = allocate(r, 1);
  emd_graph graph;
  begin(trunk, EMD_CAPTURE_RELAXED);
  OK(emd_stream_wait_event(side, record_on(r, trunk)));
  OK(fill_bytes(side, byte, 1, 0));
  FAILS(emd_capture_end(trunk, &graph), CAPTURE_UNJOINED, "never waited for");
  FAILS(emd_capture_end(trunk, &graph), WRONG_STATE, "not capturing");
  begin(trunk, EMD_CAPTURE_RELAXED);
  OK(emd_stream_wait_event(side, record_on(r, trunk)));
  OK(fill_bytes(side, byte, 1, 0));
  OK(emd_stream_destroy(side));
  FAILS(emd_capture_end(trunk, &graph), CAPTURE_UNJOINED, "a destroyed stream");
  close_rig(r);
}

TEST(waiting_on_the_host_spoils_a_capture) {
  const rig r = open_rig("generic");
  emd_stream stream;
  OK(emd_stream_create_blocking(r.device, &stream));
  const emd_addr byte = allocate(r, 1);
  emd_graph graph;
  for (int step = 0; step < 3; step++) {
    begin(stream, EMD_CAPTURE_RELAXED);
    FAILS(emd_capture_get_info(r.stream, &(emd_capture_info){0}), CAPTURE_IMPLICIT, "takes turns");
    assert_int_equal(state_of(stream), EMD_CAPTURE_ACTIVE);
    if (step == 0) FAILS(emd_stream_synchronize(stream, EMD_POLL), CAPTURE_UNSUPPORTED, "capturing stream");
    if (step == 1) FAILS(emd_device_synchronize(r.device, EMD_POLL), CAPTURE_UNSUPPORTED, "wait for the device");
    if (step == 2) FAILS(fill_bytes(r.stream, byte, 1, 0), CAPTURE_IMPLICIT, "default stream");
    FAILS(fill_bytes(stream, byte, 1, 0), CAPTURE_INVALIDATED, "spoiled");
    FAILS(emd_capture_end(stream, &graph), CAPTURE_INVALIDATED, "spoiled");
  }
  close_rig(r);
}

static void *try_to_allocate(void *device) {
  emd_addr address;
  return (void *)(uintptr_t)emd_alloc(*(emd_device *)device, 1, &address);
}

static bool may_allocate(rig r, emd_stream stream, emd_capture_mode mode, bool is_elsewhere) {
  begin(stream, mode);
  void *status;
  pthread_t thread;
  if (is_elsewhere) {
    assert_int_equal(pthread_create(&thread, NULL, try_to_allocate, &r.device), 0);
    pthread_join(thread, &status);
  } else {
    status = try_to_allocate(&r.device);
  }
  emd_graph graph;
  assert_int_equal(emd_capture_end(stream, &graph), status ? EMD_ERROR_CAPTURE_INVALIDATED : EMD_OK);
  if (!status) OK(emd_graph_destroy(graph));
  return !status;
}

TEST(the_mode_says_who_may_allocate) {
  const rig r = open_rig("generic");
  const emd_stream stream = new_stream(r);
  assert_false(may_allocate(r, stream, EMD_CAPTURE_GLOBAL, true));
  assert_true(may_allocate(r, stream, EMD_CAPTURE_THREAD_LOCAL, true));
  assert_false(may_allocate(r, stream, EMD_CAPTURE_THREAD_LOCAL, false));
  assert_true(may_allocate(r, stream, EMD_CAPTURE_RELAXED, false));
  emd_capture_mode previous;
  OK(emd_capture_exchange_mode(EMD_CAPTURE_RELAXED, &previous));
  assert_true(may_allocate(r, stream, EMD_CAPTURE_GLOBAL, false));
  OK(emd_capture_exchange_mode(previous, &previous));
  close_rig(r);
}

static void *begin_thread_local(void *stream) {
  begin(*(emd_stream *)stream, EMD_CAPTURE_THREAD_LOCAL);
  return NULL;
}

TEST(a_new_thread_does_not_inherit_a_dead_ones_capture) {
  rig r = open_rig("generic");
  emd_stream stream = new_stream(r);
  pthread_t thread;
  void *status;
  assert_int_equal(pthread_create(&thread, NULL, begin_thread_local, &stream), 0);
  pthread_join(thread, NULL);
  assert_int_equal(pthread_create(&thread, NULL, try_to_allocate, &r.device), 0);
  pthread_join(thread, &status);
  assert_null(status);
  OK(emd_device_destroy(r.device));
}

TEST(a_stream_that_only_forks_and_joins_keeps_a_short_frontier) {
  const rig r = open_rig("generic");
  const emd_stream trunk = new_stream(r), side = new_stream(r);
  const emd_addr byte = allocate(r, 1);
  begin(trunk, EMD_CAPTURE_RELAXED);
  for (int i = 0; i < 1000; i++) {
    OK(emd_stream_wait_event(side, record_on(r, trunk)));
    OK(fill_bytes(side, byte, 1, (uint8_t)i));
    OK(emd_stream_wait_event(trunk, record_on(r, side)));
  }
  uint64_t count;
  OK(emd_capture_get_frontier(trunk, 0, NULL, &count));
  assert_in_range(count, 1, 33);
  emd_graph graph;
  OK(emd_capture_end(trunk, &graph));
  launch_once(graph, trunk);
  assert_int_equal(byte_at(trunk, byte), (uint8_t)999);
  OK(emd_graph_destroy(graph));
  close_rig(r);
}

TEST(a_capture_can_extend_a_graph_and_lose_its_parts) {
  const rig r = open_rig("generic");
  const emd_stream stream = new_stream(r);
  const emd_addr byte = allocate(r, 1);
  emd_graph graph = new_graph(), ended;
  const emd_node first = add_after(graph, 0, r);
  OK(emd_capture_begin(stream, EMD_CAPTURE_RELAXED, graph, &first, 1));
  OK(fill_bytes(stream, byte, 1, 0));
  emd_node captured;
  uint64_t count;
  OK(emd_node_get_successors(first, 1, &captured, &count));
  assert_int_equal(node_info(captured).kind, EMD_NODE_FILL);
  OK(emd_node_destroy(captured));
  OK(fill_bytes(stream, byte, 1, 0));
  OK(emd_capture_end(stream, &ended));
  assert_int_equal(ended, graph);
  assert_int_equal(count_nodes(graph), 2);
  OK(emd_graph_destroy(graph));

  begin(stream, EMD_CAPTURE_GLOBAL);
  record_on(r, stream);
  OK(emd_device_destroy(r.device));
  const rig later = open_rig("generic");
  allocate(later, 1);
  close_rig(later);
}

TEST(a_stream_can_refuse_to_capture_host_buffers) {
  const rig r = open_rig("generic");
  const emd_stream stream = new_stream(r);
  const emd_addr bytes = allocate(r, 1);
  char byte = 'a';
  OK(emd_capture_refuse_host_buffers(stream));
  OK(emd_write(stream, bytes, &byte, 1));
  begin(stream, EMD_CAPTURE_RELAXED);
  FAILS(emd_write(stream, bytes, &byte, 1), NOT_SUPPORTED, "host buffer");
  FAILS(emd_read(stream, bytes, &byte, 1), NOT_SUPPORTED, "host buffer");
  OK(fill_bytes(stream, bytes, 1, 'b'));
  emd_graph graph;
  OK(emd_capture_end(stream, &graph));
  assert_int_equal(count_nodes(graph), 1);
  OK(emd_graph_destroy(graph));
  close_rig(r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(forks_and_joins_become_edges),
      cmocka_unit_test(an_unjoined_fork_fails_the_capture),
      cmocka_unit_test(waiting_on_the_host_spoils_a_capture),
      cmocka_unit_test(the_mode_says_who_may_allocate),
      cmocka_unit_test(a_new_thread_does_not_inherit_a_dead_ones_capture),
      cmocka_unit_test(a_stream_that_only_forks_and_joins_keeps_a_short_frontier),
      cmocka_unit_test(a_capture_can_extend_a_graph_and_lose_its_parts),
      cmocka_unit_test(a_stream_can_refuse_to_capture_host_buffers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
