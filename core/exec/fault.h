/* Faults: failures of work that has already been queued. Each is kept, in its op, until the host waits past it. */
#pragma once

#include "exec/op.h"

/* Turns this thread's latest sentence into the op's fault. Call without the lock. */
void emd__fault_describe(emd__op *op, emd_status status);

/* The same, with the lock, for an op of a graph that could not be bound. It is then queued, but does not run. */
void emd__fault_foretell(emd__op *op, emd_status status);

/* Takes over a disposed op that has a fault. */
void emd__fault_keep(emd__op *op);

/* Fails with the first fault that the host is now ordered after, and forgets all of those. */
emd_status emd__faults_report(void);

/* Forgets the faults of destroyed devices. */
void emd__faults_drop_orphans(void);
