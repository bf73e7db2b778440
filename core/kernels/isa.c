#include "kernels/isa.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "kernels/loops.h"
#include "os/cpu.h"

typedef struct isa {
  const char *name;
  const emd__loops *loops; /* NULL on another architecture */
  bool (*cpu_has)(void);   /* NULL if all of the architecture's processors do */
} isa;

/* Best first. */
static const isa sets[] = {
#if defined(__x86_64__)
    {"avx512", &emd__avx512_loops, emd__cpu_has_avx512},
    {"avx2", &emd__avx2_loops, emd__cpu_has_avx2},
    {"neon", NULL, NULL},
#else
    {"avx512", NULL, NULL},
    {"avx2", NULL, NULL},
    {"neon", &emd__neon_loops, NULL},
#endif
    {"portable", &emd__portable_loops, NULL},
};

static _Atomic(const isa *) chosen; /* NULL until "auto" is resolved */

static bool is_usable(const isa *set) { return set->loops && (!set->cpu_has || set->cpu_has()); }

static const isa *best(void) {
  const isa *set = sets;
  while (!is_usable(set)) set++;
  return set;
}

static const isa *current(void) {
  const isa *set = atomic_load(&chosen);
  if (set) return set;
  const isa *automatic = best();
  return atomic_compare_exchange_strong(&chosen, &set, automatic) ? automatic : set;
}

static const isa *find(const char *name) {
  for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
    if (strcmp(name, sets[i].name) == 0) return &sets[i];
  return NULL;
}

emd_status emd__isa_set(const char *value) {
  const isa *set = strcmp(value, "auto") == 0 ? best() : find(value);
  if (!set)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "isa is \"%s\", but must be auto, avx512, avx2, neon or portable", value);
  if (!is_usable(set))
    return emd__fail(EMD_ERROR_NOT_SUPPORTED, "this processor lacks %s; the best that it has is %s", value,
                     best()->name);
  atomic_store(&chosen, set);
  return EMD_OK;
}

void emd__isa_get(char *out_text, size_t capacity) { snprintf(out_text, capacity, "%s", current()->name); }

const emd__loops *emd__current_loops(void) { return current()->loops; }
