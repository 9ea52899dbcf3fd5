/* The launches of one "run" request. A guard page can touch only one end of a buffer, unless the
 * buffer is a whole number of pages. So on a CPU the kernel first runs with its buffers at the end
 * of their pages, and then with them at the start. A checked kernel needs only the second launch.
 */
#include "worker/run.h"
#include "driver/driver.h"
#include "isolation/schema.h"
#include "worker/crash_report.h"
#include "worker/digest.h"
#include "worker/findings.h"
#include "worker/guard_margins.h"
#include "worker/guard_pages.h"
#include "worker/timer.h"
#include "worker/timing_lock.h"

#include <clobj/info.h>

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
  /* Inputs up to this size are copied, to restore them before the next launch. For larger ones, the
   * parent writes them again. */
  MAX_SAVED_BYTES = 32 << 20,
  /* The alignments that a cast to float4, and to the widest vector, needs. */
  USUAL_ALIGNMENT = 16,
  MAX_ALIGNMENT = 128,
  /* A kernel that takes longer is not run again on one core. */
  MAX_SERIAL_NS = 100 * 1000 * 1000
};

/* After an overrun, a kernel may continue for a share of the timeout, within these bounds. */
static const double MIN_GRACE_SECONDS = 0.01, MAX_GRACE_SECONDS = 2, GRACE_SHARE = 0.25;

/* The results that trapped divisions are given, one for each extra launch. The first two differ in
 * every bit, and the last is large at every width. */
static const int64_t SUBSTITUTES[] = {1, ~1, 0x7f7f7f7f7f7f7f7f};
/* If a launch takes this many times longer with a substitute, the kernel uses the division's
 * result. */
static const double MAX_SLOWDOWN = 4;

typedef struct run {
  page_watch watch; /* first, so that give_up can cast it to the run */
  worker_job *job;
  worker_build *build;
  worker_session *session;
  const clobj_signature *signature;
  clobj_kernel *kernel;
  clobj_ndrange range;
  worker_placement placement;
  bool guard;
  size_t bytes;     /* of all the buffers and images */
  size_t alignment; /* of a buffer that is moved to the end of its pages */
  size_t launches;  /* how many have finished */
  bool at_end;      /* whether the buffers are at the end of their pages */
  int stdout_copy;  /* the real stdout while that is silenced, or 0 */
  worker_time upload_time, kernel_time, download_time;
} run;

/* Loops in which `argument` is each argument, or each buffer and image. */
#define EACH_ARGUMENT(run)                                                                         \
  for (worker_argument *argument = (run)->watch.arguments;                                         \
       argument < (run)->watch.arguments + (run)->watch.count; argument++)
#define EACH_MEMORY(run) EACH_ARGUMENT(run) if (argument_is_memory(argument))

static cl_ulong kernel_ns(const run *self) { return timer_read(self->session, self->kernel_time); }

static bool has_overrun(const run *self) {
  EACH_MEMORY(self) {
    if (overrun_seen(&argument->overrun))
      return true;
  }
  return false;
}

static void put_transfer_times(run *self) {
  json_object *reply = self->job->reply;
  PUT_SIZE(reply, "upload_ns", timer_read(self->session, self->upload_time));
  PUT_SIZE(reply, "download_ns", timer_read(self->session, self->download_time));
  if (self->session->has_false_timer)
    PUT(reply, "host_clock", boolean, true);
}

static void fill_reply(run *self) {
  json_object *reply = self->job->reply;
  bool failed = has_overrun(self);
  json_object *list = PUT_LIST(reply, failed ? "overruns" : "outputs");
  EACH_MEMORY(self) {
    if (!failed)
      PUT_SIZE(list, NULL, argument->index);
    else if (overrun_seen(&argument->overrun))
      overrun_describe(argument, self->signature->name, list);
  }

  /* After an overrun, a divisor of zero may have been read from a scratch page. */
  if (self->watch.division.by_zero && !failed)
    PUT(reply, "division_by_zero", boolean, true);
  if (self->watch.division.overflow && !failed)
    PUT(reply, "division_overflow", boolean, true);

  put_transfer_times(self);
  PUT_SIZE(reply, "transferred_bytes", (failed ? 1 : 2) * self->bytes);
}

