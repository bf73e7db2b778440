/* Loading and unloading modules and libraries, and finding their functions. */
#include "module.h"

#include <string.h>

#include "context.h"
#include "image.h"

static const char module_kind[] = "module", function_kind[] = "function";

/* Under the lock. */
static emd__cu_module *loaded;

#define MODULE(variable, handle)                                                                                       \
  emd__cu_module *const variable = emd__cu_object_find(handle, module_kind);                                           \
  if (!(variable)) return CUDA_ERROR_INVALID_HANDLE

emd__cu_function *emd__cu_function_find(const void *handle) {
  uint64_t tag = 0;
  emd__cu_function *const function =
      emd_tag_get((emd_kernel)handle, &tag) == EMD_OK && tag ? emd__cu_object_find((void *)tag, function_kind) : NULL;
  if (function && function->kernel == (emd_kernel)handle) return function;
  emd__cu_fail(CUDA_ERROR_INVALID_HANDLE, "%p is not the handle of any loaded function", handle);
  return NULL;
}

/* ---- Unloading ------------------------------------------------------------------------------------------------- */

/* Under the lock. Also undoes half of an opening. */
static void close_module(emd__cu_module *module) {
  for (unsigned i = 0; i < module->function_count; i++) emd__cu_object_close(&module->functions[i]->object);
  emd__cu_object_close(&module->object);
  *(module->previous ? &module->previous->next : &loaded) = module->next;
  if (module->next) module->next->previous = module->previous;
}

/* Without the lock, since the shared object's destructors may call the driver. */
static void free_module(emd__cu_module *module) {
  for (unsigned i = 0; i < module->function_count; i++) {
    emd_kernel_destroy(module->functions[i]->kernel);
    free(module->functions[i]);
  }
  free((void *)module->functions);
  free(module);
}

static CUresult take(const void *handle, bool is_library, emd__cu_module **out_module) {
  MODULE(module, handle);
  if (is_library != !module->context)
    return emd__cu_fail(is_library ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_NOT_PERMITTED,
                        "cuLibraryUnload is for libraries and their modules, and cuModuleUnload for other modules");
  close_module(*out_module = module);
  return CUDA_SUCCESS;
}

static CUresult unload(const void *handle, bool is_library) {
  emd__cu_module *module = NULL;
  const CUresult result = EMD__CU_LOCKED(take(handle, is_library, &module));
  if (module) free_module(module);
  return result;
}

CUresult emd__cuModuleUnload(CUmodule module) { return unload(module, false); }
CUresult emd__cuLibraryUnload(CUlibrary library) { return unload(library, true); }

void emd__cu_modules_unload(emd_device core) {
  emd__cu_module *ended = NULL;
  emd__cu_lock();
  for (emd__cu_module *each = loaded, *next; each; each = next) {
    next = each->next;
    if (each->context != core) continue;
    close_module(each);
    each->next = ended;
    ended = each;
  }
  emd__cu_unlock();
  for (emd__cu_module *next; ended; ended = next) {
    next = ended->next;
    free_module(ended);
  }
}

/* ---- Loading --------------------------------------------------------------------------------------------------- */

typedef struct draft {
  const char *path;
  emd__cu_module *module;
  size_t capacity;
} draft;

static CUresult fail_host(void) {
  return emd__cu_fail(CUDA_ERROR_OUT_OF_MEMORY, "the host refused memory for a module");
}

static void describe(emd__cu_function *function) {
  function->info.struct_size = sizeof function->info;
  emd_kernel_get_info(function->kernel, &function->info);
  for (uint32_t i = 0; i < function->info.parameter_count; i++) {
    emd_parameter_info parameter = {.struct_size = sizeof parameter};
    emd_kernel_get_parameter(function->kernel, i, &parameter);
    function->parameters[i].offset = parameter.offset;
    function->parameters[i].bytes = parameter.bytes;
    function->parameters[i].is_pointer = parameter.kind == EMD_PARAMETER_POINTER;
  }
}

