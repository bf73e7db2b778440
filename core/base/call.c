#include "base/call.h"

emd__mutex emd__core_mutex = EMD__MUTEX_INIT;

static bool is_forked_child;
static EMD__THREAD_LOCAL emd__origin entered, wrapper;

emd_status emd__enter(const char *call, const void *return_address) {
  if (is_forked_child)
    return emd__fail(EMD_ERROR_NOT_INITIALIZED,
                     "this process was forked after emdev had made a device; fork earlier, or start a new process");
  entered = (emd__origin){call, (emd_site)return_address};
  emd__lock();
  return EMD_OK;
}

emd__origin emd__current_origin(void) { return wrapper.call ? wrapper : entered; }

void emd_set_caller(const char *call, emd_site site) { wrapper = (emd__origin){call, site}; }

bool emd__is_forked_child(void) { return is_forked_child; }

static void mark_forked_child(void) { is_forked_child = true; }

void emd__refuse_forked_children(void) {
  static bool is_registered;
  if (!is_registered) emd__os_on_fork(mark_forked_child);
  is_registered = true;
}
