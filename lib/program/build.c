/* Building, compiling and linking. */
#include "discovery/host.h"
#include "program/program.h"
#include "source/depth.h"
#include "source/options.h"
#include "source/source.h"

#include <string.h>

#define ARG_INFO "-cl-kernel-arg-info"

static const clobj_build default_build;

/* One call to the compiler. */
typedef struct compilation {
  const clobj_build *build;
  const clobj_device *first; /* of its devices */
  cl_device_id *devices;
  size_t device_count;
  char *options;
  const clobj_program *built; /* for share_build: the program that has this build already */
} compilation;

/* The first line of the log that reports an error, or else its first line. A line that ends with a
 * colon continues on the next, so that one is included. */
static const char *first_error(const char *log, int *length) {
  const char *line = strstr(log, "error");
  if (!line)
    line = log;
  while (line > log && line[-1] != '\n')
    line--;

  size_t end = strcspn(line, "\n"), last = end;
  while (last > 0 && line[last - 1] == ' ')
    last--;
  if (last > 0 && line[last - 1] == ':' && line[end])
    end += 1 + strcspn(line + end + 1, "\n");
  *length = (int)end;
  return line;
}

/* The caller frees the log. It is NULL if the driver gives none. */
static char *read_log(const clobj_program *program, const clobj_device *device) {
  char *log;
  if (clobj_program_read_text(program, device, CL_PROGRAM_BUILD_LOG, &log, NULL) != CLOBJ_OK)
    return NULL;

  clobj_program_relocate_log(program, &log);
  return log;
}

/* The first of the devices' logs that has an error, or else the longest. The caller frees it. */
static char *most_useful_log(const clobj_program *program) {
  char *best = NULL;
  for (size_t i = 0; i < program->device_count; i++) {
    char *log = read_log(program, program->devices[i]);
    if (!log)
      continue;
    if (!best || (!strstr(best, "error") && strlen(log) > strlen(best))) {
      free(best);
      best = log;
    } else {
      free(log);
    }
  }
  return best;
}

/* Turns the code of a build, a compilation or a link into a status, with the compiler's log. */
static clobj_status check_build_code(const clobj_program *program, cl_int code, const char *routine,
                                     clobj_error *error) {
  bool bad_options = code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS ||
                     code == CL_INVALID_LINKER_OPTIONS;
  bool bad_program = code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
                     code == CL_LINK_PROGRAM_FAILURE;
  if (!bad_options && !bad_program)
    return clobj_driver_status(code, routine, error);
  if (!error)
    return CLOBJ_ERROR_BUILD;

  const char *what = "the program does not build";
  if (bad_options)
    what = "the compiler refuses the options";
  else if (code == CL_LINK_PROGRAM_FAILURE)
    what = "the program does not link";

  char *log = clobj_handle(program) ? most_useful_log(program) : NULL;
  int length;
  const char *line = first_error(log ? log : "", &length);
  clobj_error_set(error, CLOBJ_ERROR_BUILD, code, "%s%s%.*s", what, length ? ": " : "", length,
                  line);
  for (char *at = error->message; *at; at++)
    if (*at == '\n')
      *at = ' ';
  error->log = log ? log : clobj_copy_text("", NULL);
  return CLOBJ_ERROR_BUILD;
}

/* Gives the program a new cl_program, made from the source with its includes written in. Kernels
 * that were made from the old one stay usable. A build for only some of the devices keeps the old
 * one if the text is the same, so that the other devices keep their builds. */
