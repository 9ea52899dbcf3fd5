/* Configures Oclgrind through its environment variables, and turns its log into findings and
 * overruns. */
#include "worker/sanitizer.h"
#include "discovery/oclgrind.h"
#include "worker/argument.h"
#include "worker/findings.h"
#include "worker/oclgrind_fill.h"
#include "worker/oclgrind_image_checks.h"
#include "worker/oclgrind_trace.h"

#include <clobj/buffer.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Oclgrind stops logging after MAX_REPORTS in one process, so the worker is replaced at half that.
 */
#define MAX_REPORTS "20000"
enum { REPORTS_PER_PROCESS = 10000 };

/* Oclgrind's own limits are the least that OpenCL allows. These are beyond those of real devices,
 * but for global memory, of which Oclgrind takes no more than 4 GiB. */
static const char *const wide_limits[][2] = {{"OCLGRIND_GLOBAL_MEM_SIZE", "4294967295"},
                                             {"OCLGRIND_CONSTANT_MEM_SIZE", "4294967295"},
                                             {"OCLGRIND_LOCAL_MEM_SIZE", "67108864"},
                                             {"OCLGRIND_MAX_WGSIZE", "8192"}};

/* OpenCL C 3.0 builds nothing unless the features that match Oclgrind's extensions are named too.
 * Earlier versions ignore them. */
static const char features[] =
    "-cl-ext=+__opencl_c_images,+__opencl_c_read_write_images,+__opencl_c_3d_image_writes,"
    "+__opencl_c_fp64,+__opencl_c_int64";

clobj_status sanitizer_prepare(clobj_error *error) {
  /* A limit that the user has set stays. */
  for (size_t i = 0; i < COUNT_OF(wide_limits); i++)
    setenv(wide_limits[i][0], wide_limits[i][1], 0);
  CLOBJ_TRY(clobj_oclgrind_add_options(features, error));
  return image_checks_install(error);
}

sanitizer_mode sanitizer_mode_of(json_object *request) {
  if (!clobj_member_flag(request, "sanitize"))
    return SANITIZER_ACCESSES;
  return clobj_member_flag(request, "trace") ? SANITIZER_TRACE : SANITIZER_RACES;
}

static clobj_status disable_optimization(clobj_error *error) {
  static bool done;
  if (!done)
    CLOBJ_TRY(clobj_oclgrind_add_options(CLOBJ_OCLGRIND_UNOPTIMIZED, error));
  done = true;
  return CLOBJ_OK;
}

