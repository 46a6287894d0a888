// A FITS header is a sequence of 80-character ASCII cards, `KEYWORD = value`, that ends with END and is padded to a
// block. It starts with SIMPLE, BITPIX, NAXIS, and then NAXIS1, NAXIS2 and so on, from the fastest axis to the slowest.
#include "array_io/fits.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array_io/array.h"
#include "base/error.h"
#include "base/sizes.h"

constexpr size_t CARD_BYTES = 80;
constexpr size_t BLOCK_BYTES = 2880;
constexpr size_t VALUE_COLUMN = 10;
constexpr size_t MAX_CARD_COUNT = 100'000;
enum { BITPIX_CARD = 1, NAXIS_CARD, FIRST_SIZE_CARD };

// Returns false at the end of the file, and for a card that is not text.
static bool read_card(const input_file *file, size_t index, char card[CARD_BYTES + 1])
{
    card[CARD_BYTES] = '\0';
    if (input_read_at(file, index * CARD_BYTES, card, CARD_BYTES) != 0)
        return false;
    for (size_t i = 0; i < CARD_BYTES; i++)
        if (!isprint((unsigned char)card[i]))
            return false;
    return true;
}

// Returns 0 if the header has no END card.
static size_t find_header_bytes(const input_file *file)
{
    char card[CARD_BYTES + 1];
    for (size_t index = 0; index < MAX_CARD_COUNT && read_card(file, index, card); index++)
        if (strncmp(card, "END     ", strlen("END     ")) == 0)
            return size_round_up((index + 1) * CARD_BYTES, BLOCK_BYTES);
    return 0;
}

static long read_integer(const input_file *file, size_t index)
{
    char card[CARD_BYTES + 1];
    return read_card(file, index, card) ? strtol(card + VALUE_COLUMN, nullptr, 10) : 0;
}

// Formats the options that describe the primary array. The text is empty if there is no such array.
static array_text format_array_options(const input_file *file)
{
    constexpr long MAX_RANK = 4;
    const long bits = read_integer(file, BITPIX_CARD), rank = read_integer(file, NAXIS_CARD);
    if (rank < 1 || rank > MAX_RANK ||
        !(bits == 8 || bits == 16 || bits == 32 || bits == 64 || bits == -32 || bits == -64))
        return (array_text){};
    array_text options;
    size_t bytes = (size_t)labs(bits) / CHAR_BIT;
    int length = snprintf(options.text, sizeof options.text, " --type '>%c%zu' --shape",
                          bits < 0    ? 'f'
                          : bits == 8 ? 'u'
                                      : 'i',
                          bytes);
    for (size_t axis = (size_t)rank; axis-- > 0;) {
        const long size = read_integer(file, FIRST_SIZE_CARD + axis);
        if (size < 1 || !size_multiply(bytes, (size_t)size, &bytes))
            return (array_text){};
        length += snprintf(options.text + length, sizeof options.text - (size_t)length, "%c%ld",
                           axis + 1 == (size_t)rank ? ' ' : ',', size);
    }
    snprintf(options.text + length, sizeof options.text - (size_t)length, " --length %zu", bytes);
    return options;
}

slm_status fits_check_offset(const input_file *file, size_t offset_bytes)
{
    const size_t header_bytes = file->is_seekable ? find_header_bytes(file) : 0;
    if (offset_bytes >= size_max(header_bytes, 1))
        return SLM_OK;
    if (header_bytes == 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "'%s' is a FITS file, whose header would be read as data; pass --offset to skip it, or --raw "
                        "to read every byte",
                        file->name);
    return slm_fail(
        SLM_ERR_ARGUMENT,
        "'%s' is a FITS file, whose header would be read as data; pass --offset %zu%s, or --raw to read every byte",
        file->name, header_bytes, format_array_options(file).text);
}
