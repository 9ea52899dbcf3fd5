/* The launches of one "run" request. A guard page can touch only one end of a buffer, unless the
 * buffer is a whole number of pages. So on a CPU the kernel first runs with its buffers at the end
 * of their pages, and then with them at the start. A checked kernel needs only the second launch.
 */
#include "worker/launches.h"
#include "driver/driver.h"
#include "isolation/schema.h"
#include "worker/crash_report.h"
#include "worker/digest.h"
#include "worker/guard_pages.h"
#include "worker/timer.h"
#include "worker/timing_lock.h"

#include <clobj/checks.h>
#include <clobj/info.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A kernel that takes longer is not run again on one core. */
enum { MAX_SERIAL_NS = 100 * 1000 * 1000 };

/* The results that trapped divisions are given, one for each extra launch. The first two differ in
 * every bit, and the last is large at every width. */
static const int64_t SUBSTITUTES[] = {1, ~1, 0x7f7f7f7f7f7f7f7f};
/* If a launch takes this many times longer with a substitute, the kernel uses the division's
 * result. */
static const double MAX_SLOWDOWN = 4;

static cl_ulong kernel_ns(const run *self) { return timer_read(self->session, self->kernel_time); }

bool run_has_overrun(const run *self) {
  EACH_MEMORY(self) {
    if (overrun_seen(&argument->overrun))
      return true;
  }
  return false;
}

void run_forget_overruns(run *self) {
  EACH_MEMORY(self) { argument->overrun = (overrun){0}; }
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

clobj_status run_transfer_timed(run *self, worker_argument *argument, bool upload,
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
      CLOBJ_TRY(run_transfer_timed(self, argument, true, error));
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
bool run_needs_both_ends(const run *self) {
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

  if (run_needs_both_ends(self))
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
    if (run_has_overrun(self) || strcmp(expected, found) != 0) {
      run_forget_overruns(self);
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

clobj_status run_launch_all(run *self, clobj_error *error) {
  json_object *request = self->job->request;
  json_object *times = PUT_LIST(self->job->reply, "kernel_ns");
  size_t runs = clobj_request_runs(request);
  if (run_needs_both_ends(self)) {
    CLOBJ_TRY(launch(self, true, NULL, error));
    job_progress("running", self->session->description);
  }

  if (needs_timing_lock(self))
    CLOBJ_TRY(timing_lock(self->session, error));
  for (size_t i = 0; i < runs && !run_has_overrun(self); i++) {
    CLOBJ_TRY(launch(self, false, NULL, error));
    PUT_SIZE(times, NULL, kernel_ns(self));
  }

  if (run_has_overrun(self))
    return self->build->has_variables ? CLOBJ_OK : repeat_on_one_core(self, error);
  if (self->watch.division.by_zero || self->watch.division.overflow)
    return ignore_unused_divisions(self, error);
  return CLOBJ_OK;
}
