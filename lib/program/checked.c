/* Making a program's checked build. The plain build stays the one that the user sees: its source,
 * log, binary and parameters. The checked one is used only to launch. */
#include <clobj/checks.h>

#include "program/conditions.h"
#include "program/probe.h"
#include "program/program.h"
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

static bool is_set(const char *variable) {
  const char *setting = getenv(variable);
  return setting && strcmp(setting, "1") == 0;
}

unsigned clobj_program_checks(const clobj_program *program) {
  const clobj_owner *owner = program->child.context->owner;
  if (program->has_own_checks)
    return program->checks;
  if (owner->has_own_checks)
    return owner->checks;
  return (is_set("CLOBJ_CHECK_BOUNDS") ? CLOBJ_CHECK_BOUNDS : 0) |
         (is_set("CLOBJ_CHECK_RACES") ? CLOBJ_CHECK_RACES : 0);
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
  while (self->kernels) {
    clobj_checked_kernel *kernel = self->kernels;
    self->kernels = kernel->next;
    clobj_checked_kernel_free(kernel);
  }
  clobj_checked_source_clear(&self->source);
  free(self->unit_text);
  free(self->unit_options);
  free(self->devices);
}

/* ---- Rewriting ---- */

/* The macros must be expanded as the device would, so it is asked about all that the source tests.
 */
static clobj_status rewrite(const clobj_program *program, const clobj_device *device,
                            unsigned checks, clobj_checked_source *source, clobj_error *error) {
  if (checks & CLOBJ_CHECK_RACES &&
      !clobj_device_has_extension(device, "cl_khr_int64_extended_atomics"))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "finding races needs cl_khr_int64_extended_atomics, which %s lacks",
                      clobj_device_facts_of(device)->name);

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
    status =
        clobj_rewrite(resolved.text ? &resolved : &program->unit, &target, checks, source, error);
  clobj_unit_clear(&resolved);
  clobj_macro_names_clear(&names);
  free(macros);
  return status;
}

/* One text must serve every device that the program is built for. */
static clobj_status rewrite_for_all(const clobj_program *program, unsigned checks,
                                    clobj_checked_build *build, clobj_error *error) {
  for (size_t i = 0; i < build->device_count; i++) {
    const clobj_device *device =
        clobj_context_find_device(program->child.context, build->devices[i]);
    if (i == 0) {
      CLOBJ_TRY(rewrite(program, device, checks, &build->source, error));
      continue;
    }

    clobj_checked_source other = {0};
    clobj_status status = rewrite(program, device, checks, &other, error);
    if (status == CLOBJ_OK && strcmp(other.text, build->source.text) != 0)
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                          "its devices read it differently; build it for one of them");
    clobj_checked_source_clear(&other);
    CLOBJ_TRY(status);
  }
  return CLOBJ_OK;
}

/* ---- The context's cache ---- */

static clobj_status describe_origin(const clobj_program *program, clobj_checked_build *build,
                                    clobj_error *error) {
  build->quick_compile = program->quick_compile;
  build->unit_text = clobj_copy_text(program->unit.text, error);
  build->unit_options = clobj_copy_text(program->unit.options, error);
  build->devices = clobj_allocate(program->device_count, sizeof *build->devices, error);
  if (!build->unit_text || !build->unit_options || !build->devices)
    return CLOBJ_ERROR_MEMORY;

  for (size_t i = 0; i < program->device_count; i++) {
    cl_device_id device = clobj_handle(program->devices[i]);
    cl_build_status built = CL_BUILD_SUCCESS;
    if (program->devices[i] != program->child.device && program->device_count > 1)
      CLOBJ_TRY(CLOBJ_QUERY(error, clGetProgramBuildInfo, &built, clobj_handle(program), device,
                            CL_PROGRAM_BUILD_STATUS));
    if (built == CL_BUILD_SUCCESS)
      build->devices[build->device_count++] = device;
  }
  return CLOBJ_OK;
}

static bool serves_for(const clobj_checked_build *old, const clobj_checked_build *wanted,
                       unsigned checks) {
  return old && old->source.finds_races == ((checks & CLOBJ_CHECK_RACES) != 0) &&
         old->source.counts == ((checks & CLOBJ_CHECK_COUNTS) != 0) &&
         old->source.checks_arithmetic == ((checks & CLOBJ_CHECK_ARITHMETIC) != 0) &&
         old->quick_compile == wanted->quick_compile && old->device_count == wanted->device_count &&
         memcmp(old->devices, wanted->devices, old->device_count * sizeof *old->devices) == 0 &&
         strcmp(old->unit_options, wanted->unit_options) == 0 &&
         strcmp(old->unit_text, wanted->unit_text) == 0;
}

/* The latest build is first, and the oldest makes room for a new one. A source that is not
 * repeatable, as with __TIME__, is rewritten each time. */
static clobj_status find_or_rewrite(clobj_program *program, unsigned checks,
                                    clobj_checked_build *fresh, clobj_error *error) {
  void **cache = program->child.context->checked_builds;
  size_t position = 0, last = COUNT_OF(program->child.context->checked_builds) - 1;
  while (position < last && !serves_for(cache[position], fresh, checks))
    position++;

  if (!serves_for(cache[position], fresh, checks) || !program->unit.repeatable) {
    CLOBJ_TRY(rewrite_for_all(program, checks, fresh, error));
    clobj_release(cache[position]);
    cache[position] = clobj_retain(fresh);
  }
  program->checked = clobj_retain(cache[position]);
  memmove(cache + 1, cache, position * sizeof *cache);
  cache[0] = program->checked;
  return CLOBJ_OK;
}

static clobj_status build_checked(clobj_program *program, unsigned checks, clobj_error *error) {
  if (!program->unit_text)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "%s",
                      program->linked ? "it is linked from several parts" : "it has no source");
  CLOBJ_TRY(choose_max_iterations(program, &program->iteration_limit, error));

  clobj_checked_build *fresh =
      clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *fresh, destroy, error);
  if (!fresh)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = describe_origin(program, fresh, error);
  if (status == CLOBJ_OK)
    status = find_or_rewrite(program, checks, fresh, error);
  clobj_release(fresh);
  return status;
}

clobj_status clobj_program_add_checks(clobj_program *program, clobj_error *error) {
  unsigned checks = clobj_program_checks(program);
  if (!(checks & ~(unsigned)CLOBJ_CHECK_IF_POSSIBLE) || program->kernel_count == 0)
    return CLOBJ_OK;

  clobj_error failure;
  clobj_status status = build_checked(program, checks, &failure);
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
