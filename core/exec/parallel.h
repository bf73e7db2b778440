/* Sharing one job among the cores. None of this takes or needs the core's lock. */
#pragma once

#include "base/status.h"

enum { EMD__MAX_THREADS = 256 };

/* Does tasks [first, end). */
typedef void emd__task_range(void *context, uint64_t first, uint64_t end);

/* Runs `count` tasks, in ranges of `grain` whose bounds do not depend on the threads, and returns when all are done.
 * The caller takes part, and never waits for another job: a task may block for as long as it likes. */
void emd__parallel_for(uint64_t count, uint64_t grain, emd__task_range *run, void *context);

/* The same for a job too brief to repay waking a thread. It is shared only if it comes right after another one. */
void emd__parallel_for_brief(uint64_t count, uint64_t grain, emd__task_range *run, void *context);

/* How many threads may share a job. */
unsigned emd__thread_count(void);

/* The "threads" setting. Values come trimmed and in lower case. */
emd_status emd__threads_set(const char *value);
void emd__threads_get(char *out_text, size_t capacity);
