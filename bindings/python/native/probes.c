/* Stages, engines, checkpoints and devices, as plain functions for the classes in Python.

   A probe travels as a capsule that is named for its type and has it as its context. Releasing it
   leaves NULL there, which every call of libtare takes. */
#include "native.h"

enum { WORD_LIMIT = 5 };

static PyObject *wrap(void *probe, const char *type, PyCapsule_Destructor destructor)
{
    PyObject *capsule = probe ? PyCapsule_New(probe, type, destructor) : raise_last_error();
    if (capsule)
        (void)PyCapsule_SetContext(capsule, probe);
    return capsule;
}

static bool unwrap(PyObject *capsule, const char *type, void **probe)
{
    if (!PyCapsule_GetPointer(capsule, type))
        return false;
    *probe = PyCapsule_GetContext(capsule);
    return true;
}

static bool take_words(PyObject *const *arguments, Py_ssize_t count, Py_ssize_t wanted,
                       uint64_t words[WORD_LIMIT])
{
    if (count != wanted)
        return PyErr_Format(PyExc_TypeError, "%zd numbers are needed, not %zd", wanted, count);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!to_unsigned(arguments[i], &words[i]))
            return false;
    return true;
}

#define RECEIPT(first) ((tare_receipt){n[first], n[(first) + 1], n[(first) + 2], n[(first) + 3]})
#define STAGE ((tare_stage){n[0]})

/* The calls that take a probe and numbers: the type, the verb, how many numbers, the arguments. */
#define PROBE_CALLS(X)                                                                             \
    X(engine, clear_operators, 0, probe)                                                           \
    X(engine, tier_set, 2, probe, n[0], n[1])                                                      \
    X(engine, tier_add, 2, probe, n[0], n[1])                                                      \
    X(engine, tier_sub, 2, probe, n[0], n[1])                                                      \
    X(engine, tier_set_capacity, 2, probe, n[0], n[1])                                             \
    X(engine, record_demotion, 1, probe, n[0])                                                     \
    X(engine, record_promotion, 1, probe, n[0])                                                    \
    X(operator, record_batch, 3, probe, n[0], n[1], n[2])                                          \
    X(operator, record_transfer, 2, probe, n[0], n[1])                                             \
    X(operator, set_memory, 1, probe, n[0])                                                        \
    X(checkpoint, record_phase, 3, probe, n[0], n[1], n[2])                                        \
    X(checkpoint, record_cache, 2, probe, n[0], n[1])                                              \
    X(checkpoint, record_submitted, 3, probe, n[0], n[1], n[2])                                    \
    X(checkpoint, record_indeterminate, 3, probe, n[0], n[1], n[2])                                \
    X(checkpoint, record_receipt, 5, probe, n[0], RECEIPT(1))                                      \
    X(checkpoint, reset, 0, probe)                                                                 \
    X(device_timer, record, 4, probe, RECEIPT(0))                                                  \
    X(copy_meter, record, 2, probe, n[0], n[1])                                                    \
    X(engine, release, 0, detach(arguments[0]))                                                    \
    X(operator, release, 0, detach(arguments[0]))                                                  \
    X(checkpoint, release, 0, detach(arguments[0]))                                                \
    X(device_timer, release, 0, detach(arguments[0]))                                              \
    X(copy_meter, release, 0, detach(arguments[0]))

/* The calls that take numbers alone, and may fail. */
#define STAGE_CALLS(X)                                                                             \
    X(stage, end, 2, STAGE, n[1])                                                                  \
    X(stage, set_items, 2, STAGE, n[1])                                                            \
    X(stage, set_output, 2, STAGE, n[1])                                                           \
    X(stage, watch, 2, STAGE, (tare_timer){n[1]})                                                  \
    X(stage, add_collector, 4, STAGE, n[1], n[2], n[3])                                            \
    X(stage, set_heap, 3, STAGE, n[1], n[2])

#define NAMED_PROBES(X) X(engine) X(checkpoint) X(device_timer) X(copy_meter)

static void *detach(PyObject *capsule)
{
    void *probe = PyCapsule_GetContext(capsule);
    (void)PyCapsule_SetContext(capsule, NULL);
    return probe;
}

