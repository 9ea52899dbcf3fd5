/* Builds a request's program, or takes it from the cache or from the last few builds. */
#include "worker/build.h"
#include "program/program.h"
#include "worker/digest.h"
#include "worker/folders.h"
#include "worker/parts.h"

#include <clobj/checks.h>
#include <clobj/info.h>
#include <clobj/kernel.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_BUILDS = 8 };

/* POCL compiles every kernel of a program again to make its binary, so only small ones get one. */
enum { MAX_KERNELS_IN_CPU_BINARY = 4 };

/* Drivers leak a little memory with each program, so the worker restarts after this many. */
enum { BUILDS_PER_PROCESS = 250 };

/* The kept builds, with the most recently used first. */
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

static bool is_checked(const worker_build *self) { return self->checks != 0; }

static unsigned requested_checks(json_object *request) {
  return (clobj_member_flag(request, "check_bounds") ? CLOBJ_CHECK_BOUNDS : 0) |
         (clobj_member_flag(request, "check_races") ? CLOBJ_CHECK_RACES : 0) |
         (clobj_member_flag(request, "check_arithmetic") ? CLOBJ_CHECK_ARITHMETIC : 0) |
         (clobj_member_flag(request, "counts") ? CLOBJ_CHECK_COUNTS : 0);
}

static void add_member_to_digest(char digest[CLOBJ_DIGEST_TEXT], json_object *record,
                                 const char *key) {
  json_object *text = clobj_member(record, key);
  digest_add(digest, text ? json_object_get_string(text) : "",
             (size_t)json_object_get_string_len(text));
}

static void make_key(worker_build *self, json_object *request) {
  static const char *const device_keys[] = {"name",     "version",          "driver_version",
                                            "platform", "platform_version", "build_environment"};
  digest_add(self->key, self->unit.text, self->unit.length);
  digest_add(self->key, self->unit.options, strlen(self->unit.options));
  add_member_to_digest(self->key, request, "name");
  parts_add_to_digest(self->key, request);
  for (size_t i = 0; i < COUNT_OF(device_keys); i++)
    add_member_to_digest(self->key, self->session->description, device_keys[i]);

  /* Two drivers may describe themselves alike. A parent that chooses between them sets this. */
  const char *driver = getenv("CLOBJ_DRIVER_IDENTITY");
  if (driver)
    digest_add(self->key, driver, strlen(driver));

  /* Another version of the worker may read the same source differently, so the time of its
   * executable is part of the key. */
  struct stat program = {0};
  stat("/proc/self/exe", &program);
  digest_add(self->key, (const char *)&program.st_mtim, sizeof program.st_mtim);
}

