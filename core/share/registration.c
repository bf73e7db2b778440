/* The program's own memory, acting as pinned memory. Its window is the memory itself. */
#include <stdlib.h>

#include "base/bits.h"
#include "base/text.h"
#include "exec/host_call.h"
#include "memory/allocation.h"
#include "memory/capacity.h"

typedef struct registration {
  emd__allocation allocation;
  emd__op *release; /* if the memory is lent */
} registration;

static void destroy_backing(emd__backing *backing) {
  registration *const ended = EMD__OWNER(backing, registration, allocation.backing);
  if (ended->release) emd__errand_start(ended->release);
  free(ended);
}

static void give_back(emd__allocation *allocation, __attribute__((unused)) const emd__point *after) {
  emd__pinned_return(allocation->region.range.bytes);
}

static emd_status check_range(emd_addr address, uint64_t bytes, emd_access access) {
  if (access != EMD_ACCESS_READ && access != EMD_ACCESS_READ_WRITE)
    return emd__fail(EMD_ERROR_INVALID_VALUE, "the access is %d; choose read or read-write", (int)access);
  if (bytes == 0) return emd__fail(EMD_ERROR_INVALID_VALUE, "the size is 0");
  const uint64_t limit = emd__min(emd__os_address_limit(), EMD__ADDRESS_LIMIT);
  if (!address || bytes > limit || address > limit - bytes)
    return emd__fail(EMD_ERROR_INVALID_ADDRESS, "the host has no %s at 0x%" PRIx64, EMD__SIZE(bytes), address);
  const emd__region *const obstacle = (emd__region *)emd__ranges_overlap(emd__regions, address, address + bytes);
  if (obstacle)
    return emd__fail(obstacle->kind == EMD_MEMORY_REGISTERED ? EMD_ERROR_IN_USE : EMD_ERROR_INVALID_ADDRESS,
                     "the range overlaps %s at 0x%" PRIx64, EMD__REGION(obstacle), obstacle->range.start);
  if (emd__is_emulated_address(address) || emd__is_emulated_address(address + bytes - 1))
    return emd__fail(EMD_ERROR_INVALID_ADDRESS, "the range has addresses that emdev keeps for its own memory");
  return EMD_OK;
}

static emd_status pin(emd_addr address, uint64_t bytes, emd_access access) {
  EMD__TRY(emd__pinned_take(bytes));
  const bool is_written = access & EMD_ACCESS_WRITE;
  if (emd__os_populate(address, bytes, is_written)) return EMD_OK;
  emd__pinned_return(bytes);
  return emd__fail(EMD_ERROR_NO_ACCESS, "the host cannot %s all of the %s at 0x%" PRIx64, is_written ? "write" : "read",
                   EMD__SIZE(bytes), address);
}

static emd_status register_range(emd_device handle, emd_addr address, uint64_t bytes, emd_access access,
                                 emd__op *release) {
  EMD__FIND(emd__device, device, handle);
  EMD__TRY(check_range(address, bytes, access));
  registration *const fresh = malloc(sizeof *fresh);
  if (!fresh) return emd__fail_host("memory to record a registered range");
  const emd_status status = pin(address, bytes, access);
  if (status != EMD_OK) {
    free(fresh);
    return status;
  }
  fresh->release = release;
  emd__allocation *const allocation = &fresh->allocation;
  const uint64_t skew = address % EMD__ALLOCATION_ALIGNMENT;
  *allocation = (emd__allocation){
      .region = {.range = {.start = address, .bytes = bytes},
                 .kind = EMD_MEMORY_REGISTERED,
                 .device = device,
                 .host_access = access},
      .backing = {(unsigned char *)address, bytes, 1, destroy_backing},
      .cache_address = emd__cache_addresses_take(device, skew + bytes) + skew,
      .give_back = give_back,
  };
  emd__region_add(&allocation->region);
  return EMD_OK;
}

static emd_status lend(emd_device device, emd_addr address, uint64_t bytes, emd_access access,
                       emd_host_function release, void *user_data) {
  EMD__REQUIRE(release);
  emd__op *const errand = emd__errand_create(release, user_data);
  if (!errand) return EMD_ERROR_HOST_RESOURCES;
  const emd_status status = register_range(device, address, bytes, access, errand);
  return status == EMD_OK ? EMD_OK : emd__op_discard(errand, status);
}

static emd_status unregister_range(emd_addr address) {
  emd__region *region = emd__region_at(address);
  if (!region) return emd__fail(EMD_ERROR_NOT_FOUND, "no memory is registered at 0x%" PRIx64, address);
  if (region->kind != EMD_MEMORY_REGISTERED)
    return emd__fail(EMD_ERROR_INVALID_ADDRESS, "the address is in %s, not in a registered range", EMD__REGION(region));
  EMD__TRY(emd__region_find_own(region->device, address, 1U << EMD_MEMORY_REGISTERED, &region));
  emd__allocation *const allocation = (emd__allocation *)region;
  if (allocation->backing.references > 1 && !((registration *)allocation)->release)
    return emd__fail(EMD_ERROR_IN_USE, "queued work still uses %s; wait for it first", EMD__REGION(region));
  emd__allocation_end(allocation, &(emd__point){0});
  return EMD_OK;
}

emd_status emd_host_register(emd_device device, emd_addr address, uint64_t bytes, emd_access access) {
  return EMD__CALL(register_range(device, address, bytes, access, NULL));
}

emd_status emd_host_lend(emd_device device, emd_addr address, uint64_t bytes, emd_access access,
                         emd_host_function release, void *user_data) {
  return EMD__CALL(lend(device, address, bytes, access, release, user_data));
}

emd_status emd_host_unregister(emd_addr address) { return EMD__CALL(unregister_range(address)); }