static void forget_overruns(run *self) {
  EACH_MEMORY(self) { argument->overrun = (overrun){0}; }
}

/* See page_watch. It asks for a new process with aligned buffers, or replies with what is known and
 * exits, or returns if there is nothing to report. */
static void give_up(page_watch *watch, bool misaligned) {
  run *self = (run *)watch;
  if (misaligned && self->at_end && self->alignment < MAX_ALIGNMENT)
    job_restart(self->alignment < USUAL_ALIGNMENT ? USUAL_ALIGNMENT : MAX_ALIGNMENT);

  /* A fault or a hang with a substitute shows that the division's result is used. The division is
   * then what is reported, and not the overruns that the substitute caused. */
  if (watch->division.substitute != 0)
    forget_overruns(self);
  else if (!has_overrun(self))
    return;

  fill_reply(self);
  job_mark_damaged(self->job);
  job_end(self->job, NULL);
  _exit(EXIT_SUCCESS);
}

/* What a kernel prints is kept from its first launch alone. */
static void silence_stdout(run *self) {
  int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (null < 0)
    return;

  self->stdout_copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 1);
  if (self->stdout_copy > 0)
    dup2(null, STDOUT_FILENO);
  close(null);
}

/* The offset in its pages that puts a buffer as near to their end as its alignment allows. */
static size_t end_offset(const run *self, const worker_argument *argument) {
  size_t slack = clobj_pages(argument->nbytes) - argument->nbytes;
  return slack - slack % self->alignment;
}

static clobj_status reset_shared_inputs(run *self, clobj_error *error) {
  bool refill = false;
  EACH_MEMORY(self) {
    argument_rewind(argument);
    if (argument->saved_input)
      memcpy(argument->pages, argument->saved_input, argument->nbytes);
    refill |= !argument->saved_input;
  }
  if (!refill)
    return CLOBJ_OK;

  /* The timing lock is released meanwhile. The parent may be suspended, and other workers must not
   * wait for it. */
  bool timed = timing_unlock();
  job_refill();
  return timed ? timing_lock(self->session, error) : CLOBJ_OK;
}

static clobj_status transfer_timed(run *self, worker_argument *argument, bool upload,
                                   clobj_error *error) {
  worker_time *time = upload ? &self->upload_time : &self->download_time;
  double started = clobj_seconds();
  clobj_status status = argument_transfer(argument, self->session, upload, &time->device_ns, error);
  time->host_ns += timer_since(started);
  return status;
}

/* An alias is set for every launch, as its owner's buffer may be a new one. */
static clobj_status set_aliases(run *self, clobj_error *error) {
  EACH_ARGUMENT(self) {
    if (!clobj_member(argument->given, "same_as"))
      continue;
    size_t index = clobj_member_size(argument->given, "same_as") - 1;
    const worker_argument *owner = index < self->watch.count ? &self->watch.arguments[index] : NULL;
    CLOBJ_TRY(argument_set_alias(argument, owner, self->kernel, error));
  }
  return CLOBJ_OK;
}

static clobj_status prepare_launch(run *self, bool at_end, clobj_error *error) {
  if (self->launches == 1)
    silence_stdout(self);
  if (self->placement == PLACE_SHARED) {
    if (self->launches > 0)
      CLOBJ_TRY(reset_shared_inputs(self, error));
    EACH_MEMORY(self) { argument_move(argument, at_end ? end_offset(self, argument) : 0); }
  }

  self->at_end = at_end;
  self->upload_time = (worker_time){0};
  EACH_ARGUMENT(self) {
    CLOBJ_TRY(argument_set(argument, self->session, self->kernel, self->placement, error));
    if (argument_is_memory(argument))
      CLOBJ_TRY(transfer_timed(self, argument, true, error));
  }
  return set_aliases(self, error);
}

