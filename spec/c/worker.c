/* A C host: its worker outlives the thread that started it, and an interruption ends a wait. */
#include <clobj/worker.h>

#include <json.h>
#include <pthread.h>
#include <stdio.h>

static const char REQUEST[] =
    "{\"action\": \"run\", \"kernel\": \"k\", \"gsize\": [1],"
    "\"source\": \"kernel void k(global volatile int *a) { while (*a == 0) {} *a += 1; }\","
    "\"args\": [{}]}";

static clobj_worker *worker;

static clobj_status run(int value, clobj_error *error) {
  clobj_array *input;
  CLOBJ_TRY(clobj_array_wrap(clobj_type_named("int"), 1, &value, NULL, NULL, &input, error));
  json_object *request = json_tokener_parse(REQUEST);
  clobj_status status = clobj_worker_send(worker, request, &input, 1, CLOBJ_NO_TIMEOUT, error);
  json_object_put(request);
  clobj_release(input);
  CLOBJ_TRY(status);
  clobj_reply *reply;
  CLOBJ_TRY(clobj_worker_receive(worker, &reply, error));
  if (reply->error.kind != CLOBJ_OK)
    return CLOBJ_FAIL(error, reply->error.kind, "%s", reply->error.message);
  void *output;
  CLOBJ_TRY(clobj_array_data(reply->outputs[0], &output, error));
  printf("%d in process %zu\n", *(int *)output, clobj_worker_starts(worker));
  return CLOBJ_OK;
}

static void *report(void *value) {
  clobj_error error;
  if (run(*(int *)value, &error) != CLOBJ_OK)
    printf("%s\n", error.message);
  return NULL;
}

static bool run_out(void *patience) { return --*(int *)patience == 0; }

int main(void) {
  clobj_owner *owner;
  pthread_t thread;
  if (clobj_owner_create(&owner, NULL) || clobj_worker_create(owner, NULL, &worker, NULL) ||
      pthread_create(&thread, NULL, report, &(int){1}) || pthread_join(thread, NULL))
    return 1;
  report(&(int){2});
  *clobj_owner_hooks(owner) = (clobj_hooks){.interrupted = run_out, .interrupted_data = &(int){6}};
  report(&(int){0});
  report(&(int){3});
  clobj_release(worker);
  clobj_release(owner);
  return 0;
}
