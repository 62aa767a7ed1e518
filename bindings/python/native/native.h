/* What the files of the extension tare._native share. Every call into libtare holds the GIL
   unless it says otherwise, which is what keeps a handle from being released while in use. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <tare/tare.h>

#define FAST_CALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

extern PyType_Spec series_spec;
extern PyMethodDef probe_functions[];

/* Raises libtare's last error, and gives NULL. */
PyObject *raise_last_error(void);
/* None, or that error. */
PyObject *none_if(bool succeeded);

/* A converter for "O&": an integer from 0 to 2^64 - 1, into a uint64_t. */
int to_unsigned(PyObject *number, void *value);
