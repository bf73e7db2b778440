/* User objects: reference counts that graphs can take part in. */
#include <limits.h>
#include <stdlib.h>

#include "graph.h"

static const char kind[] = "user object";

typedef struct user_object {
  emd__cu_object object;
  emd_graph keeper;     /* has the destructor attached, so that destroying it runs that on one of emdev's threads */
  uint64_t references;  /* the caller's */
  uint64_t attachments; /* one for each time that a graph retained it */
} user_object;

static CUresult check_count(unsigned count) {
  return count && count <= INT_MAX ? CUDA_SUCCESS : emd__cu_invalid("the count is %u, not 1 to INT_MAX", count);
}

#define FIND(variable, handle)                                                                                         \
  user_object *const variable = emd__cu_object_find(handle, kind); /* NOLINT(bugprone-macro-parentheses) */            \
  if (!(variable)) return CUDA_ERROR_INVALID_VALUE

static CUresult end_if_unused(user_object *object) {
  if (object->references || object->attachments) return CUDA_SUCCESS;
  const emd_graph keeper = object->keeper;
  emd__cu_object_close(&object->object);
  free(object);
  return keeper ? emd__cu_result(emd_graph_destroy(keeper)) : CUDA_SUCCESS;
}

static CUresult create(CUuserObject *out_object, void *pointer, CUhostFn destroy, unsigned count) {
  user_object *const object = calloc(1, sizeof *object);
  if (!object) return emd__cu_fail(CUDA_ERROR_OUT_OF_MEMORY, "the host refused memory for a user object");
  CUresult result = emd__cu_object_open(&object->object, kind);
  if (result == CUDA_SUCCESS) result = emd__cu_result(emd_graph_create(&object->keeper));
  if (result == CUDA_SUCCESS) result = emd__cu_result(emd_graph_attach(object->keeper, destroy, pointer, 1));
  if (result != CUDA_SUCCESS) {
    end_if_unused(object);
    return result;
  }
  object->references = count;
  *out_object = (CUuserObject)object->object.handle;
  return CUDA_SUCCESS;
}

CUresult emd__cuUserObjectCreate(CUuserObject *out_object, void *pointer, CUhostFn destroy, unsigned count,
                                 unsigned flags) {
  EMD__CU_REQUIRE(out_object);
  EMD__CU_REQUIRE(destroy);
  EMD__CU_TRY(check_count(count));
  if (flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
    return emd__cu_invalid("the flags must be CU_USER_OBJECT_NO_DESTRUCTOR_SYNC");
  return EMD__CU_LOCKED(create(out_object, pointer, destroy, count));
}

static CUresult check_held(const user_object *object, uint64_t count) {
  if (count <= object->references) return CUDA_SUCCESS;
  return emd__cu_invalid("the caller has %" PRIu64 " references, not %" PRIu64, object->references, count);
}

static CUresult retain(CUuserObject handle, unsigned count) {
  FIND(object, handle);
  object->references += count;
  return CUDA_SUCCESS;
}

static CUresult release(CUuserObject handle, unsigned count) {
  FIND(object, handle);
  EMD__CU_TRY(check_held(object, count));
  object->references -= count;
  return end_if_unused(object);
}

CUresult emd__cuUserObjectRetain(CUuserObject object, unsigned count) {
  EMD__CU_TRY(check_count(count));
  return EMD__CU_LOCKED(retain(object, count));
}

CUresult emd__cuUserObjectRelease(CUuserObject object, unsigned count) {
  EMD__CU_TRY(check_count(count));
  return EMD__CU_LOCKED(release(object, count));
}

static void end_attachment(void *attached) {
  user_object *const object = attached;
  emd__cu_lock();
  object->attachments--;
  end_if_unused(object);
  emd__cu_unlock();
}

static CUresult attach(CUgraph graph, CUuserObject handle, unsigned count, unsigned moved) {
  FIND(object, handle);
  EMD__CU_TRY(check_held(object, moved));
  EMD__CU_TRY_VALUE(emd_graph_attach((emd_graph)graph, end_attachment, object, count));
  object->attachments++;
  object->references -= moved;
  return CUDA_SUCCESS;
}

static CUresult detach(CUgraph graph, CUuserObject handle, unsigned count) {
  FIND(object, handle);
  return emd__cu_value_result(emd_graph_detach((emd_graph)graph, end_attachment, object, count));
}

CUresult emd__cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  EMD__CU_TRY(check_count(count));
  EMD__CU_TRY(emd__cu_check_flags(flags, CU_GRAPH_USER_OBJECT_MOVE));
  return EMD__CU_LOCKED(attach(graph, object, count, flags ? count : 0));
}

CUresult emd__cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  EMD__CU_TRY(check_count(count));
  return EMD__CU_LOCKED(detach(graph, object, count));
}
