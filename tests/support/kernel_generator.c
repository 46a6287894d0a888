// Generates random kernels for the access model, and writes their OpenCL C source.
#include "access_model.h"
#include "support.h"

typedef struct {
    const char *pointee, *type; // the pointer's target type, and the type of the accessed value
    const char *selector;       // selects a member or lanes of the pointee
    int lanes;                  // the vector width n of vloadn and vstoren; 0 for a dereference
    uint32_t byte_mask;
    int alignment;
} shape;

// Atomics use shapes[0].
static const shape shapes[] = {
    {"uint", "uint", "", 0, 0xF, 4},           {"uchar", "uchar", "", 0, 0x1, 1},
    {"ushort", "ushort", "", 0, 0x3, 2},       {"ulong", "ulong", "", 0, 0xFF, 8},
    {"uchar4", "uchar4", "", 0, 0xF, 4},       {"uint4", "uint4", "", 0, 0xFFFF, 16},
    {"uint4", "uint", ".z", 0, 0xF00, 16},     {"uint4", "uint2", ".xw", 0, 0xF00F, 16},
    {"ushort4", "ushort2", ".hi", 0, 0xF0, 8}, {"ushort8", "ushort4", ".odd", 0, 0xCCCC, 16},
    {"record", "uint", ".value", 0, 0xF0, 8},  {"record", "ushort", ".tags[1]", 0, 0xC, 8},
    {"packed", "uint", ".value", 0, 0x1E, 1},  {"uchar", "uchar8", "", 8, 0xFF, 1},
    {"ushort", "ushort2", "", 2, 0xF, 2},      {"uint", "uint3", "", 3, 0xFFF, 4},
};

static const char prelude[] =
    "typedef struct { ushort tags[2]; uint value; } record;\n"
    "typedef struct __attribute__((packed)) { uchar tag; uint value; } packed;\n"
    "#define FILL(x, value) for (int i = 0; i < sizeof x; i++) ((uchar *)&x)[i] = value\n"
    "#define HASH(sum, x, bytes) for (int i = 0; i < bytes; i++) sum = sum * 31 + ((uchar *)&x)[i]\n"
    "void execute_barrier(cl_mem_fence_flags flags) { barrier(flags); }\n"
    "#define OVERLOADED __attribute__((overloadable))\n"
    "OVERLOADED local uchar *add_offset(local uchar *start, int bytes) { return start + bytes; }\n"
    "OVERLOADED global uchar *add_offset(global uchar *start, int bytes) { return start + bytes; }\n";

static const char kernel_header[] =
    "kernel void run_statements(global uint *sums, global const int2 *steps, local uint4 *argument, "
    "global uint4 *buffer) {\n"
    "local uint4 row[3]; local ulong grid[3][4] __attribute__((aligned(16)));\n"
    "uint sum = 0; int2 step;\n";

// The output streams for the helper functions and the kernel body. #line sets each statement's line number, so the
// number is independent of the stream.
typedef struct {
    gold_random *random;
    FILE *helpers, *body;
} source_writer;

static size_t generate_index(const source_writer *out, size_t count)
{
    return gold_generate_in_range(out->random, 0, count - 1);
}

static const char *get_address_space(const model_statement *statement)
{
    return statement->array == MODEL_BUFFER ? "global" : "local";
}

// The generated code uses the variables `start`, `step` and `sum`.
static void write_access(const source_writer *out, FILE *file, const model_statement *statement,
                         const shape *access_shape)
{
    static const char *const addresses[] = {"(start + step.x)", "&start[step.x]", "add_offset(start, step.x)",
                                            "(step.y ? start + step.x : 0)"};
    char pointer[128], lvalue[160];
    snprintf(pointer, sizeof pointer, "(%s %s *)%s", get_address_space(statement), access_shape->pointee,
             addresses[generate_index(out, COUNT_OF(addresses))]);
    snprintf(lvalue, sizeof lvalue, generate_index(out, 2) ? "(*%s)%s" : "(%s)[0]%s", pointer, access_shape->selector);

    fprintf(file, "\n#line %zu\n%s x; FILL(x, step.y); ", statement->line, access_shape->type);
    if (statement->operation == MODEL_ATOMIC)
        fprintf(file, "atomic_xor(%s, x);", pointer);
    else if (statement->operation == MODEL_UPDATE)
        fprintf(file, "%s ^= x;", lvalue);
    else if (statement->operation == MODEL_STORE && access_shape->lanes)
        fprintf(file, "vstore%d(x, 0, %s);", access_shape->lanes, pointer);
    else if (statement->operation == MODEL_STORE)
        fprintf(file, "%s = x;", lvalue);
    else if (access_shape->lanes)
        fprintf(file, "x = vload%d(0, %s);", access_shape->lanes, pointer);
    else
        fprintf(file, "x = %s;", lvalue);
    if (statement->operation == MODEL_LOAD)
        fprintf(file, " HASH(sum, x, %d);", __builtin_popcount(access_shape->byte_mask));
}

