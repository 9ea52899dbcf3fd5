/* The parent's side of a request, from sending it to having its reply. */
#include "isolation/worker.h"
#include "isolation/machine.h"
#include "isolation/reply.h"
#include "isolation/schema.h"
#include "tracking/owner.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A damaged worker may never stop sending. These limits make a wait for it end all the same. */
enum {
  READS_PER_STEP = 64,       /* reads from one channel between two checks of the deadline */
  MAX_RESTARTS = 6,          /* new processes that a worker may ask for during one request */
  MAX_PROGRESS_MESSAGES = 8, /* for one request, besides those of its timed runs */
};

/* Allowed beyond the timeout for work that is not the request's own, such as starting a process and
 * building again after another kernel's crash. */
static const double OVERHEAD_SECONDS = 30;

/* A timeout of this length or more counts as none. */
static const double MAX_TIMEOUT_SECONDS = 1e9;

/* Sets a new deadline. Work that only prepares for the request gets OVERHEAD_SECONDS more. */
static void start_clock(clobj_job *job, bool is_requested_work) {
  job->state_checked = clobj_seconds();
  job->deadline = job->state_checked + job->timeout + (is_requested_work ? 0 : OVERHEAD_SECONDS);
}

/* Forgets what was exchanged with one process, so that the request can be sent to another. */
static void clear_attempt(clobj_job *job) {
  clobj_bytes_clear(&job->outgoing);
  clobj_bytes_clear(&job->incoming);
  clobj_bytes_clear(&job->output);
  clobj_bytes_clear(&job->diagnostics);
  json_object_put(job->progress);
  job->progress = NULL;
  job->progress_count = 0;
  job->launched = job->truncated = job->out_of_memory = false;
}

static void clear_job(clobj_job *job) {
  clear_attempt(job);
  clobj_share_clear(&job->share);
  json_object_put(job->request);
  json_object_put(job->envelope);
  *job = (clobj_job){0};
}

/* Appends what `fd` holds to `buffer`, up to `limit` bytes in all. Returns whether any was dropped.
 */
static bool capture(clobj_job *job, int fd, clobj_bytes *buffer, size_t limit) {
  char text[16 << 10];
  bool dropped = false;
  for (int i = 0; i < READS_PER_STEP; i++) {
    ssize_t length = read(fd, text, sizeof text);
    if (length <= 0)
      break;

    size_t room = limit - buffer->length;
    size_t kept = (size_t)length < room ? (size_t)length : room;
    job->out_of_memory |= clobj_bytes_add(buffer, text, kept, NULL) != CLOBJ_OK;
    dropped |= kept < (size_t)length;
  }
  return dropped;
}

static void capture_streams(clobj_worker *worker) {
  clobj_job *job = &worker->job;
  const int *fds = worker->process.fds;
  job->truncated |= capture(job, fds[CLOBJ_CHANNEL_OUTPUT], &job->output, CLOBJ_MAX_OUTPUT_BYTES);
  capture(job, fds[CLOBJ_CHANNEL_DIAGNOSTICS], &job->diagnostics, CLOBJ_MAX_DIAGNOSTIC_BYTES);
}

static clobj_status handle_progress(clobj_worker *worker, json_object *body, clobj_error *error);

/* A worker that is being ended may send one last progress message, to say that it was compiling. */
static void read_last_progress(clobj_worker *worker) {
  clobj_job *job = &worker->job;
  clobj_socket_receive(&job->incoming, worker->process.fds[CLOBJ_CHANNEL_MESSAGES], NULL);

  clobj_frame_kind kind;
  json_object *body;
  while (clobj_frame_take(&job->incoming, &kind, &body, NULL) == CLOBJ_OK && body) {
    if (kind == CLOBJ_FRAME_PROGRESS)
      handle_progress(worker, body, NULL);
    json_object_put(body);
  }
}

/* Returns the exit status, or minus the signal, or 0 if no process was running. */
static int end_process(clobj_worker *worker) {
  if (!worker->process.pid)
    return 0;

  int status = clobj_process_end(&worker->process);
  if (worker->job.request) {
    capture_streams(worker);
    read_last_progress(worker);
  }
  clobj_process_close(&worker->process);
  worker->answered = worker->has_run = false;
  return status;
}

void clobj_worker_stop(clobj_worker *worker) {
  clear_job(&worker->job);
  end_process(worker);

  clobj_reply_clear(&worker->reply);
  worker->ready = false;
}

static void destroy(void *object) {
  clobj_worker *worker = object;
  clobj_worker_stop(worker);
  free(worker->program);
  clobj_strings_clear(&worker->variables);
  clobj_release(worker->owner);
}

