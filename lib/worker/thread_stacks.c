/* Gives each thread a large stack, and a separate one for signal handlers. */
#include "worker/thread_stacks.h"
#include "isolation/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* On a CPU, the private arrays of a whole work-group are on one thread's stack. */
static const size_t STACK_BYTES = (size_t)256 << 20;

enum {
  SIGNAL_STACK_BYTES = 128 << 10,
  /* Under a memory limit, all stacks together get 1/SHARE_OF_LIMIT of it. They are counted as one
   * for each processor, and OTHER_THREADS more. */
  OTHER_THREADS = 4,
  SHARE_OF_LIMIT = 16,
  /* The top of a stack also holds the thread's own variables. */
  THREAD_DATA_BYTES = 256 << 10
};

typedef struct thread_start {
  void *(*work)(void *);
  void *data;
} thread_start;

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static size_t stack_bytes;
static _Thread_local uintptr_t stack_top;

void threads_enlarge_stacks(void) {
  pthread_attr_t attributes;
  if (pthread_getattr_default_np(&attributes) != 0)
    return;

  size_t threads = (size_t)sysconf(_SC_NPROCESSORS_ONLN) + OTHER_THREADS;
  uint64_t allowed = clobj_memory_limit() / SHARE_OF_LIMIT / threads;
  size_t wanted = allowed < STACK_BYTES ? clobj_pages((size_t)allowed) : STACK_BYTES;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  if (wanted > stack_bytes) {
    stack_bytes = wanted;
    pthread_attr_setstacksize(&attributes, stack_bytes);
  }

  /* The guard area is as large as the stack, so that a large frame cannot jump over it. */
  if (wanted == stack_bytes || wanted == STACK_BYTES)
    pthread_attr_setguardsize(&attributes, wanted);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

bool threads_overflowed_small_stack(uintptr_t stack_pointer) {
  if (stack_bytes >= STACK_BYTES || stack_pointer == 0 || stack_pointer > stack_top)
    return false;
  return stack_top - stack_pointer + THREAD_DATA_BYTES > stack_bytes;
}

static void free_signal_stack(void *memory) {

  stack_t current;
  if (sigaltstack(NULL, &current) == 0 && current.ss_sp == memory)
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  munmap(memory, SIGNAL_STACK_BYTES);
}

/* `memory` begins with a thread_start, and then becomes the stack for signal handlers. */
static void *run_thread(void *memory) {
  thread_start start = *(thread_start *)memory;
  stack_top = (uintptr_t)__builtin_frame_address(0);

  /* Under AddressSanitizer the thread has a signal stack already. */
  stack_t current;
  if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_BYTES}, NULL);

  void *result;
  pthread_cleanup_push(free_signal_stack, memory);
  result = start.work(start.data);
  pthread_cleanup_pop(true);
  return result;
}

int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                   void *data) {
  create_function *create = (create_function *)dlsym(RTLD_NEXT, "pthread_create");
  thread_start *start =
      mmap(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return EAGAIN;

  *start = (thread_start){work, data};
  int code = create(thread, attributes, run_thread, start);
  if (code != 0)
    munmap(start, SIGNAL_STACK_BYTES);
  return code;
}
