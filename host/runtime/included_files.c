#include "runtime/included_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/tokens.h"

enum { MAX_FILE_COUNT = 256 };

static const char whitespace[] = " \t\r\n";

typedef struct {
    const char *options;
    uint64_t hash;
    size_t file_count;
    struct {
        dev_t device;
        ino_t inode;
    } files[MAX_FILE_COUNT];
} include_scan;

// A substring of a source text, without a null terminator.
typedef struct {
    const char *start;
    size_t length;
} text_range;

static bool scan_text(include_scan *scan, const char *text, text_range directory);

// Updates the FNV-1a hash with `text`, including its null terminator.
static void hash_string(include_scan *scan, const char *text)
{
    do
        scan->hash = (scan->hash ^ (unsigned char)*text) * 0x100000001B3;
    while (*text++);
}

// NOLINTBEGIN(misc-no-recursion): MAX_FILE_COUNT bounds the depth
static bool scan_file(include_scan *scan, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return true;
    hash_string(scan, path);
    for (size_t i = 0; i < scan->file_count; i++)
        if (scan->files[i].device == status.st_dev && scan->files[i].inode == status.st_ino)
            return true;
    if (!S_ISREG(status.st_mode) || scan->file_count == MAX_FILE_COUNT)
        return false;
    scan->files[scan->file_count].device = status.st_dev;
    scan->files[scan->file_count++].inode = status.st_ino;

    const size_t bytes = (size_t)status.st_size;
    char *const text = calloc(bytes + 1, 1);
    FILE *const file = fopen(path, "re");
    bool is_complete = text && file && fread(text, 1, bytes, file) == bytes && strlen(text) == bytes;
    if (file)
        fclose(file);
    if (is_complete) {
        hash_string(scan, text);
        is_complete = scan_text(scan, text, (text_range){path, (size_t)(strrchr(path, '/') - path)});
    }
    free(text);
    return is_complete;
}

static bool scan_candidate(include_scan *scan, text_range directory, text_range name)
{
    char *path = nullptr;
    const size_t directory_length = *name.start == '/' ? 0 : directory.length;
    if (asprintf(&path, "%.*s/%.*s", (int)directory_length, directory.start, (int)name.length, name.start) < 0)
        return false;
    const bool is_complete = scan_file(scan, path);
    free(path);
    return is_complete;
}

static bool scan_candidates(include_scan *scan, text_range including_directory, text_range name)
{
    if (!scan_candidate(scan, including_directory, name) || !scan_candidate(scan, (text_range){".", 1}, name))
        return false;
    for (const char *option = scan->options; (option = strstr(option, "-I"));) {
        option += 2 + strspn(option + 2, whitespace);
        const text_range directory = {option, strcspn(option, whitespace)};
        // Quoting and escaping rules differ between drivers, so a quoted path cannot be resolved here.
        if (strcspn(option, "\"'\\") < directory.length || !scan_candidate(scan, directory, name))
            return false;
    }
    return true;
}

// Directives in skipped #if branches are scanned too, which causes at most an unnecessary rebuild.
static bool scan_text(include_scan *scan, const char *text, text_range directory)
{
    for (slm_token token = {.text = text}; slm_token_find_include(&token);) {
        if (*token.text != '"' && *token.text != '<')
            return false;
        const text_range name = {token.text + 1, strcspn(token.text + 1, *token.text == '"' ? "\"\n" : ">\n")};
        if (!scan_candidates(scan, directory, name))
            return false;
    }
    return true;
}
// NOLINTEND(misc-no-recursion)

bool slm_hash_included_files(const char *source, const char *options, uint64_t *hash)
{
    // Clang's other options that name files or directories, such as -include and -isystem, all start with -i.
    if (strncmp(options, "-i", 2) == 0 || strstr(options, " -i"))
        return false;
    include_scan scan = {.options = options, .hash = 0xCBF29CE484222325};
    const bool is_complete = scan_text(&scan, source, (text_range){".", 1});
    *hash = scan.hash;
    return is_complete;
}
