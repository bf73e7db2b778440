/* Taking turns. The oldest feed owns the cache; the others keep their touches until the turn reaches them. */
#include "cache/feed.h"

#include <stdlib.h>

#include "os/os.h"

struct emd__l2 {
  emd__l2_geometry geometry;

  /* These belong to the feed that has the turn. */
  emd__l2_sets sets;
  bool failed;

  emd__mutex mutex; /* held only to change the fields below */
  emd__l2_feed *oldest, *newest;
  bool released;
};

emd__l2 *emd__l2_create(const emd__l2_geometry *geometry) {
  emd__l2 *l2 = malloc(sizeof *l2);
  if (!l2) return NULL;
  *l2 = (emd__l2){.geometry = *geometry, .mutex = EMD__MUTEX_INIT};
  if (emd__l2_sets_init(&l2->sets, geometry)) return l2;
  free(l2);
  return NULL;
}

static void unlock_and_destroy_if_unused(emd__l2 *l2) {
  const bool unused = l2->released && !l2->oldest;
  emd__mutex_unlock(&l2->mutex);
  if (!unused) return;
  emd__l2_sets_dispose(&l2->sets);
  free(l2);
}

void emd__l2_release(emd__l2 *l2) {
  emd__mutex_lock(&l2->mutex);
  l2->released = true;
  unlock_and_destroy_if_unused(l2);
}

emd__l2_feed *emd__l2_feed_open(emd__l2 *l2, emd__l2_report *report, void *context) {
  emd__l2_feed *feed = malloc(sizeof *feed);
  if (!feed) return NULL;
  emd__mutex_lock(&l2->mutex);
  *feed =
      (emd__l2_feed){.geometry = l2->geometry, .l2 = l2, .report = report, .context = context, .has_turn = !l2->oldest};
  *(l2->oldest ? &l2->newest->next : &l2->oldest) = feed;
  l2->newest = feed;
  emd__mutex_unlock(&l2->mutex);
  return feed;
}

static void free_batches(emd__l2_feed *feed) {
  for (emd__l2_batch *batch; (batch = feed->oldest);) {
    feed->oldest = batch->next;
    free(batch);
  }
  feed->newest = NULL;
}

/* Leaves the newest batch, empty, for reuse. */
static void apply_batches(emd__l2_feed *feed) {
  for (emd__l2_batch *batch; (batch = feed->oldest); free(batch)) {
    emd__l2_sets_apply(&feed->l2->sets, batch->touches, batch->count, &feed->counts);
    batch->count = 0;
    if (!batch->next) return;
    feed->oldest = batch->next;
  }
}

emd__l2_batch *emd__l2_feed_make_room(emd__l2_feed *feed) {
  if (feed->failed) return NULL;
  if (feed->newest && atomic_load_explicit(&feed->has_turn, memory_order_acquire)) {
    apply_batches(feed);
    return feed->newest;
  }
  emd__l2_batch *batch = malloc(sizeof *batch);
  if (!batch) {
    feed->failed = true;
    free_batches(feed);
    return NULL;
  }
  batch->next = NULL;
  batch->count = 0;
  *(feed->newest ? &feed->newest->next : &feed->oldest) = batch;
  return feed->newest = batch;
}

/* Reports and frees a closed feed that has the turn. Returns the next one if that is closed too. */
static emd__l2_feed *finish(emd__l2_feed *feed) {
  emd__l2 *l2 = feed->l2;
  apply_batches(feed);
  free_batches(feed);
  l2->failed |= feed->failed;
  feed->report(feed->context, l2->failed ? NULL : &feed->counts);

  emd__mutex_lock(&l2->mutex);
  emd__l2_feed *next = l2->oldest = feed->next;
  const bool next_is_closed = next && next->closed;
  if (next) atomic_store_explicit(&next->has_turn, true, memory_order_release);
  unlock_and_destroy_if_unused(l2);
  free(feed);
  return next_is_closed ? next : NULL;
}

void emd__l2_feed_close(emd__l2_feed *feed) {
  emd__l2 *l2 = feed->l2;
  emd__mutex_lock(&l2->mutex);
  feed->closed = true;
  emd__l2_feed *ready = l2->oldest == feed ? feed : NULL;
  emd__mutex_unlock(&l2->mutex);
  while (ready) ready = finish(ready);
}
