/* The element types of emdev.h. None of this needs the lock. */
#pragma once

#include "base/status.h"

/* Both expect a valid type. */
uint32_t emd__type_bytes(emd_type type);
const char *emd__type_name(emd_type type);

static inline bool emd__type_is_scalar(emd_type type) { return type <= EMD_TYPE_BFLOAT16; }

/* `role` names the argument in the sentence. */
emd_status emd__type_check(emd_type type, const char *role);
