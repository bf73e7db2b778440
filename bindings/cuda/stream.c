/* Streams, their attributes, and the host functions that they call. */
#include <string.h>

#include "context.h"
#include "entry.h"
#include "graph.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

/* A stream's tag. Its attributes are kept for the program to read back, and do not change when work runs. */
typedef struct label {
  uint64_t context : EMD__CU_CONTEXT_BITS; /* 0 on a legacy stream */
  uint64_t urgency : 4;                    /* the negated priority */
  uint64_t wait_policy : 3;                /* 0 until it is set */
  uint64_t domain : 1;
  uint64_t unused : 8;
} label;

static label label_in(uint64_t tag) {
  label value;
  memcpy(&value, &tag, sizeof value);
  return value;
}

static CUresult set_label(emd_stream stream, label value) {
  uint64_t tag;
  memcpy(&tag, &value, sizeof tag);
  return emd__cu_result(emd_tag_set(stream, tag));
}

static unsigned urgency_of(int priority) {
  return priority > LEAST_PRIORITY ? 0 : (unsigned)-(priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority);
}

/* ---- Finding --------------------------------------------------------------------------------------------------- */

static bool is_default(CUstream handle) { return (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD; }

static CUresult find_default(CUstream handle, emd__cu_stream *out_stream) {
  EMD__CU_TRY(emd__cu_context_find(NULL, &out_stream->context));
  if (handle == CU_STREAM_PER_THREAD || (!handle && emd__cu_thread.is_per_thread_call))
    return emd__cu_per_thread_stream(&out_stream->context, &out_stream->core);
  out_stream->core = out_stream->context.legacy;
  return CUDA_SUCCESS;
}

CUresult emd__cu_stream_find(CUstream handle, emd__cu_stream *out_stream) {
  if (is_default(handle)) return find_default(handle, out_stream);
  emd_stream_info info = {.struct_size = sizeof info};
  out_stream->core = (emd_stream)handle;
  EMD__CU_TRY_CORE(emd_stream_get_info(out_stream->core, &info));
  CUcontext context = (CUcontext)(uintptr_t)label_in(info.tag).context;
  if (!context) return emd__cu_fail(CUDA_ERROR_INVALID_HANDLE, "the stream was not made by the CUDA driver");
  return emd__cu_context_find(context, &out_stream->context);
}

static CUresult get_info(CUstream handle, const void *output, emd_stream_info *out_info) {
  EMD__CU_REQUIRE(output);
  EMD__CU_STREAM(stream, handle);
  *out_info = (emd_stream_info){.struct_size = sizeof *out_info};
  return emd__cu_result(emd_stream_get_info(stream.core, out_info));
}

/* ---- Life ------------------------------------------------------------------------------------------------------ */

CUresult emd__cu_stream_create(const emd__cu_context *context, unsigned flags, int priority, emd_stream *out_stream) {
  EMD__CU_TRY_CORE(
      (flags & CU_STREAM_NON_BLOCKING ? emd_stream_create : emd_stream_create_blocking)(context->core, out_stream));
  return set_label(*out_stream, (label){.context = (uintptr_t)context->handle, .urgency = urgency_of(priority)});
}

CUresult emd__cuStreamCreateWithPriority(CUstream *out_stream, unsigned flags, int priority) {
  EMD__CU_CONTEXT(context, NULL);
  EMD__CU_REQUIRE(out_stream);
  EMD__CU_TRY(emd__cu_check_flags(flags, CU_STREAM_NON_BLOCKING));
  emd_stream stream;
  EMD__CU_TRY(emd__cu_stream_create(&context, flags, priority, &stream));
  *out_stream = (CUstream)stream;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamCreate(CUstream *out_stream, unsigned flags) {
  return emd__cuStreamCreateWithPriority(out_stream, flags, LEAST_PRIORITY);
}

CUresult emd__cuStreamDestroy_v2(CUstream handle) {
  if (is_default(handle)) return emd__cu_fail(CUDA_ERROR_INVALID_HANDLE, "a default stream cannot be destroyed");
  EMD__CU_STREAM(stream, handle);
  return emd__cu_result(emd_stream_destroy(stream.core));
}
EMD__CU_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

/* ---- Waiting --------------------------------------------------------------------------------------------------- */

static CUresult wait_for(CUstream handle, uint64_t timeout_ns) {
  EMD__CU_STREAM(stream, handle);
  return emd__cu_waited(emd_stream_synchronize(stream.core, timeout_ns), stream.context.handle);
}

CUresult emd__cuStreamQuery(CUstream stream) { return wait_for(stream, EMD_POLL); }
CUresult emd__cuStreamSynchronize(CUstream stream) { return wait_for(stream, EMD_FOREVER); }

/* ---- Host functions -------------------------------------------------------------------------------------------- */

CUresult emd__cuLaunchHostFunc(CUstream handle, CUhostFn function, void *user_data) {
  EMD__CU_STREAM(stream, handle);
  EMD__CU_REQUIRE(function);
  return emd__cu_result(emd_stream_call(stream.core, function, user_data));
}

typedef struct callback {
  CUstreamCallback function;
  void *user_data;
  CUstream stream;
  CUcontext context;
  emd_event earlier_work;
} callback;

/* A callback is told of a fault in the work before it, which a poll of that work reports. */
static void run_callback(void *data) {
  const callback call = *(callback *)data;
  free(data);
  emd_capture_mode mode;
  emd_capture_exchange_mode(EMD_CAPTURE_RELAXED, &mode); /* the poll is not the program's, and must spoil no capture */
  const emd_status status = emd_event_synchronize(call.earlier_work, EMD_POLL);
  emd_capture_exchange_mode(mode, &mode);
  /* The event is gone if the context has ended meanwhile. */
  const CUresult result = status == EMD_ERROR_INVALID_HANDLE ? CUDA_SUCCESS : emd__cu_waited(status, call.context);
  emd_event_destroy(call.earlier_work);
  call.function(call.stream, result, call.user_data);
}

static CUresult queue_callback(const emd__cu_stream *stream, callback *call) {
  EMD__CU_TRY_CORE(emd_event_create(stream->context.core, &call->earlier_work));
  emd_status status = emd_event_record(call->earlier_work, stream->core);
  if (status == EMD_OK) status = emd_stream_call(stream->core, run_callback, call);
  if (status != EMD_OK) emd_event_destroy(call->earlier_work);
  return emd__cu_result(status);
}

CUresult emd__cuStreamAddCallback(CUstream handle, CUstreamCallback function, void *user_data, unsigned flags) {
  EMD__CU_STREAM(stream, handle);
  EMD__CU_REQUIRE(function);
  EMD__CU_TRY(emd__cu_check_flags(flags, 0));
  /* A graph has no node for a callback. The core refuses a wait likewise, and spoils the capture. */
  if (emd__cu_is_capturing(stream.core))
    return emd__cu_fail(emd__cu_result(emd_stream_synchronize(stream.core, EMD_POLL)),
                        "a callback cannot be captured; use cuLaunchHostFunc");
  callback *const call = malloc(sizeof *call);
  if (!call) return emd__cu_fail(CUDA_ERROR_OUT_OF_MEMORY, "the host refused memory for a callback");
  *call = (callback){function, user_data, handle, stream.context.handle, 0};
  const CUresult result = queue_callback(&stream, call);
  if (result != CUDA_SUCCESS) free(call);
  return result;
}

/* ---- Queries --------------------------------------------------------------------------------------------------- */

CUresult emd__cuCtxGetStreamPriorityRange(int *out_least, int *out_greatest) {
  if (out_least) *out_least = LEAST_PRIORITY;
  if (out_greatest) *out_greatest = GREATEST_PRIORITY;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetPriority(CUstream handle, int *out_priority) {
  emd_stream_info info;
  EMD__CU_TRY(get_info(handle, out_priority, &info));
  *out_priority = -(int)label_in(info.tag).urgency;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetFlags(CUstream handle, unsigned *out_flags) {
  emd_stream_info info;
  EMD__CU_TRY(get_info(handle, out_flags, &info));
  *out_flags = info.is_blocking || is_default(handle) ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetId(CUstream handle, unsigned long long *out_id) {
  emd_stream_info info;
  EMD__CU_TRY(get_info(handle, out_id, &info));
  *out_id = info.id;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetDevice(CUstream handle, CUdevice *out_device) {
  EMD__CU_REQUIRE(out_device);
  EMD__CU_STREAM(stream, handle);
  *out_device = stream.context.ordinal;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetCtx_v2(CUstream handle, CUcontext *out_context, CUgreenCtx *out_green_context) {
  EMD__CU_REQUIRE(out_context);
  EMD__CU_STREAM(stream, handle);
  *out_context = stream.context.handle;
  if (out_green_context) *out_green_context = NULL;
  return CUDA_SUCCESS;
}

CUresult emd__cuStreamGetCtx(CUstream handle, CUcontext *out_context) {
  return emd__cuStreamGetCtx_v2(handle, out_context, NULL);
}

/* ---- Attributes ------------------------------------------------------------------------------------------------ */

static const CUlaunchMemSyncDomainMap usual_domains = {.default_ = 0, .remote = 1};

static CUresult fail_attribute(CUstreamAttrID attribute) {
  return emd__cu_invalid("%d is not an attribute of a stream", (int)attribute);
}

CUresult emd__cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *out_value) {
  emd_stream_info info;
  EMD__CU_TRY(get_info(handle, out_value, &info));
  const label own = label_in(info.tag);
  switch (attribute) {
  case CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW: out_value->accessPolicyWindow = (CUaccessPolicyWindow){0}; break;
  case CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    out_value->syncPolicy = own.wait_policy ? own.wait_policy : CU_SYNC_POLICY_AUTO;
    break;
  case CU_STREAM_ATTRIBUTE_PRIORITY: out_value->priority = -(int)own.urgency; break;
  case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN: out_value->memSyncDomain = own.domain; break;
  case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: out_value->memSyncDomainMap = usual_domains; break;
  default: return fail_attribute(attribute);
  }
  return CUDA_SUCCESS;
}

static CUresult change_label(label *own, CUstreamAttrID attribute, const CUstreamAttrValue *value) {
  switch (attribute) {
  case CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    return value->accessPolicyWindow.num_bytes ? EMD__CU_UNSUPPORTED("emdev has no L2 persistence") : CUDA_SUCCESS;
  case CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    if (value->syncPolicy < CU_SYNC_POLICY_AUTO || value->syncPolicy > CU_SYNC_POLICY_BLOCKING_SYNC)
      return emd__cu_invalid("%d is not a way to wait", (int)value->syncPolicy);
    own->wait_policy = value->syncPolicy;
    return CUDA_SUCCESS;
  case CU_STREAM_ATTRIBUTE_PRIORITY: own->urgency = urgency_of(value->priority); return CUDA_SUCCESS;
  case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN:
    if ((unsigned)value->memSyncDomain > CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE)
      return emd__cu_invalid("%d is not a memory domain", (int)value->memSyncDomain);
    own->domain = value->memSyncDomain;
    return CUDA_SUCCESS;
  case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    if (memcmp(&value->memSyncDomainMap, &usual_domains, sizeof usual_domains) == 0) return CUDA_SUCCESS;
    return EMD__CU_UNSUPPORTED("emdev's memory domains cannot be remapped");
  default: return fail_attribute(attribute);
  }
}

static CUresult set_attribute(emd_stream stream, CUstreamAttrID attribute, const CUstreamAttrValue *value) {
  uint64_t tag;
  EMD__CU_TRY_CORE(emd_tag_get(stream, &tag));
  label own = label_in(tag);
  EMD__CU_TRY(change_label(&own, attribute, value));
  return set_label(stream, own);
}

CUresult emd__cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute, const CUstreamAttrValue *value) {
  EMD__CU_REQUIRE(value);
  EMD__CU_STREAM(stream, handle);
  return EMD__CU_LOCKED(set_attribute(stream.core, attribute, value));
}

CUresult emd__cuStreamCopyAttributes(CUstream dst_handle, CUstream src_handle) {
  EMD__CU_STREAM(dst, dst_handle);
  EMD__CU_STREAM(src, src_handle);
  if (dst.context.handle != src.context.handle) return emd__cu_invalid("the streams are of different contexts");
  uint64_t tag;
  EMD__CU_TRY_CORE(emd_tag_get(src.core, &tag));
  label copy = label_in(tag);
  copy.context = dst.core == dst.context.legacy ? 0 : (uintptr_t)dst.context.handle;
  return set_label(dst.core, copy);
}
