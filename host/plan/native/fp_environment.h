// Gives the calling thread a kernel's floating-point environment: rounding to nearest, subnormals, and no traps. An
// application may have changed these settings, as PyTorch's set_flush_denormal() does. <fenv.h> would need libm.
#pragma once

#include <fpu_control.h>

// Returns the previous environment, for slm_restore_fp_environment().
static inline unsigned long slm_reset_fp_environment(void)
{
#ifdef __x86_64__
    enum { DEFAULT_MXCSR = 0x1F80 };
    const unsigned saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
#else
    fpu_control_t saved, initial = _FPU_DEFAULT;
    _FPU_GETCW(saved);
    _FPU_SETCW(initial);
#endif
    return saved;
}

static inline void slm_restore_fp_environment(unsigned long saved)
{
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr((unsigned)saved);
#else
    fpu_control_t control = (fpu_control_t)saved;
    _FPU_SETCW(control);
#endif
}
