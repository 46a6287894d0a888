// A cache file holds an entry_header, the whole key and the output. Its name is the key's hash.
#include "check/compile/disk_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/sizes.h"
#include "base/text.h"

typedef struct {
    uint64_t key_bytes, output_hash;
} entry_header;

static bool write_file_identity(FILE *out, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    fprintf(out, "%s %jd %jd.%ld\n", path, (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec);
    return true;
}

// Identifies the file that posix_spawnp() runs for `name`.
static bool write_executable_identity(FILE *out, const char *name)
{
    if (strchr(name, '/'))
        return write_file_identity(out, name);
    for (const char *directory = getenv("PATH"); directory;) {
        const char *const end = strchrnul(directory, ':');
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", (int)(end - directory), directory, end > directory ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return write_file_identity(out, path);
        directory = *end ? end + 1 : nullptr;
    }
    return false;
}

// Identifies a program and its shared libraries, which the dynamic loader lists as "NAME => PATH (ADDRESS)".
// Returns false if libclang is not among them, as for a wrapper script.
static bool write_program_identity(FILE *out, const char *name)
{
    slm_command trace = {};
    slm_command_add_argument(&trace, "env");
    slm_command_add_argument(&trace, "LD_TRACE_LOADED_OBJECTS=1");
    slm_command_add_argument(&trace, "%s", name);
    char *libraries = nullptr;
    bool is_known = slm_command_run(&trace, "", &libraries, &(size_t){}) == SLM_OK && strstr(libraries, "\tlibclang") &&
                    write_executable_identity(out, name);
    for (char *rest = libraries; is_known && rest;) {
        char *const line = strsep(&rest, "\n"), *const arrow = strstr(line, "=> "), *const address = strrchr(line, '(');
        if (arrow && address) {
            address[-1] = '\0';
            is_known = write_file_identity(out, arrow + strlen("=> "));
        }
    }
    free(libraries);
    return is_known;
}

// Closes `key`, and returns its entry, or a zero-initialized entry unless `is_complete`.
static slm_cache_entry finish_entry(const char *directory, slm_string_stream *key, bool is_complete)
{
    slm_cache_entry entry = {};
    if (slm_string_stream_close(key, SLM_OK, &entry.key) == SLM_OK && is_complete &&
        snprintf(entry.path, sizeof entry.path, "%s/%016" PRIx64, directory, hash_bytes(entry.key, key->bytes)) <
            (int)sizeof entry.path) {
        entry.key_bytes = key->bytes;
        return entry;
    }
    free(entry.key);
    return (slm_cache_entry){};
}

static slm_cache_entry get_command_entry(const char *directory, const slm_command *command, const char *input)
{
    slm_string_stream key;
    if (!directory || command->failed || slm_string_stream_open(&key) != SLM_OK)
        return (slm_cache_entry){};
    const bool is_known = write_program_identity(key.file, command->arguments);
    fwrite(command->arguments, 1, command->bytes, key.file);
    fputs(input, key.file);
    return finish_entry(directory, &key, is_known);
}

// Drivers read build options and features from environment variables, such as POCL_EXTRA_BUILD_FLAGS.
static bool may_configure_driver(const char *variable)
{
    static const char *const name_parts[] = {"CL_", "OCLGRIND_", "IGC_", "NEO", "MESA_", "CUDA_"};
    for (size_t i = 0; i < COUNT_OF(name_parts); i++)
        if (memmem(variable, strcspn(variable, "="), name_parts[i], strlen(name_parts[i])))
            return true;
    return false;
}

slm_cache_entry slm_cache_get_device_entry(const char *directory, const slm_device_info *device, const char *options,
                                           const char *source)
{
    static const cl_device_info properties[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                                CL_DEVICE_EXTENSIONS};
    slm_string_stream key;
    if (!directory || slm_string_stream_open(&key) != SLM_OK)
        return (slm_cache_entry){};
    bool is_known = true;
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        char value[KIB(16)] = "";
        is_known &= clGetDeviceInfo(device->id, properties[i], sizeof value - 1, value, nullptr) == CL_SUCCESS;
        fprintf(key.file, "%s\n", value);
    }
    for (char **variable = environ; *variable; variable++)
        if (may_configure_driver(*variable))
            fprintf(key.file, "%s%c", *variable, '\0');
    fprintf(key.file, "%s\n%s%c%s", device->platform, options, '\0', source);
    return finish_entry(directory, &key, is_known);
}

bool slm_cache_load(const slm_cache_entry *entry, char **output, size_t *output_bytes)
{
    if (!entry->key)
        return false;
    const size_t offset = sizeof(entry_header) + entry->key_bytes;
    char *contents = nullptr;
    size_t bytes = 0;
    entry_header header = {};
    if (slm_read_binary_file(entry->path, &contents, &bytes) == SLM_OK && bytes >= offset)
        memcpy(&header, contents, sizeof header);
    if (!contents || header.key_bytes != entry->key_bytes ||
        memcmp(contents + sizeof header, entry->key, entry->key_bytes) != 0 ||
        hash_bytes(contents + offset, bytes - offset) != header.output_hash) {
        free(contents);
        return false;
    }
    *output_bytes = bytes - offset;
    *output = memmove(contents, contents + offset, *output_bytes + 1);
    // Eviction removes the files with the oldest modification times.
    utimensat(AT_FDCWD, entry->path, nullptr, 0);
    return true;
}

void slm_cache_store(const slm_cache_entry *entry, char *output, size_t output_bytes)
{
    if (!entry->key)
        return;
    char temporary_path[sizeof entry->path + 8];
    snprintf(temporary_path, sizeof temporary_path, "%s.XXXXXX", entry->path);
    const int file = mkostemp(temporary_path, O_CLOEXEC);
    if (file < 0)
        return;
    entry_header header = {entry->key_bytes, hash_bytes(output, output_bytes)};
    const struct iovec parts[] = {{&header, sizeof header}, {entry->key, entry->key_bytes}, {output, output_bytes}};
    const bool is_written = writev(file, parts, 3) == (ssize_t)(sizeof header + entry->key_bytes + output_bytes);
    if (close(file) != 0 || !is_written || rename(temporary_path, entry->path) != 0)
        unlink(temporary_path);
}

slm_status slm_run_cached_command(const char *directory, slm_command *command, const char *input, char **output,
                                  size_t *output_bytes)
{
    const slm_cache_entry entry = get_command_entry(directory, command, input);
    slm_status status = SLM_OK;
    if (!slm_cache_load(&entry, output, output_bytes)) {
        status = slm_command_run(command, input, output, output_bytes);
        if (status == SLM_OK)
            slm_cache_store(&entry, *output, *output_bytes);
    }
    slm_command_free(command);
    free(entry.key);
    return status;
}
