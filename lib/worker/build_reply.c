/* Describes a build: its kernels, its includes and its log. */
#include "worker/build_reply.h"
#include "program/program.h"

#include <clobj/info.h>
#include <clobj/kernel.h>

#include <string.h>

/* A kernel that the driver cannot create is no error here, so that the program's other kernels can
 * be used. It fails when it is run. */
static void describe_kernel(const worker_build *self, const char *name, json_object *record) {
  size_t group = self->session->facts->max_group_size;
  cl_ulong bytes;
  clobj_kernel *kernel;
  if (clobj_kernel_create(self->program, name, &kernel, NULL) == CLOBJ_OK) {
    clobj_kernel_get_work_group_size(kernel, NULL, &group, NULL);
    if (clobj_kernel_get_local_mem_size(kernel, NULL, &bytes, NULL) == CLOBJ_OK)
      PUT_SIZE(record, "local_mem_size", bytes);
    if (clobj_kernel_get_private_mem_size(kernel, NULL, &bytes, NULL) == CLOBJ_OK)
      PUT_SIZE(record, "private_mem_size", bytes);
    clobj_release(kernel);
  }
  PUT_SIZE(record, "work_group_size", group);
}

static void describe_includes(const clobj_unit *unit, json_object *list) {
  for (size_t i = 0; i < unit->include_count; i++) {
    char digest[CLOBJ_DIGEST_TEXT];
    clobj_digest(unit->includes[i].text, strlen(unit->includes[i].text), digest);
    json_object *include = PUT_RECORD(list, NULL);
    PUT(include, "path", string, unit->includes[i].name);
    PUT(include, "digest", string, digest);
  }
}

clobj_status build_reply_fill(const worker_build *self, json_object *reply, clobj_error *error) {
  char *source;
  json_object *kernels = PUT_RECORD(reply, "kernels");
  CLOBJ_TRY(clobj_source_to_json(self->source, &source, error));
  PUT(reply, "source", string, source);
  free(source);
  for (size_t i = 0; i < clobj_source_kernel_count(self->source); i++) {
    const char *name = clobj_source_kernel(self->source, i)->name;
    describe_kernel(self, name, PUT_RECORD(kernels, name));
  }

  describe_includes(&self->unit, PUT_LIST(reply, "includes"));
  PUT(reply, "log", string, self->log);
  PUT_SIZE(reply, "build_ns", self->seconds * 1e9);
  PUT(reply, "cached", boolean, self->cached);
  PUT(reply, "from_binary", boolean, self->from_binary);
  return CLOBJ_OK;
}

void build_reply_add_listing(const worker_build *self, json_object *reply) {
  char *listing;
  if (clobj_program_list_functions(self->program, &self->unit, &listing, NULL) == CLOBJ_OK)
    PUT(reply, "listing", string, listing);
  free(listing);
}

clobj_status build_reply_add_binary(const worker_build *self, json_object *reply,
                                    clobj_error *error) {
  static const char digits[] = "0123456789abcdef";
  void *binary;
  size_t size;
  CLOBJ_TRY(clobj_program_binary(self->program, NULL, &binary, &size, error));

  const unsigned char *bytes = binary;
  char *text = clobj_allocate(2 * size + 1, 1, error);
  if (text) {
    for (size_t i = 0; i < size; i++) {
      text[2 * i] = digits[bytes[i] / 16];
      text[2 * i + 1] = digits[bytes[i] % 16];
    }
    text[2 * size] = '\0';
    PUT(reply, "binary", string, text);
  }

  clobj_status status = text ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  free(text);
  free(binary);
  return status;
}
