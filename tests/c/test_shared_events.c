#include "graphs.h"
#include "peer.h"

#define MILLISECOND UINT64_C(1000000)

static ticket export_event(emd_event event) {
  ticket made;
  OK(emd_event_export(event, &made, sizeof made));
  return made;
}

static emd_event open_event(rig r, ticket given) {
  emd_event event;
  OK(emd_event_open(r.device, &given, sizeof given, &event));
  return event;
}

static emd_event new_event(rig r) {
  emd_event event;
  OK(emd_event_create(r.device, &event));
  return event;
}

PEER(wait_for_two_records) {
  const rig r = open_rig("generic");
  const emd_event event = open_event(r, receive_ticket(other));
  const emd_stream first = new_stream(r), second = new_stream(r);
  bool follows;
  NOT_READY(emd_event_synchronize(event, EMD_POLL));
  NOT_READY(emd_event_synchronize(event, MILLISECOND));
  OK(emd_stream_follows(first, event, &follows));
  assert_false(follows);
  FAILS(emd_event_elapsed(event, event, &(int64_t){0}), INVALID_VALUE, "another process");
  FAILS(emd_event_export(event, &(ticket){0}, sizeof(ticket)), INVALID_VALUE, "another process's");
  OK(emd_stream_wait_event(first, event));
  take_turns(other); /* a later record finishes first */
  OK(emd_event_synchronize(event, EMD_POLL));
  NOT_READY(emd_stream_synchronize(first, 5 * MILLISECOND));
  take_turns(other); /* a third is held */
  OK(emd_stream_wait_event(second, event));
  take_turns(other); /* the first finishes */
  OK(emd_stream_synchronize(first, EMD_FOREVER));
  NOT_READY(emd_stream_synchronize(second, 5 * MILLISECOND));
  nudge(other);
  OK(emd_event_synchronize(event, EMD_FOREVER));
  close_rig(r);
}

TEST(a_wait_is_for_the_record_that_was_latest_at_the_call) {
  const rig r = open_rig("generic");
  const emd_stream second = new_stream(r);
  gate early, late;
  hold(r.stream, &early);
  const emd_event event = record_on(r, r.stream);
  const peer other = start_peer(wait_for_two_records);
  send_ticket(other, export_event(event));
  await_nudge(other);
  OK(emd_event_record(event, second));
  OK(emd_event_synchronize(event, EMD_FOREVER));
  take_turns(other);
  hold(second, &late);
  OK(emd_event_record(event, second));
  take_turns(other);
  let_go(&early);
  take_turns(other);
  let_go(&late);
  join(other);
  close_rig(r);
}

/* Opens an event, and records it behind a gate that opens at the next nudge. */
PEER(record_slowly) {
  const rig r = open_rig("generic");
  const emd_event event = open_event(r, receive_ticket(other));
  OK(emd_event_synchronize(event, EMD_POLL));
  gate held;
  hold(r.stream, &held);
  OK(emd_event_record(event, r.stream));
  take_turns(other);
  let_go(&held);
  close_rig(r);
}

TEST(the_importer_records_too) {
  const rig r = open_rig("generic");
  const int descriptors = count_descriptors();
  const emd_event event = record_on(r, r.stream);
  OK(emd_event_synchronize(event, EMD_FOREVER));
  const peer other = start_peer(record_slowly);
  send_ticket(other, export_event(event));
  await_nudge(other);
  NOT_READY(emd_event_synchronize(event, EMD_POLL));
  OK(emd_stream_wait_event(r.stream, event));
  OK(emd_event_destroy(event));
  NOT_READY(emd_stream_synchronize(r.stream, MILLISECOND));
  nudge(other);
  OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  join(other);
  export_event(new_event(r)); /* which finds that the importer has left */
  close_rig(r);
  assert_int_equal(count_descriptors(), descriptors);
}

TEST(a_graph_waits_for_the_record_that_is_latest_at_its_launch) {
  const rig r = open_rig("generic");
  const emd_event event = new_event(r);
  const emd_graph graph = new_graph();
  OK(emd_stream_wait_event(add_after(graph, 0, r), event));
  const emd_executable executable = instantiate(graph);
  for (int launch = 0; launch < 2; launch++) {
    const peer other = start_peer(record_slowly);
    send_ticket(other, export_event(event));
    await_nudge(other);
    OK(emd_executable_launch(executable, r.stream));
    NOT_READY(emd_stream_synchronize(r.stream, MILLISECOND));
    nudge(other);
    OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
    join(other);
  }
  OK(emd_executable_destroy(executable));
  OK(emd_graph_destroy(graph));
  close_rig(r);
}