clobj_status clobj_worker_create(clobj_owner *owner, const clobj_worker_options *options,
                                 clobj_worker **result, clobj_error *error) {
  clobj_worker *worker = clobj_object_create(CLOBJ_CLASS_WORKER, sizeof *worker, destroy, error);
  if (!worker)
    return CLOBJ_ERROR_MEMORY;
  worker->owner = clobj_retain(owner);
  worker->cache = !(options && options->no_cache);

  clobj_status status = CLOBJ_OK;
  if (options && options->program) {
    worker->program = clobj_copy_text(options->program, error);
    if (!worker->program)
      status = CLOBJ_ERROR_MEMORY;
  }
  return clobj_object_finish(status, worker, result);
}

clobj_status clobj_worker_set_variable(clobj_worker *worker, const char *name, const char *value,
                                       clobj_error *error) {
  if (!*name || strchr(name, '='))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'%s' is no name of an environment variable", name);
  return clobj_strings_add(&worker->variables, clobj_format_text(error, "%s=%s", name, value),
                           error);
}

clobj_status clobj_worker_start(clobj_worker *worker, clobj_error *error) {
  if (worker->process.pid)
    return CLOBJ_OK;

  CLOBJ_TRY(clobj_process_start(&worker->process, worker->program, worker->cache,
                                &worker->variables, error));
  worker->starts++;
  return CLOBJ_OK;
}

bool clobj_worker_busy(const clobj_worker *worker) { return worker->job.request || worker->ready; }

size_t clobj_worker_starts(const clobj_worker *worker) { return worker->starts; }

/* Sends what the socket accepts. A failure is ignored: it means that the socket is full, or that
 * the process has ended, which the lifeline shows. */
static void flush(clobj_worker *worker) {
  clobj_job *job = &worker->job;
  int socket = worker->process.fds[CLOBJ_CHANNEL_MESSAGES];
  while (job->outgoing.length > 0 && clobj_socket_send(&job->outgoing, socket, &job->unsent_fd))
    continue;
}

static clobj_status send_with_inputs(clobj_worker *worker, clobj_frame_kind kind, json_object *body,
                                     clobj_error *error) {
  CLOBJ_TRY(clobj_share_fill(&worker->job.share, error));
  CLOBJ_TRY(clobj_frame_put(&worker->job.outgoing, kind, body, error));
  flush(worker);
  return CLOBJ_OK;
}

/* Sends the request from the beginning, and first starts a process if there is none. */
static clobj_status start_attempt(clobj_worker *worker, clobj_error *error) {
  clobj_job *job = &worker->job;
  clear_attempt(job);
  CLOBJ_TRY(clobj_worker_start(worker, error));

  job->unsent_fd = job->share.fd > 0 ? job->share.fd : -1;
  CLOBJ_TRY(send_with_inputs(worker, CLOBJ_FRAME_REQUEST, job->envelope, error));
  start_clock(job, job->action < CLOBJ_ACTION_BUILD);
  return CLOBJ_OK;
}

static clobj_status make_envelope(clobj_job *job, clobj_array *const *arrays, size_t count,
                                  clobj_error *error) {
  char folder[PATH_MAX];
  json_object *envelope = job->envelope = json_object_new_object();
  json_object *places = clobj_put(envelope, "places", json_object_new_array());
  if (!places || !clobj_put(envelope, "request", json_object_get(job->request)) ||
      !clobj_put_text(envelope, "folder", getcwd(folder, sizeof folder) ? folder : "") ||
      !clobj_put_integer(envelope, "timeout_ms",
                         isinf(job->timeout) ? INT64_MAX : (int64_t)(job->timeout * 1e3)))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of memory");
  return clobj_share_create(&job->share, arrays, count, places, error);
}

/* The arrays become device memory, which the owner may have capped. */
static clobj_status check_memory_limit(const clobj_owner *owner, clobj_array *const *arrays,
                                       size_t count, clobj_error *error) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += arrays[i] ? clobj_array_nbytes(arrays[i]) : 0;

  if (!owner || !owner->memory_limit || !bytes || owner->memory_used + bytes <= owner->memory_limit)
    return CLOBJ_OK;
  return CLOBJ_FAIL(
      error, CLOBJ_ERROR_MEMORY,
      "the arguments' %zu bytes would pass the limit of %zu on device memory, of which "
      "%zu are in use",
      bytes, owner->memory_limit, owner->memory_used);
}

