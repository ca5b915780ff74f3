#include "python/faults.h"

#include "base/control.h"
#include "parallel/parallel.h"

/* With fewer elements, a job takes less time than getting the GIL back may. */
enum { SIZEABLE = 4096 };

PyObject *import_name(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? get_attribute(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

static bool is_in_package(PyObject *frame) {
    PyObject *globals = get_attribute(frame, "f_globals");
    PyObject *name = globals ? PyDict_GetItemString(globals, "__name__") : NULL;
    const char *text = name && PyUnicode_Check(name) ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    bool is_ours = text && strncmp(text, "ascan.", strlen("ascan.")) == 0;
    Py_XDECREF(globals);
    return is_ours;
}

/* Past the package's outermost frame, since another library's may lie between its own. */
bool warn(PyObject *category, const char *message) {
    Py_ssize_t callers_level = 1;
    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    for (Py_ssize_t level = 1; frame && frame != Py_None; level++) {
        if (is_in_package(frame))
            callers_level = level + 1;
        PyObject *outer = PyErr_Occurred() ? NULL : get_attribute(frame, "f_back");
        Py_DECREF(frame);
        frame = outer;
    }
    Py_XDECREF(frame);
    return !PyErr_Occurred() && PyErr_WarnEx(category, message, callers_level) == 0;
}

bool report_faults(const char *function, int faults) {
    static const struct {
        int fault;
        const char *setting, *words;
    } kinds[] = {{FAULT_DIVIDE, "divide", "divide by zero"},
                 {FAULT_OVERFLOW, "over", "overflow"},
                 {FAULT_UNDERFLOW, "under", "underflow"},
                 {FAULT_INVALID, "invalid", "invalid value"}};
    if (!faults)
        return true;
    holder held = {0};
    PyObject *geterr = hold(&held, import_name("numpy", "geterr"));
    PyObject *settings = geterr ? hold(&held, PyObject_CallNoArgs(geterr)) : NULL;
    bool goes_on = settings;
    for (size_t k = 0; goes_on && k < sizeof kinds / sizeof *kinds; k++) {
        if (!(faults & kinds[k].fault))
            continue;
        PyObject *action = PyDict_GetItemString(settings, kinds[k].setting);
        char message[100];
        snprintf(message, sizeof message, "%s encountered in %s", kinds[k].words, function);
        /* NumPy's own warning would point into the package. */
        goes_on = action && PyUnicode_CompareWithASCIIString(action, "warn") == 0
                      ? warn(PyExc_RuntimeWarning, message)
                      : PyUFunc_GiveFloatingpointErrors(function, kinds[k].fault) == 0;
    }
    release(&held, NULL);
    return goes_on;
}

PyThreadState *release_gil_for(ptrdiff_t elements) {
    return elements >= SIZEABLE ? PyEval_SaveThread() : NULL;
}

bool conclude(PyThreadState *released, const char *function, int outcome) {
    if (released)
        PyEval_RestoreThread(released);
    if (outcome == OUT_OF_MEMORY)
        return PyErr_NoMemory() != NULL;
    if (outcome & FAULT_MISSING_TIME)
        return FAIL(PyExc_ValueError, "times must not be missing or infinite");
    if (outcome & FAULT_OUT_OF_RANGE)
        return FAIL(PyExc_OverflowError,
                    "a result of %s does not fit the unit of x; cast x to a coarser one", function);
    return report_faults(function, outcome);
}

bool reword(holder *held, PyObject *caught, PyObject *raised, const char *argument,
            const char *trouble) {
    if (!PyErr_ExceptionMatches(caught))
        return false;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return FAIL(raised, "%s %s: %S", argument, trouble, hold(held, value));
}