/* The probe is taken last, since converting a number may run code that releases it. */
#define DEFINE_PROBE_CALL(type, verb, wanted, ...)                                                 \
    static PyObject *type##_##verb(PyObject *module, PyObject *const *arguments, Py_ssize_t count) \
    {                                                                                              \
        uint64_t n[WORD_LIMIT];                                                                    \
        void *probe;                                                                               \
        if (!take_words(arguments + 1, count - 1, wanted, n) ||                                    \
            !unwrap(arguments[0], #type, &probe))                                                  \
            return NULL;                                                                           \
        tare_##type##_##verb(__VA_ARGS__);                                                         \
        Py_RETURN_NONE;                                                                            \
    }
PROBE_CALLS(DEFINE_PROBE_CALL)

#define DEFINE_STAGE_CALL(type, verb, wanted, ...)                                                 \
    static PyObject *type##_##verb(PyObject *module, PyObject *const *arguments, Py_ssize_t count) \
    {                                                                                              \
        uint64_t n[WORD_LIMIT];                                                                    \
        if (!take_words(arguments, count, wanted, n))                                              \
            return NULL;                                                                           \
        return none_if(tare_##type##_##verb(__VA_ARGS__));                                         \
    }
STAGE_CALLS(DEFINE_STAGE_CALL)

/* These have no destructor, since their series must outlast the interpreter. */
#define DEFINE_NEW(type)                                                                           \
    static PyObject *type##_new(PyObject *module, PyObject *given)                                 \
    {                                                                                              \
        const char *name;                                                                          \
        return PyArg_Parse(given, "s", &name) ? wrap(tare_##type##_new(name), #type, NULL) : NULL; \
    }
NAMED_PROBES(DEFINE_NEW)

static PyObject *stage_begin_under(PyObject *module, PyObject *arguments)
{
    tare_stage parent;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", to_unsigned, &parent.id, &name))
        return NULL;
    tare_stage stage = tare_stage_begin_under(parent, name);
    return stage.id ? PyLong_FromUnsignedLongLong(stage.id) : raise_last_error();
}

static PyObject *stage_add_note(PyObject *module, PyObject *arguments)
{
    tare_stage stage;
    const char *note;
    if (!PyArg_ParseTuple(arguments, "O&s", to_unsigned, &stage.id, &note))
        return NULL;
    return none_if(tare_stage_add_note(stage, note));
}

static PyObject *stage_allow_peak_reset(PyObject *module, PyObject *allowed)
{
    tare_stage_allow_peak_reset(allowed == Py_True);
    Py_RETURN_NONE;
}

static int to_backend(PyObject *given, void *backend)
{
    const char *name;
    if (!PyArg_Parse(given, "s", &name))
        return 0;
    *(tare_backend *)backend = tare_backend_new(name);
    return *(tare_backend *)backend != TARE_BACKEND_INVALID || raise_last_error();
}

/* A released operator stays listed with its figures, so one that is dropped loses nothing. */
static void drop_operator(PyObject *capsule)
{
    tare_operator_release(detach(capsule));
}

static PyObject *operator_register(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    const char *name;
    tare_backend backend;
    void *engine;
    if (!PyArg_ParseTuple(arguments, "OsO&", &capsule, &name, to_backend, &backend) ||
        !unwrap(capsule, "engine", &engine))
        return NULL;
    if (!engine)
        return PyErr_Format(PyExc_ValueError, "the engine has been released");
    return wrap(tare_operator_register(engine, name, backend), "operator", drop_operator);
}

static bool take_node(PyObject *fields, tare_plan_node *node)
{
    int depth;
    PyObject *capsule;
    void *runs_as = NULL;
    if (!PyArg_ParseTuple(fields, "isO&zO", &depth, &node->name, to_backend, &node->backend,
                          &node->detail, &capsule) ||
        (capsule != Py_None && !unwrap(capsule, "operator", &runs_as)))
        return false;
    node->depth = (uint32_t)depth;
    node->runs_as = runs_as;
    return true;
}

static PyObject *engine_set_plan(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    PyObject *plan;
    if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyTuple_Type, &plan))
        return NULL;
    size_t count = (size_t)PyTuple_Size(plan);
    tare_plan_node *nodes = PyMem_Calloc(count + 1, sizeof *nodes);
    if (!nodes)
        return PyErr_NoMemory();
    bool taken = true;
    for (size_t i = 0; taken && i < count; i++)
        taken = take_node(PyTuple_GetItem(plan, (Py_ssize_t)i), &nodes[i]);
    void *engine;
    PyObject *result = taken && unwrap(capsule, "engine", &engine)
                           ? none_if(!engine || tare_engine_set_plan(engine, nodes, count))
                           : NULL;
    PyMem_Free(nodes);
    return result;
}

#define CALL_ROW(type, verb, ...) {#type "_" #verb, FAST_CALL(type##_##verb), NULL},
#define NEW_ROW(type) {#type "_new", type##_new, METH_O, NULL},
#define GENERATED_ROWS PROBE_CALLS(CALL_ROW) STAGE_CALLS(CALL_ROW) NAMED_PROBES(NEW_ROW)

PyMethodDef probe_functions[] = {
    {"stage_begin_under", stage_begin_under, METH_VARARGS, NULL},
    {"stage_add_note", stage_add_note, METH_VARARGS, NULL},
    {"stage_allow_peak_reset", stage_allow_peak_reset, METH_O, NULL},
    {"operator_register", operator_register, METH_VARARGS, NULL},
    {"engine_set_plan", engine_set_plan, METH_VARARGS, NULL},
    GENERATED_ROWS{0},
};
