/* The thread polls. A callback would not do: POCL calls none for a command that has failed, and
 * Oclgrind calls them only when its whole queue has ended, which a gate prevents. */
#include "layer/watcher.h"
#include "layer/user_events.h"

#include <errno.h>
#include <signal.h>

enum {
  /* The application's thread waits no longer, since a kernel may be waiting for that thread. */
  MAX_WAIT_SECONDS = 2,
  /* Some drivers report no command as ended while a later one waits. So a gate is opened this long
   * after the reads were submitted, and the launch may then come before they are on disk. */
  MAX_GATE_SECONDS = 10,
  FIRST_PAUSE_NS = 20 * 1000,
  LONGEST_PAUSE_NS = 1000 * 1000
};

/* These need `layer_mutex`. */
static snapshot *watched;
static bool is_running;

/* Held while the thread calls the driver. */
static pthread_mutex_t pass_mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_exiting;

static void pause_for(long nanoseconds) {
  nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

static void open_gate(cl_event gate) {
  if (!gate)
    return;
  driver.clSetUserEventStatus(gate, CL_COMPLETE);
  driver.clReleaseEvent(gate);
}

/* Returns true if the snapshot has ended, and is gone. */
static bool finish_if_ended(snapshot *item) {
  cl_event gate = item->gate;
  cl_int progress = snapshot_progress(item);
  if (progress == CL_COMPLETE) {
    snapshot_finish(item);
    open_gate(gate);
    return true;
  }

  if (progress != CL_QUEUED && item->overdue_ns == 0)
    item->overdue_ns = layer_clock() + MAX_GATE_SECONDS * NS_PER_SECOND;
  if (item->overdue_ns > 0 && layer_clock() > item->overdue_ns) {
    item->gate = NULL;
    open_gate(gate);
  }
  return false;
}

/* Looks at each snapshot once. Returns false if none is left, and the thread is then to end. */
static bool make_pass(void) {
  pthread_mutex_lock(&layer_mutex);
  snapshot *taken = watched;
  watched = NULL;
  pthread_mutex_unlock(&layer_mutex);

  snapshot **link = &taken;
  while (*link) {
    snapshot *item = *link, *next = item->next;
    if (finish_if_ended(item))
      *link = next;
    else
      link = &item->next;
  }

  pthread_mutex_lock(&layer_mutex);
  *link = watched;
  watched = taken;
  bool goes_on = is_running = watched != NULL;
  pthread_mutex_unlock(&layer_mutex);
  return goes_on;
}

static void *watch(void *unused) {
  (void)unused;
  for (bool goes_on = true; goes_on && !is_exiting;) {
    pause_for(LONGEST_PAUSE_NS);
    pthread_mutex_lock(&pass_mutex);
    goes_on = is_exiting || make_pass();
    pthread_mutex_unlock(&pass_mutex);
  }
  return NULL;
}

/* The thread must not call a driver that is being taken down. And the driver may wait for its
 * queues as it goes down, so no gate may stay shut. */
static void stop_at_exit(void) {
  struct timespec deadline = layer_deadline(MAX_WAIT_SECONDS);
  is_exiting = true;
  if (pthread_mutex_timedlock(&pass_mutex, &deadline) != 0)
    return;

  make_pass();
  pthread_mutex_lock(&layer_mutex);
  snapshot *left = watched;
  pthread_mutex_unlock(&layer_mutex);
  for (; left; left = left->next) {
    open_gate(left->gate);
    left->gate = NULL;
  }
  pthread_mutex_unlock(&pass_mutex);
}

static void register_stop(void) { atexit(stop_at_exit); }

/* The application's signals stay with its own threads. Those of a fault cannot be blocked, as a
 * driver may run a kernel in the thread that opens its gate. */
static bool start_thread(void) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    sigdelset(&blocked, faults[i]);

  pthread_t thread;
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  bool started = pthread_create(&thread, NULL, watch, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (started)
    pthread_detach(thread);
  return started;
}

/* Returns false if there is no thread to watch the snapshot. Its reads are then left to themselves.
 */
static bool hand_over(snapshot *taken) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_stop);

  pthread_mutex_lock(&layer_mutex);
  bool is_watched = !is_exiting && (is_running || start_thread());
  if (is_watched) {
    is_running = true;
    taken->next = watched;
    watched = taken;
  }
  pthread_mutex_unlock(&layer_mutex);
  return is_watched;
}

/* Some drivers run nothing before a flush, also not the commands that others wait for. */
static void flush_queues(cl_command_queue queue, cl_uint wait_count, const cl_event *waits) {
  for (cl_uint i = 0; waits && i < wait_count; i++) {
    cl_command_queue other = NULL;
    driver.clGetEventInfo(waits[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &other, NULL);

    /* The queue of a command that has ended may be gone. */
    cl_int status;
    if (other && QUERY(clGetEventInfo, &status, waits[i], CL_EVENT_COMMAND_EXECUTION_STATUS) &&
        status == CL_QUEUED)
      driver.clFlush(other);
  }
  driver.clFlush(queue);
}

/* Returns when the snapshot has ended, or the time is up. */
static void wait_here(const snapshot *taken) {
  uint64_t deadline = layer_clock() + MAX_WAIT_SECONDS * NS_PER_SECOND;
  for (long pause = FIRST_PAUSE_NS; snapshot_progress(taken) != CL_COMPLETE;) {
    if (layer_clock() > deadline)
      return;
    pause_for(pause);
    if (pause < LONGEST_PAUSE_NS)
      pause *= 2;
  }
}

static void add_event(event_list *list, cl_event event) {
  if (!event)
    return;
  driver.clRetainEvent(event);
  list->events[list->count++] = event;
}

event_list watcher_settle(snapshot *taken, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *waits) {
  /* The reads are enqueued already, so a user event that is made after this test cannot hold them.
   */
  if (!user_events_any_unset()) {
    flush_queues(queue, wait_count, waits);
    wait_here(taken);
  }
  if (snapshot_progress(taken) == CL_COMPLETE) {
    snapshot_finish(taken);
    return (event_list){0};
  }

  cl_context context;
  if (driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL) ==
      CL_SUCCESS)
    taken->gate = driver.clCreateUserEvent(context, NULL);

  event_list list = {.has_read = taken->count > 0};
  add_event(&list, list.has_read ? taken->reads[taken->count - 1] : taken->launch);
  add_event(&list, taken->gate);

  if (!hand_over(taken)) {
    store_stop(EAGAIN);
    open_gate(taken->gate);
  }
  return list;
}

void event_list_clear(event_list *list) {
  for (cl_uint i = 0; i < list->count; i++)
    driver.clReleaseEvent(list->events[i]);
  *list = (event_list){0};
}

void watcher_forget(void) {
  watched = NULL;
  is_running = false;
  pass_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
