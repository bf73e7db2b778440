/* Copies, fills and stream operations, beyond what the recordings of tests/conformance show. */
#include <unistd.h>

#include "support.h"

enum { BYTES = 4096 };

typedef struct buffer {
  CUmemorytype type;
  CUdeviceptr address;
  unsigned char model[BYTES];
} buffer;

static void expect_model(const buffer *checked) {
  unsigned char actual[BYTES];
  OK(cuMemcpy((CUdeviceptr)actual, checked->address, BYTES));
  assert_memory_equal(actual, checked->model, BYTES);
}

static CUDA_MEMCPY3D random_box(unsigned *seed) {
#define UP_TO(limit) ((size_t)rand_r(seed) % ((limit) + 1))
  CUDA_MEMCPY3D copy = {.WidthInBytes = UP_TO(20), .Height = UP_TO(5), .Depth = UP_TO(3)};
#define PLACE(side)                                                                                                    \
  copy.side##XInBytes = UP_TO(9), copy.side##Y = UP_TO(3), copy.side##Z = UP_TO(2);                                    \
  copy.side##Pitch = copy.side##XInBytes + copy.WidthInBytes + UP_TO(9);                                               \
  copy.side##Height = copy.side##Y + copy.Height + UP_TO(2)
  PLACE(src);
  PLACE(dst);
  return copy;
}

