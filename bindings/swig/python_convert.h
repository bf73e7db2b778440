/* The conversions behind the typemaps of python.i. Each to_* returns false with an exception set if it fails. */
#pragma once

#include <Python.h>

#include "emdev.h"

/* Called with a status and its sentence, to make the exception. */
extern PyObject *error_factory;

static inline void set_error_factory(PyObject *factory) { Py_XSETREF(error_factory, Py_NewRef(factory)); }

/* A sentence may have been cut in the middle of a character, or quote a path that is not UTF-8. */
static inline PyObject *from_text(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

/* Takes over the reference to `sentence`. */
static inline void raise_error(emd_status status, PyObject *sentence) {
  PyObject *error = PyObject_CallFunction(error_factory, "iN", (int)status, sentence);
  if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
}

static inline void raise_status(emd_status status) {
  raise_error(status, from_text(status == EMD_NOT_READY ? "the work has not finished yet" : emd_last_error()));
}

static inline bool refuse(const char *name, const char *problem) {
  raise_error(EMD_ERROR_INVALID_VALUE, PyUnicode_FromFormat("%s %s", name, problem));
  return false;
}

static inline bool refuse_type(const char *name, const char *expected, PyObject *object) {
  PyErr_Format(PyExc_TypeError, "%s must be %s, not %s", name, expected, Py_TYPE(object)->tp_name);
  return false;
}

static inline bool index_to_unsigned(PyObject *object, uint64_t limit, const char *name, uint64_t *out_number) {
  if (!PyIndex_Check(object)) return refuse_type(name, "an integer", object);
  PyObject *integer = PyNumber_Index(object);
  if (!integer) return false;
  *out_number = PyLong_AsUnsignedLongLong(integer);
  Py_DECREF(integer);
  if (!PyErr_Occurred() && *out_number <= limit) return true;
  PyErr_Clear();
  char problem[48];
  snprintf(problem, sizeof problem, "must be from 0 to %" PRIu64, limit);
  return refuse(name, problem);
}

/* PyLong_AsUnsignedLong is several times as fast as its `long long` twin, and as wide on the hosts that emdev has. */
static inline bool to_unsigned(PyObject *object, uint64_t limit, const char *name, uint64_t *out_number) {
  if (PyLong_CheckExact(object)) {
    *out_number = PyLong_AsUnsignedLong(object);
    if (*out_number < limit) return true;
    PyErr_Clear();
  }
  return index_to_unsigned(object, limit, name, out_number);
}

/* None gives NULL. */
static inline bool to_text(PyObject *object, const char *name, PyObject **out_bytes) {
  if (object == Py_None) return true;
  if (!PyUnicode_Check(object)) return refuse_type(name, "a string", object);
  *out_bytes = PyUnicode_EncodeFSDefault(object);
  if (!*out_bytes) return false;
  bool has_nul = strlen(PyBytes_AS_STRING(*out_bytes)) != (size_t)PyBytes_GET_SIZE(*out_bytes);
  return !has_nul || refuse(name, "contains a NUL character");
}

static inline bool to_dim3(PyObject *object, const char *name, emd_dim3 *out_dim) {
  bool is_tuple = PyTuple_Check(object);
  Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(object) : 1;
  if (count < 1 || count > 3) return refuse(name, "must have one to three dimensions");
  uint64_t sizes[3] = {1, 1, 1};
  for (Py_ssize_t i = 0; i < count; i++)
    if (!to_unsigned(is_tuple ? PyTuple_GET_ITEM(object, i) : object, UINT32_MAX, name, &sizes[i])) return false;
  *out_dim = (emd_dim3){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
  return true;
}

/* The caller frees the array with PyMem_Free, also after a failure. */
static inline bool to_handles(PyObject *object, const char *name, uint64_t **out_handles, uint64_t *out_count) {
  PyObject *items = PySequence_Tuple(object);
  if (!items) return false;
  *out_count = (uint64_t)PyTuple_GET_SIZE(items);
  *out_handles = PyMem_Calloc(*out_count, sizeof **out_handles);
  bool is_converted = *out_handles || PyErr_NoMemory();
  for (Py_ssize_t i = 0; is_converted && i < PyTuple_GET_SIZE(items); i++)
    is_converted = to_unsigned(PyTuple_GET_ITEM(items, i), UINT64_MAX, name, *out_handles + i);
  Py_DECREF(items);
  return is_converted;
}

static inline PyObject *from_handles(const uint64_t *handles, uint32_t count) {
  PyObject *list = PyList_New(count);
  for (uint32_t i = 0; list && i < count; i++) {
    PyObject *handle = PyLong_FromUnsignedLongLong(handles[i]);
    PyList_SET_ITEM(list, i, handle);
    if (!handle) Py_CLEAR(list);
  }
  return list;
}

/* The first output replaces the status, and further ones make a list. Takes over both references. */
static inline PyObject *append_output(PyObject *result, int *count, PyObject *output) {
  PyObject *joined = NULL;
  if (output && *count == 0)
    joined = Py_NewRef(output);
  else if (output && *count == 1)
    joined = Py_BuildValue("[OO]", result, output);
  else if (output && PyList_Append(result, output) == 0)
    joined = Py_NewRef(result);
  ++*count;
  Py_DECREF(result);
  Py_XDECREF(output);
  return joined;
}
