#include "isolation/reply.h"
#include "isolation/schema.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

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
  return log && !(reply->error.log = clobj_copy_text(log, error)) ? CLOBJ_ERROR_MEMORY : CLOBJ_OK;
}

/* The worker says only which arguments are outputs. Their places and types are this side's own. */
static clobj_status read_outputs(clobj_reply *reply, json_object *indices, const clobj_share *share,
                                 clobj_error *error) {
  if (!(reply->outputs = clobj_allocate(share->count + 1, sizeof *reply->outputs, error)))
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
  json_object_object_del(body, "error");
  json_object_object_del(body, "source");
  json_object_object_del(body, "outputs");
  reply->fields = json_object_get(body);
  return CLOBJ_OK;
}

static bool is_at(json_object *progress, const char *stage) {
  return progress && strcmp(clobj_member_text(progress, "stage"), stage) == 0;
}

/* Begins a message with who was at work. */
static void blame(clobj_error *error, json_object *request, json_object *progress) {
  const char *kernel = clobj_member_text(request, "kernel");
  if (kernel && is_at(progress, "running"))
    clobj_error_prefix(error, "kernel %s ", kernel);
  else if (kernel && is_at(progress, "compiling"))
    clobj_error_prefix(error, "the driver's compiler, or its set-up for kernel %s, ", kernel);
  else
    clobj_error_prefix(error, "%s ", is_at(progress, "building") ? "the build" : "the worker");
}

static const char *signal_meaning(int number) {
  return number == SIGFPE ? "Integer division by zero, or overflow" : sigdescr_np(number);
}

/* A driver that gives up usually says why, last of all. */
static void quote_last_line(char *text, size_t size, const clobj_bytes *diagnostics) {
  size_t end = diagnostics->length;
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
  char cause[400] = "";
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
  blame(error, request, progress);
}

void clobj_reply_timeout(clobj_error *error, json_object *request, json_object *progress,
                         double seconds) {
  /* %g would take its decimal point from the host's locale. */
  long long microseconds = (long long)(seconds * 1e6 + 0.5);
  char text[32];
  int length =
      snprintf(text, sizeof text, "%lld.%06lld", microseconds / 1000000, microseconds % 1000000);
  while (text[length - 1] == '0')
    length--;
  length -= text[length - 1] == '.';
  clobj_error_set(error, CLOBJ_ERROR_TIMEOUT, 0, "timed out after %.*s s", length, text);
  blame(error, request, progress);
}
