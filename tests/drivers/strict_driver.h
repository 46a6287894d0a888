// The device limits that strict_driver.c reports and enforces.
#pragma once

enum {
    STRICT_DEVICE_GROUP_SIZE = 256,
    STRICT_KERNEL_GROUP_SIZE = 128,
    STRICT_SLM_BYTES = 32 << 10,
    STRICT_BUFFER_BYTES = 32 << 20,
};