static clobj_status prepare_unit(worker_build *self, worker_job *job, clobj_error *error) {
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

/* A kept program that the driver has built from the same source, perhaps with other checks. */
static const clobj_program *same_program(const worker_build *self) {
  for (size_t i = 0; i < KEPT_BUILDS && self->unit.repeatable; i++) {
    const worker_build *kept = builds[i];
    if (kept && kept->session == self->session && strcmp(kept->key, self->key) == 0 &&
        !kept->from_binary && !kept->has_variables)
      return kept->program;
  }
  return NULL;
}

/* Builds the program from `binary`, or from the source if that is NULL. */
static clobj_status compile(worker_build *self, const clobj_binary *binary, const char *name,
                            clobj_error *error) {
  worker_session *session = self->session;
  clobj_release(self->program);
  self->program = NULL;

  if (binary)
    CLOBJ_TRY(clobj_program_create_with_binary(session->context, &session->device, binary, 1,
                                               &self->program, error));
  else
    CLOBJ_TRY(clobj_program_create_with_source(session->context, self->unit.text, self->unit.length,
                                               name, &self->program, error));
  if (is_checked(self)) {
    clobj_program_set_checks(self->program, self->checks);
    self->program->quick_compile = self->quick_compile;
    /* CLOBJ_MAX_ITERATIONS in the environment is not used, so that the request alone decides. */
    clobj_program_set_max_iterations(self->program, CLOBJ_DEFAULT_MAX_ITERATIONS);
  }

  clobj_build how = {.options = self->unit.options, .source = self->source};
  const clobj_program *built = is_checked(self) ? same_program(self) : NULL;
  if (built)
    return clobj_program_share_build(self->program, &how, built, error);
  return clobj_program_build(self->program, &how, error);
}

/* The driver has rejected the source. If libclang finds the same error, its message is used
 * instead, because that is the same on every device and tells a syntax error from a preprocessor
 * error. */
static clobj_status explain_build_error(const worker_build *self, const char *name,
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
  error->kind = kind;
  return kind;
}

static bool should_cache_binary(const worker_build *self) {
  const clobj_device_facts *facts = self->session->facts;
  if (!self->unit.repeatable || !folders_cache() || facts->simulator || is_checked(self))
    return false;
  if (!(facts->type & CL_DEVICE_TYPE_CPU))
    return true;

  /* A CPU's binary is slow to fetch and most programs run only once, so it is cached on the second
   * use. */
  return self->cached && clobj_source_kernel_count(self->source) <= MAX_KERNELS_IN_CPU_BINARY;
}

static clobj_status build_from_source(worker_build *self, const char *name, clobj_error *error) {
  clobj_status status = compile(self, NULL, name, error);
  if (status == CLOBJ_ERROR_BUILD && error->log)
    return explain_build_error(self, name, error);
  CLOBJ_TRY(status);

  if (!self->source)
    CLOBJ_TRY(clobj_program_signatures(self->program, &self->source, error));
  CLOBJ_TRY(clobj_program_get_build_log(self->program, NULL, &self->log, error));

  if (self->unit.repeatable && !self->cached)
    cache_store(self->key, &(cache_entry){.source = self->source, .log = self->log});
  self->wants_binary = should_cache_binary(self);
  return CLOBJ_OK;
}

/* Whether the program has variables at program scope. POCL 3.1 supports them but reports their size
 * as 0, and Intel's runtime counts constants too. So where there is doubt, the source is also
 * parsed as OpenCL C 1.2, in which each such variable is an error. */
static bool has_variables(const worker_build *self) {
  if (self->program->checked)
    return self->program->checked->source.has_global_variables;

  size_t size = 0;
  clobj_program_get_build_global_variable_total_size(self->program, NULL, &size, NULL);
  const char *given = self->unit.options;
  if (size == 0 && !strstr(given, "-cl-std=CL2"))
    return false;
  if (size > 0 && strstr(given, "-cl-std=") && !strstr(given, "-cl-std=CL1"))
    return true;

  clobj_error error = {0};
  clobj_source *source = NULL;
  char *older = clobj_format_text(NULL, "%s -cl-std=CL1.2", given);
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
  /* Checks can be added only to a source. */
  bool use_binary = entry.binary.size > 0 && !is_checked(self);
  if (use_binary && compile(self, &entry.binary, name, NULL) == CLOBJ_OK) {
    self->log = clobj_copy_text(entry.log, NULL);
    self->from_binary = self->log != NULL;
  }
  cache_entry_clear(&entry);
  if (!self->from_binary)
    CLOBJ_TRY(build_from_source(self, name, error));
  self->seconds = clobj_seconds() - start;
  self->has_variables = has_variables(self);
  return CLOBJ_OK;
}

/* Returns the index of the request's build, or else of the first free place, or else of the least
 * recently used build, which is then destroyed. */
static size_t find_place(const worker_session *session, const char *digest) {
  for (size_t i = 0; i < KEPT_BUILDS; i++)
    if (builds[i] && builds[i]->session == session &&
        strcmp(builds[i]->request_digest, digest) == 0)
      return i;
  for (size_t i = 0; i < KEPT_BUILDS; i++)
    if (!builds[i])
      return i;

  size_t last = KEPT_BUILDS - 1;
  destroy(builds[last]);
  builds[last] = NULL;
  return last;
}

/* Moves the request's build to builds[0]. If it has none, builds[0] becomes NULL. */
static void move_to_front(const worker_session *session, const char *digest) {
  size_t place = find_place(session, digest);
  worker_build *found = builds[place];
  memmove(builds + 1, builds, place * sizeof *builds);
  builds[0] = found;
}

/* Unless builds[0] is up to date, builds `*fresh`, moves it there and sets `*fresh` to NULL. */
static clobj_status build_if_changed(worker_build **fresh, worker_job *job, clobj_error *error) {
  worker_build *self = *fresh;
  job_progress("building", self->session->description);
  CLOBJ_TRY(prepare_unit(self, job, error));
  if (builds[0] && self->unit.repeatable && strcmp(builds[0]->key, self->key) == 0)
    return CLOBJ_OK;

  static unsigned build_count;
  if (++build_count > BUILDS_PER_PROCESS)
    job_restart(0);

  destroy(builds[0]);
  builds[0] = NULL;
  if (parts_are_requested(job->request))
    CLOBJ_TRY(parts_build(self, job->request, error));
  else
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
  fresh->checks = requested_checks(job->request);
  digest_add(fresh->request_digest, (const char *)&fresh->checks, sizeof fresh->checks);
  fresh->quick_compile = clobj_member_flag(job->request, "quick_compile");
  digest_add(fresh->request_digest, (const char *)&fresh->quick_compile, sizeof(bool));
  add_member_to_digest(fresh->request_digest, job->request, "source");
  add_member_to_digest(fresh->request_digest, job->request, "name");
  add_member_to_digest(fresh->request_digest, job->request, "options");
  add_member_to_digest(fresh->request_digest, job->envelope, "folder");
  parts_add_to_digest(fresh->request_digest, job->request);
  move_to_front(session, fresh->request_digest);

  clobj_status status = CLOBJ_OK;
  if (recheck || !builds[0])
    status = build_if_changed(&fresh, job, error);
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

/* This comes after a run, because POCL's binary then also holds the code for that work-group size.
 * */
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
