#include "layer/program_sources.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "layer/ipc_client.h"
#include "layer/records.h"
#include "runtime/included_files.h"

typedef struct known_binary {
    uint64_t hash;
    size_t bytes;
    const program_source *source;
    const struct known_binary *next;
} known_binary;

static const program_source *sources;
static const known_binary *binaries;

// Returns a matching entry, or inserts `created`, whose `file` and `include_hash` are set. Equal texts share storage.
static const program_source *find_or_add_source(program_source *created, const char *text, const char *options,
                                                bool *is_new_text)
{
    for (const program_source *entry = sources; entry; entry = entry->next) {
        if (strcmp(entry->file, created->file) != 0 || strcmp(entry->text, text) != 0)
            continue;
        if (strcmp(entry->options, options) == 0 && entry->include_hash == created->include_hash)
            return entry;
        created->text = entry->text;
    }
    created->options = strdup(options);
    *is_new_text = created->options && !created->text;
    if (*is_new_text)
        created->text = strdup(text);
    if (!created->options || !created->text) {
        free(created->options);
        return nullptr;
    }
    created->next = sources;
    return sources = created;
}

static uint64_t hash_includes(const char *text, const char *options)
{
    uint64_t hash = 0;
    return slm_hash_included_files(text, options, &hash) ? hash : 0;
}

const program_source *get_source_if_current(const program_source *compiled)
{
    return compiled && hash_includes(compiled->text, compiled->options) == compiled->include_hash ? compiled : nullptr;
}

const program_source *intern_program_source(const char *text, const char *options)
{
    program_source *const created = calloc(1, sizeof *created);
    if (!created)
        return nullptr;
    const uint64_t hash = hash_bytes(text, strlen(text));
    snprintf(created->file, sizeof created->file, "program-%08" PRIx32 ".cl", (uint32_t)(hash ^ hash >> 32));
    created->include_hash = hash_includes(text, options ? options : "");
    bool is_new_text = false;
    records_lock();
    const program_source *const found = find_or_add_source(created, text, options ? options : "", &is_new_text);
    records_unlock();
    if (found != created) {
        free(created);
    } else if (is_new_text) {
        const finding_header header = make_finding_header(created->file, "");
        send_text_finding(&header, FINDING_SOURCE, text);
    }
    return found;
}

const program_source *intern_source_stream(slm_string_stream *stream, const char *options)
{
    char *text = nullptr;
    const program_source *const source =
        slm_string_stream_close(stream, SLM_OK, &text) == SLM_OK ? intern_program_source(text, options) : nullptr;
    free(text);
    return source;
}

const program_source *find_binary_source(const unsigned char *binary, size_t bytes)
{
    const uint64_t hash = hash_bytes(binary, bytes);
    records_lock();
    const known_binary *entry = binaries;
    records_unlock();
    while (entry && (entry->hash != hash || entry->bytes != bytes))
        entry = entry->next;
    return entry ? entry->source : nullptr;
}

void register_binary(const program_source *source, const unsigned char *binary, size_t bytes)
{
    known_binary *const record = find_binary_source(binary, bytes) == source ? nullptr : malloc(sizeof *record);
    if (!record)
        return;
    *record = (known_binary){hash_bytes(binary, bytes), bytes, source, nullptr};
    records_lock();
    record->next = binaries;
    binaries = record;
    records_unlock();
}
