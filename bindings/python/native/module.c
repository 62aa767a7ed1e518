/* The module tare._native: errors, the process's segment, snapshots and the ledger. */
#include "native.h"

static PyObject *error_type;

PyObject *raise_last_error(void)
{
    tare_error code = tare_last_error_code();
    bool is_misuse =
        code == TARE_ERROR_INVALID || code == TARE_ERROR_CONFLICT || code == TARE_ERROR_LIMIT;
    if (code == TARE_ERROR_NO_MEMORY)
        return PyErr_NoMemory();
    return PyErr_Format(is_misuse ? PyExc_ValueError : error_type, "%s", tare_last_error());
}

PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : raise_last_error();
}

int to_unsigned(PyObject *number, void *value)
{
    PyObject *whole = PyNumber_Index(number);
    if (!whole)
        return 0;
    uint64_t word = PyLong_AsUnsignedLong(whole);
    Py_DECREF(whole);
    if (word == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%R is not from 0 to 2**64 - 1", number);
        return 0;
    }
    *(uint64_t *)value = word;
    return 1;
}

static PyObject *check(PyObject *module, PyObject *unused)
{
    return none_if(tare_segment_check());
}

static PyObject *program_set(PyObject *module, PyObject *arguments)
{
    const char *name;
    return PyArg_ParseTuple(arguments, "y", &name) ? none_if(tare_program_set(name)) : NULL;
}

static void free_snapshot(PyObject *capsule)
{
    tare_snapshot_free(PyCapsule_GetPointer(capsule, "snapshot"));
}

/* Takes a letter for the source, then a name or path, then a PID. */
static PyObject *snapshot_read(PyObject *module, PyObject *arguments)
{
    int source;
    const char *name;
    long long pid;
    if (!PyArg_ParseTuple(arguments, "CyL", &source, &name, &pid))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    tare_snapshot *snapshot = source == 'f'   ? tare_snapshot_read_segment(name)
                              : source == 'p' ? tare_snapshot_read_process(pid)
                              : source == 'a' ? tare_snapshot_read_program(*name ? name : NULL)
                                              : tare_snapshot_take();
    PyEval_RestoreThread(thread);
    return snapshot ? PyCapsule_New(snapshot, "snapshot", free_snapshot) : raise_last_error();
}

static PyObject *snapshot_text(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    int format;
    if (!PyArg_ParseTuple(arguments, "Oi", &capsule, &format))
        return NULL;
    tare_snapshot *snapshot = PyCapsule_GetPointer(capsule, "snapshot");
    if (!snapshot)
        return NULL;
    size_t length;
    const char *text = tare_snapshot_text(snapshot, (tare_format)format, &length);
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace") : raise_last_error();
}

static void free_ledger(PyObject *capsule)
{
    tare_ledger_free(PyCapsule_GetPointer(capsule, "ledger"));
}

static PyObject *ledger_new(PyObject *module, PyObject *arguments)
{
    tare_provenance given = {0};
    int dirty;
    int require_measured;
    if (!PyArg_ParseTuple(arguments, "zzyzpp", &given.profile, &given.box, &given.corpus,
                          &given.commit, &dirty, &require_measured))
        return NULL;
    given.corpus = *given.corpus ? given.corpus : NULL;
    given.dirty = dirty;
    given.require_measured = require_measured;
    PyThreadState *thread = PyEval_SaveThread();
    tare_ledger *ledger = tare_ledger_new(&given);
    PyEval_RestoreThread(thread);
    return ledger ? PyCapsule_New(ledger, "ledger", free_ledger) : raise_last_error();
}

static PyObject *ledger_text(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    int as_json;
    if (!PyArg_ParseTuple(arguments, "Op", &capsule, &as_json))
        return NULL;
    const tare_ledger *ledger = PyCapsule_GetPointer(capsule, "ledger");
    if (!ledger)
        return NULL;
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    if (!stream)
        return PyErr_NoMemory();
    bool written = (as_json ? tare_ledger_write_json : tare_ledger_write_text)(ledger, stream);
    PyObject *text =
        written ? PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)length, "replace") : raise_last_error();
    (void)fclose(stream);
    free(bytes);
    return text;
}

static PyMethodDef functions[] = {
    {"check", check, METH_NOARGS, NULL},
    {"program_set", program_set, METH_VARARGS, NULL},
    {"snapshot_read", snapshot_read, METH_VARARGS, NULL},
    {"snapshot_text", snapshot_text, METH_VARARGS, NULL},
    {"ledger_new", ledger_new, METH_VARARGS, NULL},
    {"ledger_text", ledger_text, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tare._native", .m_size = -1,
                                     .m_methods = functions};
    error_type = PyErr_NewExceptionWithDoc("tare.Error", "A segment or a file is out of reach.",
                                           PyExc_RuntimeError, NULL);
    PyObject *series = error_type ? PyType_FromSpec(&series_spec) : NULL;
    PyObject *module = series ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "Error", error_type) < 0 ||
                   PyModule_AddObjectRef(module, "Series", series) < 0 ||
                   PyModule_AddFunctions(module, probe_functions) < 0))
        Py_CLEAR(module);
    Py_XDECREF(series);
    return module;
}
