#include "worker/parts.h"
#include "program/program.h"
#include "worker/digest.h"

#include <string.h>

static const char *const MEMBERS[] = {"program_binary", "program_il", "link_options", "units"};

bool parts_are_requested(json_object *request) {
  for (size_t i = 0; i < COUNT_OF(MEMBERS); i++)
    if (clobj_member(request, MEMBERS[i]))
      return true;
  return false;
}

void parts_add_to_digest(char digest[CLOBJ_DIGEST_TEXT], json_object *request) {
  for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
    json_object *member = clobj_member(request, MEMBERS[i]);
    if (!member)
      continue;

    /* A list is digested as its JSON text. */
    const char *text = json_object_get_string(member);
    bool is_text = json_object_is_type(member, json_type_string);
    digest_add(digest, text, is_text ? (size_t)json_object_get_string_len(member) : strlen(text));
  }
}

static clobj_binary bytes_of(json_object *member) {
  return (clobj_binary){json_object_get_string(member), (size_t)json_object_get_string_len(member)};
}

/* The request's source only declares the kernel. It is parsed, and never given to the driver. */
static clobj_status build_without_source(worker_build *self, json_object *request,
                                         clobj_error *error) {
  worker_session *session = self->session;
  clobj_parse_options options = {.name = clobj_member_text(request, "name"), .lenient = true};
  CLOBJ_TRY(clobj_source_parse(self->unit.text, self->unit.length, &options, &self->source, error));
  self->has_guessed_types = true;

  bool is_il = clobj_member(request, "program_il") != NULL;
  clobj_binary code = bytes_of(clobj_member(request, is_il ? "program_il" : "program_binary"));
  clobj_status status = is_il ? clobj_program_create_with_il(session->context, code.data, code.size,
                                                             &self->program, error)
                              : clobj_program_create_with_binary(session->context, &session->device,
                                                                 &code, 1, &self->program, error);
  if (status == CLOBJ_OK)
    status =
        clobj_program_build(self->program, &(clobj_build){.options = self->unit.options}, error);

  if (status != CLOBJ_OK && status != CLOBJ_ERROR_MEMORY) {
    clobj_error_prefix(error, "the program was captured as %s, which this device does not take: ",
                       is_il ? "SPIR-V" : "a binary");
    return error->kind = CLOBJ_ERROR_BUILD;
  }
  return status;
}

/* `unit` has the members source, name and options, as the request itself has. */
static clobj_status compile_unit(worker_session *session, json_object *unit,
                                 clobj_program **program, clobj_error *error) {
  clobj_binary text = bytes_of(clobj_member(unit, "source"));
  CLOBJ_TRY(clobj_program_create_with_source(session->context, text.data, text.size,
                                             clobj_member_text(unit, "name"), program, error));
  clobj_build how = {.options = clobj_member_text(unit, "options")};
  return clobj_program_compile(*program, &how, error);
}

static clobj_status compile_and_link(worker_build *self, json_object *request,
                                     clobj_program **inputs, size_t count, clobj_error *error) {
  CLOBJ_TRY(compile_unit(self->session, request, &inputs[0], error));
  for (size_t i = 1; i < count; i++) {
    json_object *unit = json_object_array_get_idx(clobj_member(request, "units"), i - 1);
    CLOBJ_TRY(compile_unit(self->session, unit, &inputs[i], error));
  }

  if (inputs[0]->source_count == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "the kernels of a linked program cannot be read without libclang");
  self->source = clobj_retain(inputs[0]->sources[0]);

  clobj_build how = {.options = clobj_member_text(request, "link_options")};
  return clobj_program_link(self->session->context, inputs, count, &how, &self->program, error);
}

static clobj_status build_linked(worker_build *self, json_object *request, clobj_error *error) {
  size_t count = 1 + clobj_list_length(clobj_member(request, "units"));
  clobj_program **inputs = clobj_allocate(count, sizeof(clobj_program *), error);
  if (!inputs)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = compile_and_link(self, request, inputs, count, error);
  for (size_t i = 0; i < count; i++)
    clobj_release(inputs[i]);
  free(inputs);
  return status;
}

clobj_status parts_build(worker_build *build, json_object *request, clobj_error *error) {
  bool has_source =
      !clobj_member(request, "program_binary") && !clobj_member(request, "program_il");
  if (build->checks != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "this program cannot be checked: %s",
                      has_source ? "it is linked from parts that do not compile as one source"
                                 : "it was captured without its source; give that with --source");

  double start = clobj_seconds();
  CLOBJ_TRY(has_source ? build_linked(build, request, error)
                       : build_without_source(build, request, error));
  build->seconds = clobj_seconds() - start;
  build->log = clobj_copy_text("", error);
  return build->log ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}
