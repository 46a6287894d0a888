// slm's host API: builds and launches kernels that use <slm/device.h>, and moves data at memory speed.
//
// Zero selects the default in every optional field. A call that fails sets *out to NULL and changes no other output;
// slm_last_error() returns the cause. All objects are thread-safe. Destroying NULL is a no-op.
#ifndef SLM_SLM_H
#define SLM_SLM_H

#define SLM_VERSION "0.1.0"

#include "host/buffer.h"
#include "host/context.h"
#include "host/indexed.h"
#include "host/kernel.h"
#include "host/models.h"
#include "host/plan.h"
#include "host/report.h"
#include "host/status.h"

#endif