clobj_status sanitizer_open(sanitizer *self, sanitizer_mode mode, clobj_error *error) {
  char path[64];
  self->log = memfd_create("oclgrind", MFD_CLOEXEC);
  snprintf(path, sizeof path, "/proc/self/fd/%d", self->log);
  if (self->log < 0 || access(path, W_OK) != 0 || setenv("OCLGRIND_LOG", path, 1) != 0 ||
      setenv("OCLGRIND_MAX_ERRORS", MAX_REPORTS, 1) != 0 ||
      setenv("OCLGRIND_DATA_RACES", mode == SANITIZER_RACES ? "1" : "0", 1) != 0 ||
      setenv("OCLGRIND_UNINITIALIZED", mode == SANITIZER_TRACE ? "1" : "0", 1) != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot make Oclgrind's log: %s", strerror(errno));

  /* OCLGRIND_QUICK would skip most work-groups, and OCLGRIND_INTERACTIVE would wait for commands.
   * */
  unsetenv("OCLGRIND_QUICK");
  unsetenv("OCLGRIND_INTERACTIVE");

  if (mode == SANITIZER_TRACE)
    CLOBJ_TRY(trace_prepare(error));
  return disable_optimization(error);
}

void sanitizer_begin(worker_job *job) {
  static bool used;
  bool serial = clobj_member_flag(job->request, "serial");

  /* A serial run must be repeatable, including the addresses of its buffers. Those depend on
   * earlier runs, so it needs a new process. */
  if (serial && used)
    job_restart(0);
  used = true;

  /* Neither the number of threads nor the state that a trace leaves may reach the next request. */
  if (serial)
    setenv("OCLGRIND_NUM_THREADS", "1", 1);
  if (serial || clobj_member_flag(job->request, "trace"))
    job_mark_damaged(job);

  fill_set((unsigned char)clobj_member_size(job->request, "fill"));
}

static clobj_status read_log(sanitizer *self, char **text, clobj_error *error) {
  off_t end = lseek(self->log, 0, SEEK_END);
  size_t length = end > self->read ? (size_t)(end - self->read) : 0;
  *text = clobj_allocate(length + 1, 1, error);
  if (!*text)
    return CLOBJ_ERROR_MEMORY;
  if (pread(self->log, *text, length, self->read) != (ssize_t)length)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot read Oclgrind's log");
  self->read = end;
  return CLOBJ_OK;
}

static clobj_status make_locator(worker_session *session, clobj_error *error) {
  static const char text[] =
      "kernel void locate(global void *p, global ulong *address) { *address = (ulong)p; }";
  clobj_program *program;
  CLOBJ_TRY(clobj_program_create_with_source(session->context, text, sizeof text - 1, NULL,
                                             &program, error));
  clobj_status status = clobj_program_build(program, NULL, error);
  if (status == CLOBJ_OK)
    status = clobj_kernel_create(program, "locate", &session->sanitizer.locate, error);
  clobj_release(program);
  return status;
}

static clobj_status ask_address(worker_session *session, clobj_memory *buffer, clobj_memory *result,
                                clobj_array *address, clobj_error *error) {
  clobj_kernel *kernel = session->sanitizer.locate;
  CLOBJ_TRY(clobj_kernel_set_object(kernel, 0, buffer, error));
  CLOBJ_TRY(clobj_kernel_set_object(kernel, 1, result, error));
  CLOBJ_TRY(clobj_queue_launch(session->queue, kernel,
                               &(clobj_ndrange){.dimensions = 1, .global = {1}}, NULL, error));
  CLOBJ_TRY(clobj_queue_read_buffer(session->queue, result, 0, CLOBJ_WHOLE, address, NULL, error));
  return clobj_kernel_set_object(kernel, 0, NULL, error);
}

/* Finds a buffer's address in Oclgrind's simulated memory, which is what the log shows. Only a
 * kernel can see that address. */
static clobj_status locate(worker_session *session, clobj_memory *buffer, cl_ulong *address,
                           clobj_error *error) {
  if (!session->sanitizer.locate)
    CLOBJ_TRY(make_locator(session, error));

  clobj_array *array;
  clobj_memory *result = NULL;
  CLOBJ_TRY(
      clobj_array_wrap(clobj_type_builtin(CLOBJ_ULONG, 1), 1, address, NULL, NULL, &array, error));
  clobj_status status = clobj_buffer_create_from(session->context, array, 0, &result, error);
  if (status == CLOBJ_OK)
    status = ask_address(session, buffer, result, array, error);
  clobj_release(result);
  clobj_release(array);
  return status;
}

/* Notes the part of an access that lies outside the argument, if any. `first` is its offset.
 * Threads write the log in any order, so the access nearest to the buffer is made the example. */
static void note_access(worker_argument *argument, const finding *access, int64_t first) {
  int64_t last = first + (int64_t)access->size - 1;
  int64_t end = (int64_t)argument->nbytes;
  if (first >= 0 && last < end)
    return;

  bool before = first < 0;
  if (before && last >= 0)
    last = -1;
  if (!before && first < end)
    first = end;
  overrun_note(&argument->overrun, access->write, first, last);

  overrun_side *known = &argument->overrun.sides[before ? SIDE_BEFORE : SIDE_AFTER];
  if (known->write != access->write)
    return;
  if (before && last > known->example)
    known->example = last;
  if (!before && first < known->example)
    known->example = first;
}

static clobj_status find_overruns(worker_session *session, worker_argument *argument,
                                  const findings *found, clobj_error *error) {
  /* The top 16 bits of an address are its buffer's number. */
  static const int64_t max_offset = (int64_t)1 << 47;
  cl_ulong address = 0;
  for (const finding *access = found->items; access < found->items + found->count; access++) {
    if (!access->size)
      continue;
    if (!address)
      CLOBJ_TRY(locate(session, argument->memory, &address, error));
    int64_t offset = (int64_t)(access->address - address);
    if (offset > -max_offset && offset < max_offset)
      note_access(argument, access, offset);
  }
  return CLOBJ_OK;
}

static clobj_status find_all_overruns(worker_session *session, worker_argument *arguments,
                                      size_t count, const findings *found, clobj_error *error) {
  for (worker_argument *argument = arguments; argument < arguments + count; argument++)
    if (argument->memory && argument->parameter->kind == CLOBJ_PARAMETER_POINTER)
      CLOBJ_TRY(find_overruns(session, argument, found, error));
  return CLOBJ_OK;
}

clobj_status sanitizer_report(worker_session *session, worker_job *job, const char *source,
                              worker_argument *arguments, size_t count, bool wanted,
                              clobj_error *error) {
  static size_t reports;
  char *log = NULL;
  findings found = {0};
  clobj_status status = read_log(&session->sanitizer, &log, error);
  if (status == CLOBJ_OK)
    status = findings_parse(log, &found, error);
  if (status == CLOBJ_OK && wanted && found.count > 0) {
    findings_describe(&found, source, PUT_LIST(job->reply, "findings"));
    status = find_all_overruns(session, arguments, count, &found, error);
  }

  reports += found.count;
  if (reports > REPORTS_PER_PROCESS || status != CLOBJ_OK)
    job_mark_damaged(job);
  free(found.items);
  free(log);
  return status;
}
