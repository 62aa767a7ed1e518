/* The type Series, on which every instrument is built: a family, or one of its series. Lookups
   and recording are its methods, so that they run no Python code. */
#include "native.h"

#include <structmember.h>

enum { LABEL_LIMIT = 16, BOUND_LIMIT = 256 /* with a last one of +Inf */ };

struct series {
    PyObject_HEAD tare_family *family;
    tare_kind kind;
    uint64_t id;      /* 0 for a family whose labels have no values yet */
    PyObject *names;  /* of the labels */
    PyObject *values; /* of the labels */
    PyObject *recipe; /* how another process makes the same family */
};

#define HANDLE(type) ((type){self->id})

static void series_free(PyObject *object)
{
    struct series *self = (struct series *)object;
    PyTypeObject *type = Py_TYPE(object);
    Py_XDECREF(self->names);
    Py_XDECREF(self->values);
    Py_XDECREF(self->recipe);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

/* The length of a tuple, or -1 with an error. */
static Py_ssize_t length_within(PyObject *tuple, Py_ssize_t limit, const char *what)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count <= limit)
        return count;
    PyErr_Format(PyExc_ValueError, "%zd %s are too many", count, what);
    return -1;
}

/* Borrows the text of a tuple of bytes. Gives their number, or -1. */
static Py_ssize_t take_texts(PyObject *tuple, const char *texts[LABEL_LIMIT])
{
    Py_ssize_t count = length_within(tuple, LABEL_LIMIT, "labels");
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &texts[i]))
            return -1;
    return count;
}

static PyObject *series_open(struct series *self, PyObject *arguments)
{
    int kind;
    int merge;
    int exact_name;
    uint64_t max_series;
    const char *name;
    const char *help;
    PyObject *names;
    PyObject *bounds;
    PyObject *recipe;
    if (!PyArg_ParseTuple(arguments, "issO!O!O&ipO", &kind, &name, &help, &PyTuple_Type, &names,
                          &PyTuple_Type, &bounds, to_unsigned, &max_series, &merge, &exact_name,
                          &recipe))
        return NULL;
    if (self->family)
        return PyErr_Format(PyExc_TypeError, "an instrument is initialised only once");

    const char *labels[LABEL_LIMIT];
    Py_ssize_t label_count = length_within(names, LABEL_LIMIT, "labels");
    Py_ssize_t bound_count = label_count < 0 ? -1 : length_within(bounds, BOUND_LIMIT, "bounds");
    if (bound_count < 0)
        return NULL;
    for (Py_ssize_t i = 0; i < label_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(names, i), "s", &labels[i]))
            return NULL;
    uint64_t wholes[BOUND_LIMIT];
    double doubles[BOUND_LIMIT];
    bool of_doubles = kind == TARE_KIND_DOUBLE_HISTOGRAM;
    for (Py_ssize_t i = 0; i < bound_count; i++) {
        PyObject *bound = PyTuple_GetItem(bounds, i);
        if (!(of_doubles ? PyArg_Parse(bound, "d", &doubles[i]) : to_unsigned(bound, &wholes[i])))
            return NULL;
    }

    tare_family_options options = {.labels = labels,
                                   .label_count = (size_t)label_count,
                                   .bounds = bound_count && !of_doubles ? wholes : NULL,
                                   .bound_count = (size_t)bound_count,
                                   .max_series = max_series,
                                   .merge = (tare_merge)merge};
    options.double_bounds = bound_count && of_doubles ? doubles : NULL;
    options.flags = exact_name ? TARE_FAMILY_EXACT_NAME : 0;
    tare_family *family = tare_family_new((tare_kind)kind, name, help, &options);
    if (!family || (label_count == 0 && !(self->id = tare_family_lookup(family, NULL, 0))))
        return raise_last_error();
    self->family = family;
    self->kind = (tare_kind)kind;
    self->names = Py_NewRef(names);
    self->recipe = Py_NewRef(recipe);
    Py_RETURN_NONE;
}

