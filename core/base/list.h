/* An intrusive ring. A head is a link of its own, and a link that is in no list points to itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define EMD__OWNER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

typedef struct emd__link {
  struct emd__link *next, *previous;
} emd__link;

static inline void emd__link_init(emd__link *link) { link->next = link->previous = link; }
static inline bool emd__link_is_alone(const emd__link *link) { return link->next == link; }

static inline void emd__link_remove(emd__link *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
  emd__link_init(link);
}

static inline void emd__list_append(emd__link *head, emd__link *link) {
  *link = (emd__link){.next = head, .previous = head->previous};
  head->previous->next = link;
  head->previous = link;
}

static inline void *emd__list_item(const emd__link *head, emd__link *link, size_t offset) {
  return link == head ? NULL : (char *)link - offset;
}

/* Walks the items of a list through their link `member`. The body may take the current item out, but no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names */
#define EMD__EACH(type, item, head, member)                                                                            \
  for (type *item = emd__list_item(head, (head)->next, offsetof(type, member)), *item##_next;                          \
       item && (item##_next = emd__list_item(head, item->member.next, offsetof(type, member)), true);                  \
       item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */
