/* How to use the machine for a job, judged by the job's size against the caches. */
#pragma once

#include "exec/parallel.h"
#include "kernels/loops.h"
#include "os/cpu.h"
#include "os/os.h"

typedef struct emd__plan {
  uint64_t grain; /* items that a thread takes at a time; all of them if sharing would not pay */
  bool is_brief;  /* over in some tens of microseconds */
  bool streaming; /* the output would be evicted before anyone read it */
} emd__plan;

/* A job that touches no more than this is done alone and through the caches on any processor. */
#define EMD__SMALL_JOB_BYTES (256 * EMD__KIB)
#define EMD__BRIEF_JOB_BYTES (8 * EMD__MIB)

/* Up to here, enough of a job stays in the last-level cache to beat going around it. */
static inline uint64_t emd__streaming_bytes(void) { return 2 * emd__cpu_get_caches().shared_bytes; }

/* `traffic` is the bytes that `count` items move to and from the caches, of which `footprint` are distinct. */
static inline emd__plan emd__plan_for(uint64_t count, uint64_t traffic, uint64_t footprint) {
  if (traffic <= EMD__SMALL_JOB_BYTES || traffic <= emd__cpu_get_caches().core_bytes)
    return (emd__plan){.grain = count};
  /* Long ranges suit the hardware's prefetchers; many ranges keep the threads finishing together. */
  const uint64_t range_bytes = emd__min(emd__max(traffic / 64, EMD__SMALL_JOB_BYTES), 4 * EMD__MIB);
  const uint64_t grain = count / (traffic / range_bytes) + 1;
  /* Round ranges start on a cache line if the job does. */
  const uint64_t round = grain > EMD__LINE_BYTES ? EMD__LINE_BYTES : 1;
  return (emd__plan){.grain = emd__round_up(grain, round),
                     .is_brief = traffic <= EMD__BRIEF_JOB_BYTES,
                     .streaming = footprint > emd__streaming_bytes()};
}

static inline void emd__plan_run(emd__plan plan, uint64_t count, emd__task_range *run, void *context) {
  if (plan.grain >= count)
    run(context, 0, count);
  else
    (plan.is_brief ? emd__parallel_for_brief : emd__parallel_for)(count, plan.grain, run, context);
}
