/* Passing arguments to the kernel, and reading them back. A reproducer carries those of these
 * definitions that it uses, so they are plain C99. */
#ifndef CLOBJ_REPRODUCER_LAUNCH_H
#define CLOBJ_REPRODUCER_LAUNCH_H

#include "reproducer/host.h"

#define LOAD(type, address) (*(type *)memcpy(&(type){0}, address, sizeof(type)))
#define STORE(type, address, value) memcpy(address, &(type){(type)(value)}, sizeof(type))

static void *allocate(size_t size) {
  void *data = calloc(size, 1);
  if (!data)
    errx(1, "out of host memory");
  return data;
}

static cl_mem set_buffer(cl_uint index, const void *data, size_t size) {
  cl_mem buffer;
  CREATE(buffer, clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
  CALL(clEnqueueWriteBuffer, queue, buffer, CL_TRUE, 0, size, data, 0, NULL, &event);
  CALL(clSetKernelArg, kernel, index, sizeof buffer, &buffer);
  return buffer;
}

static cl_mem set_part(cl_uint index, cl_mem buffer, cl_buffer_region region) {
  cl_mem part;
  CREATE(part, clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  CALL(clSetKernelArg, kernel, index, sizeof part, &part);
  return part;
}

static const size_t origin[3] = {0, 0, 0};

static cl_mem set_image(cl_uint index, const void *data, size_t size, const size_t region[3],
                        cl_image_format format, cl_image_desc shape) {
  cl_mem image;
  if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    CREATE(shape.buffer, clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
  CREATE(image, clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, NULL);
  CALL(clEnqueueWriteImage, queue, image, CL_TRUE, origin, region, 0, 0, data, 0, NULL, &event);
  CALL(clSetKernelArg, kernel, index, sizeof image, &image);
  return image;
}

static void set_sampler(cl_uint index, cl_bool normalized, cl_uint addressing, cl_uint filter) {
  cl_sampler sampler;
  CREATE(sampler, clCreateSampler, context, normalized, addressing, filter);
  CALL(clSetKernelArg, kernel, index, sizeof sampler, &sampler);
}

#include <unistd.h>
/* Sends stdout to another file, and returns the one that it went to before. */
static int redirect_output(int file) {
  int before = dup(STDOUT_FILENO);
  fflush(stdout);
  dup2(file, STDOUT_FILENO);
  return before;
}

#include <time.h>
/* The host's clock, in milliseconds. */
static double host_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Adds the last command's time to two sums: by the device's timer, and by the host's clock. */
static void add_time(double sums[2], double started) {
  cl_ulong start = 0, end = 0;
  CALL(clWaitForEvents, 1, &event);
  sums[1] += host_time() - started;

  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  sums[0] += (double)(end - start) / 1e6;
}

/* A timer is false if it says that a kernel took under 10 ns, or far more time than has passed. */
static void print_times(const double upload[2], const double launch[2], const double download[2]) {
  int by_host = launch[0] < 1e-5 || launch[0] > 2 * launch[1] + 1;
  fprintf(stderr, "[cldrive] Host -> Device transfers time: %.6f ms\n", upload[by_host]);
  fprintf(stderr, "[cldrive] Kernel execution time: %.6f ms\n", launch[by_host]);
  fprintf(stderr, "[cldrive] Device -> Host transfers time: %.6f ms\n", download[by_host]);
  if (by_host)
    fprintf(stderr, "[cldrive] the device's timer is false, so the times are by the host's clock, "
                    "and include the launch\n");
}

#endif