/* A label's value as a str that has a UTF-8 form, to which `text` then points. */
static PyObject *label_text(PyObject *value, tare_text *text)
{
    PyObject *string = PyUnicode_Check(value) ? Py_NewRef(value) : PyObject_Str(value);
    Py_ssize_t length = 0;
    if (string && !(text->bytes = PyUnicode_AsUTF8AndSize(string, &length))) {
        PyErr_Clear(); /* a lone surrogate, as in the name of a file that is not UTF-8 */
        PyObject *bytes = PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace");
        Py_DECREF(string);
        string = bytes ? PyUnicode_FromEncodedObject(bytes, "utf-8", NULL) : NULL;
        Py_XDECREF(bytes);
        if (string && !(text->bytes = PyUnicode_AsUTF8AndSize(string, &length)))
            Py_CLEAR(string);
    }
    text->length = (size_t)length;
    return string;
}

/* The argument that was passed by that name, or NULL. */
static PyObject *by_keyword(PyObject *name, PyObject *keywords, PyObject *const *arguments)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(keywords); i++) {
        PyObject *keyword = PyTuple_GetItem(keywords, i);
        if (keyword == name || PyUnicode_Compare(keyword, name) == 0)
            return arguments[i];
    }
    return NULL;
}

static PyObject *refuse_labels(const struct series *self)
{
    if (!self->family)
        return PyErr_Format(PyExc_TypeError, "the instrument was never initialised");
    if (self->id)
        return PyErr_Format(PyExc_ValueError, "%R has no labels left to give", self);
    return PyErr_Format(PyExc_ValueError, "%R needs .labels() with one value for each of %R", self,
                        self->names);
}

static PyObject *series_labels(struct series *self, PyObject *const *arguments,
                               Py_ssize_t positional, PyObject *keywords)
{
    Py_ssize_t count = positional + (keywords ? PyTuple_Size(keywords) : 0);
    if (!self->family || self->id || count != PyTuple_Size(self->names))
        return refuse_labels(self);
    struct series *child = (struct series *)PyType_GenericAlloc(Py_TYPE((PyObject *)self), 0);
    if (!child || !(child->values = PyTuple_New(count)))
        goto failed;
    tare_text texts[LABEL_LIMIT];
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *value = i < positional ? arguments[i]
                                         : by_keyword(PyTuple_GetItem(self->names, i), keywords,
                                                      arguments + positional);
        PyObject *string = value ? label_text(value, &texts[i]) : refuse_labels(self);
        if (!string || PyTuple_SetItem(child->values, i, string) < 0)
            goto failed;
    }
    if (!(child->id = tare_family_lookup(self->family, texts, (size_t)count))) {
        raise_last_error();
        goto failed;
    }
    child->family = self->family;
    child->kind = self->kind;
    child->names = Py_NewRef(self->names);
    child->recipe = Py_NewRef(self->recipe);
    return (PyObject *)child;
failed:
    Py_XDECREF((PyObject *)child);
    return NULL;
}

static PyObject *series_remove(struct series *self, PyObject *values)
{
    const char *texts[LABEL_LIMIT];
    Py_ssize_t count = take_texts(values, texts);
    if (count < 0)
        return NULL;
    if (!self->family || self->id || count != PyTuple_Size(self->names))
        return refuse_labels(self);
    return PyBool_FromLong(tare_family_remove(self->family, texts, (size_t)count));
}

static void append_values(const char *const *values, size_t count, void *list)
{
    PyObject *tuple = PyErr_Occurred() ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *string = PyUnicode_FromString(values[i]);
        if (!string || PyTuple_SetItem(tuple, (Py_ssize_t)i, string) < 0)
            Py_CLEAR(tuple);
    }
    if (tuple)
        (void)PyList_Append(list, tuple);
    Py_XDECREF(tuple);
}

static PyObject *series_each(struct series *self, PyObject *unused)
{
    PyObject *list = PyList_New(0);
    if (list && !tare_family_each(self->family, append_values, list))
        raise_last_error();
    if (PyErr_Occurred())
        Py_CLEAR(list);
    return list;
}

/* ---- Recording ---- */

union number {
    uint64_t whole;
    int64_t signed_whole;
    double real;
};

