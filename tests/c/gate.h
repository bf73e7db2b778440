/* Holds a stream in a host function until the test lets it go. */
#pragma once

#include <semaphore.h>

#include "support.h"

typedef struct gate {
  sem_t entered, opened;
} gate;

static inline void wait_at_gate(void *held) {
  sem_post(&((gate *)held)->entered);
  sem_wait(&((gate *)held)->opened);
}

static inline void hold(emd_stream stream, gate *held) {
  sem_init(&held->entered, 0, 0);
  sem_init(&held->opened, 0, 0);
  OK(emd_stream_call(stream, wait_at_gate, held));
}

static inline void await_entry(gate *held) { sem_wait(&held->entered); }
static inline void let_go(gate *held) { sem_post(&held->opened); }