static CUresult add_function(const char *name, void *data) {
  draft *const loading = data;
  emd__cu_module *const module = loading->module;
  if (module->function_count == loading->capacity) {
    void *const grown =
        reallocarray((void *)module->functions, loading->capacity = 2 * loading->capacity + 8, sizeof(void *));
    if (!grown) return fail_host();
    module->functions = (emd__cu_function **)grown;
  }
  emd__cu_function *const function = malloc(sizeof *function);
  if (!function) return fail_host();
  *function = (emd__cu_function){
      .module = module, .max_shared_bytes = EMD__CU_USUAL_SHARED_BYTES, .carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT};
  module->functions[module->function_count++] = function;
  const emd_status status = emd_kernel_load(loading->path, name, NULL, &function->kernel);
  if (status != EMD_OK)
    return emd__cu_fail(status == EMD_ERROR_NOT_FOUND ? CUDA_ERROR_SHARED_OBJECT_INIT_FAILED : CUDA_ERROR_INVALID_IMAGE,
                        "%s", emd_last_error());
  describe(function);
  return CUDA_SUCCESS;
}

static int compare_with_name(const void *name, const void *item) {
  return strcmp(name, (*(emd__cu_function *const *)item)->info.name);
}

static int compare_functions(const void *left, const void *right) {
  return compare_with_name((*(emd__cu_function *const *)left)->info.name, right);
}

static CUresult open_module(emd__cu_module *module, uint64_t *out_handle) {
  module->next = loaded;
  if (loaded) loaded->previous = module;
  loaded = module;
  CUresult result = emd__cu_object_open(&module->object, module_kind);
  for (unsigned i = 0; result == CUDA_SUCCESS && i < module->function_count; i++) {
    result = emd__cu_object_open(&module->functions[i]->object, function_kind);
    emd_tag_set(module->functions[i]->kernel, module->functions[i]->object.handle);
  }
  *out_handle = module->object.handle;
  if (result != CUDA_SUCCESS) close_module(module);
  return result;
}

/* Every kernel is loaded now, so that the file may change or vanish afterwards. */
static CUresult load(const char *path, emd_device context, uint64_t *out_handle) {
  EMD__CU_REQUIRE(path);
  emd__cu_module *const module = calloc(1, sizeof *module);
  if (!module) return fail_host();
  module->context = context;
  CUresult result = emd__cu_visit_kernels(path, add_function, &(draft){path, module, 0});
  if (result == CUDA_SUCCESS && !module->function_count)
    result = emd__cu_fail(CUDA_ERROR_INVALID_IMAGE, "%.300s exports no kernel; put EMD_KERNEL beside each", path);
  else if (result == CUDA_SUCCESS) {
    qsort((void *)module->functions, module->function_count, sizeof(void *), compare_functions);
    result = EMD__CU_LOCKED(open_module(module, out_handle));
  }
  if (result != CUDA_SUCCESS) free_module(module);
  return result;
}

CUresult emd__cuModuleLoad(CUmodule *out_module, const char *path) {
  EMD__CU_CONTEXT(context, NULL);
  EMD__CU_REQUIRE(out_module);
  uint64_t handle = 0;
  EMD__CU_TRY(load(path, context.core, &handle));
  *out_module = (CUmodule)handle;
  return CUDA_SUCCESS;
}

CUresult emd__cuModuleLoadData(CUmodule *out_module, const void *image) {
  EMD__CU_REQUIRE(out_module);
  EMD__CU_REQUIRE(image);
  return emd__cu_refuse_image(image);
}
EMD__CU_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData);

/* Options steer a compiler, and nothing here is compiled. */
#define JIT_OPTIONS CUjit_option *options EMD__CU_UNUSED, void **values EMD__CU_UNUSED
#define LIBRARY_OPTIONS                                                                                                \
  JIT_OPTIONS, unsigned count EMD__CU_UNUSED, CUlibraryOption *library_options EMD__CU_UNUSED,                         \
      void **library_values EMD__CU_UNUSED, unsigned library_count EMD__CU_UNUSED

CUresult emd__cuModuleLoadDataEx(CUmodule *out_module, const void *image, unsigned count EMD__CU_UNUSED, JIT_OPTIONS) {
  return emd__cuModuleLoadData(out_module, image);
}

CUresult emd__cuLibraryLoadData(CUlibrary *out_library, const void *image, LIBRARY_OPTIONS) {
  EMD__CU_REQUIRE(out_library);
  EMD__CU_REQUIRE(image);
  return emd__cu_refuse_image(image);
}

