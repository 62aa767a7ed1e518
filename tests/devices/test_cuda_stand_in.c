/* The CUDA adapter's logic, against event calls that behave as the runtime's reference says. */
#include <tare/cuda.h>

#include "support/unit.h"

struct stand_in_event {
    cudaError_t status;
    bool timing_disabled;
    float at_ms;
    int device;
    bool captured;
};

struct stand_in_stream {
    float now_ms;
    int device;
    bool capturing;
};

static struct runtime {
    cudaError_t last_error;
    cudaError_t create_gives, record_gives, elapsed_gives;
    int calls;
    int device;
    enum cudaStreamCaptureMode mode;
    bool global_capture; /* is going on, on some thread */
    bool capture_broken;
    int live_events;
    struct stand_in_event made;
} runtime;

static cudaError_t answer(cudaError_t error)
{
    runtime.calls++;
    if (error != cudaSuccess)
        runtime.last_error = error;
    return error;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    if (runtime.create_gives == cudaSuccess) {
        runtime.live_events++;
        runtime.made.device = runtime.device;
        *event = &runtime.made;
    }
    return answer(runtime.create_gives);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (event->device != stream->device)
        return answer(cudaErrorInvalidResourceHandle);
    event->at_ms = stream->now_ms;
    event->captured = stream->capturing;
    return answer(runtime.record_gives);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    bool unsafe = runtime.global_capture && runtime.mode != cudaStreamCaptureModeRelaxed;
    runtime.capture_broken |= unsafe || event->captured;
    return answer(event->captured ? cudaErrorCapturedEvent
                  : unsafe        ? cudaErrorStreamCaptureUnsupported
                                  : event->status);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    if (!stream)
        return answer(runtime.global_capture ? cudaErrorStreamCaptureImplicit : cudaSuccess);
    *status = stream->capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return answer(cudaSuccess);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    enum cudaStreamCaptureMode old = runtime.mode;
    runtime.mode = *mode;
    *mode = old;
    return answer(cudaSuccess);
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
{
    *device = stream->device;
    return answer(cudaSuccess);
}

cudaError_t cudaGetDevice(int *device)
{
    *device = runtime.device;
    return answer(cudaSuccess);
}

cudaError_t cudaSetDevice(int device)
{
    runtime.device = device;
    return answer(cudaSuccess);
}

cudaError_t cudaEventElapsedTime(float *elapsed_ms, cudaEvent_t start, cudaEvent_t end)
{
    if (start->timing_disabled || end->timing_disabled)
        return answer(cudaErrorInvalidResourceHandle);
    *elapsed_ms = end->at_ms - start->at_ms;
    return answer(runtime.elapsed_gives);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    assert_ptr_equal(event, &runtime.made);
    runtime.live_events--;
    return answer(cudaSuccess);
}

cudaError_t cudaPeekAtLastError(void)
{
    runtime.calls++;
    return runtime.last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    runtime.last_error = cudaSuccess;
    return error;
}

/* Times work that starts at 10 ms, and checks that nothing of the adapter's is left. */
static tare_receipt time_work(struct runtime conditions, struct stand_in_event completion)
{
    runtime = conditions;
    tare_cuda_timing begun = tare_cuda_begin(true, &(struct stand_in_stream){.now_ms = 10});
    tare_receipt receipt = tare_cuda_end(&begun, &completion);
    assert_true(receipt.timing);
    assert_int_equal(runtime.live_events, 0);
    assert_int_equal(runtime.last_error, conditions.last_error);
    assert_int_equal(runtime.device, conditions.device);
    assert_int_equal(runtime.mode, conditions.mode);
    assert_false(runtime.capture_broken);
    return receipt;
}

static tare_answer answer_for(struct runtime conditions, struct stand_in_event completion)
{
    tare_receipt receipt = time_work(conditions, completion);
    assert_true(receipt.succeeded);
    return receipt.answer;
}

static const struct runtime sound;
static const struct stand_in_event done = {.at_ms = 12.5F};

TEST(finished_work_is_measured)
{
    assert_int_equal(answer_for(sound, done), TARE_ANSWER_MEASURED);
    assert_int_equal(time_work(sound, done).elapsed_ns, 2500000);
    assert_int_equal(answer_for(sound, (struct stand_in_event){.at_ms = 10}), TARE_ANSWER_MEASURED);
}

TEST(with_timing_off_nothing_is_called)
{
    runtime = sound;
    tare_cuda_timing begun = tare_cuda_begin(false, NULL);
    assert_false(tare_cuda_end(&begun, &runtime.made).timing);
    assert_int_equal(runtime.calls, 0);
}

TEST(unfinished_failed_or_unqueued_work_is_unproven)
{
    assert_false(time_work(sound, (struct stand_in_event){.status = cudaErrorNotReady}).succeeded);
    assert_false(
        time_work(sound, (struct stand_in_event){.status = cudaErrorLaunchFailure}).succeeded);
    tare_cuda_timing begun = tare_cuda_begin(true, &(struct stand_in_stream){0});
    assert_false(tare_cuda_end(&begun, NULL).succeeded);
    tare_cuda_end(&begun, NULL);
    assert_int_equal(runtime.live_events, 0);
}

TEST(a_time_that_cannot_be_had_has_its_reason)
{
    assert_int_equal(answer_for(sound, (struct stand_in_event){.timing_disabled = true}),
                     TARE_ANSWER_BACKEND_UNSUPPORTED);
    assert_int_equal(answer_for(sound, (struct stand_in_event){.at_ms = 9}),
                     TARE_ANSWER_BACKEND_MEASUREMENT_FAILED);
    assert_int_equal(answer_for(sound, (struct stand_in_event){.at_ms = 1e30F}),
                     TARE_ANSWER_DURATION_OVERFLOW);
    assert_int_equal(answer_for((struct runtime){.elapsed_gives = cudaErrorInvalidValue}, done),
                     TARE_ANSWER_BACKEND_MEASUREMENT_FAILED);
    assert_int_equal(answer_for((struct runtime){.create_gives = cudaErrorMemoryAllocation}, done),
                     TARE_ANSWER_NONE);
    assert_int_equal(answer_for((struct runtime){.record_gives = cudaErrorInvalidValue}, done),
                     TARE_ANSWER_NONE);
}

TEST(an_error_that_the_program_has_yet_to_fetch_is_not_cleared)
{
    assert_int_equal(answer_for((struct runtime){.last_error = cudaErrorInvalidValue}, done),
                     TARE_ANSWER_MEASURED);
    struct stand_in_event untimed = {.timing_disabled = true};
    tare_cuda_receipt(true, &untimed, &untimed);
    assert_int_not_equal(runtime.last_error, cudaSuccess);
}

TEST(captured_work_is_unproven_and_its_capture_is_left_whole)
{
    struct stand_in_stream *streams[] = {&(struct stand_in_stream){.capturing = true}, NULL};
    for (size_t i = 0; i < 2; i++) {
        runtime = (struct runtime){.global_capture = true};
        tare_cuda_timing begun = tare_cuda_begin(true, streams[i]);
        assert_int_equal(runtime.live_events, 0);
        tare_receipt receipt = tare_cuda_end(&begun, &(struct stand_in_event){.captured = true});
        assert_true(receipt.timing && !receipt.succeeded);
        assert_false(runtime.capture_broken);
        assert_int_equal(runtime.last_error, cudaSuccess);
    }
}

TEST(work_beside_another_threads_capture_is_measured)
{
    assert_int_equal(answer_for((struct runtime){.global_capture = true}, done),
                     TARE_ANSWER_MEASURED);
}

TEST(a_stream_of_another_device_is_measured)
{
    assert_int_equal(answer_for((struct runtime){.device = 1}, done), TARE_ANSWER_MEASURED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finished_work_is_measured),
        cmocka_unit_test(captured_work_is_unproven_and_its_capture_is_left_whole),
        cmocka_unit_test(work_beside_another_threads_capture_is_measured),
        cmocka_unit_test(a_stream_of_another_device_is_measured),
        cmocka_unit_test(with_timing_off_nothing_is_called),
        cmocka_unit_test(unfinished_failed_or_unqueued_work_is_unproven),
        cmocka_unit_test(a_time_that_cannot_be_had_has_its_reason),
        cmocka_unit_test(an_error_that_the_program_has_yet_to_fetch_is_not_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