static clobj_status renew_handle(clobj_program *self, const clobj_build *build,
                                 const clobj_unit *unit, clobj_error *error) {
  if (build->device_count && self->unit_text && strcmp(self->unit_text, unit->text) == 0)
    return CLOBJ_OK;

  const char *text = unit->length ? unit->text : "\n";
  cl_int code;
  cl_program handle =
      clCreateProgramWithSource(clobj_handle(self->child.context), 1, &text, NULL, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateProgramWithSource", error));
  clReleaseProgram(clobj_handle(self));
  self->child.object.handle = handle;
  return CLOBJ_OK;
}

static clobj_status renew_unit(clobj_program *self, const clobj_build *build, clobj_error *error) {
  clobj_unit unit;
  CLOBJ_TRY(clobj_unit_prepare(self->text, strlen(self->text), self->name, build->options,
                               build->headers, build->header_count, &unit, error));
  clobj_status status = renew_handle(self, build, &unit, error);
  if (status != CLOBJ_OK) {
    clobj_unit_clear(&unit);
    return status;
  }
  clobj_unit_clear(&self->unit);
  self->unit = unit;
  self->unit_text = unit.text;
  return CLOBJ_OK;
}

/* Checks the options and the devices, fills in `job`, and clears the program's earlier build. */
static clobj_status prepare(clobj_program *self, compilation *job, clobj_error *error) {
  const clobj_build *build = job->build;
  const char *options = build->options ? build->options : "";
  CLOBJ_TRY(clobj_options_check(options, error));

  clobj_device *const *devices = build->device_count ? build->devices : self->devices;
  job->device_count = build->device_count ? build->device_count : self->device_count;
  /* This counts down, so that `job->first` ends as the first device. */
  for (size_t i = job->device_count; i-- > 0;) {
    job->first = devices[i];
    CLOBJ_TRY(clobj_program_choose_device(self, &job->first, error));
    CLOBJ_TRY(clobj_host_check(job->first, error));
  }
  CLOBJ_TRY(clobj_context_device_handles(self->child.context, devices, &job->device_count,
                                         &job->devices, error));

  if (self->text) {
    CLOBJ_TRY(renew_unit(self, build, error));
    options = self->unit.options;
  }

  clobj_program_clear_build(self);
  self->child.device = clobj_context_find_device(self->child.context, clobj_handle(job->first));

  /* Without this option, no driver gives the parameters' names and types. It goes first, so that an
   * option of the user's that lacks its value cannot take it for that value. */
  job->options = clobj_format_text(error, ARG_INFO "%s%s", options[0] ? " " : "", options);
  return job->options ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

/* Reads the source, unless the driver's argument info or the caller has said all there is. */
static clobj_status find_signatures(clobj_program *self, const clobj_source *given,
                                    clobj_error *error) {
  if (given && (given->from_device || !self->text))
    return clobj_program_add_source(self, given, error);
  if (!self->text)
    return CLOBJ_OK;

  bool needs = true;
  if (self->built && !given)
    CLOBJ_TRY(clobj_program_needs_source(self, &needs, error));
  return needs ? clobj_program_read_source(self, given, error) : CLOBJ_OK;
}

/* For a kernel without parameters, NVIDIA writes argument info that its own assembler refuses. */
static bool failed_on_arg_info(const clobj_program *self, const compilation *job) {
  char *log = read_log(self, job->first);
  bool failed = log && strstr(log, "Parsing error near '}'");
  free(log);
  return failed;
}

static cl_int build_with(clobj_program *self, const compilation *job, const char *options) {
  return clBuildProgram(clobj_handle(self), (cl_uint)job->device_count, job->devices, options, NULL,
                        NULL);
}

static clobj_status run_build(clobj_program *self, const compilation *job, clobj_error *error) {
  cl_int code = build_with(self, job, job->options);
  if (code != CL_SUCCESS && failed_on_arg_info(self, job))
    code = build_with(self, job, job->options + strlen(ARG_INFO));
  CLOBJ_TRY(check_build_code(self, code, "clBuildProgram", error));
  return clobj_program_list_kernels(self, error);
}

/* No headers are passed to the driver, because they have been written into the text. */
static clobj_status run_compile(clobj_program *self, const compilation *job, clobj_error *error) {
  cl_int code = clCompileProgram(clobj_handle(self), (cl_uint)job->device_count, job->devices,
                                 job->options, 0, NULL, NULL, NULL, NULL);
  self->compiled = code == CL_SUCCESS;
  return check_build_code(self, code, "clCompileProgram", error);
}

static clobj_status share_build(clobj_program *self, const compilation *job, clobj_error *error) {
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainProgram, clobj_handle(job->built)));
  clReleaseProgram(clobj_handle(self));
  self->child.object.handle = clobj_handle(job->built);
  return clobj_program_list_kernels(self, error);
}

typedef clobj_status build_step(clobj_program *, const compilation *, clobj_error *);

/* The arguments and the result of a step, which runs on a thread with a large stack. */
typedef struct step_call {
  build_step *step;
  clobj_program *program;
  const compilation *job;
  clobj_error *error;
  clobj_status status;
} step_call;

static void *run_step(void *data) {
  step_call *call = data;
  clobj_signals_save();
  call->status = call->step(call->program, call->job, call->error);
  clobj_signals_restore();
  return NULL;
}

