/* The part of NVIDIA's management library that emdev has. Names, values and layouts are NVIDIA's. */
#pragma once

#include "emdev.h"

/* X(name, value, what nvmlErrorString says) */
#define NVML_RESULTS(X)                                                                                                \
  X(NVML_SUCCESS, 0, "Success")                                                                                        \
  X(NVML_ERROR_UNINITIALIZED, 1, "Uninitialized")                                                                      \
  X(NVML_ERROR_INVALID_ARGUMENT, 2, "Invalid Argument")                                                                \
  X(NVML_ERROR_NOT_SUPPORTED, 3, "Not Supported")                                                                      \
  X(NVML_ERROR_NOT_FOUND, 6, "Not Found")                                                                              \
  X(NVML_ERROR_INSUFFICIENT_SIZE, 7, "Insufficient Size")                                                              \
  X(NVML_ERROR_DRIVER_NOT_LOADED, 9, "Driver Not Loaded")                                                              \
  X(NVML_ERROR_FUNCTION_NOT_FOUND, 13, "Function Not Found")                                                           \
  X(NVML_ERROR_ARGUMENT_VERSION_MISMATCH, 25, "Argument Version Mismatch")                                             \
  X(NVML_ERROR_UNKNOWN, 999, "Unknown Error")

#define NVML_ENUMERATOR(name, value, text) name = (value),
typedef enum nvmlReturn_t { NVML_RESULTS(NVML_ENUMERATOR) } nvmlReturn_t;

enum { NVML_INIT_FLAG_NO_GPUS = 1, NVML_INIT_FLAG_NO_ATTACH = 2, NVML_INIT_FLAG_FORCE_INIT = 4 };
enum { NVML_UUID_TYPE_ASCII = 1, NVML_UUID_TYPE_BINARY = 2 };

/* What the caller puts in a struct's `version`. */
#define NVML_VERSION_OF(type, number) ((unsigned)sizeof(type) | (number) << 24)

typedef struct nvmlDevice_st *nvmlDevice_t;

typedef struct nvmlMemory_t {
  unsigned long long total, free, used;
} nvmlMemory_t;

typedef struct nvmlMemory_v2_t {
  unsigned version;
  unsigned long long total, reserved, free, used;
} nvmlMemory_v2_t;

typedef struct nvmlPciInfo_t {
  char busIdLegacy[16];
  unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[32];
} nvmlPciInfo_t;

typedef struct nvmlPciInfoExt_t {
  unsigned version, domain, bus, device, pciDeviceId, pciSubSystemId, baseClass, subClass;
  char busId[32];
} nvmlPciInfoExt_t;

typedef struct nvmlUUID_t {
  unsigned version, type;
  union {
    char str[41];
    unsigned char bytes[16];
  } value;
} nvmlUUID_t;

typedef struct nvmlSystemDriverBranchInfo_t {
  unsigned version;
  char branch[80];
} nvmlSystemDriverBranchInfo_t;

EMD_API const char *nvmlErrorString(nvmlReturn_t result);
EMD_API nvmlReturn_t nvmlInitWithFlags(unsigned flags);
EMD_API nvmlReturn_t nvmlInit_v2(void);
EMD_API nvmlReturn_t nvmlShutdown(void);

EMD_API nvmlReturn_t nvmlSystemGetDriverVersion(char *out_version, unsigned length);
EMD_API nvmlReturn_t nvmlSystemGetNVMLVersion(char *out_version, unsigned length);
EMD_API nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *out_version);
EMD_API nvmlReturn_t nvmlSystemGetDriverBranch(nvmlSystemDriverBranchInfo_t *out_info, unsigned length);

EMD_API nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *out_count);
EMD_API nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *out_device);
EMD_API nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *out_device);
EMD_API nvmlReturn_t nvmlDeviceGetHandleByUUIDV(const nvmlUUID_t *uuid, nvmlDevice_t *out_device);
EMD_API nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *out_device);

EMD_API nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *out_index);
EMD_API nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *out_name, unsigned length);
EMD_API nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *out_uuid, unsigned length);
EMD_API nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *out_info);
EMD_API nvmlReturn_t nvmlDeviceGetPciInfoExt(nvmlDevice_t device, nvmlPciInfoExt_t *out_info);
EMD_API nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *out_memory);
EMD_API nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *out_memory);
