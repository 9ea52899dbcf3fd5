/* An owner is one user of the library, such as a Lua state. Contexts and workers belong to one, and
 * what belongs to an owner is used by one thread at a time. Separate owners share nothing that
 * changes. */
#ifndef CLOBJ_OWNER_H
#define CLOBJ_OWNER_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

typedef enum clobj_stream { CLOBJ_STREAM_OUTPUT, CLOBJ_STREAM_MESSAGES } clobj_stream;

/* Each hook may be NULL, and is called only on the thread that is using the owner. */
typedef struct clobj_hooks {
  /* Receives all the library's output and messages. Without this hook nothing is printed. */
  void (*print)(void *data, clobj_stream stream, const char *text, size_t length);
  void *print_data;
  /* Called often during a wait. If it returns true, the wait fails with CLOBJ_ERROR_INTERRUPTED. */
  bool (*interrupted)(void *data);
  void *interrupted_data;
  /* Called when an allocation has failed, to release unused objects. The allocation is then
   * retried. */
  void (*reclaim)(void *data);
  void *reclaim_data;
} clobj_hooks;

clobj_status clobj_owner_create(clobj_owner **owner, clobj_error *error);

/* The owner's hooks, to be changed in place. */
clobj_hooks *clobj_owner_hooks(clobj_owner *owner);

/* These two call the hooks, and accept a NULL owner. */
void clobj_owner_print(clobj_owner *owner, clobj_stream stream, const char *text, size_t length);
bool clobj_owner_interrupted(clobj_owner *owner);

/* Caps the bytes of device memory that the owner's contexts hold at once; 0 lifts the cap. */
void clobj_owner_limit_memory(clobj_owner *owner, size_t bytes);
size_t clobj_owner_memory_limit(const clobj_owner *owner);
size_t clobj_owner_memory_used(const clobj_owner *owner);

/* Runs the event callbacks that are due, and releases what finished commands were using. Every wait
 * does so too. */
clobj_status clobj_owner_poll(clobj_owner *owner, clobj_error *error);

/* Whether any of the owner's queues has work that has not ended. */
bool clobj_owner_busy(clobj_owner *owner);

/* Fails the open user events, waits for every queue, and drops the callbacks and hooks. */
void clobj_owner_close(clobj_owner *owner);

CLOBJ_END_API
#endif
