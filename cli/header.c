// Implements `slm header`, which prints the OpenCL C device header.
#include <stdio.h>

#include "cli/cli.h"
#include "cli/options.h"
#include "runtime/source.h"

exit_status execute_header_command(int argc, char **argv)
{
    static const struct argp parser = {
        .doc =
            "Prints <slm/device.h> as one file, to prepend to a kernel's source if the host program cannot pass -I."};
    argp_parse(&parser, argc, argv, 0, nullptr, nullptr);
    fputs(slm_embedded_device, stdout);
    return EXIT_OK;
}
