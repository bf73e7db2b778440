#include "memory/region.h"

static emd_status find_tag(uint64_t handle_or_address, uint64_t **out_place) {
  const bool is_address = handle_or_address < EMD__ADDRESS_LIMIT;
  emd__region *const region = is_address ? emd__region_at(handle_or_address) : NULL;
  emd__object *const object = is_address ? NULL : emd__object_named(handle_or_address);
  *out_place = region ? &region->tag : object ? &object->tag : NULL;
  if (*out_place) return EMD_OK;
  if (!is_address) return emd__fail(EMD_ERROR_INVALID_HANDLE, "0x%" PRIx64 " is not a live handle", handle_or_address);
  (void)emd__fail_no_memory("the address", handle_or_address);
  return EMD_ERROR_INVALID_ADDRESS;
}

static emd_status set_tag(uint64_t handle_or_address, uint64_t tag) {
  uint64_t *place;
  EMD__TRY(find_tag(handle_or_address, &place));
  *place = tag;
  return EMD_OK;
}

static emd_status get_tag(uint64_t handle_or_address, uint64_t *out_tag) {
  EMD__REQUIRE(out_tag);
  uint64_t *place;
  EMD__TRY(find_tag(handle_or_address, &place));
  *out_tag = *place;
  return EMD_OK;
}

emd_status emd_tag_set(uint64_t handle_or_address, uint64_t tag) { return EMD__CALL(set_tag(handle_or_address, tag)); }

emd_status emd_tag_get(uint64_t handle_or_address, uint64_t *out_tag) {
  return EMD__CALL(get_tag(handle_or_address, out_tag));
}
