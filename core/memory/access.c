#include "memory/access.h"

#include "base/text.h"
#include "memory/allocation.h"
#include "memory/mapping.h"
#include "observe/notice.h"

emd_access emd__access_of(const emd__region *region, const emd__device *device, emd__agent agent) {
  const bool is_copy = agent == EMD__BY_COPY_ENGINE;
  if (region->kind == EMD_MEMORY_PINNED || (is_copy && region->kind == EMD_MEMORY_DEVICE)) return EMD_ACCESS_READ_WRITE;
  const uint64_t devices = emd__device_bit(device) | (is_copy ? emd__device_bit(region->device) : 0);
  const bool is_plain = region->kind == EMD_MEMORY_DEVICE && !((const emd__allocation *)region)->is_stream_ordered;
  if ((region->writers | (is_plain ? region->device->peers : 0)) & devices) return EMD_ACCESS_READ_WRITE;
  return region->readers & devices ? EMD_ACCESS_READ : EMD_ACCESS_NONE;
}

static void grant(emd__region *region, const emd__device *device, emd_access access) {
  const uint64_t bit = emd__device_bit(device);
  region->readers = (region->readers & ~bit) | (access & EMD_ACCESS_READ ? bit : 0);
  region->writers = (region->writers & ~bit) | (access & EMD_ACCESS_WRITE ? bit : 0);
  EMD__NOTIFY(EMD__ACCESS_CHANGED, .region = region);
}

static emd_status grant_mappings(emd_addr address, uint64_t bytes, const emd__device *device, emd_access access) {
  emd_addr mapped_end = address;
  for (const emd__range *next; mapped_end - address < bytes; mapped_end = emd__range_end(next)) {
    next = emd__ranges_at(emd__mappings, mapped_end);
    if (!next) return emd__fail_no_memory("part of the range", mapped_end);
  }
  EMD__TRY(emd__check_whole_mappings(address, bytes));
  EMD__EACH_MAPPING (mapping, address, address + bytes) grant(&mapping->region, device, access);
  return EMD_OK;
}

static emd_status set_access(emd_addr address, uint64_t bytes, emd_device handle, emd_access access) {
  EMD__FIND(emd__device, device, handle);
  if (access != EMD_ACCESS_NONE && access != EMD_ACCESS_READ && access != EMD_ACCESS_READ_WRITE)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the access is %d; choose none, read or read-write", (int)access);
  if (bytes == 0) return emd__fail(EMD_ERROR_INVALID_VALUE, "the size is 0");
  emd__region *const region = emd__region_at(address);
  if (region && region->kind == EMD_MEMORY_PINNED)
    return emd__fail(EMD_ERROR_INVALID_ADDRESS, "%s is always open to every device", EMD__REGION(region));
  if (!region || region->kind != EMD_MEMORY_DEVICE) return grant_mappings(address, bytes, device, access);
  if (address != region->range.start || bytes != region->range.bytes)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the range must be exactly the %" PRIu64 " bytes of %s",
                     region->range.bytes, EMD__REGION(region));
  grant(region, device, access);
  return EMD_OK;
}

static emd_status get_access(emd_addr address, emd_device handle, emd_access *out_access) {
  EMD__FIND(emd__device, device, handle);
  EMD__REQUIRE(out_access);
  const emd__region *const region = emd__region_at(address);
  if (!region || region->kind == EMD_MEMORY_RESERVED) return emd__fail_no_memory("the address", address);
  *out_access = emd__access_of(region, device, EMD__BY_KERNEL);
  return EMD_OK;
}

emd_status emd_access_set(emd_addr address, uint64_t bytes, emd_device device, emd_access access) {
  return EMD__CALL(set_access(address, bytes, device, access));
}

emd_status emd_access_get(emd_addr address, emd_device device, emd_access *out_access) {
  return EMD__CALL(get_access(address, device, out_access));
}