static clobj_status run(clobj_program *self, const clobj_build *build, const clobj_program *built,
                        build_step *step, clobj_error *error) {
  compilation job = {.build = build ? build : &default_build, .built = built};
  clobj_status status = prepare(self, &job, error);

  if (status == CLOBJ_OK) {
    step_call call = {step, self, &job, error, CLOBJ_OK};
    clobj_on_deep_stack(run_step, &call);
    status = call.status;
  }
  if (status == CLOBJ_OK)
    status = find_signatures(self, job.build->source, error);
  free(job.devices);
  free(job.options);
  return status;
}

clobj_status clobj_program_build(clobj_program *program, const clobj_build *build,
                                 clobj_error *error) {
  if (program->built_in)
    return CLOBJ_OK;
  /* Drivers crash on a second build of a program that has no source. */
  if (!program->text && (program->built || program->linked))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                           "this program is built already, and has no source to build again");
  CLOBJ_TRY(run(program, build, NULL, run_build, error));
  return clobj_program_add_checks(program, error);
}

clobj_status clobj_program_share_build(clobj_program *program, const clobj_build *build,
                                       const clobj_program *built, clobj_error *error) {
  CLOBJ_TRY(run(program, build, built, share_build, error));
  return clobj_program_add_checks(program, error);
}

clobj_status clobj_program_compile(clobj_program *program, const clobj_build *build,
                                   clobj_error *error) {
  bool has_unbuilt_il = program->from_il && !program->built;
  if (!program->text && !has_unbuilt_il)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                           "this program has no source to compile");
  return run(program, build, NULL, run_compile, error);
}

static clobj_status check_input(const clobj_program *self, const clobj_program *input,
                                clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(self->child.context, input, CLOBJ_CLASS_PROGRAM, error));
  for (size_t i = 0; i < self->device_count; i++) {
    cl_program_binary_type type;
    CLOBJ_TRY(CLOBJ_QUERY(error, clGetProgramBuildInfo, &type, clobj_handle(input),
                          clobj_handle(self->devices[i]), CL_PROGRAM_BINARY_TYPE));
    if (input->built || (input->text && !input->compiled) || type == CL_PROGRAM_BINARY_TYPE_NONE)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                             "only compiled programs and libraries can be linked; use compile, not "
                             "build");
  }
  return CLOBJ_OK;
}

static clobj_status run_link(clobj_program *self, clobj_program *const *inputs, size_t count,
                             const char *options, cl_program *handles, clobj_error *error) {
  CLOBJ_TRY(clobj_host_check(self->child.device, error));
  CLOBJ_TRY(clobj_options_check(options, error));
  for (size_t i = 0; i < count; i++) {
    CLOBJ_TRY(check_input(self, inputs[i], error));
    handles[i] = clobj_handle(inputs[i]);
    for (size_t j = 0; j < inputs[i]->source_count; j++)
      CLOBJ_TRY(clobj_program_add_source(self, inputs[i]->sources[j], error));
  }

  cl_device_id *devices;
  size_t device_count = self->device_count;
  CLOBJ_TRY(clobj_context_device_handles(self->child.context, self->devices, &device_count,
                                         &devices, error));
  cl_int code;
  clobj_signals_save();
  self->child.object.handle =
      clLinkProgram(clobj_handle(self->child.context), (cl_uint)device_count, devices, options,
                    (cl_uint)count, handles, NULL, NULL, &code);
  clobj_signals_restore();
  free(devices);

  self->linked = true;
  CLOBJ_TRY(check_build_code(self, code, "clLinkProgram", error));

  /* A library has no kernels that can be run. */
  if (options && strstr(options, "-create-library"))
    return CLOBJ_OK;
  return clobj_program_list_kernels(self, error);
}

clobj_status clobj_program_link(clobj_context *context, clobj_program *const *inputs, size_t count,
                                const clobj_build *build, clobj_program **program,
                                clobj_error *error) {
  if (!build)
    build = &default_build;
  if (count == 0)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "there is nothing to link");

  clobj_program *self;
  CLOBJ_TRY(clobj_program_begin(context, build->devices, build->device_count, &self, error));
  cl_program *handles = clobj_allocate(count, sizeof *handles, error);
  clobj_status status =
      handles ? run_link(self, inputs, count, build->options, handles, error) : CLOBJ_ERROR_MEMORY;
  free(handles);
  if (status == CLOBJ_OK)
    status = clobj_program_add_checks(self, error);
  return clobj_object_finish(status, self, program);
}