static void write_statement(const source_writer *out, size_t index, const model_statement *statement,
                            const shape *access_shape)
{
    fprintf(out->body, "step = steps[(get_group_id(0) * %d + %zu) * %d + get_local_id(0)];\n", MODEL_STATEMENTS, index,
            MODEL_ITEMS);
    fprintf(out->body, "if (step.y) { %1$s uchar *start = (%1$s uchar *)%2$s;", get_address_space(statement),
            model_arrays[statement->array].name);
    if (generate_index(out, 3)) {
        write_access(out, out->body, statement, access_shape);
    } else {
        fprintf(out->helpers, "uint helper_%zu(%s uchar *start, int2 step, uint sum) {", index,
                get_address_space(statement));
        write_access(out, out->helpers, statement, access_shape);
        fputs(" return sum; }\n", out->helpers);
        fprintf(out->body, " sum = helper_%zu(start, step, sum);", index);
    }
    fputs(" }\n", out->body);
}

// Increments the epoch of each array that the generated barrier orders.
static void write_barrier(const source_writer *out, size_t epochs[MODEL_ARRAYS])
{
    static const char *const flags[] = {"CLK_LOCAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
                                        "CLK_GLOBAL_MEM_FENCE"};
    const char *const fence_flags = flags[generate_index(out, COUNT_OF(flags))];
    fprintf(out->body, "%s(%s);\n", generate_index(out, 2) ? "barrier" : "execute_barrier", fence_flags);
    for (size_t array = 0; array < MODEL_ARRAYS; array++)
        epochs[array] += strstr(fence_flags, array == MODEL_BUFFER ? "GLOBAL" : "LOCAL") != nullptr;
}

static void generate_statements(const source_writer *out, model_kernel *kernel)
{
    static const model_operation operations[] = {MODEL_STORE, MODEL_STORE,  MODEL_STORE, MODEL_LOAD,
                                                 MODEL_LOAD,  MODEL_UPDATE, MODEL_ATOMIC};
    size_t epochs[MODEL_ARRAYS] = {};
    for (size_t index = 0; index < MODEL_STATEMENTS; index++) {
        if (index == MODEL_ARRAYS || generate_index(out, 6) == 0)
            write_barrier(out, epochs);
        // The first statements initialize part of each array, so that later loads can be valid.
        const bool initializes = index < MODEL_ARRAYS;
        const shape *access_shape = &shapes[generate_index(out, COUNT_OF(shapes))];
        model_operation operation = initializes ? MODEL_STORE : operations[generate_index(out, COUNT_OF(operations))];
        if (operation == MODEL_ATOMIC)
            access_shape = shapes;
        if (operation == MODEL_UPDATE && access_shape->lanes)
            operation = MODEL_LOAD;
        // Two of five statements access the buffer.
        const size_t array = initializes ? index : size_min(generate_index(out, MODEL_ARRAYS + 1), MODEL_BUFFER);
        kernel->statements[index] = (model_statement){
            operation, array, access_shape->byte_mask, access_shape->alignment, epochs[array], 100 * (index + 1)};
        write_statement(out, index, &kernel->statements[index], access_shape);
    }
}

char *model_generate_kernel(gold_random *random, model_kernel *kernel)
{
    char *source = nullptr, *body = nullptr;
    size_t source_bytes = 0, body_bytes = 0;
    const source_writer out = {random, open_memstream(&source, &source_bytes), open_memstream(&body, &body_bytes)};
    assert_true(out.helpers && out.body);
    fputs(prelude, out.helpers);
    generate_statements(&out, kernel);
    assert_int_equal(fclose(out.body), 0);
    fprintf(out.helpers, "%s%ssums[get_global_id(0)] = sum;\n}\n", kernel_header, body);
    assert_int_equal(fclose(out.helpers), 0);
    free(body);
    return source;
}
