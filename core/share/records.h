/* The part of an event that processes share. Records may finish in any order, so each stream that has unfinished ones
 * counts them in a lane of its own, and the event names its latest record by lane and number. */
#pragma once

#include "share/board.h"

typedef struct emd__shared_record {
  emd__posting *event; /* with a reference; NULL once released */
  uint32_t lane;       /* from 1; 0 stands for no record */
  uint32_t number;
} emd__shared_record;

/* Makes the event's latest record one that `stream_id` has yet to reach. */
emd_status emd__shared_record_begin(emd__posting *event, uint64_t stream_id, emd__shared_record *out_record);

/* Gives the event's latest record, unless that is `known` (which may be NULL or released) or there is none. */
bool emd__shared_record_find_other(emd__posting *event, const emd__shared_record *known,
                                   emd__shared_record *out_record);

/* Called without the lock. */
emd_status emd__shared_record_await(const emd__shared_record *record, uint64_t timeout_ns);

/* Finishing lets the waiters go on, and releases. Neither does anything to a released record. */
void emd__shared_record_finish(emd__shared_record *record);
void emd__shared_record_release(emd__shared_record *record);
