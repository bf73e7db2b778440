/* Where the devices are. Their memory is the host's, so each is as near to every CPU and device as to any other, and
 * all are on host node 0, as the driver says. */
#include <sched.h>
#include <string.h>

#include "internal.h"

/* Those that the process had as it loaded the library: binding it later does not move the devices. */
static cpu_set_t cpus;
__attribute__((constructor)) static void note_cpus(void) { sched_getaffinity(0, sizeof cpus, &cpus); }

static nvmlReturn_t return_mask(nvmlDevice_t device, unsigned scope, const void *mask, size_t mask_bytes,
                                unsigned word_count, unsigned long *out_words) {
  TRY(emd__nvml_enter_device(device, word_count && out_words && scope <= NVML_AFFINITY_SCOPE_SOCKET));
  const size_t bytes = word_count * sizeof *out_words;
  memset(out_words, 0, bytes);
  memcpy(out_words, mask, bytes < mask_bytes ? bytes : mask_bytes);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCpuAffinityWithinScope(nvmlDevice_t device, unsigned word_count, unsigned long *out_cpus,
                                                 unsigned scope) {
  return return_mask(device, scope, &cpus, sizeof cpus, word_count, out_cpus);
}

nvmlReturn_t nvmlDeviceGetCpuAffinity(nvmlDevice_t device, unsigned word_count, unsigned long *out_cpus) {
  return nvmlDeviceGetCpuAffinityWithinScope(device, word_count, out_cpus, NVML_AFFINITY_SCOPE_NODE);
}

nvmlReturn_t nvmlDeviceGetMemoryAffinity(nvmlDevice_t device, unsigned word_count, unsigned long *out_nodes,
                                         unsigned scope) {
  const unsigned long first_node = 1;
  return return_mask(device, scope, &first_node, sizeof first_node, word_count, out_nodes);
}

nvmlReturn_t nvmlDeviceSetCpuAffinity(nvmlDevice_t device) {
  TRY(emd__nvml_enter_device(device, true));
  return sched_setaffinity(0, sizeof cpus, &cpus) == 0 ? NVML_SUCCESS : NVML_ERROR_UNKNOWN;
}
ALIAS(nvmlDeviceClearCpuAffinity, nvmlDeviceSetCpuAffinity);

/* All devices but `left_out`, or else none. A count of 0 asks how many there are. */
static nvmlReturn_t return_devices(bool are_near, nvmlDevice_t left_out, unsigned *count, nvmlDevice_t *out_devices) {
  TRY(emd__nvml_enter(count && (out_devices || !*count)));
  nvmlDevice_t found[EMD_MAX_DEVICES], device;
  unsigned found_count = 0;
  for (unsigned index = 0; are_near && nvmlDeviceGetHandleByIndex_v2(index, &device) == NVML_SUCCESS; index++)
    if (device != left_out) found[found_count++] = device;
  const unsigned capacity = *count;
  *count = found_count;
  if (!capacity) return NVML_SUCCESS;
  if (capacity < found_count) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (unsigned i = 0; i < found_count; i++) out_devices[i] = found[i];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetTopologyGpuSet(unsigned cpu, unsigned *count, nvmlDevice_t *out_devices) {
  return return_devices(CPU_ISSET(cpu, &cpus), NULL, count, out_devices);
}

nvmlReturn_t nvmlDeviceGetTopologyNearestGpus(nvmlDevice_t device, unsigned level, unsigned *count,
                                              nvmlDevice_t *out_devices) {
  TRY(emd__nvml_enter_device(device, level <= NVML_TOPOLOGY_SYSTEM && level % NVML_TOPOLOGY_SINGLE == 0));
  return return_devices(level >= NVML_TOPOLOGY_NODE, device, count, out_devices);
}

nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t device, nvmlDevice_t other, unsigned *out_level) {
  TRY(emd__nvml_enter_device(other, true));
  return emd__nvml_answer(device, device == other ? NVML_TOPOLOGY_INTERNAL : NVML_TOPOLOGY_NODE, out_level);
}

/* Any two devices can be peers, with atomics too, but no NVLink joins them. */
nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t device, nvmlDevice_t peer, unsigned ability, unsigned *out_status) {
  TRY(emd__nvml_enter_device(peer, ability < NVML_P2P_CAPS_INDEX_UNKNOWN));
  const bool is_able = ability != NVML_P2P_CAPS_INDEX_NVLINK;
  return emd__nvml_answer(device, is_able ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED, out_status);
}
