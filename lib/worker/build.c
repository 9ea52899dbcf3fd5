#include "worker/build.h"
#include "program/program.h"
#include "worker/folders.h"

#include <clobj/info.h>
#include <clobj/kernel.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* POCL compiles every kernel of a program once more to make its binary. */
enum { KEPT_BUILDS = 8, MAX_KERNELS_IN_CPU_BINARY = 4 };

/* Drivers leak a little memory with each program, so the worker restarts after this many. */
enum { BUILDS_PER_PROCESS = 250 };

/* The one that was used last comes first. */
static worker_build *builds[KEPT_BUILDS];

static void destroy(worker_build *self) {
  if (!self)
    return;
  clobj_release(self->program);
  clobj_release(self->source);
  clobj_unit_clear(&self->unit);
  free(self->log);
  free(self);
}

/* Adds a text to a digest. Each text is hashed alone first, so "ab", "c" differs from "a", "bc". */
static void add_to_digest(char digest[CLOBJ_DIGEST_TEXT], const char *text, size_t length) {
  char both[2][CLOBJ_DIGEST_TEXT];
  memcpy(both[0], digest, CLOBJ_DIGEST_TEXT);
  clobj_digest(text, length, both[1]);
  clobj_digest(both, sizeof both, digest);
}

static void add_member_to_digest(char digest[CLOBJ_DIGEST_TEXT], json_object *record,
                                 const char *key) {
  json_object *text = clobj_member(record, key);
  add_to_digest(digest, text ? json_object_get_string(text) : "",
                (size_t)json_object_get_string_len(text));
}

static void make_key(worker_build *self, json_object *request) {
  static const char *const device_keys[] = {"name",     "version",          "driver_version",
                                            "platform", "platform_version", "build_environment"};
  add_to_digest(self->key, self->unit.text, self->unit.length);
  add_to_digest(self->key, self->unit.options, strlen(self->unit.options));
  add_member_to_digest(self->key, request, "name");
  for (size_t i = 0; i < COUNT_OF(device_keys); i++)
    add_member_to_digest(self->key, self->session->description, device_keys[i]);
  /* Another build of this program may read the same source differently. */
  struct stat program = {0};
  stat("/proc/self/exe", &program);
  add_to_digest(self->key, (const char *)&program.st_mtim, sizeof program.st_mtim);
}

