/* Running a compiler on a stack that is large enough for any source within the limit on depth. */
#include "source/depth.h"

#include <pthread.h>
#include <sys/resource.h>

/* Only the pages that are used take memory. */
#define DEEP_STACK ((size_t)1 << 30)
#define USUAL_STACK ((size_t)8 << 20)
#define ADDRESS_SPACE_SHARES 16

static bool start_thread(pthread_t *thread, size_t stack, void *(*work)(void *), void *data) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0)
    return false;
  bool started = pthread_attr_setstacksize(&attributes, stack) == 0 &&
                 pthread_create(thread, &attributes, work, data) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

/* Under `ulimit -v`, the stack takes only a small share, so that the rest is left for the heap. */
static size_t largest_stack(void) {
  struct rlimit limit;
  bool limited =
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / ADDRESS_SPACE_SHARES < DEEP_STACK;
  return limited ? (size_t)limit.rlim_cur / ADDRESS_SPACE_SHARES : DEEP_STACK;
}

static _Thread_local bool stay_on_this_stack;

void clobj_stay_on_this_stack(void) { stay_on_this_stack = true; }

void clobj_on_deep_stack(void *(*work)(void *), void *data) {
  pthread_t thread;
  for (size_t stack = largest_stack(); !stay_on_this_stack && stack >= USUAL_STACK; stack /= 2)
    if (start_thread(&thread, stack, work, data)) {
      pthread_join(thread, NULL);
      return;
    }
  work(data);
}
