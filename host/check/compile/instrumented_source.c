// Runs slm-rewrite, parses its records, and caches the results. tools/rewrite/main.c documents the record format.
#include "check/compile/instrumented_source.h"

#include <argz.h>
#include <string.h>

#include "base/text.h"
#include "check/compile/disk_cache.h"
#include "check/report/suppressions.h"
#include "runtime/context.h"

static void free_rewritten_program(slm_rewritten_program *rewritten)
{
    slm_preprocessed_free(&rewritten->preprocessed);
    free(rewritten->sites);
    free(rewritten->names);
    free(rewritten->unmatched_comments);
    free(rewritten->kernels);
    free(rewritten->records);
    free(rewritten->key);
    free(rewritten);
}

void slm_rewritten_program_release(slm_rewritten_program *rewritten)
{
    if (rewritten && --rewritten->reference_count == 0)
        free_rewritten_program(rewritten);
}

// If the record at *cursor starts with `keyword`, advances *cursor past the keyword and returns true.
static bool consume_keyword(char **cursor, const char *keyword)
{
    const bool found = strncmp(*cursor, keyword, strlen(keyword)) == 0 && (*cursor)[strlen(keyword)] == ' ';
    *cursor += found ? strlen(keyword) + 1 : 0;
    return found;
}

static uint32_t parse_number(char **cursor)
{
    const unsigned long number = strtoul(*cursor, cursor, 10);
    *cursor += **cursor == ' ';
    return (uint32_t)number;
}

static void parse_record(slm_rewritten_program *rewritten, char *cursor)
{
    if (consume_keyword(&cursor, "site")) {
        slm__site *const site = &rewritten->sites[parse_number(&cursor) % SLM__MAX_SITES];
        site->family = parse_number(&cursor);
        site->line = parse_number(&cursor);
        const size_t length = strlen(cursor), capacity = sizeof site->file - 1;
        snprintf(site->file, sizeof site->file, "%s", cursor + (length > capacity ? length - capacity : 0));
    } else if (consume_keyword(&cursor, "kernel")) {
        slm_rewritten_kernel *const kernel = &rewritten->kernels[rewritten->kernel_count++];
        kernel->storage_bytes = parse_number(&cursor);
        kernel->needs_driver = parse_number(&cursor);
        kernel->has_barriers = parse_number(&cursor);
        kernel->has_subgroup_barriers = parse_number(&cursor);
        kernel->unchecked = parse_number(&cursor);
        kernel->name = cursor;
    } else if (consume_keyword(&cursor, "written") && rewritten->kernel_count > 0) {
        rewritten->kernels[rewritten->kernel_count - 1].written_parameters = cursor;
    } else if (consume_keyword(&cursor, "variables")) {
        rewritten->global_variable_bytes = strtoul(cursor, nullptr, 10);
    } else if (consume_keyword(&cursor, "name")) {
        rewritten->names[rewritten->name_count++] = cursor;
    } else if (consume_keyword(&cursor, "unmatched")) {
        rewritten->unmatched_comments[rewritten->unmatched_comment_count++] = cursor;
    } else if (consume_keyword(&cursor, "gap")) {
        rewritten->gap_bytes = parse_number(&cursor);
    } else if (consume_keyword(&cursor, "silent")) {
        rewritten->first_suppressed_site = parse_number(&cursor);
    } else if (consume_keyword(&cursor, "text")) {
        rewritten->text = cursor;
    }
}

static slm_status parse_records(slm_rewritten_program *rewritten, size_t bytes)
{
    if (strcmp(rewritten->records, "slm " SLM_VERSION) != 0)
        return slm_fail(SLM_ERR_BUILD, "the version of slm-rewrite does not match libslm %s", SLM_VERSION);
    const size_t count = argz_count(rewritten->records, bytes);
    rewritten->sites = calloc(SLM__MAX_SITES, sizeof *rewritten->sites);
    rewritten->names = calloc(count, sizeof *rewritten->names);
    rewritten->kernels = calloc(count, sizeof *rewritten->kernels);
    rewritten->unmatched_comments = calloc(count, sizeof *rewritten->unmatched_comments);
    if (!rewritten->sites || !rewritten->names || !rewritten->unmatched_comments || !rewritten->kernels)
        return slm_fail_out_of_memory("a rewritten program");
    for (char *record = nullptr; (record = argz_next(rewritten->records, bytes, record));)
        parse_record(rewritten, record);
    return rewritten->text ? SLM_OK
                           : slm_fail(SLM_ERR_BUILD, "the output of slm-rewrite is truncated: it has no 'text' record");
}

