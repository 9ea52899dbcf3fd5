/* Making the arguments and running the kernel. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_REPRODUCER_LAUNCH_H
#define CLOBJ_REPRODUCER_LAUNCH_H

#include "data/generator.h"
#include "reproducer/host.h"
#include "reproducer/print.h"

/* The type of an argument's elements. `runs` says where its scalars lie. */
typedef struct element {
  size_t size;
  void (*print)(const char *data);
  size_t run_count;
  const scalar_run *runs;
} element;

/* A kernel's argument. The generated part of a reproducer has a list of these. */
typedef struct argument {
  const char *name; /* NULL ends the list */
  enum { VALUE, BUFFER, LOCAL, IMAGE, SAMPLER, NULL_POINTER } kind;
  const element *type;
  size_t count;
  const void *values; /* NULL where they are generated */
  generator generate;
  cl_image_format format;
  cl_image_desc image;
  size_t region[3];
  struct {
    const char *text;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    cl_sampler handle;
  } sampler;
  char *data;
  cl_mem memory;
} argument;

/* Waits for a command, releases its event, and returns its duration in nanoseconds. */
static cl_ulong await(cl_event event) {
  cl_ulong start = 0, end = 0;
  CALL(clWaitForEvents, 1, &event);
  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  clReleaseEvent(event);
  return end - start;
}

static cl_ulong transfer(cl_command_queue queue, const argument *it, int upload) {
  static const size_t origin[3] = {0, 0, 0};
  size_t size = it->count * it->type->size;
  cl_event event;
  if (it->kind == IMAGE && upload)
    CALL(clEnqueueWriteImage, queue, it->memory, CL_TRUE, origin, it->region, 0, 0, it->data, 0,
         NULL, &event);
  else if (it->kind == IMAGE)
    CALL(clEnqueueReadImage, queue, it->memory, CL_TRUE, origin, it->region, 0, 0, it->data, 0,
         NULL, &event);
  else if (upload)
    CALL(clEnqueueWriteBuffer, queue, it->memory, CL_TRUE, 0, size, it->data, 0, NULL, &event);
  else
    CALL(clEnqueueReadBuffer, queue, it->memory, CL_TRUE, 0, size, it->data, 0, NULL, &event);
  return await(event);
}

static void set_argument(const host *host, cl_uint index, argument *it) {
  if (it->kind == NULL_POINTER) {
    CALL(clSetKernelArg, host->kernel, index, sizeof(cl_mem), &it->memory);
    return;
  }
  if (it->kind == SAMPLER) {
    CREATE(it->sampler.handle, clCreateSampler, host->context, it->sampler.normalized,
           it->sampler.addressing, it->sampler.filter);
    CALL(clSetKernelArg, host->kernel, index, sizeof(cl_sampler), &it->sampler.handle);
    return;
  }
  size_t size = it->count * it->type->size;
  if (it->kind != LOCAL) {
    it->data = allocate(it->count, it->type->size);
    if (it->values)
      memcpy(it->data, it->values, size);
    else
      generate(it->generate, it->type->runs, it->type->run_count, it->type->size, it->count,
               it->data);
  }
  if (it->kind == VALUE || it->kind == LOCAL) {
    CALL(clSetKernelArg, host->kernel, index, size, it->data);
    return;
  }

  if (it->image.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    CREATE(it->image.buffer, clCreateBuffer, host->context, CL_MEM_READ_WRITE, size, NULL);
  if (it->kind == IMAGE)
    CREATE(it->memory, clCreateImage, host->context, CL_MEM_READ_WRITE, &it->format, &it->image,
           NULL);
  else
    CREATE(it->memory, clCreateBuffer, host->context, CL_MEM_READ_WRITE, size, NULL);
  CALL(clSetKernelArg, host->kernel, index, sizeof(cl_mem), &it->memory);
}

static void print_and_release(argument *it) {
  if (it->kind == SAMPLER) {
    printf("%s: [%s]\n", it->name, it->sampler.text);
    clReleaseSampler(it->sampler.handle);
  } else if (it->kind != LOCAL && it->kind != NULL_POINTER) {
    printf("%s: [", it->name);
    print_each(it->type->print, it->type->size, it->count, it->data);
    puts("]");
  }
  if (it->memory)
    clReleaseMemObject(it->memory);
  if (it->image.buffer)
    clReleaseMemObject(it->image.buffer);
  free(it->data);
}

static void launch(const job *job, const host *host, argument *arguments) {
  cl_ulong upload = 0, download = 0;
  cl_command_queue queue;
  cl_event event;
  CREATE(queue, clCreateCommandQueue, host->context, host->device, CL_QUEUE_PROFILING_ENABLE);
  for (argument *it = arguments; it->name; it++) {
    set_argument(host, (cl_uint)(it - arguments), it);
    if (it->memory)
      upload += transfer(queue, it, 1);
  }

  /* What the kernel prints goes to stderr. */
  int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  CALL(clEnqueueNDRangeKernel, queue, host->kernel, job->dimensions, NULL, job->global_size,
       job->local_size, 0, NULL, &event);
  CALL(clFinish, queue);
  cl_ulong execution = await(event);
  fflush(stdout);
  dup2(output, STDOUT_FILENO);
  close(output);

  for (argument *it = arguments; it->name; it++)
    if (it->memory)
      download += transfer(queue, it, 0);
  set_timeout(0);

  if (job->profiling)
    fprintf(stderr,
            "[cldrive] Host -> Device transfers time: %.6f ms\n"
            "[cldrive] Kernel execution time: %.6f ms\n"
            "[cldrive] Device -> Host transfers time: %.6f ms\n",
            (double)upload / 1e6, (double)execution / 1e6, (double)download / 1e6);
  for (argument *it = arguments; it->name; it++)
    print_and_release(it);
  clReleaseCommandQueue(queue);
}

#endif
