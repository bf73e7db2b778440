#include "base/types.h"

/* clang-format off */
enum {
  BYTES_CHAR = 1, BYTES_SHORT = 2, BYTES_INT = 4, BYTES_LONG = 8, BYTES_LONGLONG = 8,
  BYTES_UCHAR = 1, BYTES_USHORT = 2, BYTES_UINT = 4, BYTES_ULONG = 8, BYTES_ULONGLONG = 8,
  BYTES_FLOAT = 4, BYTES_HALF = 2, BYTES_BFLOAT16 = 2,
};
/* clang-format on */

#define DESCRIBE(constant, value, spelling, lane, lane_count)                                                          \
  [value] = {                                                                                                          \
      .bytes = BYTES_##lane * (lane_count), .lanes = (lane_count), .lane_type = EMD_TYPE_##lane, .name = #spelling},
static const emd_type_info types[EMD_TYPE_COUNT] = {EMD_TYPE_LIST(DESCRIBE)};

uint32_t emd__type_bytes(emd_type type) { return types[type].bytes; }

const char *emd__type_name(emd_type type) { return types[type].name; }

emd_status emd__type_check(emd_type type, const char *role) {
  if ((unsigned)type < EMD_TYPE_COUNT) return EMD_OK;
  return emd__fail(EMD_ERROR_INVALID_VALUE, "%s is %d, which is not an emd_type", role, (int)type);
}

emd_status emd_type_get_info(emd_type type, emd_type_info *out_info) {
  EMD__TRY(emd__type_check(type, "type"));
  return emd__return_struct(out_info, &types[type], sizeof *types);
}