static slm_status run_rewriter(slm_context *context, const slm_kernel_params *params, const char *suppressed_lines,
                               slm_rewritten_program *rewritten)
{
    slm_command rewriter = {};
    size_t bytes = 0;
    slm_status status = slm_command_init_rewriter(&rewriter);
    if (status == SLM_OK)
        status = slm_preprocess_source(context, params, suppressed_lines, &rewriter, &rewritten->preprocessed);
    if (status == SLM_OK)
        status = slm_run_cached_command(context->cache_directory, &rewriter, rewritten->preprocessed.text,
                                        &rewritten->records, &bytes);
    slm_command_free(&rewriter);
    free(rewritten->preprocessed.text);
    rewritten->preprocessed.text = nullptr;
    return status == SLM_OK ? parse_records(rewritten, bytes) : status;
}

static slm_rewritten_program *find_cached_rewrite(slm_rewrite_cache *cache, const char *key)
{
    slm_rewritten_program *found = nullptr;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < SLM_CACHED_REWRITES && !found; i++)
        if (cache->entries[i] && strcmp(cache->entries[i]->key, key) == 0)
            (found = cache->entries[i])->reference_count++;
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static void cache_rewrite(slm_rewrite_cache *cache, slm_rewritten_program *rewritten)
{
    rewritten->reference_count++;
    pthread_mutex_lock(&cache->lock);
    slm_rewritten_program **const oldest = &cache->entries[cache->insertion_count++ % SLM_CACHED_REWRITES];
    slm_rewritten_program_release(*oldest);
    *oldest = rewritten;
    pthread_mutex_unlock(&cache->lock);
}

static slm_status find_or_rewrite_program(slm_context *context, const slm_kernel_params *params,
                                          const char *suppressed_lines, slm_rewritten_program **out)
{
    char *key = nullptr;
    SLM_TRY(slm_source_prepare(
        context, params, &(slm_source_wrapper){"", suppressed_lines, params->options ? params->options : ""}, &key));
    *out = find_cached_rewrite(&context->rewrite_cache, key);
    slm_rewritten_program *const created = *out ? nullptr : calloc(1, sizeof *created);
    if (!created) {
        free(key);
        return *out ? SLM_OK : slm_fail_out_of_memory("a rewritten program");
    }
    created->key = key;
    created->reference_count = 1;
    const slm_status status = run_rewriter(context, params, suppressed_lines, created);
    if (status == SLM_OK)
        cache_rewrite(&context->rewrite_cache, *out = created);
    else
        free_rewritten_program(created);
    return status;
}

slm_status slm_rewritten_program_get(slm_context *context, const slm_kernel_params *params, slm_rewritten_program **out)
{
    char *suppressed_lines = nullptr;
    SLM_TRY(slm_collect_suppressed_lines(context, params->name, &suppressed_lines));
    const slm_status status = find_or_rewrite_program(context, params, suppressed_lines, out);
    free(suppressed_lines);
    return status;
}

void slm_rewrite_cache_clear(slm_rewrite_cache *cache)
{
    for (size_t i = 0; i < SLM_CACHED_REWRITES; i++)
        slm_rewritten_program_release(cache->entries[i]);
    pthread_mutex_destroy(&cache->lock);
}

const slm_rewritten_kernel *slm_find_rewritten_kernel(const slm_rewritten_program *rewritten, const char *name)
{
    for (size_t i = 0; i < rewritten->kernel_count; i++)
        if (strcmp(rewritten->kernels[i].name, name) == 0)
            return &rewritten->kernels[i];
    return nullptr;
}
