/* Reads a worker's reply, and words the errors for a crash and a timeout. */
#include "isolation/reply.h"
#include "isolation/machine.h"
#include "isolation/schema.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { MAX_QUOTED_BYTES = 400, MICROSECONDS_PER_SECOND = 1000000 };

void clobj_reply_clear(clobj_reply *reply) {
  clobj_error_clear(&reply->error);
  json_object_put(reply->fields);
  clobj_release(reply->source);
  for (size_t i = 0; i < reply->output_count; i++)
    clobj_release(reply->outputs[i]);
  free(reply->outputs);
  *reply = (clobj_reply){0};
}

static clobj_status read_error(clobj_reply *reply, json_object *failure, clobj_error *error) {
  clobj_error_set(&reply->error, (clobj_status)clobj_member_size(failure, "kind"),
                  json_object_get_int(clobj_member(failure, "code")), "%s",
                  clobj_member_text(failure, "message"));
  const char *log = clobj_member_text(failure, "log");
  if (!log)
    return CLOBJ_OK;

  reply->error.log = clobj_copy_text(log, error);
  return reply->error.log ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

/* The worker says only which arguments are outputs. Their offsets and types come from the parent's
 * own records, which a kernel cannot have damaged. */
static clobj_status read_outputs(clobj_reply *reply, json_object *indices, const clobj_share *share,
                                 clobj_error *error) {
  reply->outputs = clobj_allocate(share->count + 1, sizeof *reply->outputs, error);
  if (!reply->outputs)
    return CLOBJ_ERROR_MEMORY;
  reply->output_count = share->count;

  for (size_t i = 0; i < clobj_list_length(indices); i++) {
    size_t index = json_object_get_uint64(json_object_array_get_idx(indices, i));
    if (index >= share->count || !share->blocks[index].input || reply->outputs[index])
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "an output names no array");
    CLOBJ_TRY(clobj_share_output(share, index, &reply->outputs[index], error));
  }
  return CLOBJ_OK;
}

static clobj_status read_parts(clobj_reply *reply, json_object *body, const clobj_share *share,
                               clobj_error *error) {
  if (clobj_member(body, "error"))
    return read_error(reply, clobj_member(body, "error"), error);

  const char *source = clobj_member_text(body, "source");
  if (source)
    CLOBJ_TRY(clobj_source_from_json(source, strlen(source), &reply->source, error));
  if (clobj_member(body, "outputs"))
    CLOBJ_TRY(read_outputs(reply, clobj_member(body, "outputs"), share, error));
  return CLOBJ_OK;
}

clobj_status clobj_reply_read(clobj_reply *reply, json_object *body, json_object *request,
                              const clobj_share *share, clobj_error *error) {
  CLOBJ_TRY(clobj_schema_reply(body, request, error));
  clobj_status status = read_parts(reply, body, share, error);
  if (status != CLOBJ_OK) {
    clobj_reply_clear(reply);
    return status;
  }

  /* These three have members of their own in clobj_reply. */
  json_object_object_del(body, "error");
  json_object_object_del(body, "source");
  json_object_object_del(body, "outputs");
  reply->fields = json_object_get(body);
  return CLOBJ_OK;
}

static bool is_at_stage(json_object *progress, const char *stage) {
  return progress && strcmp(clobj_member_text(progress, "stage"), stage) == 0;
}

/* Begins the message with what was running: the kernel, the compiler, the build or the worker. */
static void prefix_subject(clobj_error *error, json_object *request, json_object *progress) {
  const char *kernel = clobj_member_text(request, "kernel");
  if (kernel && is_at_stage(progress, "running"))
    clobj_error_prefix(error, "kernel %s ", kernel);
  else if (kernel && is_at_stage(progress, "compiling"))
    clobj_error_prefix(error, "the driver's compiler, or its set-up for kernel %s, ", kernel);
  else
    clobj_error_prefix(error, "%s ",
                       is_at_stage(progress, "building") ? "the build" : "the worker");
}

static const char *signal_meaning(int number) {
  return number == SIGFPE ? "Integer division by zero, or overflow" : sigdescr_np(number);
}

/* A driver that aborts usually gives the reason in the last line that it writes. */
static void quote_last_line(char *text, size_t size, const clobj_bytes *diagnostics) {
  size_t end = diagnostics->length;
  const char *frame =
      end > 0 ? memmem(diagnostics->bytes, end, CLOBJ_SIGN_FRAME, strlen(CLOBJ_SIGN_FRAME)) : NULL;
  if (frame)
    end = (size_t)(frame - diagnostics->bytes);
  while (end > 0 && diagnostics->bytes[end - 1] == '\n')
    end--;

  size_t start = end;
  while (start > 0 && diagnostics->bytes[start - 1] != '\n')
    start--;
  if (start < end)
    snprintf(text, size, ": %.*s", (int)(end - start), diagnostics->bytes + start);
}

void clobj_reply_crash(clobj_error *error, json_object *request, json_object *progress, int status,
                       const clobj_bytes *diagnostics) {
  char cause[MAX_QUOTED_BYTES] = "";
  if (status >= 0 || status == -SIGABRT)
    quote_last_line(cause, sizeof cause, diagnostics);
  if (status >= 0)
    clobj_error_set(error, CLOBJ_ERROR_CRASH, 0, "ended with exit status %d%s", status, cause);
  else if (sigabbrev_np(-status))
    clobj_error_set(error, CLOBJ_ERROR_CRASH, 0, "crashed with SIG%s (%s)%s", sigabbrev_np(-status),
                    signal_meaning(-status), cause);
  else
    clobj_error_set(error, CLOBJ_ERROR_CRASH, 0, "crashed with signal %d", -status);

  error->status = status;
  prefix_subject(error, request, progress);
}

void clobj_reply_timeout(clobj_error *error, json_object *request, json_object *progress,
                         double seconds) {
  /* %g would take its decimal point from the host's locale. */
  long long microseconds = (long long)(seconds * MICROSECONDS_PER_SECOND + 0.5);
  char text[32];
  int length = snprintf(text, sizeof text, "%lld.%06lld", microseconds / MICROSECONDS_PER_SECOND,
                        microseconds % MICROSECONDS_PER_SECOND);

  while (text[length - 1] == '0')
    length--;
  if (text[length - 1] == '.')
    length--;
  clobj_error_set(error, CLOBJ_ERROR_TIMEOUT, 0, "timed out after %.*s s", length, text);
  prefix_subject(error, request, progress);
}
