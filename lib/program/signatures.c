/* Working out the signatures of a program's kernels, as its device sees them.
 *
 * The driver lists the kernels and their parameters, but gives only the name of a typedef or a
 * struct. libclang supplies the rest. It is given the device's definitions of the macros that the
 * source tests and, where a layout could still differ, the device's compiler checks the result. */
#include "program/conditions.h"
#include "program/layout_check.h"
#include "program/probe.h"
#include "source/assertions.h"
#include "source/source.h"
#include "source/target.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

typedef struct signature_reader {
  clobj_program *program;
  const clobj_unit *unit;
  clobj_unit resolved; /* the unit with its conditions decided by the device, if it has a text */
  clobj_macro_names macros;
  clobj_source *listed; /* what the driver says; NULL for a program that is only compiled */
  /* The members from here on belong to the latest attempt. */
  clobj_source *parsed;
  char *first_error;
  clobj_layout_check check; /* its source is the result */
  bool kernels_agree;       /* libclang and the driver see the same kernels and parameters */
  clobj_error *error;
} signature_reader;

/* ---- What the driver says ---- */

static clobj_status add_listed_kernel(signature_reader *self, cl_kernel handle, const char *name) {
  clobj_kernel_interface interface;
  clobj_signature *kernel;
  clobj_status status = clobj_kernel_interface_from_driver(handle, name, &interface, self->error);
  if (status == CLOBJ_OK)
    status = clobj_source_add_copy(self->listed, &interface.signature, &kernel, self->error);
  clobj_kernel_interface_clear(&interface);
  CLOBJ_TRY(status);
  return CLOBJ_QUERY(self->error, clGetKernelWorkGroupInfo, &kernel->required_size, handle,
                     clobj_handle(self->program->child.device), CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
}

/* A kernel that the driver lists but cannot make is left out here. */
static clobj_status list_kernels(signature_reader *self) {
  const clobj_program *program = self->program;
  self->listed = clobj_source_create(self->error);
  if (!self->listed)
    return CLOBJ_ERROR_MEMORY;

  for (size_t i = 0; i < program->kernel_count; i++) {
    cl_int code;
    cl_kernel handle = clCreateKernel(clobj_handle(program), program->kernels[i], &code);
    if (code == CL_INVALID_KERNEL_NAME)
      continue;
    CLOBJ_TRY(clobj_driver_status(code, "clCreateKernel", self->error));
    clobj_status status = add_listed_kernel(self, handle, program->kernels[i]);
    clReleaseKernel(handle);
    CLOBJ_TRY(status);
  }
  return CLOBJ_OK;
}

/* Whether some parameter needs more than the driver's name for its type. An image always does,
 * since that name does not tell the type of its pixels. */
static bool needs_libclang(const clobj_source *listed) {
  for (size_t i = 0; i < listed->count; i++)
    for (size_t j = 0; j < listed->kernels[i].count; j++) {
      const clobj_parameter *parameter = &listed->kernels[i].parameters[j];
      if (parameter->kind == CLOBJ_PARAMETER_IMAGE || !clobj_parameter_is_known(parameter))
        return true;
    }
  return false;
}

/* ---- Merging the driver's description with libclang's ---- */

static const clobj_signature *find_listed(const signature_reader *self, const char *name) {
  for (size_t i = 0; i < self->listed->count; i++)
    if (clobj_same_name(self->listed->kernels[i].name, name))
      return &self->listed->kernels[i];
  return NULL;
}

static bool program_has_kernel(const clobj_program *program, const char *name) {
  for (size_t i = 0; i < program->kernel_count; i++)
    if (clobj_same_name(program->kernels[i], name))
      return true;
  return false;
}

/* Notes the parameters whose types only libclang knows. `listed` may be NULL. */
static clobj_status note_named_types(signature_reader *self, clobj_signature *kernel,
                                     const clobj_signature *listed) {
  clobj_layout_check *check = &self->check;
  for (size_t i = 0; i < kernel->count; i++) {
    clobj_parameter *parameter = (clobj_parameter *)&kernel->parameters[i];
    const char *name = parameter->type_name;
    if (listed && listed->parameters[i].type_name[0])
      name = listed->parameters[i].type_name;
    bool holds_data = parameter->kind == CLOBJ_PARAMETER_VALUE ||
                      parameter->kind == CLOBJ_PARAMETER_POINTER ||
                      parameter->kind == CLOBJ_PARAMETER_PIPE;
    if (!holds_data || clobj_type_named(name) || strcmp(name, "void") == 0)
      continue;
    CLOBJ_TRY(clobj_reserve(&check->types, &check->capacity, check->count + 1, sizeof *check->types,
                            self->error));
    check->types[check->count++] = (clobj_named_type){name, parameter};
  }
  return CLOBJ_OK;
}

/* Adds a kernel to the result. Either description may be NULL. If they differ, the driver's is
 * used. */
static clobj_status add_kernel(signature_reader *self, const clobj_signature *parsed,
                               const clobj_signature *listed) {
  bool agree = parsed && (!listed || clobj_signatures_agree(parsed, listed));
  clobj_signature *kernel;
  CLOBJ_TRY(
      clobj_source_add_copy(self->check.source, agree ? parsed : listed, &kernel, self->error));
  if (listed)
    memcpy(kernel->required_size, listed->required_size, sizeof kernel->required_size);

  if (!agree) {
    self->kernels_agree = false;
    for (size_t i = 0; i < kernel->count; i++)
      if (kernel->parameters[i].kind == CLOBJ_PARAMETER_IMAGE)
        ((clobj_parameter *)kernel->parameters)[i].pixel = CLOBJ_FLOAT;
  }
  return note_named_types(self, kernel, listed);
}

static bool is_merged(const signature_reader *self, const char *driver_name) {
  const clobj_source *result = self->check.source;
  for (size_t i = 0; i < result->count; i++)
    if (clobj_same_name(driver_name, result->kernels[i].name))
      return true;
  return false;
}

/* The result has the driver's kernels, in the order of the source. */
static clobj_status merge(signature_reader *self) {
  self->kernels_agree = true;
  self->check.source = clobj_source_create(self->error);
  if (!self->check.source)
    return CLOBJ_ERROR_MEMORY;

  size_t parsed_count = self->parsed ? self->parsed->count : 0;
  for (size_t i = 0; i < parsed_count; i++) {
    const clobj_signature *parsed = &self->parsed->kernels[i];
    if (!self->listed)
      CLOBJ_TRY(add_kernel(self, parsed, NULL));
    else if (program_has_kernel(self->program, parsed->name))
      CLOBJ_TRY(add_kernel(self, parsed, find_listed(self, parsed->name)));
  }

  /* These are the kernels that libclang did not find. */
  size_t listed_count = self->listed ? self->listed->count : 0;
  for (size_t i = 0; i < listed_count; i++)
    if (!is_merged(self, self->listed->kernels[i].name))
      CLOBJ_TRY(add_kernel(self, NULL, &self->listed->kernels[i]));
  return CLOBJ_OK;
}

/* ---- Whether a layout could differ ---- */

/* A vendor's own option may change layouts, as -fshort-enums does. */
static bool has_vendor_option(const char *options) {
  for (const char *at = strchr(options, '-'); at; at = strchr(at + 1, '-')) {
    bool begins_word = at == options || at[-1] == ' ';
    if (begins_word && !strchr("DUIWwOg", at[1]) && strncmp(at, "-cl-", strlen("-cl-")) != 0)
      return true;
  }
  return false;
}

/* Whether a variable such as POCL_EXTRA_BUILD_FLAGS makes a driver add build options. */
static bool environment_adds_options(void) {
  for (char **variable = environ; variable && *variable; variable++)
    if (fnmatch("@(POCL|OCLGRIND|AMD_OCL)*_BUILD_@(FLAGS|OPTIONS)*=?*", *variable, FNM_EXTMATCH) ==
        0)
      return true;
  return false;
}

static bool layouts_could_differ(const signature_reader *self) {
  if (self->macros.tested.count > 0 || self->macros.pastes)
    return true;
  if (self->first_error || !self->unit->repeatable)
    return true;
  if (has_vendor_option(self->unit->options) || environment_adds_options())
    return true;
  for (size_t i = 0; i < self->program->device_count; i++)
    if (clobj_device_facts_of(self->program->devices[i])->address_bits != 64)
      return true;
  for (size_t i = 0; i < self->check.count; i++) {
    const clobj_type *type = self->check.types[i].parameter->type;
    if (type && !clobj_layout_is_portable(type))
      return true;
  }
  return false;
}

/* ---- Attempts ---- */

static void clear_attempt(signature_reader *self) {
  clobj_release(self->parsed);
  clobj_release(self->check.source);
  free(self->first_error);
  self->parsed = self->check.source = NULL;
  self->first_error = NULL;
  self->check.count = 0;
}

/* Parses with the device's definitions of `names`, which may be NULL. */
static clobj_status parse(signature_reader *self, const clobj_strings *names) {
  const clobj_device *device = self->program->child.device;
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  char *macros = NULL;
  if (names && names->count > 0) {
    clobj_probe probe = {self->program->child.context, device, self->unit->options};
    CLOBJ_TRY(clobj_probe_macros(&probe, names, &macros, self->error));
  }

  clobj_target target = {&facts->dialect, facts->address_bits, macros};
  const clobj_unit *unit = self->resolved.text ? &self->resolved : self->unit;
  clobj_error failure;
  clobj_status status =
      clobj_source_parse_for(unit, &target, &self->parsed, &self->first_error, &failure);
  free(macros);
  if (status == CLOBJ_OK)
    return CLOBJ_OK;

  /* If libclang does not know an option, only the driver's description of the kernels is left. */
  if (failure.code == CL_INVALID_BUILD_OPTIONS) {
    self->first_error = clobj_copy_text(failure.message, self->error);
    return self->first_error ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  }
  if (self->error)
    *self->error = failure;
  return status;
}

static bool lacks_a_type(const signature_reader *self) {
  for (size_t i = 0; i < self->check.count; i++)
    if (!self->check.types[i].parameter->type)
      return true;
  return false;
}

/* Merges what has been parsed with what the driver says, and checks whether the result is
 * reliable. */
static clobj_status confirm(signature_reader *self, bool *confirmed) {
  CLOBJ_TRY(merge(self));
  *confirmed = self->kernels_agree && !(self->first_error && lacks_a_type(self));
  if (*confirmed && self->check.count > 0 && layouts_could_differ(self))
    return clobj_layouts_match(&self->check, confirmed, self->error);
  return CLOBJ_OK;
}

static clobj_status attempt(signature_reader *self, const clobj_strings *names, bool *confirmed) {
  clear_attempt(self);
  CLOBJ_TRY(parse(self, names));
  return confirm(self, confirmed);
}

/* Each attempt asks the device more than the one before. Nearly every source needs only one. */
static clobj_status read_signatures(signature_reader *self, const clobj_source *given) {
  bool confirmed = false;
  CLOBJ_TRY(clobj_macro_names_find(self->unit, &self->macros, self->error));
  if (self->program->built)
    CLOBJ_TRY(list_kernels(self));

  if (given) {
    self->parsed = clobj_retain(given);
    CLOBJ_TRY(confirm(self, &confirmed));
  } else if (self->listed && self->macros.tested.count > 0 && !needs_libclang(self->listed)) {
    CLOBJ_TRY(attempt(self, NULL, &confirmed));
  }

  /* No search can find a name that ## makes, so the device decides such a source's conditions. */
  if (!confirmed && self->macros.condition_pastes)
    CLOBJ_TRY(clobj_resolve_conditions(self->program->child.context, self->program->child.device,
                                       self->unit, &self->resolved, self->error));
  if (!confirmed)
    CLOBJ_TRY(attempt(self, &self->macros.tested, &confirmed));
  if (!confirmed)
    CLOBJ_TRY(attempt(self, &self->macros.all, &confirmed));
  if (!confirmed)
    CLOBJ_TRY(clobj_layouts_correct(&self->check, self->first_error, self->error));

  /* The kernels of a program that is only compiled are compared with the driver's after linking. */
  self->check.source->from_device = self->listed != NULL;
  return CLOBJ_OK;
}

clobj_status clobj_program_read_signatures(clobj_program *program, const clobj_unit *unit,
                                           const clobj_source *given, clobj_source **source,
                                           clobj_error *error) {
  signature_reader self = {.program = program, .unit = unit, .error = error};
  self.check = (clobj_layout_check){.program = program, .unit = unit, .macros = &self.macros};
  clobj_status status = read_signatures(&self, given);
  if (status == CLOBJ_OK)
    *source = clobj_retain(self.check.source);

  clear_attempt(&self);
  clobj_release(self.listed);
  clobj_unit_clear(&self.resolved);
  clobj_macro_names_clear(&self.macros);
  free(self.check.types);
  return status;
}

clobj_status clobj_program_signatures(clobj_program *program, clobj_source **source,
                                      clobj_error *error) {
  if (program->built && program->source_count == 1 && program->sources[0]->from_device) {
    *source = clobj_retain(program->sources[0]);
    return CLOBJ_OK;
  }
  if (!program->built || !program->unit.text)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PROGRAM_EXECUTABLE,
                           "only a program that was built from source has signatures to read");

  clobj_source *read;
  CLOBJ_TRY(clobj_program_read_signatures(program, &program->unit, NULL, &read, error));
  return clobj_object_finish(clobj_program_add_source(program, read, error), read, source);
}
