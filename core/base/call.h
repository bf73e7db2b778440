/* One lock guards all of the core's bookkeeping. Data moves, and users' code runs, only while it is released.
 * Internal functions expect the lock unless they say otherwise. */
#pragma once

#include "base/status.h"
#include "os/os.h"

/* The call that the user made, and where. */
typedef struct emd__origin {
  const char *call;
  emd_site site;
} emd__origin;

extern emd__mutex emd__core_mutex;

static inline void emd__lock(void) { emd__mutex_lock(&emd__core_mutex); }
static inline void emd__unlock(void) { emd__mutex_unlock(&emd__core_mutex); }

/* Takes the lock, unless the process is a forked child. */
emd_status emd__enter(const char *call, const void *return_address);

static inline emd_status emd__leave(emd_status status) {
  emd__unlock();
  return status;
}

/* The body of a public function: evaluates `expression` under the lock. */
#define EMD__CALL(expression)                                                                                          \
  (emd__enter(__func__, __builtin_return_address(0)) == EMD_OK ? emd__leave(expression) : EMD_ERROR_NOT_INITIALIZED)

/* Of the public call that this thread is in. */
emd__origin emd__current_origin(void);

/* From now on a forked child gets EMD_ERROR_NOT_INITIALIZED: it would have no threads, and share physical blocks. */
void emd__refuse_forked_children(void);
bool emd__is_forked_child(void);
