/* The stacks of the worker's threads, which include the driver's. */
#ifndef CLOBJ_WORKER_THREAD_STACKS_H
#define CLOBJ_WORKER_THREAD_STACKS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Makes the stack of every later thread large, as far as `ulimit -v` and `ulimit -d` allow. */
void threads_enlarge_stacks(void);

/* As pthread_create, but the thread gets a separate stack for signal handlers. Without one, none
 * can run after a stack overflow, and each thread has to set it up for itself. */
int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                   void *data);

/* Whether the calling thread has overflowed a stack that such a limit made smaller than usual.
 * Safe in a signal handler. */
bool threads_overflowed_small_stack(uintptr_t stack_pointer);

#endif
