#include "program/layout_check.h"

#include "program/probe.h"
#include "source/assertions.h"
#include "source/source.h"
#include "source/stream.h"

#include <string.h>

/* What is asserted of a type. */
typedef enum claim { CAN_BE_NAMED, HAS_LAYOUT } claim;

/* Whether an earlier parameter has the same type, so that this one needs no check of its own. */
static bool is_repeated(const clobj_layout_check *check, size_t first, size_t index) {
  const clobj_named_type *named = &check->types[index];
  for (size_t i = first; i < index; i++)
    if (check->types[i].parameter->type == named->parameter->type &&
        strcmp(check->types[i].name, named->name) == 0)
      return true;
  return false;
}

/* The private members of a C++ class cannot be named from outside it. */
static bool may_hide_members(const clobj_unit *unit) {
  if (!strcasestr(unit->options, "-cl-std=CLC++"))
    return false;
  return strstr(unit->text, "class ") || strstr(unit->text, "private:") ||
         strstr(unit->text, "protected:");
}

static clobj_status write_claims(FILE *out, const clobj_layout_check *check, size_t first,
                                 size_t end, claim what, clobj_error *error) {
  bool members = !may_hide_members(check->unit);
  for (size_t i = first; i < end; i++) {
    const clobj_type *type = check->types[i].parameter->type;
    if (what == CAN_BE_NAMED)
      CLOBJ_TRY(clobj_write_assertions(out, i, check->types[i].name, NULL, false, error));
    else if (type && !is_repeated(check, first, i))
      CLOBJ_TRY(clobj_write_assertions(out, i, check->types[i].name, type, members, error));
  }
  return CLOBJ_OK;
}

/* The source, and after it the claim about each type from `first` up to `end`. */
static clobj_status extend_source(const clobj_layout_check *check, size_t first, size_t end,
                                  claim what, char **text, clobj_error *error) {
  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, text, &length, error));
  fputs(check->unit->text, out);
  clobj_write_prologue(out, &check->macros->defined);
  return clobj_stream_close(out, text, write_claims(out, check, first, end, what, error), error);
}

static clobj_probe probe_for(const clobj_layout_check *check, const clobj_device *device) {
  return (clobj_probe){check->program->child.context, device, check->unit->options};
}

/* A program may have been built for only some of its devices. */
static bool was_built_for(const clobj_program *program, const clobj_device *device) {
  cl_build_status status = CL_BUILD_NONE;
  if (device == program->child.device)
    return true;
  clGetProgramBuildInfo(clobj_handle(program), clobj_handle(device), CL_PROGRAM_BUILD_STATUS,
                        sizeof status, &status, NULL);
  return status == CL_BUILD_SUCCESS;
}

static clobj_status test_claim(const clobj_layout_check *check, size_t first, size_t end,
                               claim what, bool *holds, clobj_error *error) {
  const clobj_program *program = check->program;
  char *text = NULL;
  clobj_status status = extend_source(check, first, end, what, &text, error);

  *holds = true;
  for (size_t i = 0; status == CLOBJ_OK && *holds && i < program->device_count; i++) {
    clobj_probe probe = probe_for(check, program->devices[i]);
    if (was_built_for(program, program->devices[i]))
      status = clobj_probe_compiles(&probe, text, holds, error);
  }
  free(text);
  return status;
}

clobj_status clobj_layouts_match(const clobj_layout_check *check, bool *match, clobj_error *error) {
  return test_claim(check, 0, check->count, HAS_LAYOUT, match, error);
}

/* Leaves `*type` NULL unless the name stands for a built-in type on the program's first device. */
static clobj_status ask_builtin(const clobj_layout_check *check, const char *name,
                                const clobj_type **type, clobj_error *error) {
  FILE *out;
  char *string = NULL, *text = NULL, *answer = NULL;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &string, &length, error));
  clobj_write_builtin_name(out, name);
  clobj_status status = clobj_stream_close(out, &string, CLOBJ_OK, error);

  clobj_probe probe = probe_for(check, check->program->child.device);
  if (status == CLOBJ_OK)
    status = extend_source(check, 0, 0, CAN_BE_NAMED, &text, error);
  if (status == CLOBJ_OK)
    status = clobj_probe_string(&probe, text, string, &answer, error);
  *type = answer ? clobj_type_named(answer) : NULL;
  free(string);
  free(text);
  free(answer);
  return status;
}

/* Finds out whether the parameter's type is right, or can be made so. */
static clobj_status correct_type(const clobj_layout_check *check, size_t index, bool parsed_cleanly,
                                 bool *is_correct, clobj_error *error) {
  clobj_parameter *parameter = check->types[index].parameter;
  *is_correct = false;
  if (parameter->type)
    CLOBJ_TRY(test_claim(check, index, index + 1, HAS_LAYOUT, is_correct, error));
  if (*is_correct)
    return CLOBJ_OK;

  /* The device cannot be asked about a type with no size, nor about one that is declared inside a
   * list of parameters. Such a type is accepted if libclang found no error. */
  bool can_be_named;
  CLOBJ_TRY(test_claim(check, index, index + 1, CAN_BE_NAMED, &can_be_named, error));
  if (!can_be_named) {
    *is_correct = parsed_cleanly || !parameter->type;
    return CLOBJ_OK;
  }

  const clobj_type *builtin;
  CLOBJ_TRY(ask_builtin(check, check->types[index].name, &builtin, error));
  if (!builtin)
    return CLOBJ_OK;
  clobj_release(parameter->type);
  parameter->type = builtin;
  /* The program's other devices may still disagree. */
  return test_claim(check, index, index + 1, HAS_LAYOUT, is_correct, error);
}

static clobj_status drop_type(const clobj_layout_check *check, const clobj_named_type *named,
                              const char *first_error, clobj_error *error) {
  char *reason;
  if (first_error)
    reason = clobj_format_text(
        error, "the layout of %s is not known, as libclang cannot read the source: %s", named->name,
        first_error);
  else
    reason = clobj_format_text(error,
                               "the layout of %s is not known, as a device's compiler and libclang "
                               "disagree about it; choose its members with a -D option instead",
                               named->name);
  return clobj_source_drop_type(check->source, named->parameter, reason, !first_error, error);
}

/* Applies what was found out about one parameter to the later ones with the same type name. */
static clobj_status share_result(const clobj_layout_check *check, size_t index, bool is_correct,
                                 const char *first_error, clobj_error *error) {
  const clobj_named_type *checked = &check->types[index];
  for (size_t i = index; i < check->count; i++) {
    clobj_parameter *parameter = check->types[i].parameter;
    if (strcmp(check->types[i].name, checked->name) != 0)
      continue;
    if (!is_correct) {
      CLOBJ_TRY(drop_type(check, &check->types[i], first_error, error));
    } else if (i > index) {
      clobj_release(parameter->type);
      parameter->type = clobj_retain(checked->parameter->type);
    }
  }
  return CLOBJ_OK;
}

static bool is_first_of_its_name(const clobj_layout_check *check, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (strcmp(check->types[i].name, check->types[index].name) == 0)
      return false;
  return true;
}

clobj_status clobj_layouts_correct(const clobj_layout_check *check, const char *first_error,
                                   clobj_error *error) {
  for (size_t i = 0; i < check->count; i++) {
    bool is_correct;
    if (!is_first_of_its_name(check, i))
      continue;
    CLOBJ_TRY(correct_type(check, i, first_error == NULL, &is_correct, error));
    CLOBJ_TRY(share_result(check, i, is_correct, first_error, error));
  }
  return CLOBJ_OK;
}
