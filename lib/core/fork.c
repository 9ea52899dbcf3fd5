#include "core/fork.h"

#include <pthread.h>

bool clobj_forked;

static void note_fork(void) { clobj_forked = true; }
static void register_handler(void) { pthread_atfork(NULL, NULL, note_fork); }

void clobj_fork_watch(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_handler);
}
