#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "exec/parallel.h"
#include "os/os.h"
#include "support.h"

enum { MOST_TASKS = 2000 };

/* `runs` is not atomic: that the caller sees what the helpers wrote is part of the contract. */
typedef struct tally {
  uint64_t count, grain;
  unsigned char runs[MOST_TASKS];
  atomic_bool bad_bounds;
} tally;

static void count_runs(void *context, uint64_t first, uint64_t end) {
  tally *t = context;
  if (first % t->grain || first >= end || end - first > t->grain || (end % t->grain && end != t->count))
    t->bad_bounds = true;
  for (uint64_t i = first; i < end; i++) t->runs[i]++;
}

/* Returns NULL if every task of many random jobs ran once. */
static void *run_random_jobs(void *seed) {
  for (int job = 0; job < 300; job++) {
    tally t = {.count = random_below(seed, MOST_TASKS), .grain = job ? 1 + random_below(seed, 200) : UINT64_MAX};
    (job % 3 ? emd__parallel_for_brief : emd__parallel_for)(t.count, t.grain, count_runs, &t);
    for (uint64_t i = 0; i < MOST_TASKS; i++)
      if (t.runs[i] != (i < t.count) || t.bad_bounds) return seed;
    if (job % 50 == 0) usleep(500); /* lets the helpers fall asleep */
  }
  return NULL;
}

TEST(each_task_runs_once_in_ranges_of_the_grain) {
  static const char *const limits[] = {"1", "2", "7", "3", "auto"};
  uint64_t seed = 4;
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    OK(emd__threads_set(limits[i]));
    assert_null(run_random_jobs(&seed));
  }
}

TEST(several_callers_may_come_at_once) {
  OK(emd__threads_set("3"));
  pthread_t threads[4];
  uint64_t seeds[] = {5, 6, 7, 8};
  for (int i = 0; i < 4; i++) assert_int_equal(pthread_create(&threads[i], NULL, run_random_jobs, &seeds[i]), 0);
  for (int i = 0; i < 4; i++) {
    void *failure;
    pthread_join(threads[i], &failure);
    assert_null(failure);
  }
}

static void meet(void *barrier, __attribute__((unused)) uint64_t first, __attribute__((unused)) uint64_t end) {
  pthread_barrier_wait(barrier);
}

typedef struct census {
  pthread_barrier_t barrier;
  pthread_t threads[40];
} census;

static void meet_and_sign(void *context, uint64_t first, uint64_t end) {
  census *c = context;
  c->threads[first] = pthread_self();
  meet(&c->barrier, first, end);
}

/* With too few threads the barrier would never open. */
TEST(a_job_gets_exactly_the_threads_of_the_setting) {
  static const unsigned limits[] = {8, 2, 5, 1};
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    OK(emd__threads_set((char[]){(char)('0' + limits[i]), 0}));
    census c;
    pthread_barrier_init(&c.barrier, NULL, limits[i]);
    emd__parallel_for(COUNT_OF(c.threads), 1, meet_and_sign, &c);
    pthread_barrier_destroy(&c.barrier);
    unsigned distinct = 0;
    for (size_t task = 0; task < COUNT_OF(c.threads); task++) {
      size_t earlier = 0;
      while (!pthread_equal(c.threads[earlier], c.threads[task])) earlier++;
      distinct += earlier == task;
    }
    assert_int_equal(distinct, limits[i]);
    usleep(500);
  }
}

static void meet_twice(void *barrier, uint64_t first, uint64_t end) {
  meet(barrier, first, end);
  meet(barrier, first, end);
}

static void *run_blocking_job(void *barrier) {
  emd__parallel_for(2, 1, meet_twice, barrier);
  return NULL;
}

TEST(a_blocked_job_does_not_hold_up_another) {
  OK(emd__threads_set("2"));
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, 3);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, run_blocking_job, &barrier), 0);
  pthread_barrier_wait(&barrier);
  uint64_t seed = 9;
  const void *failure = run_random_jobs(&seed);
  pthread_barrier_wait(&barrier);
  pthread_join(thread, NULL);
  pthread_barrier_destroy(&barrier);
  assert_null(failure);
}

TEST(the_threads_setting_is_checked) {
  static const char *const bad[] = {"0", "257", "-1", "", "two", "2.5", "18446744073709551617"};
  char text[16], cores[16];
  OK(emd__threads_set("256"));
  for (size_t i = 0; i < COUNT_OF(bad); i++) FAILS(emd__threads_set(bad[i]), INVALID_VALUE, "1 to 256");
  emd__threads_get(text, sizeof text);
  assert_string_equal(text, "256");
  OK(emd__threads_set("auto"));
  emd__threads_get(text, sizeof text);
  snprintf(cores, sizeof cores, "%u", emd__os_core_count() < 256 ? emd__os_core_count() : 256);
  assert_string_equal(text, cores);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_task_runs_once_in_ranges_of_the_grain),
      cmocka_unit_test(several_callers_may_come_at_once),
      cmocka_unit_test(a_job_gets_exactly_the_threads_of_the_setting),
      cmocka_unit_test(a_blocked_job_does_not_hold_up_another),
      cmocka_unit_test(the_threads_setting_is_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
