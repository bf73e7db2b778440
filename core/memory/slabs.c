#include "memory/slabs.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/list.h"
#include "os/os.h"

#define SMALLEST_SLOT UINT64_C(512)

/* Empty slabs are kept up to this total, so that a loop that allocates and frees does not fault its pages in anew. */
#define SPARE_LIMIT (64 * EMD__MIB)

enum { CLASSES_PER_DOUBLING = 4, CLASS_COUNT = 64 * CLASSES_PER_DOUBLING };

typedef struct emd__slab {
  emd__link in_class; /* while it has a free slot */
  emd__link in_spares;
  emd__slab_pages pages;
  uint32_t slot_count, used_count, returned_count;
  uint16_t returned[]; /* kept apart from the slots, where no kernel can overwrite it */
} slab;

static emd__link classes[CLASS_COUNT];
static emd__link spares = {&spares, &spares};
static uint64_t spare_bytes;

static uint64_t class_step(uint64_t bytes) {
  const uint64_t power_below = UINT64_C(1) << (63 - __builtin_clzll((bytes - 1) | 1));
  return emd__max(SMALLEST_SLOT, power_below / CLASSES_PER_DOUBLING);
}

static emd__link *class_of(uint64_t slot_bytes) {
  const int step_log = __builtin_ctzll(class_step(slot_bytes));
  emd__link *const head = &classes[(uint64_t)step_log * CLASSES_PER_DOUBLING + (slot_bytes >> step_log)];
  if (!head->next) emd__link_init(head);
  return head;
}

static emd_status add_slab(emd__link *class_head, uint64_t slot_bytes) {
  const uint64_t bytes = emd__round_up(slot_bytes, EMD__HUGE_PAGE);
  const uint32_t slot_count = (uint32_t)(bytes / slot_bytes);
  slab *const fresh = malloc(sizeof *fresh + slot_count * sizeof *fresh->returned);
  unsigned char *const host = fresh ? emd__os_map(0, bytes, EMD__READ_WRITE) : NULL;
  if (!host) {
    free(fresh);
    return emd__fail_host("memory to stand in for the device's");
  }
  if (slot_count == 1) emd__os_prefer_huge_pages(host, bytes);
  emd__os_keep_from_children(host, bytes);
  emd__os_keep_from_core_dumps(host, bytes);
  *fresh = (slab){.pages = {.host = host, .bytes = bytes}, .slot_count = slot_count};
  emd__link_init(&fresh->in_spares);
  emd__list_append(class_head, &fresh->in_class);
  return EMD_OK;
}

static void stop_sparing(slab *spare) {
  if (emd__link_is_alone(&spare->in_spares)) return;
  emd__link_remove(&spare->in_spares);
  spare_bytes -= spare->pages.bytes;
}

static void destroy_slab(slab *empty) {
  stop_sparing(empty);
  emd__link_remove(&empty->in_class);
  emd__os_unmap(empty->pages.host, empty->pages.bytes);
  if (empty->pages.board) empty->pages.leave_board(&empty->pages);
  free(empty);
}

emd_status emd__slot_take(uint64_t bytes, emd__slot *out_slot) {
  const uint64_t slot_bytes = emd__round_up(bytes, class_step(bytes));
  emd__link *const class_head = class_of(slot_bytes);
  if (emd__link_is_alone(class_head)) EMD__TRY(add_slab(class_head, slot_bytes));
  slab *const source = EMD__OWNER(class_head->next, slab, in_class);
  stop_sparing(source);
  const uint64_t index = source->returned_count ? source->returned[--source->returned_count] : source->used_count;
  if (++source->used_count == source->slot_count) emd__link_remove(&source->in_class);
  *out_slot = (emd__slot){source, source->pages.host + index * slot_bytes, slot_bytes};
  return EMD_OK;
}

void emd__slot_return(const emd__slot *slot) {
  slab *const source = slot->slab;
  if (source->used_count == source->slot_count) emd__list_append(class_of(slot->bytes), &source->in_class);
  source->returned[source->returned_count++] = (uint16_t)((uint64_t)(slot->host - source->pages.host) / slot->bytes);
  if (--source->used_count) return;
  if (source->pages.bytes > SPARE_LIMIT || source->pages.board) {
    destroy_slab(source);
    return;
  }
  emd__list_append(&spares, &source->in_spares);
  spare_bytes += source->pages.bytes;
  while (spare_bytes > SPARE_LIMIT) destroy_slab(EMD__OWNER(spares.next, slab, in_spares));
}

emd__slab_pages *emd__slot_pages(const emd__slot *slot) { return &slot->slab->pages; }
