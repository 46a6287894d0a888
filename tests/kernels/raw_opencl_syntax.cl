// Valid, error-free OpenCL C with constructs that a source rewriter could mistranslate. Each kernel runs on 2
// work-groups of 8 work-items. Each work-item stores up to 64 results, which checked mode must not change.
#define ITEM ((int)get_local_id(0))
#define BEGIN global uint *results = out + 64 * get_global_id(0)
#define RECORD(value) *results++ = (uint)(value)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

typedef local uint shared_uint;
typedef __local uint *shared_pointer;
typedef uint row_of_4[4];
typedef global uint *const results_pointer;

struct node {
    uint value;
    struct {
        ushort low, high;
    } halves;
    union {
        uint word;
        uchar bytes[4];
    };
    uint2 pair;
};

enum { ROWS = 8 };
constant uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19}, answer = 42;
constant struct {
    char name[4];
    uint2 size;
} shapes[2] = {{"ab", (uint2)(1, 2)}, {"c;}", (uint2)(3, 4)}};
constant uint *constant last_prime = &primes[7];

__kernel __attribute__((reqd_work_group_size(8, 1, 1))) __attribute__((vec_type_hint(uint4))) void
declare_variables(results_pointer out)
{
    BEGIN;
    local uint row[ROWS], *item_words = row + ITEM, grid[ROWS][3], (*line)[3] = grid + ITEM, single;
    uint local trailing[sizeof row / sizeof *row];
    shared_uint named[ROWS];
    local row_of_4 rows[ROWS];
    volatile __local uchar aligned[ROWS] __attribute__((aligned(64))), unused[3];
    local struct pair {
        uint first, second;
    } pairs[ROWS];
    local struct {
        uint only;
    } anonymous;
    local enum { OFF, ON } states[ROWS];
    local bool flags[ROWS];
    local uint *local shared_cursor;
    global uint *local shared_out;
    __typeof__(row) same_type;
    constant uint squares[] = {0, 1, 4, 9};
    constant sampler_t unused_sampler = CLK_FILTER_NEAREST;
    shared_pointer first = row, second = named;

    *item_words = trailing[ITEM] = named[ITEM] = same_type[ITEM] = rows[ITEM][3] = (*line)[2] = aligned[ITEM] =
        ITEM + 1;
    const struct pair pair_value = {ITEM, 2};
    pairs[ITEM] = pair_value;
    states[ITEM] = ITEM % 2 ? ON : OFF;
    flags[ITEM] = ITEM;
    if (ITEM == 0) {
        anonymous.only = single = 5;
        shared_cursor = named + 3;
        shared_out = out;
    }
    SYNC;

    const int other = 7 - ITEM;
    RECORD(first[other] + second[other] + trailing[other] + same_type[other] + rows[other][3] + grid[other][2]);
    RECORD(aligned[other] + pairs[other].first + states[other] + flags[other] + anonymous.only + single);
    RECORD(*shared_cursor + (shared_out == out));
    RECORD(sizeof row + sizeof(grid[0]) + sizeof single + sizeof trailing + sizeof rows + sizeof unused + sizeof *line);
    RECORD(sizeof(row[1000]++) + vec_step(row[1000]) + __alignof__(pairs[0]) + (uintptr_t)aligned % 64);
    RECORD(&row[ROWS] - row + (&grid[2][1] - *grid) + ((local uchar *)(&row + 1) - (local uchar *)row));
    RECORD(squares[ITEM % 4] + primes[ITEM] + answer + shapes[ITEM % 2].name[1] + shapes[1].size.y);
    RECORD(last_prime - primes);
    uint copy[sizeof grid / sizeof grid[0]] = {row[1], [3] = row[3]};
    RECORD(copy[0] + copy[3]);
    switch (sizeof row) {
    case sizeof named:
        RECORD(1);
    }
    {
        uint row[2] = {7, 8}, single = row[1];
        RECORD(row[0] + single + sizeof row);
        local uint *named = trailing + 1;
        RECORD(named[0] + sizeof named / sizeof(local uint *));
    }
    for (local uint *row = same_type, *end = same_type + ROWS; row < end; row += 4)
        RECORD(*row);
    struct {
        uint row, out;
    } members = {.row = row[2], .out = 1};
    RECORD(members.row + members.out);
    goto row;
row:
    RECORD(row[0]);
}

