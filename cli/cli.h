// Shared by all subcommands: exit statuses, error reporting, and JSON output.
#pragma once

#include <jansson.h>
#include <slm/slm.h>

typedef enum { EXIT_OK, EXIT_INCORRECT_RESULT, EXIT_BAD_INPUT, EXIT_DEVICE_FAILED } exit_status;

// The entry points of the subcommands that main.c lists. argv[0] is the subcommand's name.
exit_status execute_report_command(int argc, char **argv);
exit_status execute_bench_command(int argc, char **argv);
exit_status execute_spatter_command(int argc, char **argv);
exit_status execute_compare_command(int argc, char **argv);
exit_status execute_banks_command(int argc, char **argv);
exit_status execute_occupancy_command(int argc, char **argv);
exit_status execute_header_command(int argc, char **argv);
exit_status execute_devices_command(int argc, char **argv);
exit_status execute_reshuffle_command(int argc, char **argv);
exit_status execute_permute_command(int argc, char **argv);
exit_status execute_transpose_command(int argc, char **argv);
exit_status execute_gather_command(int argc, char **argv);
exit_status execute_scatter_command(int argc, char **argv);
exit_status execute_run_command(int argc, char **argv);
exit_status execute_check_command(int argc, char **argv);
exit_status execute_verify_command(int argc, char **argv);

// Prints slm_last_error() unless `status` is SLM_OK, and returns the corresponding exit status.
exit_status cli_report_status(slm_status status);

void cli_print_device(const slm_device_info *device);
json_t *cli_serialize_device(const slm_device_info *device);

// Returns a new JSON string. If `text` is not valid UTF-8, its non-ASCII bytes are replaced with '?'.
json_t *cli_make_json_string(const char *text);

// Adds the fields of `conflicts` to `object`, and returns `object`.
json_t *cli_add_conflict_fields(json_t *object, const slm_conflicts *conflicts);

// Serializes `document` into `*text`, which the caller frees.
slm_status cli_format_json(const json_t *document, char **text);
// Both functions release `document`.
slm_status cli_save_json(json_t *document, const char *file);
void cli_print_json(json_t *document);
