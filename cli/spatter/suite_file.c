// Jansson allocates 40 bytes for each number of an array, so large index arrays are converted to strings before
// parsing.
#include "cli/spatter/suite_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "support/input_file.h"
#include "support/json_file.h"

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static char *skip_spaces(char *cursor, const char *end)
{
    while (cursor < end && is_space(*cursor))
        cursor++;
    return cursor;
}

// Returns the `]` of the array that starts at `cursor`, or NULL unless every element is a valid index.
static char *find_index_array_end(char *cursor, const char *end)
{
    enum { MOST_DIGITS = 15 };
    do {
        const char *const number = cursor = skip_spaces(cursor + 1, end);
        while (cursor < end && *cursor >= '0' && *cursor <= '9')
            cursor++;
        if (cursor == number || cursor - number > MOST_DIGITS || (*number == '0' && cursor - number > 1))
            return nullptr;
        cursor = skip_spaces(cursor, end);
    } while (cursor < end && *cursor == ',');
    return cursor < end && *cursor == ']' ? cursor : nullptr;
}

// Rewrites each index array in `text` as a string: "pattern": [1, 2] becomes "pattern": "1, 2".
static void quote_patterns(char *text, const char *end)
{
    static const char key[] = "pattern";
    bool follows_key = false;
    for (char *cursor = text; cursor < end; cursor++) {
        char *const close = *cursor == '[' && follows_key ? find_index_array_end(cursor, end) : nullptr;
        if (close) {
            // A JSON string cannot contain a newline or a tab.
            for (*cursor = *close = '"'; cursor < close; cursor++)
                *cursor = is_space(*cursor) ? ' ' : *cursor;
        } else if (*cursor == '"') {
            follows_key = end - cursor > (ptrdiff_t)strlen(key) && strncasecmp(cursor + 1, key, strlen(key)) == 0;
            for (cursor++; cursor < end - 1 && *cursor != '"';)
                cursor += *cursor == '\\' ? 2 : 1;
        }
    }
}

// Loads the suite file `name` with quote_patterns() applied. Returns NULL if the file is not valid UTF-8 JSON.
static json_t *load_with_quoted_patterns(const char *name)
{
    unsigned char *text = nullptr;
    size_t bytes = 0;
    json_t *configs = nullptr;
    if (input_load_text(name, (input_limit){SIZE_MAX / 2, "the JSON reader"}, &text, &bytes) == SLM_OK) {
        quote_patterns((char *)text, (const char *)text + bytes);
        configs = json_loadb((const char *)text, bytes, 0, nullptr);
    }
    free(text);
    return configs;
}

slm_status spatter_file_load(const char *name, json_t **configs)
{
    // Only a regular file can be read a second time, to report an error or to convert from UTF-16.
    struct stat file;
    const bool is_large =
        strcmp(name, "-") != 0 && stat(name, &file) == 0 && S_ISREG(file.st_mode) && (size_t)file.st_size > KIB(64);
    *configs = is_large ? load_with_quoted_patterns(name) : nullptr;
    return *configs ? SLM_OK : json_file_load(name, "config", configs);
}