clobj_status clobj_worker_send(clobj_worker *worker, json_object *request,
                               clobj_array *const *arrays, size_t array_count, double timeout,
                               clobj_error *error) {
  if (clobj_worker_busy(worker))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "this worker's last reply has not been received");

  clobj_action action;
  CLOBJ_TRY(clobj_schema_request(request, &action, error));
  if (array_count != clobj_list_length(clobj_member(request, "args")))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the arrays must be as many as the arguments");
  CLOBJ_TRY(check_memory_limit(worker->owner, arrays, array_count, error));
  clobj_reply_clear(&worker->reply);
  clobj_job *job = &worker->job;
  job->request = json_object_get(request);
  job->action = action;
  job->timeout = timeout >= 0 && timeout < MAX_TIMEOUT_SECONDS ? timeout : INFINITY;

  clobj_status status = make_envelope(job, arrays, array_count, error);
  if (status == CLOBJ_OK)
    status = start_attempt(worker, error);
  if (status != CLOBJ_OK)
    clear_job(job);
  return status;
}

static bool put_captured(json_object *fields, const char *key, const clobj_bytes *buffer) {
  return clobj_put(
      fields, key,
      json_object_new_string_len(buffer->bytes ? buffer->bytes : "", (int)buffer->length));
}

/* Completes the reply with what this side knows, and ends the job. */
static void finish_job(clobj_worker *worker) {
  clobj_job *job = &worker->job;
  clobj_reply *reply = &worker->reply;
  if (!reply->fields)
    reply->fields = json_object_new_object();

  json_object *fields = reply->fields;
  bool complete = put_captured(fields, "output", &job->output) &&
                  put_captured(fields, "diagnostics", &job->diagnostics) &&
                  (!job->truncated || clobj_put_flag(fields, "truncated", true));
  if (job->suspended > 0)
    clobj_put_integer(fields, "suspended_ns", (int64_t)(job->suspended * 1e9));

  if (reply->error.kind != CLOBJ_OK) {
    const char *stage = job->progress ? clobj_member_text(job->progress, "stage") : "starting";
    clobj_machine_explain(&reply->error, stage, &job->diagnostics);
    clobj_put_text(fields, "stage", stage);
    clobj_put(fields, "device", json_object_get(clobj_member(job->progress, "device")));
  } else if (!complete || job->out_of_memory) {
    clobj_error_set(&reply->error, CLOBJ_ERROR_MEMORY, 0, "out of memory");
  }
  clear_job(job);
  worker->ready = true;
}

static clobj_status handle_reply(clobj_worker *worker, json_object *body, clobj_error *error) {
  clobj_job *job = &worker->job;
  CLOBJ_TRY(clobj_reply_read(&worker->reply, body, job->request, &job->share, error));
  capture_streams(worker);

  worker->answered = true;
  worker->has_run |= job->action == CLOBJ_ACTION_RUN;
  if (clobj_member_flag(body, "damaged"))
    end_process(worker);
  finish_job(worker);
  return CLOBJ_OK;
}

static clobj_status handle_restart(clobj_worker *worker, json_object *body, clobj_error *error) {
  json_object *alignment = clobj_member(body, "alignment");
  if (++worker->job.restarts > MAX_RESTARTS)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "it has asked for a new process too often");
  if (alignment)
    clobj_put_integer(worker->job.envelope, "alignment", json_object_get_int(alignment));
  end_process(worker);
  return start_attempt(worker, error);
}

static clobj_status handle_progress(clobj_worker *worker, json_object *body, clobj_error *error) {
  clobj_job *job = &worker->job;
  CLOBJ_TRY(clobj_schema_progress(body, error));
  /* Each timed run may have to wait for the device, which takes two more messages. */
  if (++job->progress_count >
      MAX_PROGRESS_MESSAGES + 2 * (clobj_member_size(job->request, "runs") + 1))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "it has sent too many progress messages");

  /* The message of a dying worker holds only its stage, so the earlier pid and device are kept. */
  if (clobj_member(body, "pid"))
    worker->process.worker = json_object_get_int(clobj_member(body, "pid"));
  if (!clobj_member(body, "device"))
    clobj_put(body, "device", json_object_get(clobj_member(job->progress, "device")));
  json_object_put(job->progress);
  job->progress = json_object_get(body);

  const char *stage = clobj_member_text(body, "stage");
  bool running = strcmp(stage, "running") == 0;
  job->launched |= running;
  start_clock(job, job->action != CLOBJ_ACTION_RUN || running);
  if (strcmp(stage, "waiting") == 0 && clobj_member(job->request, "runs"))
    job->deadline = INFINITY;
  return CLOBJ_OK;
}

