/* A device vector that grows without copying: it maps more physical blocks behind the ones that it has. When its
 * addresses run out, the same blocks are mapped into a larger reservation. Usage: emdev run -- growable_vector */
#include <stdint.h>

#include "check.h"

enum { MAX_BLOCKS = 48, BATCH = 300000, BATCHES = 50 };

typedef struct block {
  CUmemGenericAllocationHandle handle;
  size_t offset, bytes;
} block;

typedef struct vector {
  CUmemAllocationProp place;
  CUdeviceptr base;
  size_t used, mapped, reserved; /* bytes */
  block blocks[MAX_BLOCKS];      /* each as large as all before it */
  int block_count;
} vector;

static void map_block(const vector *v, block b) {
  const CUmemAccessDesc access = {v->place.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CHECK(cuMemMap(v->base + b.offset, b.bytes, 0, b.handle, 0));
  CHECK(cuMemSetAccess(v->base + b.offset, b.bytes, &access, 1));
}

/* The data stays in the blocks. Unmapping does not wait for work that still uses the addresses, so this does. */
static void give_up_addresses(const vector *v) {
  CHECK(cuCtxSynchronize());
  for (int i = 0; i < v->block_count; i++) CHECK(cuMemUnmap(v->base + v->blocks[i].offset, v->blocks[i].bytes));
  CHECK(cuMemAddressFree(v->base, v->reserved));
}

static void move_to_new_addresses(vector *v, size_t bytes) {
  if (v->reserved) give_up_addresses(v);
  CHECK(cuMemAddressReserve(&v->base, bytes, 0, 0, 0));
  v->reserved = bytes;
  for (int i = 0; i < v->block_count; i++) map_block(v, v->blocks[i]);
}

static void grow(vector *v) {
  block added = {.offset = v->mapped, .bytes = v->mapped};
  if (!v->mapped) CHECK(cuMemGetAllocationGranularity(&added.bytes, &v->place, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(cuMemCreate(&added.handle, added.bytes, &v->place, 0));
  v->mapped += added.bytes;
  /* Addresses cost nothing: a real vector would reserve as much as the device has, and never move. */
  const int moves = v->mapped > v->reserved;
  if (moves) move_to_new_addresses(v, 4 * v->mapped);
  map_block(v, added);
  v->blocks[v->block_count++] = added;
  printf("%3zu MiB at %#llx, %s\n", v->mapped >> 20, v->base, moves ? "newly reserved" : "grown in place");
}

static void append(vector *v, const void *data, size_t bytes) {
  while (v->mapped - v->used < bytes) grow(v);
  CHECK(cuMemcpyHtoD(v->base + v->used, data, bytes));
  v->used += bytes;
}

static void destroy(const vector *v) {
  give_up_addresses(v);
  for (int i = 0; i < v->block_count; i++) CHECK(cuMemRelease(v->blocks[i].handle));
}

int main(void) {
  CUdevice device;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));

  static uint32_t batch[BATCH];
  vector v = {.place = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}}};
  for (uint32_t i = 0; i < BATCHES; i++) {
    for (uint32_t j = 0; j < BATCH; j++) batch[j] = i * BATCH + j;
    append(&v, batch, sizeof batch);
  }

  size_t wrong = 0;
  for (uint32_t i = 0; i < BATCHES; i++) {
    CHECK(cuMemcpyDtoH(batch, v.base + i * sizeof batch, sizeof batch));
    for (uint32_t j = 0; j < BATCH; j++) wrong += batch[j] != i * BATCH + j;
  }
  printf("%zu values in %d blocks, %zu wrong\n", v.used / sizeof *batch, v.block_count, wrong);

  destroy(&v);
  CHECK(cuDevicePrimaryCtxRelease(device));
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
