/* Calling Python from emdev's threads, which may outlive the interpreter. */
#pragma once

#include <Python.h>

#include <stdbool.h>
#include <stdint.h>

/* False, with an exception set, once they have been stopped. */
bool host_functions_check_open(void);

/* An emd_host_function that calls a Python object and drops one reference to it. */
void host_function_run(void *function);

/* From now on no host function enters the interpreter. */
void host_functions_stop(void);

/* How many are in the interpreter, or about to enter it. */
uint32_t host_functions_running(void);

/* For a forked child, which has none of the threads. */
void host_functions_forget(void);