/* Converts to the sort of number that the series holds. NULL stands for 1. */
static bool take_number(const struct series *self, PyObject *given, union number *number)
{
    if (!self->id)
        return refuse_labels(self);
    if (self->kind == TARE_KIND_DOUBLE_COUNTER || self->kind == TARE_KIND_DOUBLE_GAUGE ||
        self->kind == TARE_KIND_DOUBLE_HISTOGRAM) {
        number->real = given ? PyFloat_AsDouble(given) : 1;
        if (number->real == -1 && PyErr_Occurred())
            return false;
        if (number->real < 0 && self->kind == TARE_KIND_DOUBLE_COUNTER)
            return PyErr_Format(PyExc_ValueError, "%R can't fall, and was given %R", self, given);
        return true;
    }
    number->whole = 1;
    if (given && !PyLong_CheckExact(given) && PyFloat_Check(given))
        return PyErr_Format(PyExc_TypeError, "%R takes whole numbers, not %R%s", self, given,
                            self->kind == TARE_KIND_COUNTER ? "; use a FloatCounter" : "");
    if (given && self->kind == TARE_KIND_GAUGE)
        return (number->signed_whole = PyLong_AsLongLong(given)) != -1 || !PyErr_Occurred();
    return !given || to_unsigned(given, &number->whole);
}

static bool take_amount(const struct series *self, PyObject *const *arguments, Py_ssize_t count,
                        union number *amount)
{
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "%R takes one amount, not %zd", self, count);
    return take_number(self, count ? arguments[0] : NULL, amount);
}

static PyObject *series_add(struct series *self, PyObject *const *arguments, Py_ssize_t count)
{
    union number amount;
    if (!take_amount(self, arguments, count, &amount))
        return NULL;
    if (self->kind == TARE_KIND_COUNTER)
        tare_counter_add(HANDLE(tare_counter), amount.whole);
    else if (self->kind == TARE_KIND_DOUBLE_COUNTER)
        tare_double_counter_add(HANDLE(tare_double_counter), amount.real);
    else if (self->kind == TARE_KIND_GAUGE)
        tare_gauge_add(HANDLE(tare_gauge), amount.signed_whole);
    else
        tare_double_gauge_add(HANDLE(tare_double_gauge), amount.real);
    Py_RETURN_NONE;
}

static PyObject *series_sub(struct series *self, PyObject *const *arguments, Py_ssize_t count)
{
    union number amount;
    if (!take_amount(self, arguments, count, &amount))
        return NULL;
    if (self->kind == TARE_KIND_GAUGE)
        tare_gauge_sub(HANDLE(tare_gauge), amount.signed_whole);
    else
        tare_double_gauge_sub(HANDLE(tare_double_gauge), amount.real);
    Py_RETURN_NONE;
}

/* Mirrors a counter's total, sets a gauge, or records to a histogram or timer. */
static PyObject *series_put(struct series *self, PyObject *given)
{
    union number value;
    if (!take_number(self, given, &value))
        return NULL;
    if (self->kind == TARE_KIND_DOUBLE_HISTOGRAM)
        tare_double_histogram_record(HANDLE(tare_double_histogram), value.real);
    else if (self->kind == TARE_KIND_HISTOGRAM)
        tare_histogram_record(HANDLE(tare_histogram), value.whole);
    else if (self->kind == TARE_KIND_TIMER)
        tare_timer_record(HANDLE(tare_timer), value.whole);
    else if (self->kind == TARE_KIND_DOUBLE_GAUGE)
        tare_double_gauge_set(HANDLE(tare_double_gauge), value.real);
    else if (self->kind == TARE_KIND_GAUGE)
        tare_gauge_set(HANDLE(tare_gauge), value.signed_whole);
    else if (self->kind == TARE_KIND_COUNTER)
        tare_counter_mirror(HANDLE(tare_counter), value.whole);
    else
        tare_double_counter_mirror(HANDLE(tare_double_counter), value.real);
    Py_RETURN_NONE;
}

static PyObject *series_weighted(struct series *self, PyObject *arguments)
{
    PyObject *given;
    uint64_t weight;
    union number value;
    if (!PyArg_ParseTuple(arguments, "OO&", &given, to_unsigned, &weight) ||
        !take_number(self, given, &value))
        return NULL;
    if (self->kind == TARE_KIND_TIMER)
        tare_timer_record_weighted(HANDLE(tare_timer), value.whole, weight);
    else
        tare_histogram_record_weighted(HANDLE(tare_histogram), value.whole, weight);
    Py_RETURN_NONE;
}

