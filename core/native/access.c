/* What asc_ldcg and its kin call. A pointer is either a window, derived from one of the launch's arguments, or a device
 * address that the kernel found in a struct or in memory. The two never coincide, except for pinned memory. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "native/worker.h"

/* A stray pointer within this distance of an argument's memory is described by way of that argument. */
#define NEARBY EMD__GIB

static const emd__worker outside_any_launch = {.position = {.block_size = {1, 1, 1}, .grid_size = {1, 1, 1}}};

EMD__THREAD_LOCAL const emd_simt_position *emd_simt_current = &outside_any_launch.position;

typedef struct access {
  const char *site;
  uint32_t bytes;
  emd_access kind;
} access;

/* ---- Faults ---------------------------------------------------------------------------------------------------- */

/* Builds on the sentence that is already stored. */
__attribute__((noreturn, cold)) static void end_kernel(emd__worker *worker, access a, emd_status status) {
  const emd_dim3 block = worker->position.block, thread = worker->position.thread;
  worker->fault = emd__fail(status, "%s %s %s in block (%u, %u, %u), thread (%u, %u, %u): %s", a.site,
                            a.kind == EMD_ACCESS_READ ? "reads" : "writes", EMD__SIZE(a.bytes), block.x, block.y,
                            block.z, thread.x, thread.y, thread.z, emd_last_error());
  longjmp(worker->on_fault, 1);
}

__attribute__((cold)) static emd_status explain(const emd__launch *launch, const emd__span *span, uint64_t offset,
                                                access a) {
  const emd__op *op = &launch->op;
  const char *role = NULL;
  for (uint32_t i = 0; i < op->span_count; i++)
    if (span == &op->spans[i]) role = launch->kernel->callee.signature.parameters[launch->parameter_of_span[i]].role;
  char place[160];
  snprintf(place, sizeof place, "offset %" PRId64 " of allocation #%" PRIu64 "%s%s", (int64_t)offset, span->region_id,
           role ? ", from " : "", role ? role : "");
  if (offset >= span->bytes || a.bytes > span->bytes - offset)
    return emd__fail(EMD_ERROR_OUT_OF_BOUNDS, "it leaves the %" PRIu64 " bytes that are there, at %s", span->bytes,
                     place);
  if (!(span->access & a.kind)) return emd__fail(EMD_ERROR_NO_ACCESS, "the device may only read %s", place);
  return emd__fail(EMD_ERROR_MISALIGNED, "the address is not a multiple of %u, at %s", a.bytes, place);
}

/* ---- Accesses -------------------------------------------------------------------------------------------------- */

__attribute__((noinline)) static void *count(emd__worker *worker, const emd__span *span, uint64_t offset, access a) {
  const emd_status status = emd__warp_log_add(worker->log, worker->lane, a.site, a.kind == EMD_ACCESS_WRITE, a.bytes,
                                              span->cache_address + offset);
  if (status != EMD_OK) end_kernel(worker, a, status);
  return span->host + offset;
}

__attribute__((noinline, cold)) static void *refuse(emd__worker *worker, const emd__span *span, uint64_t offset,
                                                    access a) {
  end_kernel(worker, a, explain(worker->launch, span, offset, a));
}

/* `offset` is inside the span. */
static inline void *enter(emd__worker *worker, const emd__span *span, uint64_t offset, access a) {
  unsigned char *host = span->host + offset;
  if (a.bytes > span->bytes - offset || (uintptr_t)host & (a.bytes - 1) || !(span->access & a.kind))
    return refuse(worker, span, offset, a);
  return worker->log ? count(worker, span, offset, a) : host;
}

/* The argument whose window is closest to a pointer that is in none, or NULL. */
static const emd__span *nearest_window(const emd__worker *worker, uintptr_t pointer) {
  const emd__span *nearest = NULL;
  uint64_t least = NEARBY;
  for (const emd__span *span = worker->windows; span != worker->windows_end; span++) {
    const uintptr_t start = (uintptr_t)span->host;
    const uint64_t distance = pointer < start ? start - pointer : pointer - start - span->bytes;
    if (distance < least) nearest = span, least = distance;
  }
  return nearest;
}

/* Host code may share a function with a kernel, so this is a plain access. */
static void *access_from_host(uintptr_t pointer, access a) {
  emd_pointer_info info = {.struct_size = sizeof info};
  if (emd_pointer_get_info(pointer, &info) != EMD_OK || info.kind == EMD_MEMORY_PINNED) return (void *)pointer;
  fprintf(stderr, "emdev: %s was given device address %#" PRIxPTR " outside a kernel launch\n", a.site, pointer);
  abort();
}

__attribute__((noinline)) static void *follow(emd__worker *worker, uintptr_t pointer, access a) {
  if (worker == &outside_any_launch) return access_from_host(pointer, a);
  const emd__device *device = worker->launch->op.device;
  if (!device->spec.cached_loads)
    end_kernel(
        worker, a,
        emd__fail(EMD_ERROR_NOT_SUPPORTED, "this %s device has no cached loads or stores", device->spec.profile));
  const emd__span *span;
  const emd_status status = emd__span_cache_find(&worker->followed, device, pointer, &span);
  if (status == EMD_OK) return enter(worker, span, pointer - span->address, a);
  if ((span = nearest_window(worker, pointer))) return refuse(worker, span, pointer - (uintptr_t)span->host, a);
  end_kernel(worker, a, status);
}

static inline void *translate(uintptr_t pointer, access a) {
  emd__worker *worker = (emd__worker *)emd_simt_current;
  for (const emd__span *span = worker->windows; span != worker->windows_end; span++) {
    const uint64_t offset = pointer - (uintptr_t)span->host;
    if (offset < span->bytes) return enter(worker, span, offset, a);
  }
  return follow(worker, pointer, a);
}

const void *emd_simt_load(const void *address, uint32_t bytes, const char *site) {
  return translate((uintptr_t)address, (access){site, bytes, EMD_ACCESS_READ});
}

void *emd_simt_store(void *address, uint32_t bytes, const char *site) {
  return translate((uintptr_t)address, (access){site, bytes, EMD_ACCESS_WRITE});
}