kernel void evaluate_expressions(global uint *restrict out)
{
    BEGIN;
    local uint words[8][8];
    local struct node nodes[8];
    local uint8 wide[8];
    local float3 points[8];
    local char small[8];
    local uint *const item_words = words[ITEM], *cursor = item_words, *null = 0;
    int i = 0;

    while (i < 8)
        item_words[i++] = 10 * ITEM + 5;
    i = 0;
    item_words[i++] += 3;
    item_words[i++]--;
    ++item_words[i++];
    (item_words[i++]) <<= 1;
    RECORD(i);
    *cursor++ ^= 5;
    *++cursor |= 64;
    (*cursor)++;
    RECORD(cursor - item_words);
    RECORD(2 [item_words] + ITEM[words][1] + 1 [ITEM[words]]);
    RECORD(*(i++, item_words + 1) + (item_words[0], item_words[2]));
    *(ITEM % 2 ? &item_words[4] : &item_words[5]) = 77;
    RECORD(ITEM % 2 ? item_words[4] : item_words[5]);
    RECORD(item_words[item_words[7] % 8] + *&*&item_words[6] + (&item_words[3])[-1] + *(1 + item_words));
    RECORD(item_words[6] = item_words[7] = 9);
    RECORD((cursor = item_words + 6)[1]);
    RECORD(null && *null ? *null : !null + (ITEM > 100 && item_words[1000]) + (ITEM < 100 || item_words[1000]));
    RECORD(*(local uint *)((uintptr_t)item_words + 4));
    RECORD(({
        local uint *const inner = item_words + 2;
        *inner + inner[1];
    }));
    RECORD((item_words[0] ?: 4) + __builtin_choose_expr(1, item_words[1], item_words[1000]));
    (void)item_words[0];
    item_words[1];
    for (item_words[0] = 0; item_words[0] < 3; item_words[0]++)
        RECORD(item_words[0]);
    do
        item_words[0]--;
    while (item_words[0]);
    switch (item_words[0])
    case 0:
        RECORD(-item_words[1] + ~item_words[2] + !item_words[3] - -item_words[4]);

    small[ITEM] = 120;
    RECORD(small[ITEM] += 10);
    RECORD(small[ITEM] *= 0.5f);

    local struct node *const node = nodes + ITEM;
    *node = (struct node){
        .value = item_words[1], .halves = {1, 2}, .word = 0x04030201, .pair = (uint2)(item_words[2], item_words[3])};
    node->halves.high += node->bytes[2];
    (*node).pair.y++;
    (&node->halves)->low = nodes[ITEM].pair.s1;
    RECORD(node->halves.high + node->halves.low + (0, *node).value + (ITEM ? *node : nodes[0]).word);

    wide[ITEM] = (uint8)(item_words[1], item_words[2], node->pair, (uint4)item_words[3]);
    wide[ITEM].lo.hi = wide[ITEM].s70;
    wide[ITEM].even.yx += (uint2)(1, 2);
    (wide + ITEM)->S5 = 3;
    (wide[ITEM].hi).x--;
    wide[ITEM].s012 = wide[ITEM].s210;
    wide[ITEM][6] = wide[ITEM][ITEM];
    RECORD(wide[ITEM].s0 + 2 * wide[ITEM].s1 + 3 * wide[ITEM].s2 + 4 * wide[ITEM].s4 + wide[ITEM].s5566.z);
    points[ITEM] = (float3)(1, 2, ITEM);
    points[ITEM] *= points[ITEM].zyx;
    RECORD(points[ITEM].x + points[ITEM].hi.x + points[ITEM].xxyy.w);
    RECORD(as_uint(as_float(item_words[1])) + convert_uchar_sat(item_words[2]) + max(item_words[1], item_words[2]) +
           select(item_words[1], item_words[2], item_words[3]));

    i = 0;
    vstore2(vload2(i++, item_words + 2), 2, item_words);
    RECORD(i + item_words[4] + item_words[5]);
    RECORD(atomic_add(&item_words[i++], item_words[2]));
    RECORD(i + item_words[1]);
    uint private_words[4] = {1, 2, 3, 4};
    float integral;
    vstore2(vload2(1, private_words) + vload2(1, primes), 0, private_words);
    RECORD(private_words[0] + 4 * fract(2.5f, &integral));
    RECORD(integral);
    prefetch(out, 4);
}

