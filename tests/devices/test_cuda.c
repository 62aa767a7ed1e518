/* The CUDA adapter on a real GPU. It has no kernel, so the C compiler is enough to build it. */
#include <stdio.h>
#include <tare/cuda.h>

#include "support/unit.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

enum { SIZE = 16 << 20 };

/* A copy on the device, timed as a program would time it. */
static tare_receipt copy_with(bool timing, unsigned completion_flags)
{
    void *from;
    void *to;
    cudaStream_t stream;
    cudaEvent_t completion;
    assert_cuda(cudaMalloc(&from, SIZE));
    assert_cuda(cudaMalloc(&to, SIZE));
    assert_cuda(cudaStreamCreate(&stream));
    assert_cuda(cudaEventCreateWithFlags(&completion, completion_flags));

    tare_cuda_timing begun = tare_cuda_begin(timing, stream);
    assert_cuda(cudaMemcpyAsync(to, from, SIZE, cudaMemcpyDeviceToDevice, stream));
    assert_cuda(cudaEventRecord(completion, stream));
    assert_cuda(cudaEventSynchronize(completion));
    tare_receipt receipt = tare_cuda_end(&begun, completion);

    assert_cuda(cudaGetLastError());
    assert_cuda(cudaEventDestroy(completion));
    assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaFree(from));
    assert_cuda(cudaFree(to));
    return receipt;
}

TEST(a_real_copy_is_measured)
{
    tare_receipt receipt = copy_with(true, cudaEventDefault);
    assert_true(receipt.succeeded);
    assert_int_equal(receipt.answer, TARE_ANSWER_MEASURED);
    assert_true(receipt.elapsed_ns > 0);
    assert_false(copy_with(false, cudaEventDefault).timing);
}

TEST(a_completion_event_without_timing_is_unsupported)
{
    tare_receipt receipt = copy_with(true, cudaEventDisableTiming);
    assert_true(receipt.succeeded);
    assert_int_equal(receipt.answer, TARE_ANSWER_BACKEND_UNSUPPORTED);
}

static void hold_stream(void *released)
{
    while (!__atomic_load_n((bool *)released, __ATOMIC_ACQUIRE))
        ;
}

TEST(unfinished_work_is_unproven_and_not_waited_for)
{
    static bool released;
    cudaStream_t stream;
    cudaEvent_t completion;
    assert_cuda(cudaStreamCreate(&stream));
    assert_cuda(cudaEventCreate(&completion));
    tare_cuda_timing begun = tare_cuda_begin(true, stream);
    assert_cuda(cudaLaunchHostFunc(stream, hold_stream, &released));
    assert_cuda(cudaEventRecord(completion, stream));
    tare_receipt receipt = tare_cuda_end(&begun, completion);
    __atomic_store_n(&released, true, __ATOMIC_RELEASE);
    assert_false(receipt.succeeded);
    assert_cuda(cudaStreamSynchronize(stream));
    assert_cuda(cudaEventDestroy(completion));
    assert_cuda(cudaStreamDestroy(stream));
}

TEST(a_captured_copy_still_makes_a_graph)
{
    void *bytes;
    cudaStream_t stream;
    cudaEvent_t completion;
    cudaGraph_t graph;
    assert_cuda(cudaMalloc(&bytes, SIZE));
    assert_cuda(cudaStreamCreate(&stream));
    assert_cuda(cudaEventCreate(&completion));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    tare_cuda_timing begun = tare_cuda_begin(true, stream);
    assert_cuda(cudaMemsetAsync(bytes, 0, SIZE, stream));
    assert_cuda(cudaEventRecord(completion, stream));
    assert_false(tare_cuda_end(&begun, completion).succeeded);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
}

int main(void)
{
    int devices = 0;
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess || devices == 0) {
        printf("skipped: there is no GPU (%s)\n", cudaGetErrorString(error));
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_copy_is_measured),
        cmocka_unit_test(a_captured_copy_still_makes_a_graph),
        cmocka_unit_test(a_completion_event_without_timing_is_unsupported),
        cmocka_unit_test(unfinished_work_is_unproven_and_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
