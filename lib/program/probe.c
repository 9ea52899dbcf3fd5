#include "program/probe.h"

#include "discovery/host.h"
#include "object/context.h"
#include "source/depth.h"

#include <string.h>

/* Every device has this much constant memory, which is where the answer is kept. */
#define MAX_ANSWER_BYTES 65536

#define PROBE_KERNEL                                                                               \
  "__kernel void clobj_probe(__global char *clobj_out) {\n"                                        \
  "  __constant char *clobj_in = %s;\n"                                                            \
  "  for (int clobj_i = 0; clobj_i < %d && (clobj_out[clobj_i] = clobj_in[clobj_i]); clobj_i++)\n" \
  "    ;\n"                                                                                        \
  "}\n"

/* One use of the driver, with all that it must release afterwards. */
typedef struct probe_job {
  const clobj_probe *probe;
  const char *text;
  char *answer; /* room for the answer, or NULL if the text is only to be compiled */
  bool built;
  cl_program program;
  cl_kernel kernel;
  cl_command_queue queue;
  cl_mem buffer;
  clobj_error *error;
  clobj_status status;
} probe_job;

static clobj_status build(probe_job *job) {
  cl_device_id device = clobj_handle(job->probe->device);
  cl_int code;
  job->program =
      clCreateProgramWithSource(clobj_handle(job->probe->context), 1, &job->text, NULL, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateProgramWithSource", job->error));

  /* The user has seen the source's warnings already. */
  char *options = clobj_format_text(job->error, "%s -w", job->probe->options);
  if (!options)
    return CLOBJ_ERROR_MEMORY;
  if (job->answer)
    code = clBuildProgram(job->program, 1, &device, options, NULL, NULL);
  else
    code = clCompileProgram(job->program, 1, &device, options, 0, NULL, NULL, NULL, NULL);
  free(options);

  job->built = code == CL_SUCCESS;
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
      code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS)
    return CLOBJ_OK;
  return clobj_driver_status(code, job->answer ? "clBuildProgram" : "clCompileProgram", job->error);
}

static cl_int launch_and_read(const probe_job *job) {
  const size_t one = 1;
  cl_int code = clEnqueueNDRangeKernel(job->queue, job->kernel, 1, NULL, &one, &one, 0, NULL, NULL);
  if (code != CL_SUCCESS)
    return code;
  return clEnqueueReadBuffer(job->queue, job->buffer, CL_TRUE, 0, MAX_ANSWER_BYTES, job->answer, 0,
                             NULL, NULL);
}

/* The probe has a queue of its own, so that it waits for none of the user's commands. */
static clobj_status run_kernel(probe_job *job) {
  cl_context context = clobj_handle(job->probe->context);
  clobj_error *error = job->error;
  cl_int code;
  job->kernel = clCreateKernel(job->program, "clobj_probe", &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateKernel", error));
  job->queue = clCreateCommandQueue(context, clobj_handle(job->probe->device), 0, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateCommandQueue", error));
  job->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, MAX_ANSWER_BYTES, job->answer, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateBuffer", error));
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, job->kernel, 0, sizeof(cl_mem), &job->buffer));

  bool simulated = clobj_device_facts_of(job->probe->device)->simulator;
  code = CLOBJ_WITH_SIMULATOR_LOCK(simulated, launch_and_read(job));
  return clobj_driver_status(code, "asking the device about a source", error);
}

static void *run_job(void *data) {
  probe_job *job = data;
  clobj_signals_save();
  job->status = build(job);
  if (job->status == CLOBJ_OK && job->built && job->answer)
    job->status = run_kernel(job);
  clobj_signals_restore();

  if (job->queue)
    clReleaseCommandQueue(job->queue);
  if (job->buffer)
    clReleaseMemObject(job->buffer);
  if (job->kernel)
    clReleaseKernel(job->kernel);
  if (job->program)
    clReleaseProgram(job->program);
  return NULL;
}

clobj_status clobj_probe_compiles(const clobj_probe *probe, const char *text, bool *compiles,
                                  clobj_error *error) {
  probe_job job = {.probe = probe, .text = text, .error = error};
  clobj_on_deep_stack(run_job, &job);
  *compiles = job.built;
  return job.status;
}

clobj_status clobj_probe_string(const clobj_probe *probe, const char *declarations,
                                const char *string, char **answer, clobj_error *error) {
  *answer = NULL;
  char *text =
      clobj_format_text(error, "%s\n" PROBE_KERNEL, declarations, string, MAX_ANSWER_BYTES);
  char *buffer_for_answer = text ? clobj_allocate(MAX_ANSWER_BYTES + 1, 1, error) : NULL;
  probe_job job = {.probe = probe, .text = text, .answer = buffer_for_answer, .error = error};
  if (buffer_for_answer)
    clobj_on_deep_stack(run_job, &job);
  else
    job.status = CLOBJ_ERROR_MEMORY;
  free(text);

  if (job.status == CLOBJ_OK && job.built && strlen(buffer_for_answer) < MAX_ANSWER_BYTES)
    *answer = buffer_for_answer;
  else
    free(buffer_for_answer);
  return job.status;
}
