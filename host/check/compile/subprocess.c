#include "check/compile/subprocess.h"

#include <argz.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"

// The build directory's path, defined by host/CMakeLists.txt. The string is empty in installed libraries.
extern const char slm_build_directory[];

static const char install_hint[] = "install clang and libclang-dev, and build slm again";

void slm_command_add_argument(slm_command *command, const char *format, ...)
{
    char *argument = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&argument, format, arguments);
    va_end(arguments);
    command->failed |=
        length < 0 || argz_append(&command->arguments, &command->bytes, argument, (size_t)length + 1) != 0;
    if (length >= 0)
        free(argument);
}

void slm_command_free(slm_command *command)
{
    free(command->arguments);
    *command = (slm_command){};
}

// Stores in `directory` the directory of the shared library or executable that contains this code.
static bool find_module_directory(char directory[PATH_MAX])
{
    Dl_info info;
    struct link_map *object = nullptr;
    if (!dladdr1(install_hint, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    return realpath(*object->l_name ? object->l_name : "/proc/self/exe", directory) && dirname(directory);
}

// Accepts only files owned by root or the current user, since the search may reach a shared directory such as /tmp.
static bool try_rewriter_path(slm_command *command, const char *directory, const char *relative_path)
{
    char path[PATH_MAX + 32];
    struct stat file_status;
    snprintf(path, sizeof path, "%s/%sslm-rewrite", directory, relative_path);
    const bool found = stat(path, &file_status) == 0 && (file_status.st_uid == 0 || file_status.st_uid == geteuid());
    if (found)
        slm_command_add_argument(command, "%s", path);
    return found;
}

// slm-rewrite is installed next to `slm`. A program linked with the build tree's libslm.a uses the build directory.
slm_status slm_command_init_rewriter(slm_command *command)
{
    static const char *const relative_paths[] = {"", "../bin/", "../../bin/"};
    const char *const override_path = secure_getenv("SLM_REWRITER");
    char directory[PATH_MAX];
    bool found = override_path && *override_path;
    if (found && access(override_path, X_OK) != 0)
        return slm_fail(SLM_ERR_BUILD, "there is no %s; %s", override_path, install_hint);
    if (found)
        slm_command_add_argument(command, "%s", override_path);
    for (size_t i = 0; i < COUNT_OF(relative_paths) && !found && find_module_directory(directory); i++)
        found = try_rewriter_path(command, directory, relative_paths[i]);
    if (!found && !(*slm_build_directory && try_rewriter_path(command, slm_build_directory, "")))
        slm_command_add_argument(command, "slm-rewrite");
    return SLM_OK;
}

static slm_status read_descriptor(int file, char **text, size_t *bytes)
{
    struct stat file_status;
    if (fstat(file, &file_status) != 0 || !(*text = calloc((size_t)file_status.st_size + 1, 1)))
        return slm_fail_out_of_memory("a program's source");
    *bytes = 0;
    for (ssize_t read_bytes;
         (read_bytes = pread(file, *text + *bytes, (size_t)file_status.st_size - *bytes, (off_t)*bytes)) > 0;)
        *bytes += (size_t)read_bytes;
    return SLM_OK;
}

slm_status slm_read_binary_file(const char *path, char **contents, size_t *bytes)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return slm_fail(SLM_ERR_BUILD, "cannot read %s: %s", path, strerror(errno));
    const slm_status status = read_descriptor(file, contents, bytes);
    close(file);
    return status;
}

slm_status slm_read_file(const char *path, char **text)
{
    return slm_read_binary_file(path, text, &(size_t){});
}

// Removes LD_PRELOAD, since a preloaded driver such as Oclgrind would load a second LLVM into the subprocess.
static char **create_child_environment(void)
{
    size_t count = 0, copied_count = 0;
    while (environ && environ[count])
        count++;
    char **const variables = calloc(count + 1, sizeof *variables);
    for (size_t i = 0; i < count && variables; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            variables[copied_count++] = environ[i];
    return variables;
}

enum { STREAM_STDIN, STREAM_STDOUT, STREAM_STDERR, STREAM_COUNT };

static slm_status spawn_process(const slm_command *command, const int files[STREAM_COUNT], pid_t *child)
{
    char **const argv = calloc(argz_count(command->arguments, command->bytes) + 1, sizeof *argv);
    char **const variables = create_child_environment();
    int error = argv && variables ? 0 : ENOMEM;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < STREAM_COUNT && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, files[stream], stream);
    if (!error) {
        argz_extract(command->arguments, command->bytes, argv);
        error = posix_spawnp(child, command->arguments, &actions, nullptr, argv, variables);
    }
    posix_spawn_file_actions_destroy(&actions);
    free(argv);
    free(variables);
    if (error == ENOMEM)
        return slm_fail_out_of_memory("a subprocess");
    return error ? slm_fail(SLM_ERR_BUILD, "cannot run %s: %s; %s", command->arguments, strerror(error), install_hint)
                 : SLM_OK;
}

// If the host program ignores SIGCHLD or reaps all children, waitpid() fails. Output on standard error then indicates
// failure.
static slm_status wait_for_process(const slm_command *command, const int files[STREAM_COUNT], pid_t child)
{
    int wait_status = 0;
    pid_t waited = 0;
    while ((waited = waitpid(child, &wait_status, 0)) < 0 && errno == EINTR)
        continue;
    char *stderr_text = nullptr;
    size_t bytes = 0;
    slm_status status = read_descriptor(files[STREAM_STDERR], &stderr_text, &bytes);
    if (status == SLM_OK && (waited < 0 ? bytes > 0 : wait_status != 0))
        status = bytes ? slm_fail(SLM_ERR_BUILD, "%.*s", (int)strcspn(stderr_text, "\n"), stderr_text)
                       : slm_fail(SLM_ERR_BUILD, "%s failed without an error message", command->arguments);
    free(stderr_text);
    return status;
}

// The standard streams are memfd files instead of pipes, so neither process can block on a full pipe.
slm_status slm_command_run(slm_command *command, const char *input, char **output, size_t *output_bytes)
{
    int files[STREAM_COUNT];
    bool ready = !command->failed;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        ready &= (files[stream] = memfd_create("slm", MFD_CLOEXEC)) >= 0;
    ready = ready && pwrite(files[STREAM_STDIN], input, strlen(input), 0) == (ssize_t)strlen(input);
    pid_t child = 0;
    slm_status status = ready ? spawn_process(command, files, &child) : slm_fail_out_of_memory("a subprocess's input");
    if (status == SLM_OK) {
        const slm_status exit_status = wait_for_process(command, files, child);
        status = read_descriptor(files[STREAM_STDOUT], output, output_bytes);
        status = status == SLM_OK ? exit_status : status;
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (files[stream] >= 0)
            close(files[stream]);
    slm_command_free(command);
    return status;
}