static clobj_status launch_timed(run *self, clobj_error *error) {
  clobj_event *event = NULL;
  clobj_status status;
  double started = clobj_seconds();
  if (self->launches == 0)
    status = crash_report_first_launch(self->session, self->kernel, &self->range, &event, error);
  else
    status = clobj_queue_launch(self->session->queue, self->kernel, &self->range,
                                &(clobj_enqueue){.event = &event}, error);
  if (status != CLOBJ_OK) {
    clobj_release(event);
    return status;
  }

  status = clobj_event_duration(event, &self->kernel_time.device_ns, error);
  self->kernel_time.host_ns = timer_since(started);
  clobj_release(event);
  if (status == CLOBJ_OK)
    timer_judge(self->session, self->kernel_time);

  if (status == CLOBJ_OK && clobj_kernel_is_checked(self->kernel))
    return clobj_owner_wait_for_checks(clobj_context_owner(self->session->context), error);
  if (status != CLOBJ_OK && status != CLOBJ_ERROR_FAULT)
    clobj_error_prefix(error, "kernel %s failed on the device, perhaps by leaving its buffers: ",
                       self->signature->name);
  return status;
}

/* This calls the driver directly, so use it only for a launch that launch_timed has already
 * checked. */
static clobj_status launch_serial(run *self, cl_command_queue queue, clobj_error *error) {
  const size_t *local = self->range.local[0] ? self->range.local : self->signature->required_size;
  CLOBJ_TRY(CLOBJ_CALL(error, clEnqueueNDRangeKernel, queue, clobj_handle(self->kernel),
                       self->range.dimensions, self->range.offset, self->range.global,
                       local[0] ? local : NULL, 0, NULL, NULL));
  return CLOBJ_CALL(error, clFinish, queue);
}

/* Launches once from the original inputs. `serial` is a queue on one core, or NULL for the usual
 * queue. */
static clobj_status launch(run *self, bool at_end, cl_command_queue serial, clobj_error *error) {
  CLOBJ_TRY(prepare_launch(self, at_end, error));

  bool watched = self->guard && self->placement == PLACE_SHARED;
  if (watched)
    pages_watch(&self->watch);
  clobj_status status = serial ? launch_serial(self, serial, error) : launch_timed(self, error);
  if (watched)
    pages_unwatch();

  fflush(stdout);
  self->launches++;
  return status;
}

/* Whether an extra launch is needed to guard the end of some buffer. A program with variables gets
 * none, because the launch would change them. */
static bool needs_both_ends(const run *self) {
  if (!self->guard || self->placement != PLACE_SHARED || self->build->has_variables)
    return false;
  if (clobj_kernel_is_checked(self->kernel))
    return false;

  EACH_MEMORY(self) {
    if (end_offset(self, argument) > 0)
      return true;
  }
  return false;
}

/* Which work-group faults first is a matter of chance. A run on one core gives the same report
 * every time. */
static clobj_status repeat_on_one_core(run *self, clobj_error *error) {
  /* launch_serial would run the plain build of a checked kernel. */
  if (kernel_ns(self) > MAX_SERIAL_NS || clobj_kernel_is_checked(self->kernel))
    return CLOBJ_OK;

  /* rusticl has no sub-devices, and crashes when it is asked for one. */
  cl_uint parts = 0;
  clobj_device_get_partition_max_sub_devices(self->session->device, &parts, NULL);
  cl_command_queue serial = parts > 0 ? session_serial_queue(self->session) : NULL;

  if (needs_both_ends(self))
    CLOBJ_TRY(launch(self, true, serial, error));
  return launch(self, false, serial, error);
}

