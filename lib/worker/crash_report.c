/* Handlers for fatal signals and for exit, which tell the parent why the worker is ending. */
#include "worker/crash_report.h"
#include "discovery/platform.h"
#include "isolation/machine.h"
#include "worker/thread_stacks.h"

#include <clobj/event.h>

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* If this much memory cannot be mapped, the lack of memory is taken to be why a compiler or a new
 * thread failed. */
enum { SPARE_BYTES = 128 << 20 };
enum { EVENT_WAIT_MS = 300, MILLISECOND_NS = 1000000 };

/* The supervisor sends SIGTERM when the time is up. */
static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT, SIGTERM};

/* A child that the driver forks inherits the handlers, and must report nothing. */
static pid_t worker_pid;

static _Thread_local bool is_launcher; /* whether this thread enqueues the kernels */
static atomic_bool launching;          /* whether a first launch on POCL is in progress */
static _Atomic(cl_event) launch_event; /* its event, once the driver has returned that */

/* The parent looks for these lines among the driver's messages. */
static void report(const char *line) {
  ssize_t written = write(STDERR_FILENO, line, strlen(line));
  (void)written;
}

void crash_report_limits(void) {
  void *spare = mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (spare == MAP_FAILED)
    report(CLOBJ_SIGN_MEMORY "\n");
  else
    munmap(spare, SPARE_BYTES);

  int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  if (fd >= 0)
    close(fd);
  else if (errno == EMFILE)
    report(CLOBJ_SIGN_FILES "\n");
}

/* A thread of the driver may get here before the launch has returned its event. */
static cl_event wait_for_event(void) {
  for (int i = 0; i < EVENT_WAIT_MS && !launch_event && !is_launcher; i++)
    nanosleep(&(struct timespec){.tv_nsec = MILLISECOND_NS}, NULL);
  return launch_event;
}

bool crash_report_is_compiling(bool in_abort_or_exit) {
  if (!launching)
    return false;

  /* POCL's basic device compiles and runs a kernel before it returns an event. All that is known
   * there is that a kernel calls neither abort nor exit. */
  cl_event event = wait_for_event();
  if (!event)
    return in_abort_or_exit;

  /* POCL sets CL_RUNNING after it has compiled and loaded the kernel, and before it calls it. */
  cl_int status = CL_RUNNING;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return status > CL_RUNNING;
}

/* The frame is a constant, because the heap may be damaged. */
static void report_compiling(void) {
#define BODY "{\"stage\":\"compiling\"}"
  static const struct {
    clobj_frame_header header;
    char body[sizeof BODY];
  } frame = {{CLOBJ_FRAME_PROGRESS, sizeof BODY - 1}, BODY};
#undef BODY
  send(CLOBJ_MESSAGE_FD, &frame, sizeof frame.header + frame.header.length, MSG_NOSIGNAL);
}

static uintptr_t stack_pointer(const ucontext_t *context) {
#if defined(__x86_64__)
  return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
  return (uintptr_t)context->uc_mcontext.sp;
#else
  (void)context;
  return 0;
#endif
}

/* Asking the driver for an event's status takes a lock, which the dying thread may hold already. So
 * the signal is sent again after a second, to end the process even if the handler hangs. */
static void repeat_in_a_second(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);

  timer_t timer;
  struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  if (timer_create(CLOCK_MONOTONIC, &expiry, &timer) == 0)
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL);
}

/* Whether a library only passes a crash on, as in abort or memcpy. */
static bool is_runtime_library(const char *name) {
  static const char *const names[] = {"libc.so", "libpthread.so", "libstdc++.so", "libgcc_s.so",
                                      "libc++.", "libc++abi.",    "libasan.so",   "linux-vdso"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strncmp(name, names[i], strlen(names[i])) == 0)
      return true;
  return false;
}

/* Reports the innermost frame that is in neither this program nor a runtime library, by which
 * crashes can be told apart. Code that a driver has compiled in memory has none. */
static void report_frame(void) {
  enum { MAX_FRAMES = 32 };
  void *frames[MAX_FRAMES];
  Dl_info self, place;
  int count = backtrace(frames, MAX_FRAMES);
  if (!dladdr(&worker_pid, &self))
    return;

  for (int i = 0; i < count && dladdr(frames[i], &place); i++) {
    const char *slash = strrchr(place.dli_fname, '/');
    const char *name = slash ? slash + 1 : place.dli_fname;
    if (place.dli_fbase == self.dli_fbase || is_runtime_library(name))
      continue;

    char line[512];
    snprintf(line, sizeof line, CLOBJ_SIGN_FRAME "%.200s+%#tx%s%.200s\n", name,
             (char *)frames[i] - (char *)place.dli_fbase, place.dli_sname ? " " : "",
             place.dli_sname ? place.dli_sname : "");
    report(line);
    return;
  }
}

static void report_cause(int number, const siginfo_t *info, const ucontext_t *context) {
  if (crash_report_is_compiling(number == SIGABRT))
    report_compiling();
  if (number == SIGTERM)
    return;

  if (info->si_code == SI_USER && info->si_pid != worker_pid)
    report(CLOBJ_SIGN_KILLED "\n");
  else if (number == SIGSEGV && threads_overflowed_small_stack(stack_pointer(context)))
    report(CLOBJ_SIGN_STACK "\n");
  else
    crash_report_limits();
  report_frame();
}

void crash_report_on_signal(int number, siginfo_t *info, void *context) {
  signal(number, SIG_DFL);
  if (getpid() == worker_pid) {
    repeat_in_a_second(number);
    report_cause(number, info, context);
  }
  raise(number);
}

static void on_exit_call(void) {
  if (getpid() != worker_pid)
    return;
  if (crash_report_is_compiling(true))
    report_compiling();
  crash_report_limits();
}

/* The write then fails, which a driver may report as a source that does not build. */
static void on_file_too_large(int number) {
  (void)number;
  int saved = errno;
  report(CLOBJ_SIGN_FILE_SIZE "\n");
  errno = saved;
}

void crash_report_prepare(void) {
  worker_pid = getpid();
  struct sigaction action = {.sa_sigaction = crash_report_on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
    sigaction(SIGNALS[i], &action, NULL);
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = on_file_too_large}, NULL);
  atexit(on_exit_call);
}

/* POCL 7 fails the launch without a message if it cannot load the kernel's code. */
static void report_noexec(void) {
  const char *folder = getenv("POCL_CACHE_DIR");
  struct statvfs mount;
  if (folder && statvfs(folder, &mount) == 0 && mount.f_flag & ST_NOEXEC)
    report(CLOBJ_SIGN_NOEXEC "\n");
}

clobj_status crash_report_first_launch(worker_session *session, clobj_kernel *kernel,
                                       const clobj_ndrange *range, clobj_event **event,
                                       clobj_error *error) {
  /* Other drivers may still call a command "submitted" while its kernel runs. */
  launching = session->device->platform->is_pocl && session->facts->type & CL_DEVICE_TYPE_CPU;
  is_launcher = true;
  clobj_status status =
      clobj_queue_launch(session->queue, kernel, range, &(clobj_enqueue){.event = event}, error);
  if (status == CLOBJ_OK && launching) {
    launch_event = clobj_handle(*event);
    status = clobj_event_wait(*event, error);
    if (status != CLOBJ_OK && status != CLOBJ_ERROR_FAULT) {
      report_noexec();
      /* The caller learns of this failure again when it asks for the event's times. A fault is
       * reported only once. */
      clobj_error_clear(error);
      status = CLOBJ_OK;
    }
  }

  launching = false;
  launch_event = NULL;
  return status;
}