uint load_word(local const uint *, int);
uint load_word(local const uint words[], int index);
uint get_group_index(void), get_item_index();
static uint load_unused_word(local uint *words);
typedef uint number;

__attribute__((overloadable)) uint load_first_word(local const uint *words)
{
    return *words;
}

__attribute__((overloadable)) uint load_first_word(global const uint *words)
{
    return *words + 1;
}

__attribute__((overloadable)) uint load_first_word(constant uint *words)
{
    return *words + 2;
}

__attribute__((overloadable)) uint load_first_word(uint word)
{
    return word + 3;
}

// Overloads a built-in function for a user-defined type.
__attribute__((overloadable)) uint popcount(struct node node)
{
    return node.value % 2;
}

static inline __attribute__((always_inline)) uint load_corner(local uint grid[][2], const int rows)
{
    return grid[rows - 1][1];
}

__attribute__((noinline)) local uint *select_max_word(local uint *a, local uint *b)
{
    if (*a > *b)
        return a;
    return b;
}

__attribute__((const)) number(double_value)(number x)
{
    return 2 * x;
}

static struct node make_node(local uint *words, global uint *unused)
{
    words++;
    return (struct node){.value = *words};
}

static void find_word(local uint *words, local uint **found)
{
    *found = words + 3;
}

#define APPLY(function, ...) function(__VA_ARGS__)
#define DEFINE_SUM(type)                         \
    static type sum_##type(local type *a, int n) \
    {                                            \
        type sum = 0;                            \
        while (n--)                              \
            sum += *a++;                         \
        return sum;                              \
    }
DEFINE_SUM(uint)
DEFINE_SUM(uchar)

kernel void call_functions(global uint *out);

kernel void call_functions(global uint out[])
{
    BEGIN;
    local uint row[8], grid[8][2];
    row[ITEM] = grid[ITEM][1] = ITEM * 5 % 8;
    SYNC;

    RECORD(load_word(row, ITEM) + get_group_index() + get_item_index(/* nothing */));
    RECORD(load_first_word(row + 1) + load_first_word(results - 1) + load_first_word(primes) + load_first_word(row[2]));
    RECORD(load_corner(grid, 8) + load_corner /* ( */ (grid + 1, 2) +
           APPLY(load_corner, grid, double_value(double_value(1))));
    RECORD(*select_max_word(select_max_word(row + 1, &grid[ITEM][1]), select_max_word(row + 2, row + ITEM)));
    RECORD(make_node(row, 0).value + popcount(make_node(row + 2, out)) + sizeof(get_group_index()));
    RECORD(sum_uint(row, 8) + sum_uchar((local uchar *)row, 32));
    local uint *found;
    find_word(row, &found);
    RECORD(*found);
    RECORD(get_work_dim() + 10 * get_num_groups(0) + 100 * get_group_id(0) + 1000 * get_global_size(0));
    RECORD(get_local_size(0) + get_local_size(1) + get_global_offset(0) + get_global_id(2));
    RECORD(sizeof __func__);
}