static clobj_status handle_frame(clobj_worker *worker, clobj_frame_kind kind, json_object *body,
                                 clobj_error *error) {
  clobj_job *job = &worker->job;
  if (kind == CLOBJ_FRAME_PROGRESS)
    return handle_progress(worker, body, error);
  /* After any other frame the worker waits for the parent, and it sends none before it has read all
   * of the parent's. So no data may be pending in either direction. */
  if (kind < CLOBJ_FRAME_PROGRESS || job->incoming.length > 0 || job->outgoing.length > 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "it came at the wrong time");
  if (kind == CLOBJ_FRAME_REFILL)
    return send_with_inputs(worker, CLOBJ_FRAME_REFILLED, NULL, error);
  if (kind == CLOBJ_FRAME_RESTART)
    return handle_restart(worker, body, error);
  return handle_reply(worker, body, error);
}

static clobj_status handle_frames(clobj_worker *worker, clobj_error *error) {
  for (;;) {
    clobj_frame_kind kind;
    json_object *body;
    CLOBJ_TRY(clobj_frame_take(&worker->job.incoming, &kind, &body, error));
    if (!body)
      return CLOBJ_OK;
    clobj_status status = handle_frame(worker, kind, body, error);
    json_object_put(body);
    CLOBJ_TRY(status);
  }
}

/* After a good run the worker may make a binary for the cache, for which POCL compiles every kernel
 * of the program. A failure there is not this kernel's. */
static bool is_making_binary(const clobj_job *job) {
  return job->launched && strcmp(clobj_member_text(job->progress, "stage"), "building") == 0 &&
         !clobj_member(job->envelope, "skip_binary");
}

static clobj_status repeat_without_binary(clobj_worker *worker, clobj_error *error) {
  if (!clobj_put_flag(worker->job.envelope, "skip_binary", true))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of memory");
  end_process(worker);
  return start_attempt(worker, error);
}

static clobj_status handle_crash(clobj_worker *worker, clobj_error *error) {
  clobj_job *job = &worker->job;
  if (is_making_binary(job))
    return repeat_without_binary(worker, error);

  /* An earlier kernel may have done the damage, or the process been killed while it was idle. Only
   * a crash in a process that has run nothing else is surely this request's. */
  bool cause_is_unclear = worker->has_run || (worker->answered && !job->progress);
  int status = end_process(worker);
  if (cause_is_unclear)
    return start_attempt(worker, error);

  clobj_reply_crash(&worker->reply.error, job->request, job->progress, status, &job->diagnostics);
  finish_job(worker);
  return CLOBJ_OK;
}

static clobj_status advance(clobj_worker *worker, clobj_error *error) {
  clobj_job *job = &worker->job;
  const int *fds = worker->process.fds;
  flush(worker);
  capture_streams(worker);

  for (int i = 0; i < READS_PER_STEP && job->request; i++) {
    /* The lifeline is checked before the socket is read, so that everything that an ended process
     * sent is handled before its end counts as a crash. */
    bool ended = poll(&(struct pollfd){fds[CLOBJ_CHANNEL_LIFELINE], POLLIN, 0}, 1, 0) > 0;
    ssize_t length = clobj_socket_receive(&job->incoming, fds[CLOBJ_CHANNEL_MESSAGES], NULL);
    if (length < 0 && errno == ENOMEM)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of memory");
    if (length <= 0)
      return ended ? handle_crash(worker, error) : CLOBJ_OK;
    CLOBJ_TRY(handle_frames(worker, error));
  }
  return CLOBJ_OK;
}

static clobj_status handle_timeout(clobj_worker *worker, clobj_error *error) {
  clobj_job *job = &worker->job;
  if (is_making_binary(job))
    return repeat_without_binary(worker, error);

  end_process(worker);
  clobj_reply_timeout(&worker->reply.error, job->request, job->progress, job->timeout);
  finish_job(worker);
  return CLOBJ_OK;
}

void clobj_worker_step(clobj_worker *worker) {
  clobj_job *job = &worker->job;
  clobj_error error;
  clobj_status status = advance(worker, &error);
  if (status == CLOBJ_OK && job->request && clobj_seconds() >= job->deadline)
    status = handle_timeout(worker, &error);
  if (status == CLOBJ_OK)
    return;

  if (error.kind != CLOBJ_ERROR_MEMORY && error.kind != CLOBJ_ERROR_IO) {
    error.kind = CLOBJ_ERROR_CRASH;
    clobj_error_prefix(&error, "the worker sent a damaged message: ");
  }
  end_process(worker);
  worker->reply.error = error;
  finish_job(worker);
}
