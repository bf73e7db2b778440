/* The pages are made read-only, and a thread that faults sleeps in the handler and then tries again. Its signal may
 * arrive long after the pause is over, which is why the handler is never removed. */
#include "os/pause.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "os/files.h"
#include "os/os.h"

#define RECHECK_NS UINT64_C(100000000)

static _Atomic uint32_t phase; /* odd during a pause */
static EMD__THREAD_LOCAL uint32_t phase_of_last_retry;

/* A fault that recurs with no pause in between is not a pause's. */
static bool await_retry(void) {
  uint32_t now = phase;
  if (now == phase_of_last_retry) return false;
  const int interrupted = errno;
  for (; now % 2; now = phase) emd__os_word_wait(&phase, now, RECHECK_NS);
  errno = interrupted;
  phase_of_last_retry = now;
  return true;
}

static void handle(const struct sigaction *next, siginfo_t *info, void *context) {
  if (info->si_code == SEGV_ACCERR && await_retry()) return;
  if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN || (unsigned)next->sa_flags & SA_RESETHAND) {
    sigaction(SIGSEGV, next, NULL);
    if (info->si_code <= 0) raise(SIGSEGV); /* it was sent, so returning would not repeat it */
  } else if (next->sa_flags & SA_SIGINFO) {
    next->sa_sigaction(SIGSEGV, info, context);
  } else {
    next->sa_handler(SIGSEGV);
  }
}

/* The program may put its own handler over ours, and pass faults on to ours. Going on top again with the same function
 * would close a loop, so there is one for each handler that can be displaced. */
#define LAYERS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define LAYER_NAME(n) layer_##n,
#define LAYER(n)                                                                                                       \
  static void layer_##n(__attribute__((unused)) int signal, siginfo_t *info, void *context) {                          \
    handle(&displaced[n], info, context);                                                                              \
  }

enum { LAYER_COUNT = 8 };
static struct sigaction displaced[LAYER_COUNT];
static unsigned layers_used;
LAYERS(LAYER)
static void (*const layers[LAYER_COUNT])(int, siginfo_t *, void *) = {LAYERS(LAYER_NAME)};

static bool get_on_top(void) {
  struct sigaction action;
  sigaction(SIGSEGV, NULL, &action);
  unsigned layer = 0;
  for (; layer < layers_used && displaced[layer].sa_handler != action.sa_handler; layer++)
    if (action.sa_sigaction == layers[layer]) return true;
  if (layer == LAYER_COUNT) {
    errno = EBUSY;
    return false;
  }
  if (layer == layers_used) displaced[layers_used++] = action;
  action.sa_sigaction = layers[layer];
  action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  return sigaction(SIGSEGV, &action, NULL) == 0;
}

bool emd__os_writes_pause(void *pages, uint64_t bytes) {
  if (!get_on_top()) return false;
  phase++;
  if (mprotect(pages, bytes, PROT_READ) == 0) return true;
  const int reason = errno;
  emd__os_writes_resume(pages, bytes);
  errno = reason;
  return false;
}

void emd__os_writes_resume(void *pages, uint64_t bytes) {
  mprotect(pages, bytes, PROT_READ | PROT_WRITE);
  phase++;
  emd__os_word_wake(&phase);
}
