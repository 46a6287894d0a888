// The reference model and its launch generator. The model compares every pair of accesses.
#include "access_model.h"

#include <string.h>

enum { MAX_ACCESS_BYTES = 16, MAX_ATTEMPTS = 2000 };

const model_array model_arrays[MODEL_ARRAYS] = {
    {"row", 48}, {"grid", 96}, {"argument", 64}, {"buffer", MODEL_MAX_BYTES}};

static const model_statement *get_statement(const model_launch *launch, model_access access)
{
    return &launch->kernel->statements[access.statement];
}

static model_step get_step(const model_launch *launch, model_access access)
{
    return launch->steps[access.group][access.statement][access.item];
}

static bool accesses_byte(const model_launch *launch, model_access access, size_t array, int64_t byte)
{
    const model_statement *const statement = get_statement(launch, access);
    const model_step step = get_step(launch, access);
    return step.value && statement->array == array && byte >= step.offset && byte < step.offset + MAX_ACCESS_BYTES &&
           statement->byte_mask >> (byte - step.offset) & 1;
}

bool model_has_conflict(const model_launch *launch, model_access one, model_access other, int64_t byte)
{
    const model_statement *const a = get_statement(launch, one), *const b = get_statement(launch, other);
    const bool commute = a->operation == b->operation && (a->operation == MODEL_LOAD || a->operation == MODEL_ATOMIC);
    const bool is_concurrent =
        one.group != other.group ? a->array == MODEL_BUFFER : one.item != other.item && a->epoch == b->epoch;
    return is_concurrent && !commute && accesses_byte(launch, one, a->array, byte) &&
           accesses_byte(launch, other, a->array, byte);
}

bool model_is_uninitialized_read(const model_launch *launch, model_access access, int64_t byte)
{
    const model_statement *const reader = get_statement(launch, access);
    if (reader->operation == MODEL_STORE || reader->array == MODEL_BUFFER ||
        !accesses_byte(launch, access, reader->array, byte))
        return false;
    for (model_access earlier = {access.group}; earlier.statement < access.statement; earlier.statement++) {
        const model_statement *const writer = get_statement(launch, earlier);
        for (earlier.item = 0; writer->operation == MODEL_STORE && earlier.item < MODEL_ITEMS; earlier.item++)
            if ((writer->epoch < reader->epoch || earlier.item == access.item) &&
                accesses_byte(launch, earlier, reader->array, byte))
                return false;
    }
    return true;
}

static bool is_same_value_store(const model_launch *launch, model_access one, model_access other)
{
    return get_statement(launch, one)->operation == MODEL_STORE &&
           get_statement(launch, other)->operation == MODEL_STORE &&
           get_step(launch, one).value == get_step(launch, other).value;
}

static bool has_same_extent(const model_launch *launch, model_access one, model_access other)
{
    return get_statement(launch, one)->byte_mask == get_statement(launch, other)->byte_mask &&
           get_step(launch, one).offset == get_step(launch, other).offset;
}

// Returns whether `access` is a plain access to global memory after an atomic of the same work-item on `byte`. Checked
// mode accepts that as the reset of a counter.
static bool follows_own_atomic(const model_launch *launch, model_access access, int byte)
{
    for (model_access earlier = {access.group, 0, access.item}; earlier.statement < access.statement;
         earlier.statement++)
        if (get_statement(launch, earlier)->operation == MODEL_ATOMIC &&
            accesses_byte(launch, earlier, MODEL_BUFFER, byte))
            return get_statement(launch, access)->operation != MODEL_ATOMIC &&
                   get_statement(launch, access)->array == MODEL_BUFFER;
    return false;
}

// The kinds of race that an access has.
typedef struct {
    bool has_race, has_same_value_race, is_ambiguous;
} race_summary;

static void find_races(const model_launch *launch, model_access access, int byte, race_summary *races)
{
    for (model_access other = {}; other.group < MODEL_GROUPS; other.group++) {
        for (other.statement = 0; other.statement < MODEL_STATEMENTS; other.statement++) {
            for (other.item = 0; other.item < MODEL_ITEMS; other.item++) {
                if (!model_has_conflict(launch, access, other, byte))
                    continue;
                const bool is_same_value = is_same_value_store(launch, access, other);
                if ((launch->has_global_atomics && other.group != access.group) ||
                    follows_own_atomic(launch, access, byte) || follows_own_atomic(launch, other, byte) ||
                    (is_same_value && get_statement(launch, access)->array == MODEL_BUFFER &&
                     !has_same_extent(launch, access, other)))
                    races->is_ambiguous = true;
                else
                    *(is_same_value ? &races->has_same_value_race : &races->has_race) = true;
            }
        }
    }
}

