#include "share/records.h"

#include <stdatomic.h>

#include "base/bits.h"
#include "os/files.h"
#include "os/os.h"

enum { LANE_COUNT = 30 };

/* How long a waiter sleeps before it checks that the recording process still exists. */
#define PATIENCE_NS UINT64_C(20000000)

/* Numbers only grow, and wrap, so a lane with nothing unfinished may pass to any process. */
typedef struct lane {
  _Atomic uint64_t begun; /* a pair: the member that has the lane, and the latest number */
  _Atomic uint32_t finished;
  _Atomic uint32_t stream_id; /* in that member's process */
} lane;

typedef struct shared_event {
  _Atomic uint64_t latest; /* a pair: lane and number */
  lane lanes[LANE_COUNT];
} shared_event;

_Static_assert(sizeof(shared_event) <= EMD__POSTING_BYTES, "an event fits in a posting");

static uint64_t pair(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }
static uint32_t high_half(uint64_t both) { return (uint32_t)(both >> 32); }

static lane *lane_of(const emd__shared_record *record) {
  return &((shared_event *)record->event->contents)->lanes[record->lane - 1];
}

/* The lanes that a stream may take, best first. */
typedef enum preference { ITS_OWN, IDLE, ABANDONED, PREFERENCE_COUNT } preference;

static bool suits(const lane *offered, uint64_t begun, preference wanted, const emd__board *board, uint32_t stream_id) {
  if (wanted == ITS_OWN) return high_half(begun) == board->member && offered->stream_id == stream_id;
  return wanted == IDLE ? offered->finished == (uint32_t)begun : !emd__member_is_alive(board, high_half(begun));
}

static bool take_lane(emd__shared_record *record, preference wanted, uint32_t stream_id) {
  const emd__board *const board = record->event->board;
  for (record->lane = 1; record->lane <= LANE_COUNT; record->lane++) {
    lane *const offered = lane_of(record);
    uint64_t begun = offered->begun;
    record->number = (uint32_t)begun + 1;
    if (!suits(offered, begun, wanted, board, stream_id) ||
        !atomic_compare_exchange_strong(&offered->begun, &begun, pair(board->member, record->number)))
      continue;
    offered->stream_id = stream_id;
    if (wanted == ABANDONED) offered->finished = (uint32_t)begun;
    return true;
  }
  return false;
}

emd_status emd__shared_record_begin(emd__posting *event, uint64_t stream_id, emd__shared_record *out_record) {
  emd__shared_record record = {.event = event};
  for (preference wanted = ITS_OWN; wanted < PREFERENCE_COUNT; wanted++) {
    if (!take_lane(&record, wanted, (uint32_t)stream_id)) continue;
    ((shared_event *)event->contents)->latest = pair(record.lane, record.number);
    event->references++;
    *out_record = record;
    return EMD_OK;
  }
  return emd__fail(EMD_ERROR_IN_USE, "at most %d streams can have unfinished records of one exported event",
                   LANE_COUNT);
}

bool emd__shared_record_find_other(emd__posting *event, const emd__shared_record *known,
                                   emd__shared_record *out_record) {
  const uint64_t latest = ((shared_event *)event->contents)->latest;
  if (high_half(latest) - 1 >= LANE_COUNT || (known && latest == pair(known->lane, known->number))) return false;
  event->references++;
  *out_record = (emd__shared_record){event, high_half(latest), (uint32_t)latest};
  return true;
}

emd_status emd__shared_record_await(const emd__shared_record *record, uint64_t timeout_ns) {
  const lane *const watched = lane_of(record);
  const uint64_t start = emd__os_now_ns();
  for (bool is_alive = true;;) {
    const uint32_t finished = watched->finished;
    if ((int32_t)(finished - record->number) >= 0) return EMD_OK;
    if (!is_alive)
      return emd__fail(EMD_ERROR_NOT_FOUND, "the process that recorded the event ended before reaching it");
    is_alive = emd__member_is_alive(record->event->board, high_half(watched->begun));
    if (!is_alive) continue; /* it may have got there just before it ended */
    const uint64_t waited = emd__os_now_ns() - start;
    if (waited >= timeout_ns) return EMD_NOT_READY;
    emd__os_word_wait(&watched->finished, finished, emd__min(PATIENCE_NS, timeout_ns - waited));
  }
}

void emd__shared_record_finish(emd__shared_record *record) {
  if (!record->event) return;
  lane_of(record)->finished = record->number;
  emd__os_word_wake(&lane_of(record)->finished);
  emd__shared_record_release(record);
}

void emd__shared_record_release(emd__shared_record *record) {
  if (record->event) emd__posting_release(record->event);
  record->event = NULL;
}
