// Tests checked mode against a byte-exact model, on generated kernels. SLM_TEST_SEED sets the seed; SLM_TEST_KERNELS
// and SLM_TEST_LAUNCHES set the number of kernels and of launches for each kernel.
#include "access_model.h"
#include "runtime/context.h"
#include "support.h"

static slm_status launch_kernel(slm_kernel *kernel, const model_launch *generated, slm_report *report,
                                model_checksums sums)
{
    static const uint8_t zeros[MODEL_MAX_BYTES];
    const slm_arg args[] = {slm_arg_buffer(create_buffer(nullptr, sizeof(model_checksums))),
                            slm_arg_buffer(create_buffer(generated->steps, sizeof generated->steps)),
                            slm_arg_local(model_arrays[MODEL_ARGUMENT].bytes),
                            slm_arg_buffer(create_buffer(zeros, sizeof zeros))};
    const slm_status status = slm_kernel_launch(
        kernel, &(slm_launch_params){{MODEL_GROUPS}, {MODEL_ITEMS}, args, COUNT_OF(args), .report = report});
    read_buffer(args[0].buffer, sums, sizeof(model_checksums));
    RELEASE_BUFFERS(args[0].buffer, args[1].buffer, args[3].buffer);
    return status;
}

// Returns the model's access for `side`. Its statement is MODEL_STATEMENTS if no statement is on the reported line.
static model_access find_model_access(const model_kernel *kernel, size_t group, const slm_fault_side *side)
{
    model_access access = {group, 0, side->item[0]};
    while (access.statement < MODEL_STATEMENTS && kernel->statements[access.statement].line != side->line)
        access.statement++;
    return access;
}

// Returns whether the model confirms the kind, variable and offset of `fault`.
static bool is_confirmed_by_model(const model_launch *generated, const slm_fault *fault, size_t other_group)
{
    const model_kernel *const kernel = generated->kernel;
    const model_access access = find_model_access(kernel, fault->group[0], &fault->side),
                       other = find_model_access(kernel, other_group, &fault->other);
    if (access.statement == MODEL_STATEMENTS)
        return false;
    const model_array *const array = &model_arrays[kernel->statements[access.statement].array];
    // The `tags` array at the start of a record has separate bounds, and the reported offset is relative to `tags`.
    const bool in_member = strstr(fault->variable, "tags") && fault->region_bytes == 2 * sizeof(cl_ushort);
    const int64_t offset =
        fault->offset + (in_member ? generated->steps[access.group][access.statement][access.item].offset : 0);
    if (fault->in_buffer != (array == &model_arrays[MODEL_BUFFER]) ||
        !(in_member || (strcmp(fault->variable, array->name) == 0 && fault->region_bytes == array->bytes)))
        return false;
    if (fault->kind == SLM_FAULT_RACE || fault->kind == SLM_FAULT_SAME_VALUE)
        return other.statement < MODEL_STATEMENTS && model_has_conflict(generated, access, other, offset);
    // A read that races with a write is reported as uninitialized if it executes before the write.
    if (fault->kind == SLM_FAULT_UNWRITTEN)
        return model_is_uninitialized_read(generated, access, offset);
    return model_classify_access(generated, access) == (int)fault->kind;
}

static size_t unconfirmed_count;

static void confirm_diagnostic(void *generated, const slm_fault *fault, const slm_fault_details *details, bool)
{
    unconfirmed_count += !is_confirmed_by_model(generated, fault, details->other_group[0]);
}

static bool is_consistent_with_model(const model_launch *generated, slm_status status, const slm_report *report,
                                     model_checksums sums)
{
    const bool passes = generated->expected_result == MODEL_CLEAN || generated->expected_result == SLM_FAULT_SAME_VALUE;
    if (status != (passes ? SLM_OK : SLM_ERR_FAULT) || !has_full_coverage(report) || unconfirmed_count > 0 ||
        generated->expected_result != (report->count ? (int)report->faults[0].kind : MODEL_CLEAN))
        return false;
    model_checksums expected;
    if (passes)
        model_compute_checksums(generated, expected);
    return !passes || !memcmp(sums, expected, sizeof expected);
}

static void print_mismatch(const model_launch *generated, slm_status status, const slm_report *report)
{
    const model_access injected = generated->injected;
    if (generated->expected_result == MODEL_CLEAN)
        print_error("The model expects no error.\n");
    else
        print_error("The model expects %s at line %zu: group %zu, work-item %zu, offset %d.\n",
                    fault_kind_names[generated->expected_result],
                    generated->kernel->statements[injected.statement].line, injected.group, injected.item,
                    generated->steps[injected.group][injected.statement][injected.item].offset);
    print_error("Checked mode returned status %d; unchecked: '%s'.\n", status, report->coverage.text);
    for (size_t i = 0; i < report->count; i++)
        print_error("'%s': %s\n", report->faults[i].variable, report->faults[i].text);
}

TEST(test_diagnostics_match_model)
{
    static const int faults[] = {SLM_FAULT_OUTSIDE, SLM_FAULT_MISALIGNED, SLM_FAULT_RACE,      SLM_FAULT_UNWRITTEN,
                                 SLM_FAULT_RACE,    SLM_FAULT_RACE,       SLM_FAULT_SAME_VALUE};
    size_t clean = 0, global_count = 0, faulty[SLM_FAULT_SAME_VALUE + 1] = {};
    // Kernel compilation for batches is slow on PoCL.
    if (has_unchecked_barriers())
        skip_unless_thorough();
    for (size_t k = 0; k < get_env_size("SLM_TEST_KERNELS", context->traits.supports_fibers && is_thorough() ? 3 : 1);
         k++) {
        model_kernel kernel;
        char *const source = model_generate_kernel(test_random, &kernel);
        slm_kernel *built =
            CREATE_KERNEL(&(slm_kernel_params){source, "run_statements", "generated.cl", .checked = true});
        for (size_t i = 0; i < get_env_size("SLM_TEST_LAUNCHES", is_thorough() ? 280 : 28); i++) {
            model_launch generated;
            model_generate_launch(test_random, &kernel, i % 2 ? faults[i / 2 % COUNT_OF(faults)] : MODEL_CLEAN,
                                  &generated);
            ++*(generated.expected_result == MODEL_CLEAN ? &clean : &faulty[generated.expected_result]);
            slm_report report = {};
            model_checksums sums;
            context->listener = (slm_check_listener){.receive_diagnostic = confirm_diagnostic, .data = &generated};
            const slm_status status = launch_kernel(built, &generated, &report, sums);
            context->listener = (slm_check_listener){};
            global_count += generated.expected_result != MODEL_CLEAN &&
                            kernel.statements[generated.injected.statement].array == MODEL_BUFFER;
            if (!is_consistent_with_model(&generated, status, &report, sums)) {
                fputs(source, stderr);
                print_mismatch(&generated, status, &report);
                fail_msg("kernel %zu, launch %zu", k, i);
            }
        }
        slm_kernel_destroy(built);
        free(source);
    }
    print_message("%zu clean", clean);
    for (size_t kind = 0; kind < COUNT_OF(faulty); kind++)
        if (faulty[kind])
            print_message(", %zu %s", faulty[kind], fault_kind_names[kind]);
    print_message("; %zu in global memory\n", global_count);
    assert_true(global_count > 0);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_true(faulty[faults[i]] > 0);
}

int main(void)
{
    const struct CMUnitTest variants[] = {
        IN_BATCHES(test_diagnostics_match_model),
    };
    REGISTER_TESTS(variants);
    return run_registered_tests(open_context, close_context);
}