static clobj_status prepare(worker_build *self, worker_job *job, clobj_error *error) {
  /* The host may have changed its folder since this process began. */
  if (chdir(clobj_member_text(job->envelope, "folder")) != 0 && chdir("/") != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot enter the current folder");
  json_object *text = clobj_member(job->request, "source");
  CLOBJ_TRY(
      clobj_unit_prepare(json_object_get_string(text), (size_t)json_object_get_string_len(text),
                         clobj_member_text(job->request, "name"),
                         clobj_member_text(job->request, "options"), NULL, 0, &self->unit, error));
  make_key(self, job->request);
  return CLOBJ_OK;
}

static clobj_status compile(worker_build *self, const clobj_binary *binary, const char *name,
                            clobj_error *error) {
  worker_session *session = self->session;
  clobj_release(self->program);
  self->program = NULL;
  CLOBJ_TRY(binary
                ? clobj_program_create_with_binary(session->context, &session->device, binary, 1,
                                                   &self->program, error)
                : clobj_program_create_with_source(session->context, self->unit.text,
                                                   self->unit.length, name, &self->program, error));
  clobj_build how = {.options = self->unit.options, .source = self->source};
  return clobj_program_build(self->program, &how, error);
}

/* The driver has refused the source. Where libclang finds the same fault, its report is used: that
 * reads alike on every device, and tells a syntax error from one of the preprocessor. */
static clobj_status explain_refusal(const worker_build *self, const char *name,
                                    clobj_error *error) {
  clobj_parse_options options = {
      .name = name, .build_options = self->unit.options, .dialect = &self->session->facts->dialect};
  clobj_source *source = NULL;
  clobj_error found = {0};
  clobj_status kind =
      clobj_source_parse(self->unit.text, self->unit.length, &options, &source, &found);
  clobj_release(source);
  clobj_error_clear(&found);

  char *fault = strstr(found.message, "error: ");
  if ((kind != CLOBJ_ERROR_SYNTAX && kind != CLOBJ_ERROR_PREPROCESS) || !fault)
    return error->kind;
  fault += strlen("error: ");
  /* What follows a semicolon and a space is our own advice. */
  const char *advice = strstr(fault, "; ");
  size_t length = advice ? (size_t)(advice - fault) : strlen(fault);
  if (!memmem(error->message, strlen(error->message), fault, length))
    return error->kind;

  memcpy(error->message, found.message, sizeof error->message);
  return error->kind = kind;
}

static clobj_status build_from_source(worker_build *self, const char *name, clobj_error *error) {
  clobj_status status = compile(self, NULL, name, error);
  if (status == CLOBJ_ERROR_BUILD && error->log)
    return explain_refusal(self, name, error);
  CLOBJ_TRY(status);
  if (!self->source)
    CLOBJ_TRY(clobj_program_signatures(self->program, &self->source, error));
  CLOBJ_TRY(clobj_program_get_build_log(self->program, NULL, &self->log, error));

  if (self->unit.repeatable && !self->cached)
    cache_store(self->key, &(cache_entry){.source = self->source, .log = self->log});
  /* A CPU's binary is slow to fetch and most programs run only once, so it is cached on the second
   * use. */
  const clobj_device_facts *facts = self->session->facts;
  self->wants_binary =
      self->unit.repeatable && folders_cache() && !facts->simulator &&
      (!(facts->type & CL_DEVICE_TYPE_CPU) ||
       (self->cached && clobj_source_kernel_count(self->source) <= MAX_KERNELS_IN_CPU_BINARY));
  return CLOBJ_OK;
}

/* Whether the program has variables at program scope. POCL 3.1 supports them but reports their size
 * as 0, so the source is also parsed as OpenCL C 1.2, in which each such variable is an error. */
static bool has_variables(const worker_build *self) {
  size_t size = 0;
  clobj_program_get_build_global_variable_total_size(self->program, NULL, &size, NULL);
  if (size > 0 || !strstr(self->unit.options, "-cl-std=CL2"))
    return size > 0;
  clobj_error error = {0};
  clobj_source *source = NULL;
  char *older = clobj_format_text(NULL, "%s -cl-std=CL1.2", self->unit.options);
  clobj_parse_options options = {.build_options = older, .dialect = &self->session->facts->dialect};
  clobj_source_parse(self->unit.text, self->unit.length, &options, &source, &error);
  bool found = error.log && (strstr(error.log, "must reside in constant address space") ||
                             strstr(error.log, "cannot be declared static"));
  clobj_error_clear(&error);
  clobj_release(source);
  free(older);
  return found;
}

static clobj_status load_or_build(worker_build *self, const char *name, clobj_error *error) {
  double start = clobj_seconds();
  cache_entry entry = {0};
  self->cached = self->unit.repeatable && cache_load(self->key, &entry);
  self->source = clobj_retain(entry.source);
  self->from_binary = entry.binary.size > 0 &&
                      compile(self, &entry.binary, name, NULL) == CLOBJ_OK &&
                      (self->log = clobj_copy_text(entry.log, NULL));
  cache_entry_clear(&entry);
  if (!self->from_binary)
    CLOBJ_TRY(build_from_source(self, name, error));
  self->seconds = clobj_seconds() - start;
  self->has_variables = has_variables(self);
  return CLOBJ_OK;
}

/* Moves the build with this name to builds[0]. If there is none, builds[0] becomes NULL, and the
 * least recently used build is destroyed if there is no room. */
static void move_to_front(const worker_session *session, const char *name) {
  size_t i = 0;
  while (i < KEPT_BUILDS &&
         !(builds[i] && builds[i]->session == session && strcmp(builds[i]->name, name) == 0))
    i++;
  worker_build *found = i < KEPT_BUILDS ? builds[i] : NULL;
  if (!found) {
    for (i = 0; builds[i] && i < KEPT_BUILDS - 1;)
      i++;
    destroy(builds[i]);
  }
  memmove(builds + 1, builds, i * sizeof *builds);
  builds[0] = found;
}

static clobj_status build_if_changed(worker_build **fresh, worker_job *job, clobj_error *error) {
  worker_build *self = *fresh;
  job_progress("building", self->session->description);
  CLOBJ_TRY(prepare(self, job, error));
  if (builds[0] && self->unit.repeatable && strcmp(builds[0]->key, self->key) == 0)
    return CLOBJ_OK;
  static unsigned made;
  if (++made > BUILDS_PER_PROCESS)
    job_restart(0);
  destroy(builds[0]);
  builds[0] = NULL;
  CLOBJ_TRY(load_or_build(self, clobj_member_text(job->request, "name"), error));
  builds[0] = self;
  *fresh = NULL;
  return CLOBJ_OK;
}

clobj_status build_get(worker_job *job, worker_session *session, bool recheck,
                       worker_build **result, clobj_error *error) {
  worker_build *fresh = clobj_allocate(1, sizeof *fresh, error);
  if (!fresh)
    return CLOBJ_ERROR_MEMORY;
  fresh->session = session;
  add_member_to_digest(fresh->name, job->request, "source");
  add_member_to_digest(fresh->name, job->request, "name");
  add_member_to_digest(fresh->name, job->request, "options");
  add_member_to_digest(fresh->name, job->envelope, "folder");
  move_to_front(session, fresh->name);
  clobj_status status = recheck || !builds[0] ? build_if_changed(&fresh, job, error) : CLOBJ_OK;
  destroy(fresh);
  *result = builds[0];
  return status;
}

clobj_status build_kernel(const worker_build *self, const char *name, clobj_kernel **kernel,
                          clobj_error *error) {
  if (clobj_kernel_create(self->program, name, kernel, error) == CLOBJ_OK)
    return CLOBJ_OK;
  if (error->code != CL_INVALID_KERNEL_NAME)
    return error->kind;

  for (size_t i = 0; i < clobj_program_kernel_count(self->program); i++) {
    const char *listed = clobj_program_kernel_name(self->program, i);
    if (strcmp(listed, name) != 0 && clobj_same_name(listed, name))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_BUILD,
                        "kernel %s has the name of a built-in function, which this driver does not "
                        "allow; rename the kernel",
                        name);
  }
  return CLOBJ_FAIL(
      error, CLOBJ_ERROR_BUILD,
      "the driver cannot make kernel %s; it may call a function that is never defined", name);
}

/* A kernel that the driver refuses fails when it is run, and does not take the others with it. */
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

clobj_status build_describe(const worker_build *self, json_object *reply, clobj_error *error) {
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

/* After a run, POCL's binary also holds the code that it made for that work-group size. */
void build_store_binary(worker_build *self) {
  void *binary;
  size_t size;
  if (!self->wants_binary)
    return;
  self->wants_binary = false;
  job_progress("building", self->session->description);
  if (clobj_program_binary(self->program, NULL, &binary, &size, NULL) != CLOBJ_OK)
    return;
  cache_store(self->key,
              &(cache_entry){.source = self->source, .log = self->log, .binary = {binary, size}});
  free(binary);
}
