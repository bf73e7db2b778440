/* Waits for and writes of one word, in stream order. */
#include "batch.h"
#include "graph.h"

enum { CONDITION_FLAGS = 3 };

static CUresult wait_value(emd_stream target, CUdeviceptr address, uint32_t bytes, uint64_t value, unsigned flags) {
  static const emd_condition conditions[] = {[CU_STREAM_WAIT_VALUE_GEQ] = EMD_CONDITION_AT_LEAST,
                                             [CU_STREAM_WAIT_VALUE_EQ] = EMD_CONDITION_EQUAL,
                                             [CU_STREAM_WAIT_VALUE_AND] = EMD_CONDITION_ANY_SET,
                                             [CU_STREAM_WAIT_VALUE_NOR] = EMD_CONDITION_ANY_CLEAR};
  EMD__CU_TRY(emd__cu_check_flags(flags, CONDITION_FLAGS | CU_STREAM_WAIT_VALUE_FLUSH));
  if (flags & CU_STREAM_WAIT_VALUE_FLUSH) return EMD__CU_UNSUPPORTED("the device cannot flush remote writes");
  return emd__cu_result(emd_stream_wait_value(target, address, bytes, conditions[flags], value));
}

static CUresult write_value(emd_stream target, CUdeviceptr address, uint32_t bytes, const void *value, unsigned flags) {
  EMD__CU_TRY(emd__cu_check_flags(flags, CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER));
  return emd__cu_result(emd_fill(target, address, bytes, value, bytes));
}

CUresult emd__cu_memory_operation(emd_stream target, const CUstreamBatchMemOpParams *operation) {
  const struct CUstreamMemOpWaitValueParams_st *const wait = &operation->waitValue;
  const struct CUstreamMemOpWriteValueParams_st *const write = &operation->writeValue;
  switch (operation->operation) {
  case CU_STREAM_MEM_OP_WAIT_VALUE_32: return wait_value(target, wait->address, 4, wait->value, wait->flags);
  case CU_STREAM_MEM_OP_WAIT_VALUE_64: return wait_value(target, wait->address, 8, wait->value64, wait->flags);
  case CU_STREAM_MEM_OP_WRITE_VALUE_32: return write_value(target, write->address, 4, &write->value, write->flags);
  case CU_STREAM_MEM_OP_WRITE_VALUE_64: return write_value(target, write->address, 8, &write->value64, write->flags);
  case CU_STREAM_MEM_OP_BARRIER:
    return emd__cu_check_flags(operation->memoryBarrier.flags, CU_STREAM_MEMORY_BARRIER_TYPE_GPU);
  case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES: return EMD__CU_UNSUPPORTED("the device cannot flush remote writes");
  }
  return emd__cu_invalid("%d is not a memory operation", (int)operation->operation);
}

CUresult emd__cu_check_batch(unsigned count, const CUstreamBatchMemOpParams *operations, unsigned flags) {
  EMD__CU_REQUIRE(operations);
  EMD__CU_TRY(emd__cu_check_flags(flags, 0));
  if (count && count <= EMD__CU_MAX_BATCH) return CUDA_SUCCESS;
  return emd__cu_invalid("a batch has 1 to %d operations, not %u", EMD__CU_MAX_BATCH, count);
}

static CUresult submit(emd_stream target, size_t index, const void *operations) {
  return emd__cu_memory_operation(target, (const CUstreamBatchMemOpParams *)operations + index);
}

CUresult emd__cuStreamBatchMemOp_v2(CUstream handle, unsigned count, CUstreamBatchMemOpParams *operations,
                                    unsigned flags) {
  EMD__CU_STREAM(stream, handle);
  EMD__CU_TRY(emd__cu_check_batch(count, operations, flags));
  if (emd__cu_is_capturing(stream.core))
    return emd__cu_capture_node(stream.core,
                                &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                                                     .memOp = {stream.context.handle, count, operations, flags}});
  return emd__cu_submit_batch(&stream, count, submit, operations, NULL);
}

#define ONE(member, kind, field)                                                                                       \
  emd__cuStreamBatchMemOp_v2(                                                                                          \
      stream, 1,                                                                                                       \
      &(CUstreamBatchMemOpParams){                                                                                     \
          .member = {.operation = CU_STREAM_MEM_OP_##kind, .address = address, .field = value, .flags = flags}},       \
      0)

CUresult emd__cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return ONE(waitValue, WAIT_VALUE_32, value);
}

CUresult emd__cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return ONE(waitValue, WAIT_VALUE_64, value64);
}

CUresult emd__cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return ONE(writeValue, WRITE_VALUE_32, value);
}

CUresult emd__cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return ONE(writeValue, WRITE_VALUE_64, value64);
}

EMD__CU_ALIAS(cuStreamBatchMemOp, cuStreamBatchMemOp_v2);
EMD__CU_ALIAS(cuStreamWaitValue32, cuStreamWaitValue32_v2);
EMD__CU_ALIAS(cuStreamWaitValue64, cuStreamWaitValue64_v2);
EMD__CU_ALIAS(cuStreamWriteValue32, cuStreamWriteValue32_v2);
EMD__CU_ALIAS(cuStreamWriteValue64, cuStreamWriteValue64_v2);
