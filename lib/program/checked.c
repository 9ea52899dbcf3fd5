/* Making a program's checked build. The plain build stays the one that the user sees: its source,
 * log, binary and parameters. The checked one is used only to launch. */
#include <clobj/checks.h>

#include "discovery/host.h"
#include "program/conditions.h"
#include "program/probe.h"
#include "program/program.h"
#include "source/depth.h"
#include "source/macros.h"

#include <string.h>

void clobj_program_set_checks(clobj_program *program, unsigned checks) {
  program->checks = checks;
  program->has_own_checks = true;
}

void clobj_program_reset_checks(clobj_program *program) { program->has_own_checks = false; }

void clobj_program_set_max_iterations(clobj_program *program, uint64_t max_iterations) {
  program->max_iterations = max_iterations;
}

const char *clobj_program_unchecked_reason(const clobj_program *program) {
  return program->unchecked_reason;
}

static unsigned chosen_checks(const clobj_program *program) {
  const clobj_owner *owner = program->child.context->owner;
  if (program->has_own_checks)
    return program->checks;
  if (owner->has_own_checks)
    return owner->checks;
  const char *setting = getenv("CLOBJ_CHECK_BOUNDS");
  return setting && strcmp(setting, "1") == 0 ? CLOBJ_CHECK_BOUNDS : 0;
}

static clobj_status choose_max_iterations(const clobj_program *program, uint64_t *limit,
                                          clobj_error *error) {
  const char *setting = getenv("CLOBJ_MAX_ITERATIONS");
  *limit = program->max_iterations ? program->max_iterations : CLOBJ_DEFAULT_MAX_ITERATIONS;
  if (program->max_iterations || !setting || !*setting)
    return CLOBJ_OK;

  *limit = strtoull(setting, NULL, 10);
  if (*limit == 0 || setting[strspn(setting, "0123456789")])
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "CLOBJ_MAX_ITERATIONS must be a positive whole number, not '%s'", setting);
  return CLOBJ_OK;
}

static void destroy(void *object) {
  clobj_checked_build *self = object;
  for (size_t i = 0; i < self->kernel_count; i++) {
    free(self->kernels[i].name);
    clReleaseProgram(self->kernels[i].program);
  }
  free(self->kernels);
  clobj_checked_source_clear(&self->source);
}

/* The macros must be expanded as the device would, so it is asked about all that the source tests.
 */
static clobj_status rewrite(const clobj_program *program, clobj_checked_source *source,
                            clobj_error *error) {
  const clobj_device *device = program->child.device;
  clobj_probe probe = {program->child.context, device, program->unit.options};
  clobj_macro_names names;
  char *macros = NULL;
  clobj_status status = clobj_macro_names_find(&program->unit, &names, error);
  if (status == CLOBJ_OK && names.tested.count > 0) {
    status = clobj_probe_macros(&probe, &names.tested, &macros, error);
    if (status == CLOBJ_OK && !macros)
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "the device does not tell its macros");
  }

  /* No search can find a name that ## makes, so the device decides such a source's conditions. */
  clobj_unit resolved = {0};
  if (status == CLOBJ_OK && names.condition_pastes)
    status = clobj_resolve_conditions(probe.context, device, &program->unit, &resolved, error);

  const clobj_device_facts *facts = clobj_device_facts_of(device);
  clobj_target target = {&facts->dialect, facts->address_bits, macros};
  if (status == CLOBJ_OK)
    status = clobj_rewrite(resolved.text ? &resolved : &program->unit, &target, source, error);
  clobj_unit_clear(&resolved);
  clobj_macro_names_clear(&names);
  free(macros);
  return status;
}

/* The driver's build, which runs on a deep stack. */
typedef struct build_call {
  cl_program handle;
  cl_device_id device;
  const char *options;
  cl_int code;
} build_call;

static void *call_driver(void *data) {
  build_call *call = data;
  clobj_signals_save();
  call->code = clBuildProgram(call->handle, 1, &call->device, call->options, NULL, NULL);
  clobj_signals_restore();
  return NULL;
}

