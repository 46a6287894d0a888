// Reads the members of a JSON object. A member that is missing or has another type reads as "", NAN or false.
#pragma once

#include <jansson.h>
#include <math.h>

static inline const char *json_get_text(const json_t *object, const char *key)
{
    const char *const text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double json_get_number(const json_t *object, const char *key)
{
    const json_t *const number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : (double)NAN;
}

static inline bool json_get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
