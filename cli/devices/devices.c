// Implements `slm devices`, which lists the OpenCL devices.
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/device_info.h"
#include "cli/devices/driver_hints.h"
#include "cli/options.h"
#include "runtime/device.h"

typedef struct {
    const char *device;
    bool json;
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case OPTION_DEVICE:
        request->device = text;
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void print_table(const slm_device_info *devices, size_t count, size_t selected)
{
    for (size_t i = 0; i < count; i++) {
        printf("%c %zu: ", i == selected ? '*' : ' ', i);
        cli_print_device(&devices[i]);
        json_t *const properties = query_device_properties(&devices[i]), *const lines =
                                                                             format_device_summary(properties);
        for (size_t line = 0; line < json_array_size(lines); line++)
            printf("     %s\n", json_string_value(json_array_get(lines, line)));
        json_decref(lines);
        json_decref(properties);
    }
}

static void print_json(const slm_device_info *devices, size_t count, size_t selected)
{
    json_t *const list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *const entry = query_device_properties(&devices[i]);
        json_object_update_new(entry, json_pack("{s:I, s:b}", "index", (json_int_t)i, "default", i == selected));
        json_array_append_new(list, entry);
    }
    cli_print_json(json_pack("{s:o}", "devices", list));
}

exit_status execute_devices_command(int argc, char **argv)
{
    static const struct argp_option options[] = {DEVICE_OPTION, JSON_OPTION, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Lists the OpenCL devices.\v"
               "A star marks the selected device: --device, else $SLM_DEVICE, else the first GPU, else the first "
               "CPU.",
    };
    request_t request = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);

    slm_device_info *devices = nullptr;
    size_t count = 0, selected = 0;
    slm_status status = slm_device_list_all(&devices, &count);
    if (status == SLM_OK)
        status = slm_device_choose(devices, count, request.device, 0, &selected);
    if (status == SLM_OK)
        (request.json ? print_json : print_table)(devices, count, selected);
    bool has_gpu = false;
    for (size_t i = 0; i < count; i++)
        has_gpu |= (devices[i].type & CL_DEVICE_TYPE_GPU) != 0;
    free(devices);
    const exit_status result = cli_report_status(status);
    fflush(stdout);
    if (!has_gpu)
        print_driver_hints(stderr, "", status == SLM_ERR_NO_DEVICE);
    return result;
}
