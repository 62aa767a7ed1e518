/* The OpenCL adapter on the first platform's first device, which is PoCL where there is no GPU. */
#define CL_TARGET_OPENCL_VERSION 120
#include <stdio.h>
#include <tare/opencl.h>

#include "support/unit.h"

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

enum { SIZE = 1 << 20 };

static cl_device_id device;
static cl_context context;
static cl_mem buffers[2];

static cl_command_queue make_queue(cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, NULL);
    assert_non_null(queue);
    return queue;
}

/* `gate` may be NULL. */
static cl_event start_copy(cl_command_queue queue, cl_event gate)
{
    cl_event copy;
    assert_cl(clEnqueueCopyBuffer(queue, buffers[0], buffers[1], 0, 0, SIZE, gate ? 1 : 0,
                                  gate ? &gate : NULL, &copy));
    assert_cl(clFlush(queue));
    return copy;
}

static tare_device_execution count_under(const char *name, tare_receipt receipt)
{
    tare_device_timer_record(tare_device_timer_new(name), receipt);
    return tare_device_timer_read(tare_device_timer_new(name));
}

TEST(real_copies_are_measured_from_the_first_start_to_the_last_end)
{
    cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event copies[2];
    for (size_t i = 0; i < 2; i++)
        copies[i] = start_copy(queue, NULL);
    assert_cl(clWaitForEvents(2, copies));
    cl_ulong start = 0;
    cl_ulong end = 0;
    assert_cl(
        clGetEventProfilingInfo(copies[0], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    assert_cl(clGetEventProfilingInfo(copies[1], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    tare_device_execution counted = count_under("profiled", tare_opencl_receipt(true, copies, 2));
    assert_int_equal(counted.measured.samples, 1);
    assert_true(end > start);
    assert_int_equal(counted.measured.total_ns, end - start);
    clReleaseEvent(copies[0]);
    clReleaseEvent(copies[1]);
    clReleaseCommandQueue(queue);
}

TEST(a_queue_without_profiling_is_unavailable)
{
    cl_command_queue queue = make_queue(0);
    cl_event copy = start_copy(queue, NULL);
    assert_cl(clWaitForEvents(1, &copy));
    tare_device_execution counted = count_under("unprofiled", tare_opencl_receipt(true, &copy, 1));
    assert_int_equal(counted.unavailable, 1);
    assert_int_equal(counted.last_unavailable_reason, TARE_ANSWER_BACKEND_UNSUPPORTED);
    clReleaseEvent(copy);
    clReleaseCommandQueue(queue);
}

TEST(a_failed_event_is_failed_or_unproven)
{
    cl_event failed = clCreateUserEvent(context, NULL);
    assert_cl(clSetUserEventStatus(failed, CL_OUT_OF_RESOURCES));
    assert_int_equal(
        count_under("failed", tare_opencl_receipt(true, &failed, 1)).failed_or_unproven, 1);
    assert_false(tare_opencl_receipt(true, &(cl_event){NULL}, 1).succeeded);
    assert_false(tare_opencl_receipt(true, &failed, 0).succeeded);
    clReleaseEvent(failed);
}

/* The copy can't start until after the receipt, so an adapter that waited would hang. */
TEST(an_unfinished_copy_is_unproven_and_not_waited_for)
{
    cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event copy = start_copy(queue, gate);
    assert_false(tare_opencl_receipt(true, &copy, 1).succeeded);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clWaitForEvents(1, &copy));
    assert_int_equal(tare_opencl_receipt(true, &copy, 1).answer, TARE_ANSWER_MEASURED);
    clReleaseEvent(copy);
    clReleaseEvent(gate);
    clReleaseCommandQueue(queue);
}

TEST(with_timing_off_no_event_is_touched)
{
    /* OpenCL would crash on this, since it calls through an event's first word. */
    cl_event not_an_event = (cl_event) & (uintptr_t){1};
    assert_int_equal(count_under("off", tare_opencl_receipt(false, &not_an_event, 1)).not_requested,
                     1);
}

int main(void)
{
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        puts("skipped: there is no OpenCL device");
        return 77;
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (size_t i = 0; i < 2; i++)
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_copies_are_measured_from_the_first_start_to_the_last_end),
        cmocka_unit_test(a_queue_without_profiling_is_unavailable),
        cmocka_unit_test(a_failed_event_is_failed_or_unproven),
        cmocka_unit_test(an_unfinished_copy_is_unproven_and_not_waited_for),
        cmocka_unit_test(with_timing_off_no_event_is_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
