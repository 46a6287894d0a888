// The entry point of the slm command: dispatches to a subcommand.
#include <argp.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/cli.h"
#include "results/pool.h"

static const struct {
    const char *name;
    const char *summary;
    exit_status (*run)(int argc, char **argv);
} commands[] = {
    {"devices", "list the OpenCL devices", execute_devices_command},
    {"verify", "verify a device's results against the gold algorithm", execute_verify_command},
    {"report", "verify and measure a device, and write an HTML report", execute_report_command},
    {"permute", "slice a file's array, reorder its axes and convert it", execute_permute_command},
    {"reshuffle", "interleave or de-interleave the chunks of a file", execute_reshuffle_command},
    {"transpose", "transpose the matrices in a file", execute_transpose_command},
    {"gather", "gather a file's elements by index", execute_gather_command},
    {"scatter", "scatter a file's elements by index", execute_scatter_command},
    {"run", "build and run a kernel, or check it for errors", execute_run_command},
    {"check", "check every kernel of any OpenCL program for errors", execute_check_command},
    {"bench", "measure SLM, and data movement relative to a contiguous copy", execute_bench_command},
    {"spatter", "run Spatter's gather/scatter benchmark", execute_spatter_command},
    {"compare", "compare saved runs or reports, and plot them", execute_compare_command},
    {"banks", "count an access's bank conflicts, and find a conflict-free layout", execute_banks_command},
    {"occupancy", "compute a kernel's occupancy on a GPU", execute_occupancy_command},
    {"header", "print the device header as one file", execute_header_command},
};

static void print_usage(FILE *out)
{
    fputs("Usage: slm COMMAND [OPTION...]\n"
          "ESIMD's shared-local-memory operations, on any OpenCL device.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`slm COMMAND --help` lists a command's options.\n"
          "Exit status: 0 success, 1 an incorrect result or a kernel error, 2 invalid usage or input,\n"
          "3 a device or driver failure.\n",
          out);
}

static exit_status dispatch_command(int argc, char **argv)
{
    const char *const name = argc > 1 ? argv[1] : "";
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
        print_usage(stdout);
        return EXIT_OK;
    }
    if (!strcmp(name, "--version")) {
        puts("slm " SLM_VERSION);
        return EXIT_OK;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            argv[1] = pool_format("slm %s", commands[i].name); // the program name in argp's messages
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    if (argc > 1)
        fprintf(stderr, "slm: unknown command '%s'\n", name);
    print_usage(stderr);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_BAD_INPUT;
    const exit_status status = dispatch_command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "slm: cannot write to standard output: %s\n", strerror(errno));
        return status == EXIT_OK ? EXIT_BAD_INPUT : (int)status;
    }
    return (int)status;
}
