/* Host functions. */
#pragma once

#include "exec/op.h"

/* A call that belongs to no stream, made ready now so that starting it later cannot fail. NULL as emd__op_create_on. */
emd__op *emd__errand_create(emd_host_function function, void *user_data);

/* Hands it to a worker, and keeps the lock. Errands run in the order in which they were started. */
void emd__errand_start(emd__op *errand);