TEST(killing_the_recorder_ends_the_waits) {
  const rig r = open_rig("generic");
  const emd_event event = new_event(r);
  for (int victim = 0; victim < 35; victim++) { /* more than there are lanes to leave behind */
    const peer other = start_peer(record_slowly);
    send_ticket(other, export_event(event));
    await_nudge(other);
    OK(emd_stream_wait_event(r.stream, event));
    NOT_READY(emd_stream_synchronize(r.stream, MILLISECOND));
    kill_peer(other);
    FAILS(emd_stream_synchronize(r.stream, EMD_FOREVER), NOT_FOUND, "ended before reaching it");
    FAILS(emd_event_synchronize(event, EMD_FOREVER), NOT_FOUND, "ended before reaching it");
    OK(emd_event_record(event, r.stream));
    OK(emd_event_synchronize(event, EMD_FOREVER));
  }
  close_rig(r);
}

PEER(export_and_hold) {
  const rig r = open_rig("generic");
  const emd_event destroyed = new_event(r), finished = record_on(r, r.stream);
  const ticket stale = export_event(destroyed), done = export_event(finished);
  OK(emd_event_record(finished, r.stream));
  OK(emd_event_synchronize(finished, EMD_FOREVER));
  OK(emd_event_destroy(destroyed));
  gate held;
  hold(r.stream, &held);
  send_ticket(other, export_event(record_on(r, r.stream)));
  send_ticket(other, done);
  send_ticket(other, stale);
  await_nudge(other);
}

TEST(killing_the_exporter_ends_only_the_unfinished_records) {
  const rig r = open_rig("generic");
  const peer other = start_peer(export_and_hold);
  const ticket given = receive_ticket(other), done = receive_ticket(other), stale = receive_ticket(other);
  const emd_event pending = open_event(r, given), finished = open_event(r, done);
  FAILS(emd_event_open(r.device, &stale, sizeof stale, &(emd_event){0}), NOT_FOUND, "destroyed");
  kill(other.process, SIGKILL); /* and left a zombie meanwhile */
  FAILS(emd_event_synchronize(pending, EMD_FOREVER), NOT_FOUND, "ended before reaching it");
  OK(emd_event_synchronize(finished, EMD_POLL));
  FAILS(emd_event_open(r.device, &given, sizeof given, &(emd_event){0}), NOT_FOUND, "process has ended");
  kill_peer(other);
  close_rig(r);
}

enum { ROUNDS = 200, WORDS = 100000 };

PEER(consume) {
  const rig r = open_rig("generic");
  const ticket memory = receive_ticket(other);
  const emd_event filled = open_event(r, receive_ticket(other)), drained = open_event(r, receive_ticket(other));
  emd_addr shared;
  OK(emd_memory_open(r.device, &memory, sizeof memory, &shared));
  uint64_t *const sums = allocate_pinned(r, ROUNDS * sizeof *sums);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    await_nudge(other);
    OK(emd_stream_wait_event(r.stream, filled));
    OK(emd_launch_sum(r.stream, EMD_TYPE_UINT, (emd_addr)&sums[round], shared, WORDS));
    OK(emd_event_record(drained, r.stream));
    nudge(other);
  }
  OK(emd_stream_synchronize(r.stream, EMD_FOREVER));
  for (uint64_t round = 0; round < ROUNDS; round++) assert_int_equal(sums[round], round * WORDS);
}

/* Neither host waits for its stream, so only the events keep the two in step. */
TEST(events_order_a_pipeline) {
  const rig r = open_rig("generic");
  const emd_addr shared = allocate(r, WORDS * sizeof(uint32_t));
  const emd_event filled = new_event(r), drained = new_event(r);
  ticket memory;
  OK(emd_memory_export(shared, &memory, sizeof memory));
  const peer other = start_peer(consume);
  send_ticket(other, memory);
  send_ticket(other, export_event(filled));
  send_ticket(other, export_event(drained));
  for (uint32_t round = 0; round < ROUNDS; round++) {
    OK(emd_stream_wait_event(r.stream, drained));
    OK(emd_fill(r.stream, shared, WORDS * sizeof round, &round, sizeof round));
    OK(emd_event_record(filled, r.stream));
    take_turns(other);
  }
  join(other);
  close_rig(r);
}

TEST(too_many_streams_with_unfinished_records_are_a_fault) {
  const rig r = open_rig("generic");
  gate held;
  hold(r.stream, &held);
  const emd_event opened = record_on(r, r.stream), event = new_event(r);
  export_event(event);
  for (int i = 0; i < 31; i++) {
    const emd_stream stream = new_stream(r);
    OK(emd_stream_wait_event(stream, opened));
    OK(emd_event_record(event, stream));
  }
  let_go(&held);
  FAILS(emd_device_synchronize(r.device, EMD_FOREVER), IN_USE, "at most 30 streams");
  close_rig(r);
}

int main(int argc, char **argv) {
  play_peer_if_asked(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_wait_is_for_the_record_that_was_latest_at_the_call),
      cmocka_unit_test(the_importer_records_too),
      cmocka_unit_test(a_graph_waits_for_the_record_that_is_latest_at_its_launch),
      cmocka_unit_test(killing_the_recorder_ends_the_waits),
      cmocka_unit_test(killing_the_exporter_ends_only_the_unfinished_records),
      cmocka_unit_test(events_order_a_pipeline),
      cmocka_unit_test(too_many_streams_with_unfinished_records_are_a_fault),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