static void copy_in_model(const CUDA_MEMCPY3D *copy, buffer *dst, const buffer *src) {
#define ROW(side)                                                                                                      \
  ((side)->model + ((copy->side##Z + z) * copy->side##Height + copy->side##Y + y) * copy->side##Pitch +                \
   copy->side##XInBytes)
  for (size_t z = 0; z < copy->Depth; z++)
    for (size_t y = 0; y < copy->Height; y++) memcpy(ROW(dst), ROW(src), copy->WidthInBytes);
}

TEST(boxes_go_between_every_two_kinds_of_memory) {
  static unsigned char pageable[2][BYTES];
  static buffer buffers[6];
  unsigned seed = 7;
  for (size_t i = 0; i < 2; i++) {
    void *pinned;
    OK(cuMemAllocHost(&pinned, BYTES));
    buffers[i] = (buffer){.type = CU_MEMORYTYPE_DEVICE, .address = allocate(BYTES, 0)};
    buffers[2 + i] = (buffer){.type = CU_MEMORYTYPE_HOST, .address = (CUdeviceptr)pinned};
    buffers[4 + i] = (buffer){.type = CU_MEMORYTYPE_HOST, .address = (CUdeviceptr)pageable[i]};
  }
  for (buffer *each = buffers; each < buffers + 6; each++) {
    for (size_t i = 0; i < BYTES; i++) each->model[i] = (unsigned char)rand_r(&seed);
    OK(cuMemcpy(each->address, (CUdeviceptr)each->model, BYTES));
  }
  CUstream stream = new_stream(0);
  for (int round = 0; round < 1000; round++) {
    const int first = rand_r(&seed) % 6;
    buffer *const dst = &buffers[first], *const src = &buffers[(first + 1 + rand_r(&seed) % 5) % 6];
    CUDA_MEMCPY3D copy = random_box(&seed);
    copy.dstMemoryType = rand_r(&seed) % 2 ? dst->type : CU_MEMORYTYPE_UNIFIED;
    copy.srcMemoryType = rand_r(&seed) % 2 ? src->type : CU_MEMORYTYPE_UNIFIED;
    copy.dstHost = (void *)(copy.dstDevice = dst->address);
    copy.srcHost = (void *)(copy.srcDevice = src->address);
    OK(round % 2 ? cuMemcpy3D(&copy) : cuMemcpy3DAsync(&copy, stream));
    copy_in_model(&copy, dst, src);
    expect_model(dst);
  }
}

TEST(a_stale_or_wild_address_is_not_taken_for_host_memory) {
  const CUdeviceptr freed = allocate(4, 0);
  int word = 0;
  OK(cuMemFree(freed));
  FAILS(cuMemcpy(freed, (CUdeviceptr)&word, 4), INVALID_VALUE);
  FAILS(cuMemcpy((CUdeviceptr)&word, freed, 4), INVALID_VALUE);
  assert_true(has_logged("freed"));
  FAILS(cuMemcpy(0x100, allocate(4, 0), 4), INVALID_VALUE);
  FAILS(cuMemcpy((CUdeviceptr)&word, (CUdeviceptr)&word, (size_t)1 << 46), INVALID_VALUE);
}

TEST(sizes_that_wrap_are_refused) {
  const CUdeviceptr memory = allocate(64, 0);
  FAILS(cuMemsetD32(memory, 0, (SIZE_MAX >> 2) + 2), INVALID_VALUE);
  FAILS(cuMemsetD2D8(memory, 0, 0, 8, 2), INVALID_VALUE);
  FAILS(cuMemAllocPitch(&(CUdeviceptr){0}, &(size_t){0}, 512, (SIZE_MAX >> 9) + 2, 4), OUT_OF_MEMORY);
  const CUDA_MEMCPY2D copy = {.srcY = (SIZE_MAX >> 4) + 1,
                              .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = memory,
                              .srcPitch = 16,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstDevice = memory + 32,
                              .dstPitch = 16,
                              .WidthInBytes = 4,
                              .Height = 1};
  FAILS(cuMemcpy2D(&copy), INVALID_VALUE);
}

/* ---- Who waits ---- */

TEST(work_on_device_memory_alone_does_not_wait) {
  const CUdeviceptr a = allocate(4, 0), b = allocate(4, 0);
  sem_t gate;
  hold(NULL, &gate);
  OK(cuMemsetD16(a, 0x0102, 2));
  OK(cuMemcpyDtoD(b, a, 4));
  OK(cuMemcpy(a, b, 4));
  FAILS(cuStreamQuery(NULL), NOT_READY);
  sem_post(&gate);
  assert_int_equal(word_at(b), 0x01020102);
}

static void finish_slowly(void *has_finished) {
  usleep(10000);
  *(bool *)has_finished = true;
}

#define WAITS_FOR(stream, call)                                                                                        \
  do {                                                                                                                 \
    bool has_finished = false;                                                                                         \
    OK(cuLaunchHostFunc(stream, finish_slowly, &has_finished));                                                        \
    OK(call);                                                                                                          \
    assert_true(has_finished);                                                                                         \
  } while (0)

TEST(work_on_host_memory_and_frees_wait) {
  const CUdeviceptr memory = allocate(4, 0);
  CUstream apart = new_stream(CU_STREAM_NON_BLOCKING);
  int words[2] = {0};
  void *pinned;
  OK(cuMemAllocHost(&pinned, 4));
  WAITS_FOR(NULL, cuMemsetD8((CUdeviceptr)pinned, 0, 4));
  WAITS_FOR(NULL, cuMemcpyHtoD(memory, pinned, 4));
  WAITS_FOR(NULL, cuMemcpy((CUdeviceptr)pinned, memory, 4));
  WAITS_FOR(apart, cuMemcpyDtoHAsync(words, memory, 4, apart));
  WAITS_FOR(apart, cuMemcpyAsync((CUdeviceptr)&words[0], (CUdeviceptr)&words[1], 4, apart));
  OK(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
  WAITS_FOR(NULL, cuMemsetD8(memory, 0, 4));
  WAITS_FOR(apart, cuMemFreeHost(pinned));
  WAITS_FOR(apart, cuMemFree(memory));
}

static void *expect_own_stream_idle(__attribute__((unused)) void *data) {
  OK(cuCtxSetCurrent(context));
  OK(cuStreamQuery(CU_STREAM_PER_THREAD));
  return NULL;
}

TEST(each_thread_has_its_own_default_stream) {
  CUresult (*query)(CUstream);
  OK(cuGetProcAddress("cuStreamQuery", (void **)&query, CUDA_VERSION, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                      NULL));
  sem_t gate;
  hold(new_stream(0), &gate);
  OK(query(NULL));
  FAILS(query(CU_STREAM_LEGACY), NOT_READY);
  sem_post(&gate);
  OK(cuCtxSynchronize());

  hold(CU_STREAM_PER_THREAD, &gate);
  FAILS(query(NULL), NOT_READY);
  on_another_thread(expect_own_stream_idle, NULL);
  sem_post(&gate);
  OK(cuCtxSynchronize());
}

/* ---- Batches ---- */

TEST(a_batch_of_copies_is_all_or_none) {
  const CUdeviceptr memory = allocate(12, 0);
  CUstream stream = new_stream(0);
  uint32_t words[] = {5, 6, 0};
  CUdeviceptr dsts[] = {memory, (CUdeviceptr)&words[2], memory + 8};
  CUdeviceptr srcs[] = {(CUdeviceptr)&words[0], (CUdeviceptr)&words[1], (CUdeviceptr)&words[1]};
  size_t sizes[] = {4, 4, 5}, starts[] = {0, 2};
  CUmemcpyAttributes attributes[] = {{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_ANY}, {0}};
  FAILS(cuMemcpyBatchAsync(dsts, srcs, sizes, 3, attributes, starts, 1, stream), INVALID_VALUE);
  sizes[2] = 4;
  FAILS(cuMemcpyBatchAsync(dsts, srcs, sizes, 3, attributes, starts, 2, stream), INVALID_VALUE);
  assert_true(has_logged("not an order"));
  assert_true(word_at(memory) == 0 && words[2] == 0);
  attributes[1].srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  FAILS(cuMemcpyBatchAsync(dsts, srcs, sizes, 3, attributes, starts, 2, NULL), INVALID_VALUE);
  OK(cuMemcpyBatchAsync(dsts, srcs, sizes, 3, attributes, starts, 2, stream));
  assert_true(word_at(memory) == 5 && words[2] == 6 && word_at(memory + 8) == 6);
}

TEST(a_batch_of_boxes_follows_its_pitches) {
  const CUdeviceptr memory = allocate(64, 0);
  const uint32_t words[] = {1, 2, 3, 4};
  CUDA_MEMCPY3D_BATCH_OP copy = {
      .src = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr = {.ptr = (CUdeviceptr)words}},
      .dst = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr = {.ptr = memory, .rowLength = 8, .layerHeight = 3}},
      .extent = {4, 2, 2},
      .srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  OK(cuMemcpy3DBatchAsync(1, &copy, 0, CU_STREAM_PER_THREAD));
  for (size_t i = 0; i < 4; i++) assert_int_equal(word_at(memory + i / 2 * 24 + i % 2 * 8), words[i]);
  copy.dst.op.ptr.layerHeight = 1;
  FAILS(cuMemcpy3DBatchAsync(1, &copy, 0, CU_STREAM_PER_THREAD), INVALID_VALUE);
}

TEST(a_stream_waits_for_each_condition) {
  const struct {
    unsigned flags;
    uint32_t value, unmet, met;
  } rows[] = {{CU_STREAM_WAIT_VALUE_GEQ, 2, UINT32_MAX, 3},
              {CU_STREAM_WAIT_VALUE_EQ, 2, 3, 2},
              {CU_STREAM_WAIT_VALUE_AND, 6, 9, 4},
              {CU_STREAM_WAIT_VALUE_NOR, 1, UINT32_MAX - 1, 0}};
  const CUdeviceptr word = allocate(8, 0);
  CUstream waiter = new_stream(CU_STREAM_NON_BLOCKING), writer = new_stream(CU_STREAM_NON_BLOCKING);
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    OK(cuStreamWriteValue32(waiter, word, rows[i].unmet, 0));
    OK(cuStreamSynchronize(waiter));
    OK(cuStreamWaitValue32(waiter, word, rows[i].value, rows[i].flags));
    FAILS(cuStreamQuery(waiter), NOT_READY);
    OK(cuStreamWriteValue32(writer, word, rows[i].met, 0));
    OK(cuCtxSynchronize());
  }
  OK(cuStreamWriteValue64(writer, word, UINT64_C(9) << 32, 0));
  OK(cuStreamWaitValue64(waiter, word, UINT64_C(9) << 32, CU_STREAM_WAIT_VALUE_EQ));
  OK(cuStreamSynchronize(waiter));
  assert_int_equal(word_at(word + 4), 9);
}

TEST(a_batch_of_memory_operations_is_all_or_none) {
  const CUdeviceptr word = allocate(8, 0);
  CUstreamBatchMemOpParams operations[] = {
      {.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = word, .value = 7}},
      {.memoryBarrier = {.operation = CU_STREAM_MEM_OP_BARRIER}},
      {.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32, .address = word + 1, .value = 7}}};
  FAILS(cuStreamBatchMemOp(NULL, 3, operations, 0), INVALID_VALUE);
  assert_int_equal(word_at(word), 0);
  operations[2].waitValue.address = word;
  OK(cuStreamBatchMemOp(NULL, 3, operations, 0));
  assert_int_equal(word_at(word), 7);
}