static PyObject *series_get(struct series *self, PyObject *unused)
{
    if (!self->id)
        return refuse_labels(self);
    if (self->kind == TARE_KIND_COUNTER)
        return PyLong_FromUnsignedLongLong(tare_counter_get(HANDLE(tare_counter)));
    if (self->kind == TARE_KIND_GAUGE)
        return PyLong_FromLongLong(tare_gauge_get(HANDLE(tare_gauge)));
    return PyFloat_FromDouble(self->kind == TARE_KIND_DOUBLE_GAUGE
                                  ? tare_double_gauge_get(HANDLE(tare_double_gauge))
                                  : tare_double_counter_get(HANDLE(tare_double_counter)));
}

static PyObject *series_id(struct series *self, PyObject *unused)
{
    return self->id ? PyLong_FromUnsignedLongLong(self->id) : refuse_labels(self);
}

/* Replaces a gauge histogram with a tuple of values, or of its buckets' counts. */
static PyObject *series_replace(struct series *self, PyObject *arguments)
{
    PyObject *numbers;
    int are_counts;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &numbers, &are_counts))
        return NULL;
    if (!self->id)
        return refuse_labels(self);
    size_t count = (size_t)PyTuple_Size(numbers);
    uint64_t *words = PyMem_Calloc(count + 1, sizeof *words);
    if (!words)
        return PyErr_NoMemory();
    bool taken = true;
    for (size_t i = 0; taken && i < count; i++)
        taken = to_unsigned(PyTuple_GetItem(numbers, (Py_ssize_t)i), &words[i]);
    bool fits = true;
    if (taken && are_counts)
        fits = tare_gauge_histogram_set(HANDLE(tare_gauge_histogram), words, count);
    else if (taken)
        tare_gauge_histogram_observe(HANDLE(tare_gauge_histogram), words, count);
    PyMem_Free(words);
    return taken ? none_if(fits) : NULL;
}

/* An open request travels as its bytes. */
static PyObject *series_begin(struct series *self, PyObject *unused)
{
    if (!self->id)
        return refuse_labels(self);
    tare_request request = tare_in_flight_begin(HANDLE(tare_in_flight));
    return PyBytes_FromStringAndSize((const char *)&request, sizeof request);
}

static PyObject *series_end(struct series *self, PyObject *begun)
{
    tare_request request;
    if (!PyBytes_Check(begun) || PyBytes_Size(begun) != sizeof request)
        return PyErr_Format(PyExc_TypeError, "%R is not an open request", begun);
    memcpy(&request, PyBytes_AsString(begun), sizeof request);
    tare_in_flight_end(&request);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"labels", FAST_CALL(series_labels) | METH_KEYWORDS,
     "The series for these values of the labels, given in order or by name."},
    {"_add", FAST_CALL(series_add), "Adds the amount, or 1."},
    {"_sub", FAST_CALL(series_sub), "Subtracts the amount, or 1."},
    {"_put", (PyCFunction)series_put, METH_O, NULL},
    {"_open", (PyCFunction)series_open, METH_VARARGS, NULL},
    {"_remove", (PyCFunction)series_remove, METH_O, NULL},
    {"_each", (PyCFunction)series_each, METH_NOARGS, NULL},
    {"_weighted", (PyCFunction)series_weighted, METH_VARARGS, NULL},
    {"_get", (PyCFunction)series_get, METH_NOARGS, NULL},
    {"_id", (PyCFunction)series_id, METH_NOARGS, NULL},
    {"_replace", (PyCFunction)series_replace, METH_VARARGS, NULL},
    {"_begin", (PyCFunction)series_begin, METH_NOARGS, NULL},
    {"_end", (PyCFunction)series_end, METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_values", T_OBJECT, offsetof(struct series, values), READONLY, NULL},
    {"_recipe", T_OBJECT_EX, offsetof(struct series, recipe), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, series_free},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec series_spec = {"tare._native.Series", sizeof(struct series), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
