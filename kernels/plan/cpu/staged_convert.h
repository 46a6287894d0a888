// Converts lines as they are read from the staging buffer. Offsets are in destination bytes.
#define HAS_CONVERSION (DST_KIND != 0)

#if !HAS_CONVERSION
#define TO_STAGED_BYTES(offset) (offset)
#define TO_CONVERTED_BYTES(offset) (offset)
typedef char converter_t;
#define init_converter(converter, table, source) (void)0
#define seek_converter(converter, offset, channel, src_offset) (void)0
#else
#define TO_STAGED_BYTES(offset) ((offset) / DST_BYTES * SRC_BYTES)
#define TO_CONVERTED_BYTES(offset) ((offset) / SRC_BYTES * DST_BYTES)
#define LINE_ELEMS (LINE_BYTES / DST_BYTES)
#if SLM_HAS_CONSTANT_SHUFFLE
#define LANES (64 / DST_BYTES)
#else
#define LANES 1
#endif
#include "../convert.h"

typedef struct {
    global const factor_scalar_t *scales, *biases;
    factor_scalar_t scale, bias; // the run's factors, used unless CHANNEL_VARIES_IN_RUN
    // With CHANNEL_VARIES_IN_RUN, the factors of the line at `offset` start at `index`.
    uint offset;
    ulong index, period, channel_elems;
    // With STAGE_NONE, loads read `source` directly, at stage_offset plus their staging buffer offset.
    source_t source;
    ulong stage_offset;
} converter_t;

SLM_INLINE void init_converter(converter_t *converter, global const stage_table *table, source_t source)
{
    converter->source = source;
    converter->scales = (global const factor_scalar_t *)((global const long *)table + table->factors_index);
    converter->biases = converter->scales + table->factors;
    converter->period = table->period;
    converter->channel_elems = table->channel_elems;
}

// Positions the converter at the start of a run, from the run's staging `offset`, `channel` and `src_offset`.
SLM_INLINE void seek_converter(converter_t *converter, uint offset, ulong channel, long src_offset)
{
    converter->stage_offset = src_offset - TO_STAGED_BYTES(offset);
    converter->offset = offset;
    converter->index = channel * converter->channel_elems;
    converter->scale = FACTOR_BYTES ? converter->scales[channel] : 0;
    converter->bias = FACTOR_BYTES ? converter->biases[channel] : 0;
}

SLM_INLINE src_t load_lanes(const converter_t *converter, slm_t stage, uint offset)
{
    typedef src_t __attribute__((aligned(1), may_alias)) unaligned_t;
    const ulong src_offset = converter->stage_offset + offset;
    if (BLOCK == STAGE_NONE && src_offset < converter->source.bytes &&
        converter->source.bytes - src_offset >= sizeof(src_t))
        return *(global const unaligned_t *)(converter->source.lowest + src_offset);
    src_t x;
    if (BLOCK == STAGE_NONE)
        load_bounded_bytes((uchar *)&x, converter->source, src_offset, sizeof x);
    else
        slm_block_load(*(uchar(*)[sizeof x]) & x, stage, offset);
    return x;
}

// `offset` is element-aligned, and usually advances by one line per call, in which case no division is needed.
SLM_INLINE line_t convert_line(converter_t *converter, slm_t stage, uint offset)
{
    typedef factor_t __attribute__((aligned(sizeof(factor_scalar_t)), may_alias)) listed_t;
    if (CHANNEL_VARIES_IN_RUN) {
        const long period = converter->period;
        long index = converter->index + ((int)(offset / DST_BYTES) - (int)(converter->offset / DST_BYTES));
        index -= index >= period ? period : 0;
        if (__builtin_expect((ulong)index >= (ulong)period, false))
            index = (index % period + period) % period;
        converter->index = index;
        converter->offset = offset;
    }
    dst_t converted[LINE_ELEMS / LANES];
    SLM_ROLLED
    for (uint i = 0; i < LINE_ELEMS / LANES; i++) {
        const src_t x = load_lanes(converter, stage, TO_STAGED_BYTES(offset) + i * sizeof(src_t));
        const ulong factor_index = converter->index + i;
        converted[i] = CHANNEL_VARIES_IN_RUN
                           ? convert_lanes(x, *(global const listed_t *)(converter->scales + factor_index),
                                           *(global const listed_t *)(converter->biases + factor_index))
                           : convert_lanes(x, converter->scale, converter->bias);
    }
    return *(const unaligned_line_t *)converted;
}

// Converts the line at `offset` for a destination that is not aligned to its type, so lines start inside elements.
LINE_FUNCTION void convert_unaligned_line(converter_t *converter, slm_t stage, uint offset, line_t *line)
{
    line_t lines[2];
    SLM_ROLLED
    for (uint i = 0; i < 2; i++)
        lines[i] = convert_line(converter, stage, offset - offset % DST_BYTES + i * LINE_BYTES);
    *line = *(const unaligned_line_t *)((const uchar *)lines + offset % DST_BYTES);
}

SLM_INLINE line_t load_converted_line(converter_t *converter, slm_t stage, uint offset)
{
    if (__builtin_expect(offset % DST_BYTES == 0, true))
        return convert_line(converter, stage, offset);
    // Passing a copy lets *converter stay in registers.
    converter_t copy = *converter;
    line_t line;
    convert_unaligned_line(&copy, stage, offset, &line);
    *converter = copy;
    return line;
}
#endif
