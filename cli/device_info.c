#include "cli/device_info.h"

#include <CL/cl_ext.h>
#include <stdio.h>

#include "base/sizes.h"
#include "cli/cli.h"
#include "results/json_fields.h"
#include "results/pool.h"
#include "runtime/device.h"

static const char *get_device_type_name(const slm_device_info *device)
{
    return device->type & CL_DEVICE_TYPE_GPU ? "GPU" : device->type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
}

// The property `name` has 4 or 8 bytes. On a little-endian host, both sizes can be read into a zeroed cl_ulong.
static json_t *query_number(cl_device_id id, cl_device_info name)
{
    cl_ulong value = 0;
    clGetDeviceInfo(id, name, sizeof value, &value, nullptr);
    return value ? json_integer((json_int_t)value) : nullptr;
}

static json_t *query_version(cl_device_id id)
{
    char version_string[1024] = "", version[16];
    clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof version_string - 1, version_string, nullptr);
    return sscanf(version_string, "OpenCL %15[0-9.]", version) == 1 ? json_string(version) : nullptr;
}

static json_t *query_uuid(cl_device_id id)
{
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    if (!slm_device_has_extension(id, "cl_khr_device_uuid") ||
        clGetDeviceInfo(id, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, nullptr) != CL_SUCCESS)
        return nullptr;
    char digits[2 * sizeof uuid + 1];
    for (size_t i = 0; i < sizeof uuid; i++)
        snprintf(digits + 2 * i, 3, "%02x", uuid[i]);
    return json_string(digits);
}

json_t *query_device_properties(const slm_device_info *device)
{
    const struct {
        const char *key;
        json_t *value;
    } entries[] = {
        {"type", json_string(get_device_type_name(device))},
        {"target", *device->target ? cli_make_json_string(device->target) : nullptr},
        {"uuid", query_uuid(device->id)},
        {"opencl_version", query_version(device->id)},
        {"compute_units", json_integer((json_int_t)device->compute_units)},
        {"clock_mhz", query_number(device->id, CL_DEVICE_MAX_CLOCK_FREQUENCY)},
        {"memory_bytes", query_number(device->id, CL_DEVICE_GLOBAL_MEM_SIZE)},
        {"max_buffer_bytes", json_integer((json_int_t)device->max_buffer_bytes)},
        {"shares_host_memory", json_boolean(device->shares_host_memory)},
        {"slm_bytes", json_integer((json_int_t)device->slm_bytes)},
        {"dedicated_slm", json_boolean(device->dedicated_slm)},
        {"max_group_size", json_integer((json_int_t)device->max_group_size)},
        {"half", json_boolean(slm_device_has_extension(device->id, "cl_khr_fp16"))},
        {"double", json_boolean(slm_device_has_extension(device->id, "cl_khr_fp64"))},
        {"subgroups", json_boolean(slm_device_has_subgroups(device))},
    };
    json_t *const properties = cli_serialize_device(device);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i].value)
            json_object_set_new(properties, entries[i].key, entries[i].value);
    return properties;
}

static const char *format_number_property(const json_t *properties, const char *key, const char *unit)
{
    const double number = json_get_number(properties, key);
    return number > 0 ? pool_format("%.0f%s", number, unit) : "unknown";
}

static const char *format_size_property(const json_t *properties, const char *key, const char *suffix)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    double size = json_get_number(properties, key) / 1024;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return size > 0 ? pool_format("%.3g %s%s", size, units[unit], suffix) : "unknown";
}

json_t *format_device_properties(const json_t *properties)
{
    const char *const target = json_get_text(properties, "target"), *const version =
                                                                        json_get_text(properties, "opencl_version");
    const char *const entries[][2] = {
        {"Type", pool_format("%s%s%s", json_get_text(properties, "type"), *target ? ", " : "", target)},
        {"Compute units", format_number_property(properties, "compute_units", "")},
        {"Clock", format_number_property(properties, "clock_mhz", " MHz")},
        {"Memory",
         format_size_property(properties, "memory_bytes",
                              json_get_flag(properties, "shares_host_memory") ? ", shared with the host" : "")},
        {"Largest buffer", format_size_property(properties, "max_buffer_bytes", "")},
        {"SLM", format_size_property(properties, "slm_bytes",
                                     json_get_flag(properties, "dedicated_slm") ? ", dedicated" : ", emulated")},
        {"Largest work-group", format_number_property(properties, "max_group_size", "")},
        {"OpenCL", *version ? version : "unknown"},
        {"Half", json_get_flag(properties, "half") ? "yes" : "no"},
        {"Double", json_get_flag(properties, "double") ? "yes" : "no"},
        {"Sub-groups", json_get_flag(properties, "subgroups") ? "native" : "emulated"},
    };
    json_t *const formatted = json_object();
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        json_object_set_new(formatted, entries[i][0], json_string(entries[i][1]));
    return formatted;
}

json_t *format_device_summary(const json_t *properties)
{
    json_t *const formatted = format_device_properties(properties);
    json_t *const lines =
        json_pack("[o, o, o]",
                  json_sprintf("%s; compute units: %s; clock: %s; work-groups up to %s",
                               json_get_text(formatted, "Type"), json_get_text(formatted, "Compute units"),
                               json_get_text(formatted, "Clock"), json_get_text(formatted, "Largest work-group")),
                  json_sprintf("memory: %s; buffers up to %s; SLM: %s", json_get_text(formatted, "Memory"),
                               json_get_text(formatted, "Largest buffer"), json_get_text(formatted, "SLM")),
                  json_sprintf("OpenCL: %s; half: %s; double: %s; sub-groups: %s", json_get_text(formatted, "OpenCL"),
                               json_get_text(formatted, "Half"), json_get_text(formatted, "Double"),
                               json_get_text(formatted, "Sub-groups")));
    json_decref(formatted);
    return lines;
}
