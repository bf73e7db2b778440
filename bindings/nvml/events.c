/* Event sets. An emulated device has no hardware to fail and is never unbound, so every wait times out. */
#include <stdatomic.h>
#include <time.h>

#include "internal.h"

enum { MAX_SETS = 4096, SYSTEM_EVENT_TYPES = 3 /* bind and unbind */ };

/* A handle is a serial number, which lies in the place that its remainder names for as long as the set lives. */
static atomic_uintptr_t sets[MAX_SETS], last_serial;

static bool is_live(nvmlEventSet_t set) { return set && sets[(uintptr_t)set % MAX_SETS] == (uintptr_t)set; }

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *out_set) {
  TRY(emd__nvml_enter(out_set));
  for (unsigned tries = 0; tries < MAX_SETS; tries++) {
    const uintptr_t serial = ++last_serial;
    if (!atomic_compare_exchange_strong(&sets[serial % MAX_SETS], &(uintptr_t){0}, serial)) continue;
    *out_set = (nvmlEventSet_t)serial;
    return NVML_SUCCESS;
  }
  return NVML_ERROR_INSUFFICIENT_RESOURCES;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  TRY(emd__nvml_enter(set));
  uintptr_t serial = (uintptr_t)set;
  return atomic_compare_exchange_strong(&sets[serial % MAX_SETS], &serial, 0) ? NVML_SUCCESS
                                                                              : NVML_ERROR_INVALID_ARGUMENT;
}

/* A signal ends the wait early, with the same result, as NVIDIA documents. */
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, void *out_event, unsigned milliseconds) {
  TRY(emd__nvml_enter(is_live(set) && out_event));
  nanosleep(&(struct timespec){.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000L}, NULL);
  return NVML_ERROR_TIMEOUT;
}
ALIAS(nvmlEventSetWait, nvmlEventSetWait_v2);

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long *out_types) {
  TRY(emd__nvml_enter_device(device, out_types));
  *out_types = 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t set) {
  TRY(emd__nvml_enter_device(device, is_live(set)));
  return types ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

/* ---- The system's events --------------------------------------------------------------------------------------- */

#define ENTER_REQUEST(request)                                                                                         \
  do {                                                                                                                 \
    TRY(emd__nvml_enter(request));                                                                                     \
    if ((request)->version != NVML_VERSION_OF(*(request), 1)) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;             \
  } while (0)

nvmlReturn_t nvmlSystemEventSetCreate(nvmlSystemEventSetCreateRequest_t *request) {
  ENTER_REQUEST(request);
  return nvmlEventSetCreate(&request->set);
}

nvmlReturn_t nvmlSystemEventSetFree(nvmlSystemEventSetFreeRequest_t *request) {
  ENTER_REQUEST(request);
  return nvmlEventSetFree(request->set);
}

nvmlReturn_t nvmlSystemRegisterEvents(nvmlSystemRegisterEventRequest_t *request) {
  ENTER_REQUEST(request);
  return emd__nvml_enter(is_live(request->set) && request->eventTypes <= SYSTEM_EVENT_TYPES);
}

nvmlReturn_t nvmlSystemEventSetWait(nvmlSystemEventSetWaitRequest_t *request) {
  ENTER_REQUEST(request);
  TRY(emd__nvml_enter(is_live(request->set) && request->data && request->dataSize));
  request->numEvent = 0;
  return nvmlEventSetWait_v2(request->set, request->data, request->timeoutms);
}
