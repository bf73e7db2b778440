/* What an emulated device lacks. No reading is invented: a call answers as it does for a real device without the part.
 */
#include "internal.h"

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *out_is_mig) {
  return emd__nvml_answer(device, false, out_is_mig);
}

nvmlReturn_t nvmlDeviceGetNumFans(nvmlDevice_t device, unsigned *out_count) {
  return emd__nvml_answer(device, 0, out_count);
}

nvmlReturn_t nvmlDeviceGetDisplayMode(nvmlDevice_t device, unsigned *out_mode) {
  return emd__nvml_answer(device, NVML_FEATURE_DISABLED, out_mode);
}
ALIAS(nvmlDeviceGetDisplayActive, nvmlDeviceGetDisplayMode);

/* Nothing of a device outlives its process. */
nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, unsigned *out_mode) {
  return emd__nvml_answer(device, NVML_FEATURE_DISABLED, out_mode);
}

nvmlReturn_t nvmlDeviceSetPersistenceMode(nvmlDevice_t device, unsigned mode) {
  TRY(emd__nvml_enter_device(device, mode <= NVML_FEATURE_ENABLED));
  return mode == NVML_FEATURE_DISABLED ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

/* Each field has a result of its own. */
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
  TRY(emd__nvml_enter_device(device, fields && count > 0));
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++)
    *field = (nvmlFieldValue_t){field->fieldId, field->scopeId, .nvmlReturn = NVML_ERROR_NOT_SUPPORTED};
  return NVML_SUCCESS;
}

/* The caller's further arguments are never read, so two functions serve all the symbols. */
static nvmlReturn_t refuse_for_device(nvmlDevice_t device) {
  TRY(emd__nvml_enter_device(device, true));
  return NVML_ERROR_NOT_SUPPORTED;
}

static nvmlReturn_t refuse(void) {
  TRY(emd__nvml_enter(true));
  return NVML_ERROR_NOT_SUPPORTED;
}

#define DEVICE(symbol) ALIAS(symbol, refuse_for_device);
#define OTHER(symbol) ALIAS(symbol, refuse);
#include "unsupported.def"
