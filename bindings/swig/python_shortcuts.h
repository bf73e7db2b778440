/* A launch of 64 KiB takes half a microsecond, and a Python function around it would add half as much again.
 *
 * A shortcut stands in front of such a function. It makes the call itself in the plainest case, reading the package's
 * __slots__ directly. Anything else, and every mistake, goes to the function, which alone defines the behaviour.
 */
#pragma once

#include <Python.h>

/* A launch of more elements than this releases the GIL, as it may be made to wait for a stream that is far behind. */
enum { LONG_COUNT = 1 << 20 };

/* How long a wait goes on before Python looks for signals. */
enum { WAIT_SLICE_NS = 50000000 };

/* `parameters` is a tuple of the names of the function's parameters. */
PyObject *shortcut_create(const char *name, PyObject *function, PyObject *parameters);

/* Turns the shortcuts on. `failures` is the list of host functions' exceptions that no wait has raised yet. */
PyObject *shortcuts_bind(PyObject *array_class, PyObject *element, PyObject *device, PyObject *stream,
                         PyObject *failures);
