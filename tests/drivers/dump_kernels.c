// dump_kernels TARGET
//
// Writes every program of `slm verify --full`, and the plan kernels for TARGET, to the current directory, for offline
// compilers. The first line of each file lists the extensions that the program requires.
#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/conversion.h"
#include "plan/indexed/indexed.h"
#include "plan/pattern/pattern_config.h"
#include "plan/plan.h"
#include "support/scalar.h"
#include "verify/batch.h"
#include "verify/copy_cases.h"
#include "verify/gold/core_shapes.h"
#include "verify/move_cases.h"

static FILE *create_source_file(const char *title, const char *extensions)
{
    char name[128];
    snprintf(name, sizeof name, "%s.cl", title);
    for (size_t i = 0; i < strlen(title); i++)
        name[i] = isalnum(name[i]) ? name[i] : '-';
    FILE *file = fopen(name, "w");
    if (!file)
        err(EXIT_FAILURE, "cannot create %s", name);
    fprintf(file, "//%s\n", extensions);
    return file;
}

static void exit_on_error(slm_status status)
{
    if (status != SLM_OK)
        errx(EXIT_FAILURE, "%s", slm_last_error());
}

static slm_traits gpu;

// Writes the -D options as #define lines. Their values form the file name, so identical programs share one file.
static void dump_kernel_config(const char *kind, const char *extensions, slm_kernel_config *config)
{
    char *options = nullptr, *source = nullptr, title[96];
    exit_on_error(slm_kernel_config_format(config, &options, &source));
    snprintf(title, sizeof title, "plan/%s", kind);
    for (size_t i = 0; i < config->define_count; i++)
        snprintf(title + strlen(title), sizeof title - strlen(title), "/%" PRIu64, config->defines[i].value);
    FILE *file = create_source_file(title, extensions);
    for (char *option = strtok(options, " "); option; option = strtok(nullptr, " ")) {
        if (strncmp(option, "-D", 2) != 0)
            continue;
        *strchr(option, '=') = ' ';
        fprintf(file, "#define %s\n", option + strlen("-D"));
    }
    fputs(source, file);
    fclose(file);
    free(options);
    free(source);
    slm_kernel_config_release(config);
}

static void dump_problem(const slm_problem *problem)
{
    const slm_method *const method = slm_method_choose(&gpu, problem, SLM_STRATEGY_AUTO, nullptr);
    slm_method_config method_config;
    exit_on_error(slm_method_configure_kernel(method, &gpu, problem, SLM_STRATEGY_AUTO, 0, &method_config));
    dump_kernel_config(method->name, slm_conversion_needs_double(&problem->convert) ? "cl_khr_fp64" : "",
                       &method_config.kernel_config);
}

static void dump_strided_plans(void)
{
    slm_problem problem;
    for (size_t i = 0; i < 2UL * CORE_SHAPE_COUNT; i++) {
        const named_shape shape = core_shapes[i / 2];
        const slm_reshuffle_params params = {i % 2, scalar_find_type(shape.type)->bytes, shape.lanes, shape.stride,
                                             .skip_lanes = shape.stride % 2 ? 0x12 : 0};
        exit_on_error(slm_problem_init_reshuffle(&params, &problem));
        dump_problem(&problem);
    }
    // The last transpose has too much padding for the tiles method.
    static const slm_transpose_params transposes[] = {{1, 1, 37, 21},     {4, 1, 3, 100003},  {2, 1, 5000, 64},
                                                      {3, 1, 1080, 1920}, {4, 1, 8192, 8192}, {1, 1, 8192, 8192},
                                                      {1, 1, 99999, 3},   {200, 1, 99, 99},   {4, 1, 2, 9999, 0, 64}};
    for (size_t i = 0; i < COUNT_OF(transposes); i++) {
        exit_on_error(slm_problem_init_transpose(&transposes[i], &problem));
        dump_problem(&problem);
    }
    for (const verify_copy_row *row = verify_copy_rows; row->name; row++) {
        const gold_views views = verify_get_copy_views(row);
        const slm_copy_params params = verify_make_copy_params(&views);
        exit_on_error(slm_problem_init_copy(&params, &problem));
        if (has_conversion(&problem))
            dump_problem(&problem);
    }
    const slm_reshuffle_params masked_shorts = {SLM_GATHER, 2, 24, 7, .skip_lanes = 0x12};
    exit_on_error(slm_problem_init_reshuffle(&masked_shorts, &problem));
    dump_problem(&problem);
}

