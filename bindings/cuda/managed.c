/* The calls that need managed memory. As emdev has none, each gets the driver's answer for any other memory. */
#include "front.h"

static CUresult fail_unmanaged(CUdeviceptr address, size_t bytes) {
  return emd__cu_invalid("the %zu bytes at 0x%llx are not managed memory", bytes, address);
}

static CUresult fail_on_stream(CUstream handle, CUdeviceptr address, size_t bytes) {
  EMD__CU_STREAM(stream, handle);
  return fail_unmanaged(address, bytes);
}

CUresult emd__cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice EMD__CU_UNUSED,
                          CUdevice device EMD__CU_UNUSED) {
  return fail_unmanaged(address, bytes);
}

CUresult emd__cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice EMD__CU_UNUSED,
                             CUmemLocation location EMD__CU_UNUSED) {
  return fail_unmanaged(address, bytes);
}

CUresult emd__cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device EMD__CU_UNUSED, CUstream stream) {
  return fail_on_stream(stream, address, bytes);
}

CUresult emd__cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location EMD__CU_UNUSED,
                                    unsigned flags EMD__CU_UNUSED, CUstream stream) {
  return fail_on_stream(stream, address, bytes);
}

CUresult emd__cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes,
                                     unsigned flags EMD__CU_UNUSED) {
  return fail_on_stream(stream, address, bytes);
}

CUresult emd__cuMemRangeGetAttribute(void *out_value EMD__CU_UNUSED, size_t value_bytes EMD__CU_UNUSED,
                                     CUmem_range_attribute attribute EMD__CU_UNUSED, CUdeviceptr address,
                                     size_t bytes) {
  return fail_unmanaged(address, bytes);
}

CUresult emd__cuMemRangeGetAttributes(void **out_values EMD__CU_UNUSED, size_t *value_bytes EMD__CU_UNUSED,
                                      CUmem_range_attribute *attributes EMD__CU_UNUSED, size_t count EMD__CU_UNUSED,
                                      CUdeviceptr address, size_t bytes) {
  return fail_unmanaged(address, bytes);
}
