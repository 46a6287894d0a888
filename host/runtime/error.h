// Converts OpenCL error codes to slm_status values and error messages.
#pragma once

#include "base/error.h"

// Sets the error message "cannot ACTION: NAME (CODE)" for the OpenCL error `code`.
void slm_set_cl_error(cl_int code, const char *action);

// Returns SLM_OK for CL_SUCCESS. Otherwise sets the error message and returns the corresponding status.
static inline slm_status slm_check_cl(cl_int code, const char *action)
{
    if (code == CL_SUCCESS)
        return SLM_OK;
    slm_set_cl_error(code, action);
    return code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ? SLM_ERR_MEMORY : SLM_ERR_DRIVER;
}

// Returns from the enclosing function, as SLM_TRY does, if `code` is not CL_SUCCESS.
#define SLM_TRY_CL(code, action) SLM_TRY(slm_check_cl(code, action))