/* One digest of all the buffers and images, in which padding does not count. */
static clobj_status digest_outputs(run *self, char digest[CLOBJ_DIGEST_TEXT], clobj_error *error) {
  memset(digest, 0, CLOBJ_DIGEST_TEXT);
  EACH_MEMORY(self) {
    char part[CLOBJ_DIGEST_TEXT];
    cl_ulong unused = 0;
    CLOBJ_TRY(argument_transfer(argument, self->session, false, &unused, error));
    CLOBJ_TRY(clobj_array_digest(argument->array, part, error));
    digest_add(digest, part, strlen(part));
  }
  return CLOBJ_OK;
}

/* A CPU divides every lane of a vector, also those that the kernel goes on to discard, as in
 * `b != 0 ? a / b : 0`. That is no fault. So the kernel runs again with other results for the
 * divisions that trap, and they are not reported if its outputs stay the same. */
static clobj_status ignore_unused_divisions(run *self, clobj_error *error) {
  if (self->build->has_variables || !division_may_be_of_vectors(&self->build->unit))
    return CLOBJ_OK;

  char expected[CLOBJ_DIGEST_TEXT], found[CLOBJ_DIGEST_TEXT];
  CLOBJ_TRY(digest_outputs(self, expected, error));
  double processor_seconds = (double)kernel_ns(self) / 1e9 * (double)sysconf(_SC_NPROCESSORS_ONLN);
  self->watch.processor_limit = self->watch.grace + MAX_SLOWDOWN * processor_seconds;

  for (size_t i = 0; i < COUNT_OF(SUBSTITUTES); i++) {
    job_progress("running", self->session->description);
    self->watch.division.substitute = SUBSTITUTES[i];
    clobj_status status = launch(self, false, NULL, error);
    /* A fault that the substitute causes shows that the division's result is used. */
    if (status == CLOBJ_ERROR_FAULT) {
      clobj_error_clear(error);
      return CLOBJ_OK;
    }
    CLOBJ_TRY(status);

    CLOBJ_TRY(digest_outputs(self, found, error));
    if (has_overrun(self) || strcmp(expected, found) != 0) {
      forget_overruns(self);
      /* As an index into a local array, a value far from 0 may have reached other memory. */
      if (i > 0)
        job_mark_damaged(self->job);
      return CLOBJ_OK;
    }
  }

  self->watch.division = (division_watch){0};
  return CLOBJ_OK;
}

/* A GPU serves processes in turn, so a warm-up would add its time to another worker's timed run. On
 * a CPU, the first launch may compile, and no other worker should have to wait for that. */
static bool needs_timing_lock(const run *self) {
  const clobj_device_facts *facts = self->session->facts;
  if (clobj_member(self->job->request, "runs"))
    return true;
  return clobj_member_flag(self->job->request, "warm_up") && !(facts->type & CL_DEVICE_TYPE_CPU);
}

static clobj_status launch_all(run *self, clobj_error *error) {
  json_object *request = self->job->request;
  json_object *times = PUT_LIST(self->job->reply, "kernel_ns");
  size_t runs = clobj_request_runs(request);
  if (needs_both_ends(self)) {
    CLOBJ_TRY(launch(self, true, NULL, error));
    job_progress("running", self->session->description);
  }

  if (needs_timing_lock(self))
    CLOBJ_TRY(timing_lock(self->session, error));
  for (size_t i = 0; i < runs && !has_overrun(self); i++) {
    CLOBJ_TRY(launch(self, false, NULL, error));
    PUT_SIZE(times, NULL, kernel_ns(self));
  }

  if (has_overrun(self))
    return self->build->has_variables ? CLOBJ_OK : repeat_on_one_core(self, error);
  if (self->watch.division.by_zero || self->watch.division.overflow)
    return ignore_unused_divisions(self, error);
  return CLOBJ_OK;
}