uint load_word(local const uint *words, int index)
{
    return words[index];
}

uint get_group_index(void)
{
    return get_group_id(0);
}

uint get_item_index()
{
    return get_local_id(0);
}

// The compiler may fuse each product with its sum, unless the product is constant. The sums nearly cancel, so fusion
// changes their bits.
kernel void accumulate_products(global uint *out)
{
    BEGIN;
    local float2 sums[8];
    global float *const cells = (global float *)results + 8;
    const float factor = 1.1f + 0.37f * get_global_id(0);
    cells[0] = cells[1] = -1.21f - ITEM;
    cells[2] = -0.11f;
    sums[ITEM] = 1.21f + ITEM;
    SYNC;
    cells[0] += factor * factor;
    cells[1] += (sums[ITEM].x * factor);
    cells[2] += 1.1f * 0.1f;
    sums[ITEM] -= (float2)(factor, 1.1f) * factor;
    RECORD(as_uint(sums[ITEM].x));
    RECORD(as_uint(sums[ITEM].y));
}

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable

#pragma pack(push, 1)
struct packed_record {
    uchar tag;
    uint value;
};
#pragma pack(pop)

#define UNROLLED _Pragma("unroll")
#define QUOTED(text) #text

kernel void parse_tokens(global uint *out)
{
    BEGIN;
    local uint row[8]; /* local uint row[1]; barrier(0); */
    local real reals[8];
    local struct packed_record packed_records[8];
    // row[1000] = 1; } kernel void parse_tokens(
    row[ITEM] = '[' + '"' + '\'' + "row[1000]; /* \" ) é"[ITEM] + sizeof QUOTED(row[ITEM] = "x");
    reals[ITEM] = (real)1 / 3;
    packed_records[ITEM].value = ITEM;
    // clang-format off
    ro\
w<:ITEM:> +=
#if 0
        row[1000] '
#else
        0x1e +row
        [
        ITEM
        ];
#endif
    // clang-format on
    SYNC;

    uint sum = 0;
#pragma unroll 2
    for (int i = 0; i < 8; i++)
        sum += row[i] + packed_records[i].value;
    UNROLLED for (int i = 0; i < 2; i++)
    {
        SYNC;
        sum += row[i];
    }
#pragma unroll ROWS
    for (int i = 0; i < ROWS; i++)
        sum += row[i];
    __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < 4; i++)
        sum += row[i];
    SYNC;
    atom_inc(&row[ITEM]);
    RECORD(sum + row[ITEM]);
    RECORD(sizeof reals + sizeof packed_records + 3000 * reals[7 - ITEM]);
    RECORD(__LINE__);
    RECORD(sizeof __FILE__);
    RECORD(__OPENCL_VERSION__);
    RECORD(__OPENCL_C_VERSION__);
    RECORD(CL_VERSION_1_2 + sizeof(size_t) + CHAR_BIT + FLT_DIG + M_PI_F + CLK_GLOBAL_MEM_FENCE + isinf(INFINITY));
#ifdef __ENDIAN_LITTLE__
    RECORD(1);
#endif
#ifdef __IMAGE_SUPPORT__
    RECORD(2);
#endif
#ifdef cl_khr_fp16
    RECORD(3);
#endif
#ifdef cl_khr_int64_base_atomics
    RECORD(4);
#endif
#if defined cl_khr_subgroups || defined cl_intel_subgroups
    RECORD(5);
#endif
#if defined cl_amd_media_ops || defined cl_khr_gl_msaa_sharing || defined __NV_CL_C_VERSION
    RECORD(6);
#endif
#ifdef FP_FAST_FMAF
    RECORD(7);
#endif
#ifdef __FAST_RELAXED_MATH__
    RECORD(8);
#endif
#ifdef __opencl_c_generic_address_space
    RECORD(9);
#endif
}
