#include "check/compile/line_marker.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *slm_parse_file_name(const char *literal, char file_name[PATH_MAX])
{
    size_t length = 0;
    const char *cursor = literal + 1;
    for (; *cursor && *cursor != '"' && length < PATH_MAX - 1; cursor++) {
        const bool is_octal = *cursor == '\\' && strspn(cursor + 1, "01234567") >= 3;
        cursor += *cursor == '\\' && cursor[1];
        file_name[length++] =
            (char)(is_octal ? (cursor[0] - '0') * 64 + (cursor[1] - '0') * 8 + cursor[2] - '0' : *cursor);
        cursor += is_octal ? 2 : 0;
    }
    file_name[length] = '\0';
    return cursor + (*cursor == '"');
}

const char *slm_find_line_marker(const char *text, slm_line_marker *marker)
{
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != nullptr) {
        if (strncmp(line, "# ", 2) != 0 || !isdigit((unsigned char)line[2]))
            continue;
        char *number_end = nullptr;
        marker->line = strtoul(line + 2, &number_end, 10);
        if (strncmp(number_end, " \"", 2) != 0)
            continue;
        const char *const flags = slm_parse_file_name(number_end + 1, marker->file_name);
        marker->enters_file = strncmp(flags, " 1", 2) == 0;
        return flags;
    }
    return nullptr;
}