/* Reads Oclgrind's log, or checks the margins. Guard pages have reported during the launch. */
static clobj_status collect_device_reports(run *self, clobj_error *error) {
  worker_session *session = self->session;
  if (session->facts->simulator)
    return sanitizer_report(session, self->job, self->build->unit.text, self->watch.arguments,
                            self->watch.count, self->guard || session->sanitize, error);
  if (self->placement != PLACE_MARGINS)
    return CLOBJ_OK;

  EACH_MEMORY(self) { CLOBJ_TRY(margins_check(argument, session, error)); }
  /* A kernel that wrote to a margin may have written beyond it too. */
  if (has_overrun(self))
    job_mark_damaged(self->job);
  return CLOBJ_OK;
}

/* Turns the fault in `error` into a finding. The reply then has no outputs. */
static clobj_status report_fault(run *self, clobj_error *error) {
  json_object *reply = self->job->reply;
  const char *source = self->build->unit.text;
  findings_describe_fault(clobj_last_fault(), error->message, source, PUT_LIST(reply, "findings"));
  clobj_error_clear(error);

  PUT(reply, "faulted", boolean, true);
  put_transfer_times(self);
  PUT_SIZE(reply, "transferred_bytes", self->bytes);

  /* What Oclgrind has logged since the fault is dropped, and must not reach the next request. */
  if (self->session->facts->simulator)
    return sanitizer_report(self->session, self->job, source, NULL, 0, false, error);
  return CLOBJ_OK;
}

static clobj_status report_counts(run *self, clobj_error *error) {
  if (!(self->build->checks & CLOBJ_CHECK_COUNTS) || !clobj_kernel_is_checked(self->kernel))
    return CLOBJ_OK;
  json_object *counts;
  CLOBJ_TRY(clobj_kernel_counts(self->kernel, &counts, error));
  if (!clobj_put(self->job->reply, "counts", counts))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  return CLOBJ_OK;
}

static clobj_status open_arguments(run *self, clobj_error *error) {
  size_t count = clobj_list_length(clobj_member(self->job->request, "args"));
  if (count != self->signature->count)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "kernel %s takes %zu argument%s, not %zu",
                      self->signature->name, self->signature->count,
                      self->signature->count == 1 ? "" : "s", count);

  self->watch.arguments = clobj_allocate(count + 1, sizeof(worker_argument), error);
  if (!self->watch.arguments)
    return CLOBJ_ERROR_MEMORY;
  self->watch.count = count;
  EACH_ARGUMENT(self) {
    argument->index = (size_t)(argument - self->watch.arguments);
    argument->parameter = &self->signature->parameters[argument->index];
    argument->is_untyped = self->build->has_guessed_types;
    if (argument_open(argument, self->job, error) != CLOBJ_OK) {
      clobj_kernel_blame(self->kernel, argument->index, error);
      return error->kind;
    }
    self->bytes += argument_is_memory(argument) ? argument->nbytes : 0;
  }
  return CLOBJ_OK;
}

static void prepare_shared(run *self) {
  bool launches_again = needs_both_ends(self) || clobj_member_size(self->job->request, "runs") > 1;
  EACH_MEMORY(self) {
    if (!self->guard)
      pages_pad(argument);
    if (launches_again && self->bytes <= MAX_SAVED_BYTES)
      argument->saved_input = malloc(argument->nbytes);
    if (argument->saved_input)
      memcpy(argument->saved_input, argument->data, argument->nbytes);
  }
}

static clobj_status read_range(run *self, clobj_error *error) {
  json_object *gsize = clobj_member(self->job->request, "gsize");
  json_object *lsize = clobj_member(self->job->request, "lsize");
  json_object *offset = clobj_member(self->job->request, "offset");
  self->range.dimensions = (unsigned)clobj_list_length(gsize);
  for (unsigned i = 0; i < self->range.dimensions; i++) {
    self->range.global[i] = json_object_get_uint64(json_object_array_get_idx(gsize, i));
    if (i < clobj_list_length(offset))
      self->range.offset[i] = json_object_get_uint64(json_object_array_get_idx(offset, i));
    if (!lsize)
      continue;

    self->range.local[i] = json_object_get_uint64(json_object_array_get_idx(lsize, i));
    if (self->range.local[i] == 0)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_WORK_GROUP_SIZE,
                             "a local size must be at least 1");
  }
  return CLOBJ_OK;
}

