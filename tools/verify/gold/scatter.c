#include "verify/gold/scatter.h"

#include <math.h>
#include <string.h>

#include "verify/gold/conversion.h"

static bool is_less_with_signed_zero(long double a, long double b)
{
    return a < b || (a == b && signbit(a) && !signbit(b));
}

void gold_apply_scatter_op(slm_scatter_op op, slm_type type, void *cell, const void *number)
{
    const size_t bytes = slm_type_bytes(type);
    const long double old = gold_load_value(type, cell), x = gold_load_value(type, number);
    if (op != SLM_SCATTER_ADD) {
        if (isnan(x) || (op == SLM_SCATTER_MIN ? is_less_with_signed_zero(x, old) : is_less_with_signed_zero(old, x)))
            memcpy(cell, number, bytes);
    } else if (type >= SLM_HALF) {
        // double is wide enough that rounding the sum twice, to double and then to a narrower type, is still exact.
        const double sum = (double)old + (double)x;
        gold_convert_element(&(slm_conversion){.src_type = SLM_DOUBLE, .dst_type = type}, 0, cell, &sum);
    } else {
        uint64_t sum = 0, term = 0;
        memcpy(&sum, cell, bytes);
        memcpy(&term, number, bytes);
        sum += term;
        memcpy(cell, &sum, bytes);
    }
}
