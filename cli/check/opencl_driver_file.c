#include "cli/check/opencl_driver_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"

// Returns a NUL-terminated copy of `bytes` bytes at `offset` in `file`, or NULL on failure. The caller frees the copy.
static void *read_range(int file, size_t offset, size_t bytes)
{
    char *const data = bytes <= MIB(256) ? calloc(bytes + 1, 1) : nullptr;
    if (data && pread(file, data, bytes, (off_t)offset) == (ssize_t)bytes)
        return data;
    free(data);
    return nullptr;
}

static bool has_icd_entry_point(int file, const ElfW(Shdr) * symbol_section, const ElfW(Shdr) * name_section)
{
    ElfW(Sym) *const symbols = read_range(file, symbol_section->sh_offset, symbol_section->sh_size);
    char *const names = read_range(file, name_section->sh_offset, name_section->sh_size);
    bool found = false;
    for (size_t i = 0; symbols && names && !found && i < symbol_section->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC ||
            symbols[i].st_name >= name_section->sh_size)
            continue;
        const char *const name = names + symbols[i].st_name;
        found = strcmp(name, "clIcdGetPlatformIDsKHR") == 0 || strcmp(name, "clGetExtensionFunctionAddress") == 0;
    }
    free(symbols);
    free(names);
    return found;
}

bool is_opencl_driver_file(const char *path)
{
    // An ICD loader also defines clGetExtensionFunctionAddress. Python wheels append a hash to the loader's file name.
    if (strncmp(basename(path), "libOpenCL", strlen("libOpenCL")) == 0)
        return false;
    struct stat status;
    const int file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    ElfW(Ehdr) header = {};
    const bool is_elf = read(file, &header, sizeof header) == sizeof header &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_shentsize == sizeof(ElfW(Shdr));
    ElfW(Shdr) *const sections = is_elf ? read_range(file, header.e_shoff, header.e_shnum * sizeof *sections) : nullptr;
    bool found = false;
    for (size_t i = 0; sections && i < header.e_shnum; i++)
        if (sections[i].sh_type == SHT_DYNSYM && sections[i].sh_link < header.e_shnum)
            found = has_icd_entry_point(file, &sections[i], &sections[sections[i].sh_link]);
    free(sections);
    close(file);
    return found;
}