int model_classify_access(const model_launch *launch, model_access access)
{
    const model_statement *const statement = get_statement(launch, access);
    const int offset = get_step(launch, access).offset;
    race_summary races = {};
    bool is_uninitialized = false;
    for (int byte = offset; byte < offset + MAX_ACCESS_BYTES; byte++) {
        if (!accesses_byte(launch, access, statement->array, byte))
            continue;
        if (byte < 0 || byte >= (int)model_arrays[statement->array].bytes)
            return SLM_FAULT_OUTSIDE;
        is_uninitialized |= model_is_uninitialized_read(launch, access, byte);
        find_races(launch, access, byte, &races);
    }
    return offset % statement->alignment ? SLM_FAULT_MISALIGNED
           : races.has_race              ? SLM_FAULT_RACE
           : is_uninitialized            ? SLM_FAULT_UNWRITTEN
           : races.is_ambiguous          ? MODEL_AMBIGUOUS
           : races.has_same_value_race   ? SLM_FAULT_SAME_VALUE
                                         : MODEL_CLEAN;
}

// If `access` is disabled, generates a step for it, and enables the step if its classification is `expected_result`.
static bool try_generate_step(gold_random *random, model_launch *launch, model_access access, int expected_result)
{
    const model_statement *const statement = get_statement(launch, access);
    model_step *const step = &launch->steps[access.group][access.statement][access.item];
    const bool is_global_atomic = statement->operation == MODEL_ATOMIC && statement->array == MODEL_BUFFER;
    if (step->value || (is_global_atomic && !launch->has_global_atomics && expected_result == MODEL_CLEAN))
        return false;
    const size_t stride = statement->alignment,
                 range_bytes = model_arrays[statement->array].bytes + 2 * (size_t)MAX_ACCESS_BYTES;
    step->offset = (int)(gold_generate_in_range(random, 0, range_bytes / stride) * stride) - MAX_ACCESS_BYTES;
    // An odd address misaligns each lane and member, not only the enclosing vector or struct.
    step->offset += expected_result == SLM_FAULT_MISALIGNED;
    step->value = (int)gold_generate_in_range(random, 1, 3);
    if (model_classify_access(launch, access) == expected_result)
        return true;
    step->value = 0;
    return false;
}

void model_generate_launch(gold_random *random, const model_kernel *kernel, int expected_result, model_launch *launch)
{
    *launch = (model_launch){kernel, .has_global_atomics = gold_generate_in_range(random, 0, 2) == 0,
                             .expected_result = MODEL_CLEAN};
    const size_t max_attempts = gold_generate_in_range(random, 1, 6);
    for (model_access access = {}; access.group < MODEL_GROUPS; access.group++)
        for (access.statement = 0; access.statement < MODEL_STATEMENTS; access.statement++)
            for (access.item = 0; access.item < MODEL_ITEMS; access.item++)
                for (size_t attempts = gold_generate_in_range(random, 0, max_attempts); attempts > 0; attempts--)
                    try_generate_step(random, launch, access, MODEL_CLEAN);

    for (size_t attempts = 0; attempts < MAX_ATTEMPTS && launch->expected_result != expected_result; attempts++) {
        launch->injected.group = gold_generate_in_range(random, 0, MODEL_GROUPS - 1);
        launch->injected.statement = gold_generate_in_range(random, 0, MODEL_STATEMENTS - 1);
        launch->injected.item = gold_generate_in_range(random, 0, MODEL_ITEMS - 1);
        if (try_generate_step(random, launch, launch->injected, expected_result))
            launch->expected_result = expected_result;
    }
}

static void simulate_access(const model_launch *launch, model_access access, uint8_t *bytes, uint32_t *sum)
{
    const model_statement *const statement = get_statement(launch, access);
    const model_step step = get_step(launch, access);
    for (int byte = step.offset; byte < step.offset + MAX_ACCESS_BYTES; byte++) {
        if (!accesses_byte(launch, access, statement->array, byte))
            continue;
        if (statement->operation == MODEL_LOAD)
            *sum = *sum * 31 + bytes[byte];
        else
            bytes[byte] = step.value ^ (statement->operation == MODEL_STORE ? 0 : bytes[byte]);
    }
}

void model_compute_checksums(const model_launch *launch, model_checksums sums)
{
    memset(sums, 0, sizeof(model_checksums));
    uint8_t memory[MODEL_ARRAYS][MODEL_MAX_BYTES] = {};
    for (model_access access = {}; access.group < MODEL_GROUPS; access.group++) {
        memset(memory, 0, MODEL_BUFFER * sizeof *memory);
        for (access.statement = 0; access.statement < MODEL_STATEMENTS; access.statement++)
            for (access.item = 0; access.item < MODEL_ITEMS; access.item++)
                simulate_access(launch, access, memory[get_statement(launch, access)->array],
                                &sums[access.group][access.item]);
    }
}
