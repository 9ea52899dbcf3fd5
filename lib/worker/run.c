/* One "run" request: sets up its arguments, has them launched, and fills in the reply. */
#include "worker/run.h"
#include "driver/driver.h"
#include "isolation/schema.h"
#include "worker/crash_report.h"
#include "worker/findings.h"
#include "worker/guard_margins.h"
#include "worker/guard_pages.h"
#include "worker/launches.h"
#include "worker/timer.h"
#include "worker/timing_lock.h"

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
  MAX_ALIGNMENT = 128
};

/* After an overrun, a kernel may continue for a share of the timeout, within these bounds. */
static const double MIN_GRACE_SECONDS = 0.01, MAX_GRACE_SECONDS = 2, GRACE_SHARE = 0.25;

static void put_transfer_times(run *self) {
  json_object *reply = self->job->reply;
  PUT_SIZE(reply, "upload_ns", timer_read(self->session, self->upload_time));
  PUT_SIZE(reply, "download_ns", timer_read(self->session, self->download_time));
  if (self->session->has_false_timer)
    PUT(reply, "host_clock", boolean, true);
}

static void fill_reply(run *self) {
  json_object *reply = self->job->reply;
  bool failed = run_has_overrun(self);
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

/* See page_watch. It asks for a new process with aligned buffers, or replies with what is known and
 * exits, or returns if there is nothing to report. */
static void give_up(page_watch *watch, bool misaligned) {
  run *self = (run *)watch;
  if (misaligned && self->at_end && self->alignment < MAX_ALIGNMENT)
    job_restart(self->alignment < USUAL_ALIGNMENT ? USUAL_ALIGNMENT : MAX_ALIGNMENT);

  /* A fault or a hang with a substitute shows that the division's result is used. The division is
   * then what is reported, and not the overruns that the substitute caused. */
  if (watch->division.substitute != 0)
    run_forget_overruns(self);
  else if (!run_has_overrun(self))
    return;

  fill_reply(self);
  job_mark_damaged(self->job);
  job_end(self->job, NULL);
  _exit(EXIT_SUCCESS);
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
  if (run_has_overrun(self))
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
  bool launches_again =
      run_needs_both_ends(self) || clobj_member_size(self->job->request, "runs") > 1;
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

  clobj_status status = run_launch_all(self, error);
  if (status == CLOBJ_ERROR_FAULT) {
    CLOBJ_TRY(report_fault(self, error));
    return report_counts(self, error);
  }
  CLOBJ_TRY(status);
  CLOBJ_TRY(report_counts(self, error));

  CLOBJ_TRY(collect_device_reports(self, error));
  if (!run_has_overrun(self))
    EACH_MEMORY(self) { CLOBJ_TRY(run_transfer_timed(self, argument, false, error)); }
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
