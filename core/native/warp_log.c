/* Requests are on two lists: that of the warp, in program order, and that of their instruction, in order of occurrence.
 * Index 0 is the head of the first and ends both. */
#include "native/warp_log.h"

#include <stdlib.h>

enum { BUCKET_BITS = 8, FIRST_CAPACITY = 256, NO_LANE = EMD__WARP_THREADS };

/* A site, at one width: a template's instances share their sites. */
typedef struct instruction {
  const char *site;
  uint32_t bytes;
  bool is_store;
  uint32_t first;        /* its first request in this warp */
  uint32_t lane, latest; /* the last lane to reach it, and the request which that joined */
  struct instruction *next_in_bucket;
} instruction;

typedef struct request {
  instruction *instruction;
  uint32_t next, next_occurrence;
  uint32_t lanes;
  uint32_t start; /* of its addresses, once they are sorted */
} request;

typedef struct access {
  uint64_t address;
  uint32_t request, rank; /* `rank` counts the lanes that joined the request earlier */
} access;

struct emd__warp_log {
  access *accesses;
  request *requests; /* never more than there are accesses, besides the head */
  uint64_t *sorted;
  uint32_t access_count, request_count, capacity;
  uint32_t lane, latest; /* of the last access */
  instruction *buckets[1 << BUCKET_BITS];
};

static bool resize(emd__warp_log *log, uint32_t capacity) {
  access *accesses = realloc(log->accesses, capacity * sizeof *accesses);
  if (accesses) log->accesses = accesses;
  request *requests = realloc(log->requests, (capacity + 1) * sizeof *requests);
  if (requests) log->requests = requests;
  uint64_t *sorted = realloc(log->sorted, capacity * sizeof *sorted);
  if (sorted) log->sorted = sorted;
  if (accesses && requests && sorted) log->capacity = capacity;
  return log->capacity == capacity;
}

static void start_warp(emd__warp_log *log) {
  log->access_count = log->request_count = log->requests[0].next = 0;
  log->lane = NO_LANE;
}

emd__warp_log *emd__warp_log_create(void) {
  emd__warp_log *log = calloc(1, sizeof *log);
  if (!log || !resize(log, FIRST_CAPACITY)) {
    emd__warp_log_destroy(log);
    return NULL;
  }
  start_warp(log);
  return log;
}

void emd__warp_log_destroy(emd__warp_log *log) {
  if (!log) return;
  for (size_t i = 0; i < 1 << BUCKET_BITS; i++)
    for (instruction *known = log->buckets[i], *next; known; known = next) {
      next = known->next_in_bucket;
      free(known);
    }
  free(log->accesses);
  free(log->requests);
  free(log->sorted);
  free(log);
}

static instruction **bucket_of(emd__warp_log *log, const char *site) {
  return &log->buckets[(uintptr_t)site * UINT64_C(0x9E3779B97F4A7C15) >> (64 - BUCKET_BITS)];
}

static instruction *find_instruction(emd__warp_log *log, const char *site, uint32_t bytes) {
  instruction *known = *bucket_of(log, site);
  while (known && (known->site != site || known->bytes != bytes)) known = known->next_in_bucket;
  return known;
}

/* A request that no earlier lane made goes right after the one that this lane made last. */
static uint32_t insert_request(emd__warp_log *log, instruction *executed, uint32_t after) {
  const uint32_t index = ++log->request_count;
  log->requests[index] = (request){executed, .next = log->requests[after].next};
  log->requests[after].next = index;
  return index;
}

static inline void record(emd__warp_log *log, instruction *executed, uint32_t lane, uint64_t address) {
  uint32_t *link = executed->lane == lane ? &log->requests[executed->latest].next_occurrence : &executed->first;
  if (!*link) *link = insert_request(log, executed, log->lane == lane ? log->latest : 0);
  const uint32_t index = *link;
  log->lane = executed->lane = lane;
  log->latest = executed->latest = index;
  log->accesses[log->access_count++] = (access){address, index, log->requests[index].lanes++};
}

__attribute__((noinline, cold)) static emd_status grow_and_add(emd__warp_log *log, uint32_t lane, const char *site,
                                                               bool is_store, uint32_t bytes, uint64_t address) {
  if (log->access_count == EMD__MAX_WARP_ACCESSES)
    return emd__fail(EMD_ERROR_NOT_SUPPORTED, "a profile can follow at most %u accesses by one warp",
                     EMD__MAX_WARP_ACCESSES);
  if (log->access_count == log->capacity && !resize(log, 2 * log->capacity))
    return emd__fail_host("memory to profile a warp");
  instruction *executed = find_instruction(log, site, bytes), **bucket = bucket_of(log, site);
  if (!executed) {
    executed = malloc(sizeof *executed);
    if (!executed) return emd__fail_host("memory to profile a warp");
    *executed = (instruction){site, bytes, is_store, .lane = NO_LANE, .next_in_bucket = *bucket};
    *bucket = executed;
  }
  record(log, executed, lane, address);
  return EMD_OK;
}

emd_status emd__warp_log_add(emd__warp_log *log, uint32_t lane, const char *site, bool is_store, uint32_t bytes,
                             uint64_t cache_address) {
  instruction *executed = find_instruction(log, site, bytes);
  if (!executed || log->access_count == log->capacity)
    return grow_and_add(log, lane, site, is_store, bytes, cache_address);
  record(log, executed, lane, cache_address);
  return EMD_OK;
}

static void sort_by_request(emd__warp_log *log) {
  request *const requests = log->requests;
  for (uint32_t i = 1, start = 0; i <= log->request_count; start += requests[i++].lanes) requests[i].start = start;
  for (const access *a = log->accesses, *end = a + log->access_count; a < end; a++)
    log->sorted[requests[a->request].start + a->rank] = a->address;
}

void emd__warp_log_flush(emd__warp_log *log, emd__l2_feed *feed, uint64_t block) {
  sort_by_request(log);
  for (uint32_t i = log->requests[0].next; i; i = log->requests[i].next) {
    const request *r = &log->requests[i];
    emd__l2_request(feed, block, r->instruction->is_store, r->instruction->bytes, log->sorted + r->start, r->lanes);
    r->instruction->first = 0;
    r->instruction->lane = NO_LANE;
  }
  start_warp(log);
}
