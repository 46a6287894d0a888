// Operations across a work-group or a sub-group. They contain barriers, so a kernel runs all of them in sequence, on
// one region, and `variant` selects the result to store.
#include "operation.h"

#ifndef STORE_RESULT
#define STORE_RESULT(call)          \
    {                               \
        const T result = call;      \
        VARIANT(out[item] = result) \
    }
#define STORE_SHUFFLE(move)                                                         \
    {                                                                               \
        bool valid;                                                                 \
        const T result = move(slm, in[item], argument, &valid);                     \
        VARIANT(out[item] = result; if (!valid) out[OP_OPERANDS + item] = in[item]) \
    }
#endif

#if defined(OP_subgroup_reduce) || defined(OP_subgroup_scan) || defined(OP_subgroup_shuffle)
#define ACROSS(name) slm_subgroup_##name
#define BYTES(group_bytes) SLM_SUBGROUP_BYTES(T, ITEMS)
#else
#define ACROSS(name) slm_group_##name
#define BYTES(group_bytes) group_bytes
#endif

#if defined(OP_group_reduce) || defined(OP_subgroup_reduce)
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, BYTES(SLM_REDUCE_BYTES(T, ITEMS)));
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_ADD))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_MUL))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_MIN))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_MAX))
#if IS_INTEGER
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_AND))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_OR))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], SLM_XOR))
#endif
}
#endif

// If A is nonzero, the operator is user-defined.
#if defined(OP_group_scan) || defined(OP_subgroup_scan)
#if A
#define OPERATOR COMPOSE_AFFINE
#else
#define OPERATOR SLM_ADD
#endif
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, BYTES(SLM_SCAN_BYTES(T, ITEMS)));
    STORE_RESULT(ACROSS(scan_inclusive)(slm, in[item], OPERATOR))
    STORE_RESULT(ACROSS(scan_exclusive)(slm, in[item], OPERATOR, in[OP_OPERANDS + item]))
    STORE_RESULT(ACROSS(reduce)(slm, in[item], OPERATOR))
}
#undef OPERATOR
#endif

// aux holds each work-item's argument. Where a shuffle is not valid, the work-item also copies its input to
// OP_OPERANDS.
#if defined(OP_group_shuffle) || defined(OP_subgroup_shuffle)
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, BYTES(SLM_SHUFFLE_BYTES(T, ITEMS)));
    const int argument = aux[item];
    STORE_RESULT(ACROSS(broadcast)(slm_slice(slm, 0, BYTES(SLM_BROADCAST_BYTES(T))), in[item], aux[OP_MASKS + item]))
    STORE_SHUFFLE(ACROSS(shuffle))
    STORE_SHUFFLE(ACROSS(shuffle_xor))
    STORE_SHUFFLE(ACROSS(shuffle_up))
    STORE_SHUFFLE(ACROSS(shuffle_down))
}
#endif

#ifdef OP_group_exchange
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, SLM_EXCHANGE_BYTES(T, LANES, ITEMS));
    T striped[LANES], blocked[LANES];
    READ_LANES(striped, in);
    READ_LANES(blocked, in);
    slm_group_to_striped(striped, slm);
    slm_group_to_blocked(blocked, slm);
    VARIANT(WRITE_LANES(out, striped))
    VARIANT(WRITE_LANES(out, blocked))
}
#endif

#ifdef OP_subgroup_vote
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, SLM_SUBGROUP_BYTES(uchar, ITEMS));
    const uint ballot = slm_subgroup_ballot(slm, in[item]);
    const bool has_any = slm_subgroup_any(slm, in[item]), has_all = slm_subgroup_all(slm, in[item]);
    VARIANT(out[item] = ballot)
    VARIANT(out[item] = has_any)
    VARIANT(out[item] = has_all)
}
#endif

#ifdef OP_subgroup_place
OP_KERNEL
{
    GROUP_BEGIN;
    VARIANT(out[item] = slm_subgroup_item())
    VARIANT(out[item] = slm_subgroup_item_count())
    VARIANT(out[item] = slm_subgroup_index())
    VARIANT(out[item] = slm_subgroup_count())
}
#endif

#undef ACROSS
#undef BYTES
