/* A treap: a search tree by address that is also a heap by a hash of the address, which keeps it shallow. */
#include "memory/ranges.h"

#include "base/bits.h"

void emd__ranges_insert(emd__range **set, emd__range *range) {
  range->priority = emd__scramble(range->start);
  while (*set && (*set)->priority > range->priority)
    set = range->start < (*set)->start ? &(*set)->left : &(*set)->right;

  /* The new node takes this place, and what was here is split between its two sides. */
  emd__range *rest = *set, **lower = &range->left, **higher = &range->right;
  *set = range;
  while (rest) {
    if (rest->start < range->start) {
      *lower = rest;
      lower = &rest->right;
      rest = rest->right;
    } else {
      *higher = rest;
      higher = &rest->left;
      rest = rest->left;
    }
  }
  *lower = *higher = NULL;
}

void emd__ranges_remove(emd__range **set, const emd__range *range) {
  while (*set != range) set = range->start < (*set)->start ? &(*set)->left : &(*set)->right;

  emd__range *lower = range->left, *higher = range->right;
  while (lower && higher) {
    if (lower->priority > higher->priority) {
      *set = lower;
      set = &lower->right;
      lower = lower->right;
    } else {
      *set = higher;
      set = &higher->left;
      higher = higher->left;
    }
  }
  *set = lower ? lower : higher;
}

emd__range *emd__ranges_from(emd__range *set, uint64_t address) {
  emd__range *found = NULL;
  while (set) {
    if (emd__range_end(set) <= address) {
      set = set->right;
    } else {
      if (set->start <= address) return set;
      found = set;
      set = set->left;
    }
  }
  return found;
}

emd__range *emd__ranges_before(emd__range *set, uint64_t address) {
  emd__range *found = NULL;
  while (set) {
    if (emd__range_end(set) <= address) found = set;
    set = found == set ? set->right : set->left;
  }
  return found;
}
