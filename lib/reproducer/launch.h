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

/* The time that the last command took, in milliseconds. */
static double duration(void) {
  cl_ulong start = 0, end = 0;
  CALL(clWaitForEvents, 1, &event);
  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  return (double)(end - start) / 1e6;
}

#endif
