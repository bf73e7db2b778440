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
