/* Receipts from CUDA events. This is all in the header, so libtare links no CUDA: link
   with -lcudart. No call here waits for the device, and none leaves an error of its own
   for cudaGetLastError where there was none. tare_cuda_begin and tare_cuda_end may be called while
   any stream is captured into a graph. */
#ifndef TARE_CUDA_H
#define TARE_CUDA_H

#include <cuda_runtime_api.h>
#include <tare/device.h>

/* An error that was pending belongs to the program, so that one is never cleared. */
static inline void tare_cuda_forget_error_(cudaError_t pending_before, cudaError_t own)
{
    if (own != cudaSuccess && pending_before == cudaSuccess)
        (void)cudaGetLastError();
}

/* While a thread captures a graph in the global mode, calls such as cudaEventQuery on any other
   thread would invalidate that capture. Gives the mode to put back. */
static inline enum cudaStreamCaptureMode tare_cuda_swap_mode_(enum cudaStreamCaptureMode mode)
{
    cudaError_t pending = cudaPeekAtLastError();
    tare_cuda_forget_error_(pending, cudaThreadExchangeStreamCaptureMode(&mode));
    return mode;
}

static inline cudaError_t tare_cuda_measure_(cudaEvent_t start, cudaEvent_t completion,
                                             tare_receipt *receipt)
{
    float elapsed_ms = 0;
    cudaError_t error = cudaEventElapsedTime(&elapsed_ms, start, completion);
    if (error == cudaSuccess)
        /* From 1, since two zeroes would stand for times that were never set. */
        *receipt = tare_receipt_from_seconds(true, true, 1, 1 + elapsed_ms / 1e3);
    else if (error == cudaErrorInvalidResourceHandle) /* made with cudaEventDisableTiming */
        receipt->answer = TARE_ANSWER_BACKEND_UNSUPPORTED;
    else
        receipt->answer = TARE_ANSWER_BACKEND_MEASUREMENT_FAILED;
    return error;
}

/* The receipt of the work between two events that were recorded on one stream. Call it
   after the program's own wait: work that is not complete is unproven. Without `timing`
   it calls nothing. The events stay the caller's. They must not have been last recorded in a
   capture: CUDA has no safe way to ask that of an event. */
static inline tare_receipt tare_cuda_receipt(bool timing, cudaEvent_t start, cudaEvent_t completion)
{
    tare_receipt receipt = {timing, false, TARE_ANSWER_NONE, 0};
    if (!timing || !completion)
        return receipt;
    enum cudaStreamCaptureMode mode = tare_cuda_swap_mode_(cudaStreamCaptureModeRelaxed);
    cudaError_t pending = cudaPeekAtLastError();
    cudaError_t error = cudaEventQuery(completion);
    receipt.succeeded = error == cudaSuccess;
    if (receipt.succeeded && start)
        error = tare_cuda_measure_(start, completion, &receipt);
    tare_cuda_forget_error_(pending, error);
    (void)tare_cuda_swap_mode_(mode);
    return receipt;
}

/* For a program that has a completion event and no start event of its own. */
typedef struct tare_cuda_timing {
    bool timing;
    bool captured_;
    cudaEvent_t start_;
} tare_cuda_timing;

/* An event belongs to the device that is current when it is made, and can be recorded only on
   that device's streams. Runtimes before 13 may lack the call that tells a stream's device. */
static inline cudaError_t tare_cuda_create_for_(cudaStream_t stream, cudaEvent_t *event)
{
#if CUDART_VERSION >= 13000
    int current = 0;
    int wanted = 0;
    cudaError_t pending = cudaPeekAtLastError();
    cudaError_t error = cudaStreamGetDevice(stream, &wanted);
    tare_cuda_forget_error_(pending, error);
    if (error == cudaSuccess && cudaGetDevice(&current) == cudaSuccess && wanted != current) {
        if ((error = cudaSetDevice(wanted)) == cudaSuccess)
            error = cudaEventCreate(event);
        (void)cudaSetDevice(current);
        return error;
    }
#endif
    (void)stream;
    return cudaEventCreate(event);
}

/* Call it just before the work is queued. With `timing` it makes a start event and records
   it on the stream; if that fails, the time will be unavailable. Work on a stream that is being
   captured does not run now, so nothing is added to its graph and its receipt is unproven. */
static inline tare_cuda_timing tare_cuda_begin(bool timing, cudaStream_t stream)
{
    tare_cuda_timing begun = {timing, false, NULL};
    if (!timing)
        return begun;
    cudaError_t pending = cudaPeekAtLastError();
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(stream, &capture);
    tare_cuda_forget_error_(pending, error);
    /* The legacy stream gives this error while a stream that it would wait for is captured. */
    begun.captured_ = error == cudaErrorStreamCaptureImplicit ||
                      (error == cudaSuccess && capture != cudaStreamCaptureStatusNone);
    if (begun.captured_)
        return begun;
    enum cudaStreamCaptureMode mode = tare_cuda_swap_mode_(cudaStreamCaptureModeRelaxed);
    cudaEvent_t start = NULL;
    error = tare_cuda_create_for_(stream, &start);
    if (error == cudaSuccess && (error = cudaEventRecord(start, stream)) != cudaSuccess)
        (void)cudaEventDestroy(start);
    if (error == cudaSuccess)
        begun.start_ = start;
    tare_cuda_forget_error_(pending, error);
    (void)tare_cuda_swap_mode_(mode);
    return begun;
}

/* As tare_cuda_receipt, and it destroys the start event, so call it on every path.
   `completion` is NULL where the work could not be queued. */
static inline tare_receipt tare_cuda_end(tare_cuda_timing *begun, cudaEvent_t completion)
{
    tare_receipt receipt =
        tare_cuda_receipt(begun->timing, begun->start_, begun->captured_ ? NULL : completion);
    if (begun->start_) {
        enum cudaStreamCaptureMode mode = tare_cuda_swap_mode_(cudaStreamCaptureModeRelaxed);
        cudaError_t pending = cudaPeekAtLastError();
        tare_cuda_forget_error_(pending, cudaEventDestroy(begun->start_));
        (void)tare_cuda_swap_mode_(mode);
        begun->start_ = NULL;
    }
    return receipt;
}

#endif
