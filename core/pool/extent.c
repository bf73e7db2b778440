/* A treap by size and address, in which each node knows the earliest tick below it. */
#include "pool/extent.h"

#include "base/bits.h"

static bool comes_before(const emd__extent *a, const emd__extent *b) {
  return a->bytes != b->bytes ? a->bytes < b->bytes : a->start < b->start;
}

static uint64_t earliest_in(const emd__extent *set) { return set ? set->earliest_tick : UINT64_MAX; }

static emd__extent *refresh(emd__extent *node) {
  node->earliest_tick = emd__min(node->freed.tick, emd__min(earliest_in(node->left), earliest_in(node->right)));
  return node;
}

static void split(emd__extent *set, const emd__extent *pivot, emd__extent **out_before, emd__extent **out_after) {
  if (!set) {
    *out_before = *out_after = NULL;
  } else if (comes_before(set, pivot)) {
    split(set->right, pivot, &set->right, out_after);
    *out_before = refresh(set);
  } else {
    split(set->left, pivot, out_before, &set->left);
    *out_after = refresh(set);
  }
}

static emd__extent *join(emd__extent *before, emd__extent *after) {
  if (!before || !after) return before ? before : after;
  if (before->priority > after->priority) {
    before->right = join(before->right, after);
    return refresh(before);
  }
  after->left = join(before, after->left);
  return refresh(after);
}

void emd__extents_insert(emd__extent **set, emd__extent *extent) {
  extent->priority = emd__scramble(extent->start);
  while (*set && (*set)->priority > extent->priority) {
    (*set)->earliest_tick = emd__min((*set)->earliest_tick, extent->freed.tick);
    set = comes_before(extent, *set) ? &(*set)->left : &(*set)->right;
  }
  split(*set, extent, &extent->left, &extent->right);
  *set = refresh(extent);
}

void emd__extents_remove(emd__extent **set, const emd__extent *extent) {
  emd__extent *const root = *set;
  if (root == extent) {
    *set = join(root->left, root->right);
    return;
  }
  emd__extents_remove(comes_before(extent, root) ? &root->left : &root->right, extent);
  refresh(root);
}

emd__extent *emd__extents_fit(emd__extent *set, uint64_t bytes, uint64_t tick) {
  for (; set && set->earliest_tick <= tick; set = set->right) {
    if (set->bytes < bytes) continue;
    emd__extent *const smaller = emd__extents_fit(set->left, bytes, tick);
    if (smaller) return smaller;
    if (set->freed.tick <= tick) return set;
  }
  return NULL;
}

emd__extent *emd__extents_largest(emd__extent *set) {
  while (set && set->right) set = set->right;
  return set;
}
