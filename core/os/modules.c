#include <dlfcn.h>
#include <link.h>

#include "os/os.h"

const char *emd__os_module_of(uint64_t code_address, uint64_t *out_offset) {
  Dl_info info;
  struct link_map *module;
  if (!dladdr1((void *)code_address, &info, (void **)&module, RTLD_DL_LINKMAP)) return NULL;
  *out_offset = code_address - module->l_addr;
  return info.dli_fname;
}