static void dump_pattern_and_indexed_plans(void)
{
    static const size_t bgr[] = {2, 1, 0}, sparse_offsets[] = {9, 1, 0}, long_offsets[2000] = {9, 1};
    static const slm_pattern_params patterns[] = {
        {1, 3, .src = {bgr, 4, 0, false}, .dst = {.delta = 3}, .strategy = SLM_STRATEGY_TILES},
        {8, 3, .src = {sparse_offsets, 4, 0, false}, .dst = {nullptr, 3, 1, true}, .strategy = SLM_STRATEGY_TILES,
         .literal = true},
        {12, COUNT_OF(long_offsets), .src = {long_offsets, 4, 0, false}, .strategy = SLM_STRATEGY_TILES},
        {8, COUNT_OF(long_offsets), .dst = {long_offsets, 4, 0, false}, .strategy = SLM_STRATEGY_TILES, .literal = true,
         .atomic_writes = true}};
    slm_kernel_config config;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        exit_on_error(slm_pattern_configure_kernel(&gpu, &patterns[i], false, 0, &config));
        dump_kernel_config(config.name, "", &config);
    }
    const slm_indexed_params indexed[] = {
        {SLM_GATHER, 4, 4, true, SLM_STRATEGY_TILES},
        {SLM_GATHER, 1200, 4, false, SLM_STRATEGY_TILES},
        {SLM_SCATTER, 4, 4, true, SLM_STRATEGY_TILES},
        {SLM_SCATTER, 4, 8, true, SLM_STRATEGY_TILES, SLM_SCATTER_ADD, SLM_FLOAT, true, true},
        {SLM_SCATTER, 200, 4, false, SLM_STRATEGY_TILES, SLM_SCATTER_ADD, SLM_BFLOAT16},
        {SLM_SCATTER, 6, 4, false, SLM_STRATEGY_TILES, SLM_SCATTER_MAX, SLM_HALF},
    };
    for (size_t i = 0; i < COUNT_OF(indexed); i++) {
        slm_indexed_configure_kernel(&gpu, &indexed[i], 0, &config, (const char *[SLM_INDEXED_KERNEL_COUNT]){});
        dump_kernel_config(config.name, "", &config);
        slm_indexed_configure_view(&gpu, &indexed[i], 0, &config, (const char *[SLM_INDEXED_KERNEL_COUNT]){});
        dump_kernel_config(config.name, "", &config);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    slm_device_info device = {.type = CL_DEVICE_TYPE_GPU,
                              .compute_units = 100,
                              .max_group_size = 256,
                              .max_group_shape = {256},
                              .slm_bytes = KIB(48),
                              .dedicated_slm = true};
    snprintf(device.target, sizeof device.target, "%s", argv[1]);
    gpu = slm_get_device_traits(&device);
    exit_on_error(slm_target_find(&(slm_target_params){argv[1]}, &gpu.target));
    verify_list list;
    exit_on_error(verify_list_cases(true, nullptr, &list));
    for (size_t i = 0; i < list.count; i++) {
        if (!list.cases[i].source || (i > 0 && strcmp(list.cases[i].batch, list.cases[i - 1].batch) == 0))
            continue;
        char *source = verify_generate_batch_source(&list, i, false);
        FILE *file = create_source_file(list.cases[i].batch, list.cases[i].extensions);
        const char *const setting = list.cases[i].header_define;
        if (setting)
            fprintf(file, "#define %.*s %s\n", (int)strcspn(setting, "="), setting, strchr(setting, '=') + 1);
        fputs(source, file);
        fclose(file);
        free(source);
    }
    free(list.cases);

    dump_strided_plans();
    dump_pattern_and_indexed_plans();
    return EXIT_SUCCESS;
}
