/* What a file or buffer that is offered as a module holds. */
#pragma once

#include "front.h"

typedef CUresult (*emd__cu_kernel_visitor)(const char *name, void *data);

/* Visits each kernel that a shared object exports with EMD_KERNEL, without loading it. Refuses any other file. */
CUresult emd__cu_visit_kernels(const char *path, emd__cu_kernel_visitor visit, void *data);

/* Says why an image in memory cannot be loaded. */
CUresult emd__cu_refuse_image(const void *start);
