#include "discovery/host.h"

#include "discovery/platform.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STANDARD_SIGNALS = 32 };

static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved[STANDARD_SIGNALS];
static unsigned open_saves; /* calls of clobj_signals_save that have not been restored yet */
/* LLVM also replaces the calling thread's stack for handlers. */
static _Thread_local stack_t saved_stack;

void clobj_signals_save(void) {
  sigaltstack(NULL, &saved_stack);
  pthread_mutex_lock(&signals_lock);
  if (open_saves++ == 0)
    for (int number = 1; number < STANDARD_SIGNALS; number++)
      sigaction(number, NULL, &saved[number]);
  pthread_mutex_unlock(&signals_lock);
}

/* In OpenCL C a division by zero must not crash. So POCL's handler for SIGFPE is left in place,
 * unless the user has turned it off. */
static bool driver_needs_handler(int number) {
  if (number != SIGFPE)
    return false;

  const char *setting = getenv("POCL_SIGFPE_HANDLER");
  return !setting || strcmp(setting, "0") != 0;
}

void clobj_signals_restore(void) {
  sigaltstack(&saved_stack, NULL);
  pthread_mutex_lock(&signals_lock);
  open_saves--;
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction now;
    if (!driver_needs_handler(number) && sigaction(number, NULL, &now) == 0 &&
        now.sa_handler != saved[number].sa_handler)
      sigaction(number, &saved[number], NULL);
  }
  pthread_mutex_unlock(&signals_lock);
}

static bool is_on_path(const char *program) {
  for (const char *folder = getenv("PATH"); folder && *folder;) {
    int length = (int)strcspn(folder, ":");
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s/%s", length, folder, program) < (int)sizeof path &&
        access(path, X_OK) == 0)
      return true;

    folder += length;
    if (*folder == ':')
      folder++;
  }
  return false;
}

/* POCL runs the linker as a child process, and aborts where it cannot start it or wait for it. */
clobj_status clobj_host_check(const clobj_device *device, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (!device->platform->is_pocl || !(device->facts.type & CL_DEVICE_TYPE_CPU))
    return CLOBJ_OK;

  struct sigaction on_child_exit;
  if (sigaction(SIGCHLD, NULL, &on_child_exit) == 0 &&
      (on_child_exit.sa_handler == SIG_IGN || on_child_exit.sa_flags & SA_NOCLDWAIT))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "POCL cannot build kernels in a process that ignores SIGCHLD; give that "
                      "signal its default action");

  if (device->is_old_pocl && !is_on_path("ld"))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "POCL needs the linker 'ld' to build kernels, and it is not on PATH; add its "
                      "folder to PATH, or install binutils");
  return CLOBJ_OK;
}

static bool is_writable_folder(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode) && access(path, W_OK | X_OK) == 0;
}

/* POCL reports no device when it cannot make its cache folder. */
clobj_status clobj_host_explain_absence(clobj_error *error) {
  const char *cache = getenv("POCL_CACHE_DIR");
  if (cache && !is_writable_folder(cache))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_LOOKUP,
                      "no OpenCL device was found: POCL_CACHE_DIR is '%s', which is not a folder "
                      "that POCL can write to",
                      cache);
  return CLOBJ_FAIL(
      error, CLOBJ_ERROR_LOOKUP,
      "no OpenCL device was found, though a driver is installed; POCL reports none "
      "when it cannot write to its cache, so set POCL_CACHE_DIR to a writable folder");
}
