#include "python_host_functions.h"

#include <stdatomic.h>

static atomic_bool stopped;
static atomic_uint running;

bool host_functions_check_open(void) {
  if (stopped) PyErr_SetString(PyExc_RuntimeError, "cannot queue a host function while the interpreter exits");
  return !stopped;
}

void host_function_run(void *function) {
  /* Counted before the test, so that whoever stops and then reads zero knows that none will follow. */
  running++;
  if (!stopped) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallNoArgs(function);
    if (!result) PyErr_WriteUnraisable(function);
    Py_XDECREF(result);
    Py_DECREF((PyObject *)function);
    PyGILState_Release(state);
  }
  running--;
}

void host_functions_stop(void) { stopped = true; }

uint32_t host_functions_running(void) { return running; }

void host_functions_forget(void) { running = 0; }
