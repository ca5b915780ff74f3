/* A thread's floating-point state, and the few other things that it asks of its CPU. */
#pragma once

#include "base/format.h"

/* The values are NumPy's NPY_FPE_ flags. */
enum { FAULT_DIVIDE = 1, FAULT_OVERFLOW = 2, FAULT_UNDERFLOW = 4, FAULT_INVALID = 8 };
/* A duration does not fit its type. This always raises an exception, whatever np.errstate says. */
enum { FAULT_OUT_OF_RANGE = 16 };
/* A job refuses its times. These always raise too. */
enum { FAULT_MISSING_TIME = 32, FAULT_DISORDER = 64 };
/* A user's step has raised an exception. */
enum { FAULT_RAISED = 128 };

#ifdef __SSE2__
#include <emmintrin.h>

typedef unsigned float_state;
enum { DEFAULT_MXCSR = 0x1f80, INEXACT_AND_DENORMAL = 0x22 };

/* Selects round-to-nearest with subnormals, no traps and no flags. Returns what was there. */
INLINE float_state float_state_reset(void) {
    float_state saved = _mm_getcsr();
    if ((saved & ~INEXACT_AND_DENORMAL) != DEFAULT_MXCSR)
        _mm_setcsr(DEFAULT_MXCSR);
    return saved;
}

INLINE void float_state_restore(const float_state *saved) {
    if ((_mm_getcsr() ^ *saved) & ~INEXACT_AND_DENORMAL)
        _mm_setcsr(*saved);
}

/* Returns the faults that the CPU has flagged, and clears them. */
INLINE unsigned take_faults(void) {
    unsigned flags = _mm_getcsr() & 0x1d;
    if (!flags)
        return 0;
    _mm_setcsr(DEFAULT_MXCSR);
    return flags >> 2 | (flags & 1 ? FAULT_INVALID : 0);
}

INLINE void fence_non_temporal(void) { _mm_sfence(); }
INLINE void spin_pause(void) { _mm_pause(); }

#else
#include <fenv.h>

typedef fenv_t float_state;

INLINE float_state float_state_reset(void) {
    float_state saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

INLINE void float_state_restore(const float_state *saved) { fesetenv(saved); }

INLINE unsigned take_faults(void) {
    int flags = fetestexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
    if (!flags)
        return 0;
    feclearexcept(flags);
    return (flags & FE_DIVBYZERO ? FAULT_DIVIDE : 0) | (flags & FE_OVERFLOW ? FAULT_OVERFLOW : 0) |
           (flags & FE_UNDERFLOW ? FAULT_UNDERFLOW : 0) | (flags & FE_INVALID ? FAULT_INVALID : 0);
}

INLINE void fence_non_temporal(void) {}
INLINE void spin_pause(void) {}
#endif
