/* The worker's side of the socket to its parent. */
#include "worker/job.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#ifdef CLOBJ_COVERAGE
#include <gcov.h>
#endif

_Noreturn void job_abandon(const char *reason) {
  fprintf(stderr, "%s\n", reason);
  _exit(EXIT_FAILURE);
}

json_object *job_need(json_object *value) {
  if (!value)
    job_abandon("out of memory");
  return value;
}

void job_mark_damaged(worker_job *self) { PUT(self->reply, "damaged", boolean, true); }

static void send_frame(clobj_frame_kind kind, json_object *body) {
#ifdef CLOBJ_COVERAGE
  __gcov_dump();
  __gcov_reset();
#endif
  clobj_bytes frame = {0};
  clobj_error error;
  int no_fd = -1;
  if (clobj_frame_put(&frame, kind, body, &error) != CLOBJ_OK)
    job_abandon(error.message);

  while (frame.length > 0)
    if (!clobj_socket_send(&frame, CLOBJ_MESSAGE_FD, &no_fd) && errno != EINTR)
      job_abandon("the host has gone");
  clobj_bytes_clear(&frame);
}

/* The parent sends one frame and then waits, so nothing is read beyond it. */
static json_object *receive_frame(clobj_frame_kind expected, int *fd) {
  clobj_bytes frame = {0};
  clobj_frame_kind kind = expected;
  json_object *body = NULL;
  while (!body) {
    ssize_t length = clobj_socket_receive(&frame, CLOBJ_MESSAGE_FD, fd);
    if (length == 0 || (length < 0 && errno != EINTR))
      job_abandon("the host has gone");
    if (clobj_frame_take(&frame, &kind, &body, NULL) != CLOBJ_OK || kind != expected)
      job_abandon("the host sent a damaged message");
  }
  clobj_bytes_clear(&frame);
  return body;
}

void job_begin(worker_job *self) {
  self->memory = -1;
  self->envelope = receive_frame(CLOBJ_FRAME_REQUEST, &self->memory);
  self->request = clobj_member(self->envelope, "request");
  self->reply = job_need(json_object_new_object());
}

static json_object *failure_reply(const clobj_error *error, bool damaged) {
  json_object *reply = job_need(json_object_new_object());
  json_object *failure = PUT_RECORD(reply, "error");
  PUT(failure, "kind", int, error->kind);
  PUT(failure, "code", int, error->code);
  PUT(failure, "message", string, error->message);
  if (error->log)
    PUT(failure, "log", string, error->log);
  if (damaged)
    PUT(reply, "damaged", boolean, true);
  return reply;
}

void job_end(worker_job *self, const clobj_error *error) {
  json_object *reply = error ? failure_reply(error, clobj_member_flag(self->reply, "damaged"))
                             : json_object_get(self->reply);

  if (self->memory >= 0)
    close(self->memory);
  send_frame(CLOBJ_FRAME_REPLY, reply);
  json_object_put(reply);
  json_object_put(self->reply);
  json_object_put(self->envelope);
}

void job_fail(const clobj_error *error) {
  json_object *reply = failure_reply(error, true);
  send_frame(CLOBJ_FRAME_REPLY, reply);
  json_object_put(reply);
}

void job_progress(const char *stage, json_object *device) {
  json_object *progress = job_need(json_object_new_object());
  PUT(progress, "stage", string, stage);
  PUT(progress, "pid", int, getpid());
  clobj_put(progress, "device", json_object_get(device));
  send_frame(CLOBJ_FRAME_PROGRESS, progress);
  json_object_put(progress);
}

void job_refill(void) {
  send_frame(CLOBJ_FRAME_REFILL, NULL);
  json_object_put(receive_frame(CLOBJ_FRAME_REFILLED, NULL));
}

void job_restart(size_t alignment) {
  json_object *body = job_need(json_object_new_object());
  if (alignment)
    PUT_SIZE(body, "alignment", alignment);
  send_frame(CLOBJ_FRAME_RESTART, body);
  _exit(EXIT_SUCCESS);
}