static clobj_status explain_refusal(const build_call *call, clobj_error *error) {
  size_t size = 0;
  clGetProgramBuildInfo(call->handle, call->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = clobj_allocate(size + 1, 1, error);
  if (!log)
    return CLOBJ_ERROR_MEMORY;
  clGetProgramBuildInfo(call->handle, call->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);

  const char *first = strstr(log, "error");
  if (!first)
    first = log;
  clobj_error_set(error, CLOBJ_ERROR_UNSUPPORTED, 0,
                  "the driver refuses the kernel with checks, so build it without them: %.*s",
                  (int)strcspn(first, "\n"), first);
  free(log);
  return CLOBJ_ERROR_UNSUPPORTED;
}

/* Stores the program in `*handle` even where its build fails. */
static clobj_status compile(const clobj_program *program, const clobj_checked_source *source,
                            const char *kernel, cl_program *handle, clobj_error *error) {
  /* Oclgrind cannot run some of what its optimizer makes of the checks. */
  bool simulator = clobj_device_facts_of(program->child.device)->simulator;
  char *options = clobj_format_text(error, "%s -D" CLOBJ_KERNEL_MACRO "%s%s", source->options,
                                    kernel, simulator ? " -cl-opt-disable" : "");
  if (!options)
    return CLOBJ_ERROR_MEMORY;

  const char *text = source->text;
  build_call call = {.device = clobj_handle(program->child.device), .options = options};
  *handle = call.handle =
      clCreateProgramWithSource(clobj_handle(program->child.context), 1, &text, NULL, &call.code);
  if (call.code == CL_SUCCESS)
    clobj_on_deep_stack(call_driver, &call);
  free(options);

  if (call.code == CL_BUILD_PROGRAM_FAILURE)
    return explain_refusal(&call, error);
  return clobj_driver_status(call.code, "building with checks", error);
}

clobj_status clobj_program_build_checked_kernel(const clobj_program *program,
                                                clobj_checked_build *build, const char *kernel,
                                                cl_program *handle, clobj_error *error) {
  for (size_t i = 0; i < build->kernel_count; i++) {
    if (strcmp(build->kernels[i].name, kernel) == 0) {
      *handle = build->kernels[i].program;
      return CLOBJ_OK;
    }
  }

  CLOBJ_TRY(clobj_host_check(program->child.device, error));
  CLOBJ_TRY(clobj_reserve(&build->kernels, &build->kernel_capacity, build->kernel_count + 1,
                          sizeof *build->kernels, error));
  struct clobj_checked_kernel added = {.name = clobj_copy_text(kernel, error)};
  if (!added.name)
    return CLOBJ_ERROR_MEMORY;

  /* The source has the name without the prefix that POCL may have given it. */
  const char *in_source = kernel;
  if (strncmp(kernel, "_cl_", strlen("_cl_")) == 0 && !strstr(build->source.text, kernel))
    in_source += strlen("_cl_");
  clobj_status status = compile(program, &build->source, in_source, &added.program, error);
  if (status != CLOBJ_OK) {
    if (added.program)
      clReleaseProgram(added.program);
    free(added.name);
    return status;
  }
  build->kernels[build->kernel_count++] = added;
  *handle = added.program;
  return CLOBJ_OK;
}

static clobj_status build_checked(clobj_program *program, clobj_error *error) {
  if (!program->unit_text)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "%s",
                      program->linked ? "it is linked from several parts" : "it has no source");
  if (program->device_count > 1)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "its context has more than one device");

  clobj_checked_build *build =
      clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *build, destroy, error);
  if (!build)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = choose_max_iterations(program, &build->max_iterations, error);
  if (status == CLOBJ_OK)
    status = rewrite(program, &build->source, error);
  return clobj_object_finish(status, build, &program->checked);
}

clobj_status clobj_program_add_checks(clobj_program *program, clobj_error *error) {
  unsigned checks = chosen_checks(program);
  if (!(checks & CLOBJ_CHECK_BOUNDS) || program->kernel_count == 0)
    return CLOBJ_OK;

  clobj_error failure;
  clobj_status status = build_checked(program, &failure);
  if (status == CLOBJ_OK)
    return CLOBJ_OK;
  clobj_error_clear(&failure);
  if (status == CLOBJ_ERROR_UNSUPPORTED && checks & CLOBJ_CHECK_IF_POSSIBLE) {
    program->unchecked_reason = clobj_copy_text(failure.message, error);
    status = program->unchecked_reason ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  } else {
    clobj_error_set(error, status, failure.code, "the program cannot be checked: %s",
                    failure.message);
  }

  /* Its kernels must not run unchecked in silence. */
  if (status != CLOBJ_OK)
    clobj_program_clear_build(program);
  return status;
}
