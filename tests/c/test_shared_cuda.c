/* Sharing between two processes through libcuda.so.1 alone. */
#include "emdev/cuda.h"
#include "gate.h"
#include "peer.h"

#define CU(call) assert_int_equal(call, CUDA_SUCCESS)
#define CU_FAILS(call, error) assert_int_equal(call, CUDA_ERROR_##error)
#define GRANULE (2 * MIB)

static CUstream start_driver(CUdevice device) {
  CUcontext context;
  CUstream stream;
  CU(cuInit(0));
  CU(cuDevicePrimaryCtxRetain(&context, device));
  CU(cuCtxSetCurrent(context));
  CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

static uint8_t read_byte(CUdeviceptr address) {
  uint8_t value;
  CU(cuMemcpyDtoH(&value, address, 1));
  return value;
}

typedef struct handles {
  CUipcMemHandle memory;
  CUipcEventHandle event;
} handles;

/* Fills memory with 5 and then records an event, both behind a gate that the next nudge opens. */
PEER(produce) {
  CUstream stream = start_driver(0);
  CUdeviceptr address;
  CUevent event;
  handles sent;
  gate held;
  sem_init(&held.entered, 0, 0);
  sem_init(&held.opened, 0, 0);
  CU(cuMemAlloc(&address, 5000));
  CU(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  CU(cuLaunchHostFunc(stream, wait_at_gate, &held));
  CU(cuMemsetD8Async(address, 5, 5000, stream));
  CU(cuEventRecord(event, stream));
  CU(cuIpcGetMemHandle(&sent.memory, address));
  CU(cuIpcGetEventHandle(&sent.event, event));
  CU_FAILS(cuIpcOpenMemHandle(&(CUdeviceptr){0}, sent.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS), INVALID_CONTEXT);
  send_bytes(other, &sent, sizeof sent);
  await_nudge(other);
  let_go(&held);
  await_nudge(other);
  assert_int_equal(read_byte(address + 4999), 6);
}

TEST(ipc_handles_carry_memory_and_events) {
  CUstream stream = start_driver(1);
  const peer other = start_peer(produce);
  handles given;
  CUdeviceptr address, again;
  CUevent event;
  receive_bytes(other, &given, sizeof given);
  CU_FAILS(cuIpcOpenMemHandle(&address, given.memory, 2), INVALID_VALUE);
  CU_FAILS(cuIpcOpenMemHandle(&address, (CUipcMemHandle){0}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS), INVALID_VALUE);
  CU(cuIpcOpenMemHandle(&address, given.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  CU(cuIpcOpenMemHandle(&again, given.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  assert_int_equal(again, address);
  CU(cuIpcCloseMemHandle(again));

  CU(cuIpcOpenEventHandle(&event, given.event));
  CU_FAILS(cuEventQuery(event), NOT_READY);
  CU(cuStreamWaitEvent(stream, event, 0));
  CU(cuMemsetD8Async(address + 4999, 6, 1, stream));
  CU_FAILS(cuStreamQuery(stream), NOT_READY);
  nudge(other);
  CU(cuStreamSynchronize(stream));
  assert_int_equal(read_byte(address), 5);
  nudge(other);
  join(other);
  CU(cuEventDestroy(event));
  CU(cuIpcCloseMemHandle(address));
  CU_FAILS(cuIpcCloseMemHandle(address), INVALID_VALUE);
}

TEST(a_killed_exporter_gives_errors) {
  start_driver(0);
  const peer other = start_peer(produce);
  handles given;
  CUevent event;
  receive_bytes(other, &given, sizeof given);
  CU(cuIpcOpenEventHandle(&event, given.event));
  kill_peer(other);
  CU_FAILS(cuEventSynchronize(event), NOT_FOUND);
  CU(cuEventDestroy(event));
  CU_FAILS(cuIpcOpenEventHandle(&event, given.event), INVALID_HANDLE);
  CU_FAILS(cuIpcOpenMemHandle(&(CUdeviceptr){0}, given.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS), INVALID_HANDLE);
}

static CUdeviceptr map_for(CUmemGenericAllocationHandle handle, CUmemLocation user) {
  CUdeviceptr address;
  CU(cuMemAddressReserve(&address, GRANULE, 0, 0, 0));
  CU(cuMemMap(address, GRANULE, 0, handle, 0));
  CU(cuMemRelease(handle));
  CU(cuMemSetAccess(address, GRANULE, &(CUmemAccessDesc){user, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
  return address;
}

static const CUmemLocation places[] = {{CU_MEM_LOCATION_TYPE_DEVICE, 1}, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}};

PEER(write_to_each_place) {
  start_driver(1);
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp properties;
    const intptr_t descriptor = receive_descriptor(other);
    CU(cuMemImportFromShareableHandle(&handle, (void *)descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    CU(cuMemGetAllocationPropertiesFromHandle(&properties, handle));
    assert_memory_equal(&properties.location, &places[i], sizeof *places);
    const CUdeviceptr address = map_for(handle, places[i]);
    if (places[i].type == CU_MEM_LOCATION_TYPE_DEVICE)
      CU(cuMemcpyHtoD(address, "\x07", 1));
    else
      *(uint8_t *)address = 7;
    nudge(other);
  }
}

TEST(descriptors_carry_device_and_host_blocks) {
  start_driver(1);
  const peer other = start_peer(write_to_each_place);
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                            .location = places[i]};
    CUmemGenericAllocationHandle handle;
    int descriptor;
    CU(cuMemCreate(&handle, GRANULE, &properties, 0));
    CU(cuMemExportToShareableHandle(&descriptor, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    const CUdeviceptr address = map_for(handle, places[0]);
    CU_FAILS(cuMemRelease(handle), INVALID_VALUE);
    send_descriptor(other, descriptor);
    close(descriptor);
    await_nudge(other);
    assert_int_equal(read_byte(address), 7);

    unsigned long long types;
    CU(cuPointerGetAttribute(&types, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, address));
    assert_int_equal(types, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  }
  join(other);
}

TEST(a_refused_list_of_grants_changes_nothing) {
  start_driver(0);
  CUmemGenericAllocationHandle handle;
  CU(cuMemCreate(&handle, GRANULE, &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = places[0]},
                 0));
  const CUdeviceptr address = map_for(handle, places[0]);
  CUmemAccessDesc grants[] = {{places[0], CU_MEM_ACCESS_FLAGS_PROT_NONE}, {places[1], CU_MEM_ACCESS_FLAGS_PROT_READ}};
  CU_FAILS(cuMemSetAccess(address, GRANULE, grants, 2), NOT_SUPPORTED);
  grants[1].location = (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, 2};
  CU_FAILS(cuMemSetAccess(address, GRANULE, grants, 2), INVALID_VALUE);
  CU_FAILS(cuMemSetAccess(address, SIZE_MAX, grants, 1), INVALID_VALUE);
  unsigned long long flags;
  CU(cuMemGetAccess(&flags, &places[0], address));
  assert_int_equal(flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

int main(int argc, char **argv) {
  setenv("EMDEV_DEVICES", "2xh100", 1);
  unsetenv("CUDA_VISIBLE_DEVICES");
  play_peer_if_asked(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ipc_handles_carry_memory_and_events),
      cmocka_unit_test(a_killed_exporter_gives_errors),
      cmocka_unit_test(descriptors_carry_device_and_host_blocks),
      cmocka_unit_test(a_refused_list_of_grants_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
