/* What tells one emulated GPU from another, for the driver and for NVML, which must agree. It depends only on the
 * device's place among the process devices, so all processes with one device spec agree too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of every device. */
enum { EMD__CU_CAPABILITY_MAJOR = 9, EMD__CU_CAPABILITY_MINOR = 0 };

typedef struct emd__cu_identity {
  unsigned char uuid[16];
  char uuid_text[41]; /* "GPU-" and the usual five groups of hexadecimal digits */
  uint32_t pci_domain, pci_bus, pci_device;
} emd__cu_identity;

emd__cu_identity emd__cu_identity_at(uint32_t place);

/* DOMAIN:BUS:DEVICE.FUNCTION in hexadecimal, where either the domain or the function may be left out. */
bool emd__cu_parse_bus_id(const char *text, emd__cu_identity *out);
bool emd__cu_has_same_bus_id(const emd__cu_identity *a, const emd__cu_identity *b);
