#include "memory/block.h"

#include <stdlib.h>

#include "base/call.h"
#include "memory/capacity.h"

static int file = -1;

/* Offsets are never reused: an old window may still show a dead block, and must not show a new one. */
static uint64_t file_bytes;

void emd__block_unclaim(emd__block *block) {
  if (--block->claims == 0) emd__memory_return(block->device, block->bytes);
}

void emd__block_release(emd__block *block) {
  if (--block->references) return;
  emd__os_file_discard(file, block->file_offset, block->bytes);
  emd__device_release(block->device);
  free(block);
}

static void close_block(emd__object *object) {
  emd__block_unclaim((emd__block *)object);
  emd__block_release((emd__block *)object);
}

const emd__class emd__block_class = {"block", close_block};

emd_status emd__block_show(const emd__block *block, uint64_t offset, uint64_t bytes, void *host) {
  return emd__os_file_map(host, bytes, file, block->file_offset + offset) ? EMD_OK : emd__fail_host("a mapping");
}

static emd_status open_block(emd__device *device, uint64_t bytes, emd_block *out_block) {
  if (file < 0) file = emd__os_file_create();
  if (file < 0 || !emd__os_file_resize(file, file_bytes + bytes)) return emd__fail_host("a file for physical blocks");
  emd__block *const block = malloc(sizeof *block);
  if (!block) return emd__fail_host("memory to record a block");
  *block = (emd__block){.bytes = bytes, .file_offset = file_bytes, .claims = 1, .references = 1};
  const emd_status status = emd__object_open(&block->object, &emd__block_class, &device->objects);
  if (status != EMD_OK) {
    free(block);
    return status;
  }
  block->device = emd__device_retain(device);
  file_bytes += bytes;
  *out_block = block->object.handle;
  return EMD_OK;
}

static emd_status create_block(emd_device handle, uint64_t bytes, emd_block *out_block) {
  EMD__FIND(emd__device, device, handle);
  EMD__REQUIRE(out_block);
  EMD__TRY(emd__check_granular_size(bytes));
  EMD__TRY(emd__memory_take(device, bytes));
  const emd_status status = open_block(device, bytes, out_block);
  if (status != EMD_OK) emd__memory_return(device, bytes);
  return status;
}

emd_status emd_block_create(emd_device device, uint64_t bytes, emd_block *out_block) {
  return EMD__CALL(create_block(device, bytes, out_block));
}

emd_status emd_block_destroy(emd_block block) { return EMD__CALL(emd__handle_close(block, &emd__block_class)); }
