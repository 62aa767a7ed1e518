/* The filter as an OpenCL kernel, on the first device that there is. Its kernel has a
   device timer, and its columns a copy meter. */
#include <stdlib.h>
#include <tare/opencl.h>

#include "pipeline.h"

static const char *kernel_source =
    "bool is_letter(uchar byte) { return (uint)((byte | 32) - 'a') < 26; }\n"
    "kernel void filter(global const uchar *first, global const uchar *second,\n"
    "                   global uchar *keep, global uint *tallies) {\n"
    "    size_t row = get_global_id(0);\n"
    "    keep[row] = is_letter(first[row]) && is_letter(second[row]);\n"
    "    tallies[row] += keep[row];\n"
    "}\n";

/* In the order of the kernel's arguments. */
enum { FIRST, SECOND, KEEP, TALLIES, BUFFER_COUNT };

struct opencl_backend {
    struct backend backend;
    char device_name[256];
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffers[BUFFER_COUNT];
    cl_event copy;
    tare_device_timer *kernel_timer;
    tare_copy_meter *upload_meter;
};

static void check(cl_int error, const char *what)
{
    char why[64];
    if (error == CL_SUCCESS)
        return;
    snprintf(why, sizeof why, "OpenCL error %d; --cpu does without OpenCL", error);
    die(what, why);
}

static void upload(struct opencl_backend *cl, size_t buffer, const uint8_t *column, size_t rows)
{
    check(clEnqueueWriteBuffer(cl->queue, cl->buffers[buffer], CL_FALSE, 0, rows, column, 0, NULL,
                               NULL),
          "sending a column");
}

static void filter(struct backend *backend, const struct batch *batch, uint8_t *keep,
                   tare_operator *op)
{
    struct opencl_backend *cl = (struct opencl_backend *)backend;
    upload(cl, FIRST, batch->first, batch->rows);
    upload(cl, SECOND, batch->second, batch->rows);
    tare_copy_meter_record(cl->upload_meter, 2 * batch->rows, 2);

    cl_event ran;
    check(clEnqueueNDRangeKernel(cl->queue, cl->kernel, 1, NULL, &batch->rows, NULL, 0, NULL, &ran),
          "running the filter");
    /* This read is the only wait: the kernel is complete once it returns. */
    check(clEnqueueReadBuffer(cl->queue, cl->buffers[KEEP], CL_TRUE, 0, batch->rows, keep, 1, &ran,
                              NULL),
          "fetching the filter's result");
    tare_device_timer_record(cl->kernel_timer, tare_opencl_receipt(backend->timing, &ran, 1));
    clReleaseEvent(ran);
    tare_operator_record_transfer(op, 2 * batch->rows, batch->rows);
}

static void clear_tallies(struct backend *backend)
{
    struct opencl_backend *cl = (struct opencl_backend *)backend;
    check(clEnqueueFillBuffer(cl->queue, cl->buffers[TALLIES], &(cl_uint){0}, sizeof(cl_uint), 0,
                              TALLY_BYTES, 0, NULL, NULL),
          "clearing the tallies");
    check(clFinish(cl->queue), "clearing the tallies");
}

static bool start_copy(struct backend *backend, tare_operation operation, uint32_t *host)
{
    struct opencl_backend *cl = (struct opencl_backend *)backend;
    cl_mem tallies = cl->buffers[TALLIES];
    if (operation == TARE_OPERATION_CAPTURE)
        check(clEnqueueReadBuffer(cl->queue, tallies, CL_FALSE, 0, TALLY_BYTES, host, 0, NULL,
                                  &cl->copy),
              "capturing the tallies");
    else
        check(clEnqueueWriteBuffer(cl->queue, tallies, CL_FALSE, 0, TALLY_BYTES, host, 0, NULL,
                                   &cl->copy),
              "restoring the tallies");
    return clFlush(cl->queue) == CL_SUCCESS;
}

static bool finish_copy(struct backend *backend, tare_receipt *receipt)
{
    struct opencl_backend *cl = (struct opencl_backend *)backend;
    bool done = clWaitForEvents(1, &cl->copy) == CL_SUCCESS;
    *receipt = tare_opencl_receipt(backend->timing, &cl->copy, 1);
    clReleaseEvent(cl->copy);
    return done;
}

static void close_backend(struct backend *backend)
{
    struct opencl_backend *cl = (struct opencl_backend *)backend;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        clReleaseMemObject(cl->buffers[i]);
    clReleaseKernel(cl->kernel);
    clReleaseCommandQueue(cl->queue);
    clReleaseContext(cl->context);
    free(cl);
}

static const struct backend_calls calls = {filter, clear_tallies, start_copy, finish_copy,
                                           close_backend};

static cl_device_id find_device(void)
{
    enum { PLATFORM_LIMIT = 16 };
    cl_platform_id platforms[PLATFORM_LIMIT];
    cl_uint count = 0;
    cl_device_id device;
    if (clGetPlatformIDs(PLATFORM_LIMIT, platforms, &count) != CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0; i < count && i < PLATFORM_LIMIT; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            return device;
    return NULL;
}

static void build_kernel(struct opencl_backend *cl, cl_device_id device)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(cl->context, 1, &kernel_source, NULL, &error);
    check(error, "loading the filter");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "compiling the filter");
    cl->kernel = clCreateKernel(program, "filter", &error);
    check(error, "making the filter's kernel");
    clReleaseProgram(program);
    for (cl_uint i = 0; i < BUFFER_COUNT; i++) {
        size_t size = i == TALLIES ? TALLY_BYTES : BATCH_ROWS;
        cl->buffers[i] = clCreateBuffer(cl->context, CL_MEM_READ_WRITE, size, NULL, &error);
        check(error, "allocating on the device");
        check(clSetKernelArg(cl->kernel, i, sizeof(cl_mem), &cl->buffers[i]), "binding a buffer");
        cl->backend.memory_bytes += size;
    }
}

struct backend *opencl_backend_open(bool timing)
{
    cl_device_id device = find_device();
    if (!device)
        return NULL;
    struct opencl_backend *cl = checked(calloc(1, sizeof *cl));
    cl->backend = (struct backend){
        .kind = TARE_BACKEND_OPENCL,
        .device_name = cl->device_name,
        .timing = timing,
        .calls = &calls,
    };
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof cl->device_name, cl->device_name, NULL),
          "naming the device");
    cl_int error;
    cl->context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "making a context");
    cl->queue =
        clCreateCommandQueue(cl->context, device, timing ? CL_QUEUE_PROFILING_ENABLE : 0, &error);
    check(error, "making a queue");
    build_kernel(cl, device);
    cl->kernel_timer = tare_device_timer_new("filter_kernel");
    cl->upload_meter = tare_copy_meter_new("filter_columns");
    return &cl->backend;
}
