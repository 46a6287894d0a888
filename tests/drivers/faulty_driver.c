// An LD_PRELOAD library that injects driver bugs, selected by environment variables:
//   FAULT_FIND, FAULT_REPLACE    replaces each occurrence of FAULT_FIND in a program's source
//   FAULT_BUILD                  aborts if a program's source contains this string
//   FAULT_LAUNCH                 "crash", "hang", or any other value to fail with CL_OUT_OF_RESOURCES
//   FAULT_GROUP_SIZE             the work-group size of the launches that FAULT_LAUNCH affects
//   FAULT_EXCLUSIVE              a lock file; launches fail while another process holds the lock
//   FAULT_NO_TMPFILE             makes open() reject O_TMPFILE, as NFS does
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <slm/slm.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *code)
{
    const char *find = getenv("FAULT_FIND"), *replace = getenv("FAULT_REPLACE"), *fatal = getenv("FAULT_BUILD");
    const char *rest = strings[0];
    if (fatal && strstr(rest, fatal))
        abort();
    char *text = nullptr;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    for (const char *match; find && replace && (match = strstr(rest, find)); rest = match + strlen(find))
        fprintf(out, "%.*s%s", (int)(match - rest), rest, replace);
    fputs(rest, out);
    fclose(out);
    cl_program program = REAL(clCreateProgramWithSource)(context, count, (const char **)&text, lengths, code);
    free(text);
    return program;
}

// A process holds the lock from its first launch until it exits, as on a GPU in exclusive mode.
static bool try_lock_device(void)
{
    static int lock = -1;
    const char *file = getenv("FAULT_EXCLUSIVE");
    if (file && lock < 0)
        lock = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return !file || flock(lock, LOCK_EX | LOCK_NB) == 0;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *items, const size_t *group_size, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    if (!try_lock_device())
        return CL_DEVICE_NOT_AVAILABLE;
    const char *fault = getenv("FAULT_LAUNCH"), *size = getenv("FAULT_GROUP_SIZE");
    if (!fault || !size || group_size[0] != strtoul(size, nullptr, 10))
        return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group_size, wait_count, wait_list,
                                            event);
    if (strcmp(fault, "crash") == 0)
        abort();
    while (strcmp(fault, "hang") == 0)
        pause();
    return CL_OUT_OF_RESOURCES;
}

int open(const char *path, int flags, ...)
{
    const bool is_tmpfile = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_tmpfile && getenv("FAULT_NO_TMPFILE")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = is_tmpfile || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return REAL(open)(path, flags, mode);
}
