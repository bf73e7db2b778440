/* Built twice, with BUILD set to 1 and to 2. */
#include "simt_api/device_functions.h"

int variable = 1;
const int constant = 1;
_Thread_local int per_thread;

static void exported(int *out, int value) { asc_stcg(out, value + BUILD); }
EMD_KERNEL(exported, int *out, int value);

__simt_vf__ inline void bare(int *out, int value) { *out = value - BUILD; }

/* libc has functions of these names too. */
void step(int *out, int value) { *out = value * 2; }
EMD_KERNEL(step, int *, int);
void getpid(int *out, int value) { *out = value * 3; }
EMD_KERNEL(getpid, int *, int);

typedef int count_t;
static void with_typedef(int *out, count_t value) { *out = value; }
EMD_KERNEL(with_typedef, int *, count_t);

/* These would deadlock if the object were opened or closed under the core's lock. */
__attribute__((constructor)) static void on_open(void) { emd_stream_synchronize(0, EMD_POLL); }
__attribute__((destructor)) static void on_close(void) { emd_stream_synchronize(0, EMD_POLL); }
