/* Warnings and floating-point faults, which point at the line that called the package. */
#pragma once

#include "python/binding.h"

bool warn(PyObject *category, const char *message);

/* Does as np.errstate asks. */
bool report_faults(const char *function, int faults);

/* Releases the GIL if the job is sizeable. */
PyThreadState *release_gil_for(ptrdiff_t elements);

/* Takes the GIL back, and reports a job's outcome. */
bool conclude(PyThreadState *released, const char *function, int outcome);

/* module.name, as a new reference. */
PyObject *import_name(const char *module, const char *name);

/* If the exception is of the class `caught`, raises "argument trouble: its message" instead. */
bool reword(holder *held, PyObject *caught, PyObject *raised, const char *argument,
            const char *trouble);
