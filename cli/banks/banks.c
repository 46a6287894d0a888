// Implements `slm banks`, which reports the bank conflicts of an SLM access pattern.
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/banks/banks_report.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "model/banks.h"

enum {
    OPTION_BANKS = OPTION_FIRST_PRIVATE,
    OPTION_BANK_BYTES,
    OPTION_ACCESS_BYTES,
    OPTION_STRIDE_BYTES,
    OPTION_OFFSETS,
    OPTION_TILE,
    OPTION_WRITE
};
// A tile's access pattern is periodic, so its first MAX_ITEMS elements are representative.
enum { MAX_ITEMS = 4096, MAX_BYTES = 1 << 24 };

typedef struct {
    slm_target_params target;
    size_t banks, bank_bytes;
    size_t access_bytes, stride_bytes, tile[3];
    uint32_t offsets[MAX_ITEMS];
    size_t offset_count, pattern_option_count;
    bool writes, json;
} request_t;

static void parse_offsets(struct argp_state *state, char *text, request_t *request)
{
    for (request->offset_count = 0; text; request->offset_count++) {
        const char *token = strsep(&text, ",");
        if (request->offset_count == MAX_ITEMS)
            argp_error(state, "--offsets has more than %d work-items", MAX_ITEMS);
        else
            request->offsets[request->offset_count] =
                (uint32_t)option_parse_number(state, "offsets", token + strspn(token, " "), 0, MAX_BYTES - 1);
    }
}

static void parse_tile(struct argp_state *state, char *text, request_t *request)
{
    text[strcspn(text, "xX")] = strpbrk(text, "xX") ? ',' : '\0';
    option_parse_dimensions(state, "tile", text, 1, request->tile);
    if (!request->tile[1] || request->tile[2] || request->tile[0] > MAX_BYTES / SLM_MAX_ACCESS_BYTES / request->tile[1])
        argp_error(state, "--tile must be ROWSxCOLS, with at most %d elements", MAX_BYTES / SLM_MAX_ACCESS_BYTES);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    request->pattern_option_count += key == OPTION_STRIDE_BYTES || key == OPTION_OFFSETS || key == OPTION_TILE;
    switch (key) {
    case OPTION_TARGET:
        request->target.name = text;
        break;
    case OPTION_WAVE:
        request->target.wave_lanes = option_parse_number(state, "wave", text, 1, SLM_MAX_WAVE_LANES);
        break;
    case OPTION_BANKS:
        request->banks = option_parse_number(state, "banks", text, 1, SLM_MAX_BANKS);
        break;
    case OPTION_BANK_BYTES:
        request->bank_bytes = option_parse_number(state, "bank-bytes", text, 1, SLM_MAX_ACCESS_BYTES);
        break;
    case OPTION_ACCESS_BYTES:
        request->access_bytes = option_parse_number(state, "access-bytes", text, 1, SLM_MAX_ACCESS_BYTES);
        break;
    case OPTION_STRIDE_BYTES:
        request->stride_bytes = option_parse_number(state, "stride-bytes", text, 0, MAX_BYTES / SLM_MAX_WAVE_LANES);
        break;
    case OPTION_OFFSETS:
        parse_offsets(state, text, request);
        break;
    case OPTION_TILE:
        parse_tile(state, text, request);
        break;
    case OPTION_WRITE:
        request->writes = true;
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    case ARGP_KEY_END:
        option_require(state, !request->target.name != !request->banks, "either --target or --banks is required");
        option_require(state, !request->bank_bytes || request->banks, "with --bank-bytes, --banks is required");
        option_require(state, request->pattern_option_count == 1,
                       "one of --stride-bytes, --offsets and --tile is required");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static slm_status analyze_access(request_t *request)
{
    slm_target target = {.name = "the given geometry",
                         .banks = {.wave_lanes = request->target.wave_lanes ? request->target.wave_lanes : 32,
                                   .banks = request->banks,
                                   .bank_bytes = request->bank_bytes ? request->bank_bytes : 4,
                                   .confirmed = true}};
    if (request->target.name)
        SLM_TRY(slm_target_find(&request->target, &target));
    const size_t size = request->access_bytes, rows = request->tile[0] ? request->tile[0] : target.banks.wave_lanes;
    const size_t row_bytes = request->tile[0] ? request->tile[1] * size : request->stride_bytes;
    const size_t count =
        request->offset_count ? request->offset_count : size_min(rows * size_max(request->tile[1], 1), MAX_ITEMS);
    // A proposed layout must not add conflicts to the tile's other access, which is assumed to be sequential.
    uint32_t sequential_offsets[MAX_ITEMS];
    for (size_t item = 0; item < count; item++) {
        sequential_offsets[item] = (uint32_t)(item * size_round_up_pow2(size));
        if (!request->offset_count)
            request->offsets[item] = (uint32_t)(item % rows * row_bytes + item / rows * size);
    }
    const slm_bank_access accesses[] = {{request->offsets, count, size, request->writes},
                                        {sequential_offsets, count, size, !request->writes}};
    return print_banks_report(&target, (slm_remedy_params){accesses, COUNT_OF(accesses), row_bytes, false},
                              request->offset_count ? count : size_min(count, target.banks.wave_lanes), request->json);
}

exit_status execute_banks_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        TARGET_OPTION,
        WAVE_OPTION,
        {"banks", OPTION_BANKS, "N", 0, "Or a custom geometry with N banks", 0},
        {"bank-bytes", OPTION_BANK_BYTES, "N", 0, "The width of a custom bank (default 4)", 0},
        {"access-bytes", OPTION_ACCESS_BYTES, "N", 0, "Bytes per work-item, 1 to 16 (default 4)", 0},
        {"stride-bytes", OPTION_STRIDE_BYTES, "N", 0, "The stride between consecutive work-items", 0},
        {"offsets", OPTION_OFFSETS, "A,B,...", 0, "Or each work-item's offset in bytes", 0},
        {"tile", OPTION_TILE, "ROWSxCOLS", 0, "Or a row-major tile that is accessed by columns", 0},
        {"write", OPTION_WRITE, nullptr, 0, "The work-items write instead of reading", 0},
        JSON_OPTION,
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Counts the extra cycles of one wave's access to SLM, draws it, and proposes a padding and a swizzle.",
    };
    request_t request = {.access_bytes = 4};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    return cli_report_status(analyze_access(&request));
}