/* ---- Streams and events ---- */

TEST(attributes_are_kept_and_copied) {
  CUstream first = new_stream(0), second = new_stream(0);
  CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_YIELD};
  OK(cuStreamSetAttribute(first, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  OK(cuStreamSetAttribute(first, CU_STREAM_ATTRIBUTE_PRIORITY, &(CUstreamAttrValue){.priority = -3}));
  OK(cuStreamCopyAttributes(NULL, first));
  OK(cuStreamCopyAttributes(second, NULL));
  int priority;
  OK(cuStreamGetPriority(second, &priority));
  value.syncPolicy = CU_SYNC_POLICY_AUTO;
  OK(cuStreamGetAttribute(second, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  assert_true(priority == -3 && value.syncPolicy == CU_SYNC_POLICY_YIELD);
}

TEST(streams_and_events_know_their_context) {
  CUstream stream = new_stream(0);
  CUevent event;
  OK(cuEventCreate(&event, 0));
  CUcontext other = new_context(2);
  CUdevice device;
  OK(cuStreamGetDevice(stream, &device));
  assert_int_equal(device, 0);
  OK(cuStreamGetDevice(NULL, &device));
  assert_int_equal(device, 2);
  FAILS(cuEventRecord(event, NULL), INVALID_HANDLE);
  sem_t gate;
  hold(stream, &gate);
  OK(cuEventRecord(event, stream));
  OK(cuStreamWaitEvent(NULL, event, 0));
  FAILS(cuStreamQuery(NULL), NOT_READY);
  sem_post(&gate);
  OK(cuCtxDestroy(other));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(boxes_go_between_every_two_kinds_of_memory),
      CASE(a_stale_or_wild_address_is_not_taken_for_host_memory),
      CASE(sizes_that_wrap_are_refused),
      CASE(work_on_device_memory_alone_does_not_wait),
      CASE(work_on_host_memory_and_frees_wait),
      CASE(each_thread_has_its_own_default_stream),
      CASE(a_batch_of_copies_is_all_or_none),
      CASE(a_batch_of_boxes_follows_its_pitches),
      CASE(a_stream_waits_for_each_condition),
      CASE(a_batch_of_memory_operations_is_all_or_none),
      CASE(attributes_are_kept_and_copied),
      CASE(streams_and_events_know_their_context),

  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
