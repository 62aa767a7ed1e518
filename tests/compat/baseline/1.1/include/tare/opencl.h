/* Receipts from OpenCL's event profiling. This is all in the header, so libtare links no
   OpenCL: define CL_TARGET_OPENCL_VERSION (1.1 or later) first, and link with -lOpenCL. */
#ifndef TARE_OPENCL_H
#define TARE_OPENCL_H

#include <CL/cl.h>
#include <tare/device.h>

static inline bool tare_opencl_complete_(cl_event event)
{
    cl_int status = CL_QUEUED;
    return event &&
           clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) ==
               CL_SUCCESS &&
           status == CL_COMPLETE;
}

static inline tare_answer tare_opencl_times_(cl_event event, cl_ulong *start, cl_ulong *end)
{
    cl_int error =
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *start, start, NULL);
    if (error == CL_SUCCESS)
        error = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *end, end, NULL);
    if (error == CL_PROFILING_INFO_NOT_AVAILABLE)
        return TARE_ANSWER_BACKEND_UNSUPPORTED;
    if (error != CL_SUCCESS)
        return TARE_ANSWER_BACKEND_MEASUREMENT_FAILED;
    return tare_receipt_from_ns(true, true, *start, *end).answer;
}

/* The receipt of one operation, from the events of its commands on one device: the time
   from the first start to the last end. Call it after the program's own wait. It never
   waits or flushes, so a command that is not complete leaves the operation unproven.
   Without `timing` it calls nothing and reads no event. The events stay the caller's. */
static inline tare_receipt tare_opencl_receipt(bool timing, const cl_event *events, size_t count)
{
    tare_receipt receipt = {timing, timing && events && count > 0, TARE_ANSWER_NONE, 0};
    for (size_t i = 0; receipt.succeeded && i < count; i++)
        receipt.succeeded = tare_opencl_complete_(events[i]);
    if (!receipt.succeeded)
        return receipt;
    cl_ulong first = CL_ULONG_MAX;
    cl_ulong last = 0;
    for (size_t i = 0; i < count; i++) {
        cl_ulong start = 0;
        cl_ulong end = 0;
        receipt.answer = tare_opencl_times_(events[i], &start, &end);
        if (receipt.answer != TARE_ANSWER_MEASURED)
            return receipt;
        first = start < first ? start : first;
        last = end > last ? end : last;
    }
    return tare_receipt_from_ns(true, true, first, last);
}

#endif
