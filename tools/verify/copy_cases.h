// The views of the "copy/" cases. Together they cover every method and every block kernel of the "lines" and "stage"
// methods, which tests/device/test_copy_property.c asserts.
#pragma once

#include "verify/gold/view.h"

typedef struct {
    const char *name; // NULL terminates the table
    gold_views views; // dst_strides is zero for a packed destination
} verify_copy_row;

extern const verify_copy_row verify_copy_rows[];

gold_views verify_get_copy_views(const verify_copy_row *row);
