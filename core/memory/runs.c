#include "memory/runs.h"

#include "memory/region.h"
#include "observe/notice.h"

enum { RUN_COUNT = 8 };

static struct run {
  uint64_t device_bit;
  emd__span span;
} runs[RUN_COUNT];

static void forget(struct run *run) {
  emd__span_release(&run->span);
  *run = (struct run){0};
}

static void hear_change(__attribute__((unused)) emd__listener *listener, const emd__notice *notice) {
  if (notice->region->kind != EMD_MEMORY_MAPPED) return;
  for (size_t i = 0; i < RUN_COUNT; i++) forget(&runs[i]);
}

bool emd__run_recall(const emd__device *device, emd_addr address, emd__span *out_span) {
  for (const struct run *run = runs; run < runs + RUN_COUNT; run++) {
    if (run->device_bit != emd__device_bit(device) || address - run->span.address >= run->span.bytes) continue;
    *out_span = run->span;
    out_span->backing->references++;
    return true;
  }
  return false;
}

void emd__run_remember(const emd__device *device, const emd__span *span) {
  static emd__listener listener = {
      .kinds = 1U << EMD__REGION_ADDED | 1U << EMD__REGION_REMOVED | 1U << EMD__ACCESS_CHANGED, .hear = hear_change};
  static uint64_t remembered;
  if (remembered == 0) emd__listener_attach(&listener);
  struct run *const run = &runs[remembered++ % RUN_COUNT];
  forget(run);
  *run = (struct run){emd__device_bit(device), *span};
  span->backing->references++;
}