static void choose_guard(run *self) {
  json_object *request = self->job->request;
  const clobj_device_facts *facts = self->session->facts;
  self->guard = !clobj_member(request, "guard") || clobj_member_flag(request, "guard");
  if (facts->simulator)
    self->placement = PLACE_COPY;
  else if (facts->type & CL_DEVICE_TYPE_CPU && !clobj_member_flag(request, "margins"))
    self->placement = PLACE_SHARED;
  else
    self->placement = self->guard ? PLACE_MARGINS : PLACE_COPY;

  double timeout = (double)clobj_member_size(self->job->envelope, "timeout_ms") / 1e3;
  self->watch.grace = fmax(MIN_GRACE_SECONDS, fmin(MAX_GRACE_SECONDS, timeout * GRACE_SHARE));

  /* If an earlier process found that this kernel needs aligned buffers, the build remembers it. */
  worker_build *build = self->build;
  if (clobj_member(self->job->envelope, "alignment")) {
    build->aligned_kernel = self->signature;
    build->alignment = clobj_member_size(self->job->envelope, "alignment");
  }
  self->alignment = build->aligned_kernel == self->signature ? build->alignment : 1;
}

static clobj_status run_steps(run *self, clobj_error *error) {
  const char *name = clobj_member_text(self->job->request, "kernel");
  self->signature = clobj_source_find(self->build->source, name);
  if (!self->signature)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_LOOKUP, "the source has no kernel called '%s'", name);

  CLOBJ_TRY(build_kernel(self->build, name, &self->kernel, error));
  clobj_kernel_pause_checks(self->kernel, clobj_member_flag(self->job->request, "pause_checks"));
  clobj_kernel_set_max_iterations(self->kernel,
                                  clobj_member_size(self->job->request, "max_iterations"));
  CLOBJ_TRY(read_range(self, error));
  choose_guard(self);
  CLOBJ_TRY(open_arguments(self, error));
  if (self->placement == PLACE_SHARED)
    prepare_shared(self);

  clobj_status status = launch_all(self, error);
  if (status == CLOBJ_ERROR_FAULT) {
    CLOBJ_TRY(report_fault(self, error));
    return report_counts(self, error);
  }
  CLOBJ_TRY(status);
  CLOBJ_TRY(report_counts(self, error));

  CLOBJ_TRY(collect_device_reports(self, error));
  if (!has_overrun(self))
    EACH_MEMORY(self) { CLOBJ_TRY(transfer_timed(self, argument, false, error)); }
  fill_reply(self);
  return CLOBJ_OK;
}

clobj_status run_kernel(worker_job *job, worker_build *build, clobj_error *error) {
  run self = {.watch.give_up = give_up, .job = job, .build = build, .session = build->session};
  job_progress("running", self.session->description);
  clobj_status status = run_steps(&self, error);

  /* A GPU's context cannot be used again after a kernel has failed in it. */
  if (clobj_queue_finish(self.session->queue, NULL) != CLOBJ_OK || status == CLOBJ_ERROR_OPENCL)
    job_mark_damaged(job);
  timing_unlock();
  if (self.stdout_copy > 0) {
    dup2(self.stdout_copy, STDOUT_FILENO);
    close(self.stdout_copy);
  }

  clobj_release(self.kernel);
  EACH_ARGUMENT(&self) { argument_close(argument); }
  free(self.watch.arguments);
  clobj_owner_poll(clobj_context_owner(self.session->context), NULL);
  return status;
}
