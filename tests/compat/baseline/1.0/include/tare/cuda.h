/* Receipts from CUDA events. This is all in the header, so libtare links no CUDA: link
   with -lcudart. No call here waits for the device, and none leaves an error of its own
   for cudaGetLastError where there was none. */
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
   it calls nothing. The events stay the caller's. */
static inline tare_receipt tare_cuda_receipt(bool timing, cudaEvent_t start, cudaEvent_t completion)
{
    tare_receipt receipt = {timing, false, TARE_ANSWER_NONE, 0};
    if (!timing || !completion)
        return receipt;
    cudaError_t pending = cudaPeekAtLastError();
    cudaError_t error = cudaEventQuery(completion);
    receipt.succeeded = error == cudaSuccess;
    if (receipt.succeeded && start)
        error = tare_cuda_measure_(start, completion, &receipt);
    tare_cuda_forget_error_(pending, error);
    return receipt;
}

/* For a program that has a completion event and no start event of its own. */
typedef struct tare_cuda_timing {
    bool timing;
    cudaEvent_t start_;
} tare_cuda_timing;

/* Call it just before the work is queued. With `timing` it makes a start event and records
   it on the stream; if that fails, the time will be unavailable. */
static inline tare_cuda_timing tare_cuda_begin(bool timing, cudaStream_t stream)
{
    tare_cuda_timing begun = {timing, NULL};
    if (!timing)
        return begun;
    cudaError_t pending = cudaPeekAtLastError();
    cudaEvent_t start = NULL;
    cudaError_t error = cudaEventCreate(&start);
    if (error == cudaSuccess && (error = cudaEventRecord(start, stream)) != cudaSuccess)
        (void)cudaEventDestroy(start);
    if (error == cudaSuccess)
        begun.start_ = start;
    tare_cuda_forget_error_(pending, error);
    return begun;
}

/* As tare_cuda_receipt, and it destroys the start event, so call it on every path.
   `completion` is NULL where the work could not be queued. */
static inline tare_receipt tare_cuda_end(tare_cuda_timing *begun, cudaEvent_t completion)
{
    tare_receipt receipt = tare_cuda_receipt(begun->timing, begun->start_, completion);
    if (begun->start_) {
        cudaError_t pending = cudaPeekAtLastError();
        tare_cuda_forget_error_(pending, cudaEventDestroy(begun->start_));
        begun->start_ = NULL;
    }
    return receipt;
}

#endif