CUresult emd__cuLibraryLoadFromFile(CUlibrary *out_library, const char *path, LIBRARY_OPTIONS) {
  EMD__CU_REQUIRE(out_library);
  uint64_t handle = 0;
  EMD__CU_TRY(load(path, 0, &handle));
  *out_library = (CUlibrary)handle;
  return CUDA_SUCCESS;
}

CUresult emd__cuModuleGetLoadingMode(CUmoduleLoadingMode *out_mode) {
  EMD__CU_REQUIRE(out_mode);
  *out_mode = CU_MODULE_EAGER_LOADING;
  return CUDA_SUCCESS;
}

/* ---- Contents -------------------------------------------------------------------------------------------------- */

/* `out_handle` is a CUfunction * or a CUkernel *. */
static void give_function(void *out_handle, const emd__cu_function *function) {
  memcpy(out_handle, &function->kernel, sizeof(CUfunction));
}

static CUresult get_function(void *out_function, const void *handle, const char *name) {
  EMD__CU_REQUIRE(out_function);
  EMD__CU_REQUIRE(name);
  MODULE(module, handle);
  emd__cu_function *const *const found = (emd__cu_function **)bsearch(
      name, (void *)module->functions, module->function_count, sizeof(void *), compare_with_name);
  if (!found)
    return emd__cu_fail(CUDA_ERROR_NOT_FOUND, "the module exports no kernel named %.300s with EMD_KERNEL", name);
  give_function(out_function, *found);
  return CUDA_SUCCESS;
}

static CUresult count_functions(unsigned *out_count, const void *handle) {
  EMD__CU_REQUIRE(out_count);
  MODULE(module, handle);
  *out_count = module->function_count;
  return CUDA_SUCCESS;
}

static CUresult list_functions(void *out_functions, unsigned capacity, const void *handle) {
  EMD__CU_REQUIRE(out_functions);
  MODULE(module, handle);
  for (unsigned i = 0; i < capacity && i < module->function_count; i++)
    give_function((char *)out_functions + i * sizeof(CUfunction), module->functions[i]);
  return CUDA_SUCCESS;
}

static CUresult refuse_variable(const void *handle, const char *name) {
  EMD__CU_REQUIRE(name);
  MODULE(module, handle);
  return emd__cu_fail(CUDA_ERROR_NOT_FOUND, "there is no %.300s: a module of native kernels has no device variables",
                      name);
}

CUresult emd__cuModuleGetFunction(CUfunction *out_function, CUmodule module, const char *name) {
  return EMD__CU_LOCKED(get_function(out_function, module, name));
}

CUresult emd__cuLibraryGetKernel(CUkernel *out_kernel, CUlibrary library, const char *name) {
  return EMD__CU_LOCKED(get_function(out_kernel, library, name));
}

CUresult emd__cuModuleGetFunctionCount(unsigned *out_count, CUmodule module) {
  return EMD__CU_LOCKED(count_functions(out_count, module));
}

CUresult emd__cuLibraryGetKernelCount(unsigned *out_count, CUlibrary library) {
  return EMD__CU_LOCKED(count_functions(out_count, library));
}

CUresult emd__cuModuleEnumerateFunctions(CUfunction *out_functions, unsigned capacity, CUmodule module) {
  return EMD__CU_LOCKED(list_functions(out_functions, capacity, module));
}

CUresult emd__cuLibraryEnumerateKernels(CUkernel *out_kernels, unsigned capacity, CUlibrary library) {
  return EMD__CU_LOCKED(list_functions(out_kernels, capacity, library));
}

CUresult emd__cuModuleGetGlobal_v2(CUdeviceptr *out_address EMD__CU_UNUSED, size_t *out_bytes EMD__CU_UNUSED,
                                   CUmodule module, const char *name) {
  return EMD__CU_LOCKED(refuse_variable(module, name));
}

CUresult emd__cuLibraryGetGlobal(CUdeviceptr *out_address EMD__CU_UNUSED, size_t *out_bytes EMD__CU_UNUSED,
                                 CUlibrary library, const char *name) {
  return EMD__CU_LOCKED(refuse_variable(library, name));
}

CUresult emd__cuLibraryGetModule(CUmodule *out_module, CUlibrary library) {
  EMD__CU_REQUIRE(out_module);
  EMD__CU_TRY(emd__cuLibraryGetKernelCount(&(unsigned){0}, library));
  *out_module = (CUmodule)library;
  return CUDA_SUCCESS;
}
