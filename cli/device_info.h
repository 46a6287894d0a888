// The device properties that `slm devices` and `slm report` print.
#pragma once

#include <jansson.h>
#include <slm/slm.h>

// Returns the properties of `device` as a JSON object. A property that the driver does not report is omitted.
json_t *query_device_properties(const slm_device_info *device);

// Returns a JSON object that maps each property's heading to its formatted value.
json_t *format_device_properties(const json_t *properties);

// Returns a JSON array of three short lines that summarize `properties`.
json_t *format_device_summary(const json_t *properties);
