/* The threads that run what no waiting thread runs itself. There are as many as there are streams stuck in an op, so
 * that none stalls another, and they end when they have been idle for a while. */
#pragma once

#include "exec/stream.h"

/* Makes sure that a worker exists. One then remains for as long as any op is unfinished. */
emd_status emd__workers_require(void);

/* Puts a stream whose first op is not blocked in line. A worker starts it within a millisecond of its being due. */
void emd__workers_offer(emd__stream *stream);

/* Has a worker start the stream at once, if it is in line and due. */
void emd__workers_hurry(emd__stream *stream);
