/* Having the driver compile one kernel of a checked build. */
#include "discovery/host.h"
#include "discovery/platform.h"
#include "program/program.h"
#include "source/depth.h"

#include <string.h>

/* The driver's build, which runs on a deep stack. */
typedef struct build_call {
  cl_program handle;
  const clobj_checked_build *build;
  const char *options;
  cl_int code;
} build_call;

static void *call_driver(void *data) {
  build_call *call = data;
  clobj_signals_save();
  call->code = clBuildProgram(call->handle, (cl_uint)call->build->device_count,
                              call->build->devices, call->options, NULL, NULL);
  clobj_signals_restore();
  return NULL;
}

static clobj_status explain_refusal(const build_call *call, clobj_error *error) {
  size_t size = 0;
  clGetProgramBuildInfo(call->handle, call->build->devices[0], CL_PROGRAM_BUILD_LOG, 0, NULL,
                        &size);
  char *log = clobj_allocate(size + 1, 1, error);
  if (!log)
    return CLOBJ_ERROR_MEMORY;
  clGetProgramBuildInfo(call->handle, call->build->devices[0], CL_PROGRAM_BUILD_LOG, size, log,
                        NULL);

  const char *first = strstr(log, "error");
  if (!first)
    first = log;
  clobj_error_set(error, CLOBJ_ERROR_UNSUPPORTED, 0,
                  "the driver refuses the kernel with checks, so build it without them: %.*s",
                  (int)strcspn(first, "\n"), first);
  free(log);
  return CLOBJ_ERROR_UNSUPPORTED;
}

static const char *added_options(const clobj_program *program, const clobj_checked_build *build) {
  const clobj_device_facts *facts = clobj_device_facts_of(program->child.device);
  /* Intel's compiler spends its time on optimizing, and POCL's on the inlined checks. */
  if (build->quick_compile && (facts->type & CL_DEVICE_TYPE_CPU))
    return " -cl-opt-disable -DCLOBJ_QUICK_COMPILE";

  /* Oclgrind cannot run some of what its optimizer makes of the checks. */
  if (facts->simulator)
    return " -cl-opt-disable";
  return "";
}

/* On a CPU, a read far outside an image can end the process. POCL and Oclgrind guard against it. */
static bool clamps_image_reads(const clobj_device *device) {
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  return facts->type & CL_DEVICE_TYPE_CPU && !facts->simulator && !device->platform->is_pocl;
}

/* Stores the program in `*handle` even where its build fails. */
static clobj_status compile(const clobj_program *program, const clobj_checked_build *build,
                            const char *text, cl_program *handle, clobj_error *error) {
  char *options = clobj_format_text(
      error, "%s%s%s", build->source.options, added_options(program, build),
      clamps_image_reads(program->child.device) ? " -DCLOBJ_CLAMPS_IMAGE_READS" : "");
  if (!options)
    return CLOBJ_ERROR_MEMORY;

  build_call call = {.build = build, .options = options};
  *handle = call.handle =
      clCreateProgramWithSource(clobj_handle(program->child.context), 1, &text, NULL, &call.code);
  if (call.code == CL_SUCCESS)
    clobj_on_deep_stack(call_driver, &call);
  free(options);

  if (call.code == CL_BUILD_PROGRAM_FAILURE)
    return explain_refusal(&call, error);
  return clobj_driver_status(call.code, "building with checks", error);
}

void clobj_checked_kernel_free(clobj_checked_kernel *kernel) {
  if (kernel->program)
    clReleaseProgram(kernel->program);
  free(kernel->layout.uses);
  free(kernel->name);
  free(kernel);
}

clobj_status clobj_program_build_checked_kernel(const clobj_program *program,
                                                clobj_checked_build *build, const char *name,
                                                const clobj_checked_kernel **kernel,
                                                clobj_error *error) {
  for (*kernel = build->kernels; *kernel; *kernel = (*kernel)->next)
    if (strcmp((*kernel)->name, name) == 0)
      return CLOBJ_OK;

  CLOBJ_TRY(clobj_host_check(program->child.device, error));
  clobj_checked_kernel *added = clobj_allocate(1, sizeof *added, error);
  if (!added)
    return CLOBJ_ERROR_MEMORY;

  char *text = NULL;
  added->name = clobj_copy_text(name, error);
  added->clamps_image_reads = clamps_image_reads(program->child.device);
  clobj_status status = CLOBJ_ERROR_MEMORY;
  if (added->name)
    status = clobj_assemble(&build->source, name, &added->layout, &text, error);
  if (status == CLOBJ_OK)
    status = compile(program, build, text, &added->program, error);
  free(text);
  if (status != CLOBJ_OK) {
    clobj_checked_kernel_free(added);
    return status;
  }

  added->next = build->kernels;
  *kernel = build->kernels = added;
  return CLOBJ_OK;
}
