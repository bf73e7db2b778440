#include "identity.h"

#include <stdio.h>
#include <string.h>

emd__cu_identity emd__cu_identity_at(uint32_t place) {
  /* The place comes first, so that a short prefix of a UUID is enough to choose a device. */
  emd__cu_identity identity = {.uuid = {0xed, (unsigned char)place, 0xe3, 0xde, 0x5e, 0xed, 0x40, 0, 0x80, 0},
                               .pci_bus = place + 1};
  memcpy(identity.uuid + 10, "emdev", 5);
  identity.uuid[15] = (unsigned char)place;
  char *end = identity.uuid_text + sprintf(identity.uuid_text, "GPU");
  for (unsigned i = 0; i < sizeof identity.uuid; i++) {
    const int starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    end += sprintf(end, starts_group ? "-%02x" : "%02x", identity.uuid[i]);
  }
  return identity;
}

bool emd__cu_parse_bus_id(const char *text, emd__cu_identity *out) {
  if (sscanf(text, "%8x:%8x:%8x", &out->pci_domain, &out->pci_bus, &out->pci_device) == 3) return true;
  out->pci_domain = 0;
  return sscanf(text, "%8x:%8x.%8x", &out->pci_bus, &out->pci_device, &(unsigned){0}) == 3;
}

bool emd__cu_has_same_bus_id(const emd__cu_identity *a, const emd__cu_identity *b) {
  return a->pci_domain == b->pci_domain && a->pci_bus == b->pci_bus && a->pci_device == b->pci_device;
}
