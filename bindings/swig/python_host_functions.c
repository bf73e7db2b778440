#include "python_host_functions.h"

#include <stdatomic.h>

static atomic_bool stopped;
static atomic_uint running;
static PyObject *dispatcher;

void host_functions_set_dispatcher(PyObject *function) { Py_XSETREF(dispatcher, Py_NewRef(function)); }

bool host_functions_check_open(void) {
  if (stopped) PyErr_SetString(PyExc_RuntimeError, "cannot queue a host function while the interpreter exits");
  return !stopped;
}

void host_function_run(void *token) {
  /* Counted before the test, so that whoever stops and then reads zero knows that none will follow. */
  running++;
  if (!stopped) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(dispatcher, "N", PyLong_FromVoidPtr(token));
    if (!result) PyErr_WriteUnraisable(dispatcher);
    Py_XDECREF(result);
    PyGILState_Release(state);
  }
  running--;
}

void host_functions_stop(void) { stopped = true; }

uint32_t host_functions_running(void) { return running; }

void host_functions_forget(void) { running = 0; }
