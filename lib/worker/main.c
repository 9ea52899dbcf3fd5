/* The worker's entry point. It sets the process up, and then serves one request after another until
 * its parent ends it. */
#include "isolation/schema.h"
#include "worker/build.h"
#include "worker/build_environment.h"
#include "worker/build_reply.h"
#include "worker/crash_report.h"
#include "worker/devices.h"
#include "worker/folders.h"
#include "worker/run.h"
#include "worker/supervisor.h"
#include "worker/thread_stacks.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

/* POCL compiles a kernel again for each local size, unless this variable tells it not to. It reads
 * the variable at each launch. A value that the user has set stays. */
static void choose_specialization(const worker_job *job) {
  static const char name[] = "POCL_WORK_GROUP_SPECIALIZATION";
  static bool is_set;
  bool wanted = clobj_member_flag(job->request, "any_local_size");
  if (wanted && !getenv(name))
    is_set = setenv(name, "0", 1) == 0;
  else if (!wanted && is_set)
    is_set = unsetenv(name) != 0;
}

static clobj_status answer(worker_job *job, clobj_error *error) {
  clobj_action action;
  CLOBJ_TRY(clobj_schema_request(job->request, &action, error));
  if (action == CLOBJ_ACTION_DEVICES)
    return devices_list(job, error);

  worker_session *session;
  CLOBJ_TRY(session_open(job, &session, error));
  if (action == CLOBJ_ACTION_CHOOSE)
    return CLOBJ_OK;

  worker_build *build;
  CLOBJ_TRY(build_get(job, session, action == CLOBJ_ACTION_BUILD, &build, error));
  if (action == CLOBJ_ACTION_BUILD) {
    if (clobj_member_flag(job->request, "listing"))
      build_reply_add_listing(build, job->reply);
    if (clobj_member_flag(job->request, "binary"))
      CLOBJ_TRY(build_reply_add_binary(build, job->reply, error));
    return build_reply_fill(build, job->reply, error);
  }

  /* POCL compiles at the first launch, and before it aborts it writes broken.dot into the current
   * folder. The build has to stay in the host's folder, from which it finds headers. */
  int host_folder = folders_enter_scratch();
  choose_specialization(job);
  clobj_status status = run_kernel(job, build, error);
  if (clobj_member_flag(job->envelope, "skip_binary"))
    build->wants_binary = false;
  if (status == CLOBJ_OK && !clobj_member_flag(job->reply, "damaged"))
    build_store_binary(build);
  folders_leave_scratch(host_folder);

  /* Only a new process is sure to have the program's variables at their initial values. */
  if (build->has_variables)
    job_mark_damaged(job);
  return status;
}

static void *serve(void *unused) {
  for (;;) {
    worker_job job;
    clobj_error error = {0};
    job_begin(&job);
    clobj_status status = answer(&job, &error);

    /* The true cause of a driver's failure may be a full disk or a limit of the process. */
    if (status == CLOBJ_ERROR_BUILD || status == CLOBJ_ERROR_OPENCL)
      folders_are_full(&error);
    if (status == CLOBJ_ERROR_OPENCL)
      crash_report_limits();

    job_end(&job, status == CLOBJ_OK ? NULL : &error);
    clobj_error_clear(&error);
  }
  return unused;
}

/* Takes the place of the C library's function, for the driver too. It is in this file because the
 * linker hides the symbols of the worker's other files. */
__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*work)(void *), void *data) {
  return threads_create(thread, attributes, work, data);
}

/* POCL searches PATH for the linker. */
static void add_system_folders_to_path(void) {
  const char *old = getenv("PATH");
  char *path = clobj_format_text(NULL, "%s%s/usr/bin:/bin", old ? old : "", old ? ":" : "");
  if (path)
    setenv("PATH", path, 1);
  free(path);
}

static void prepare_process(void) {
  environment_read();
  fcntl(CLOBJ_MESSAGE_FD, F_SETFD, FD_CLOEXEC);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  setvbuf(stdout, NULL, _IOLBF, 0);
  add_system_folders_to_path();
  /* The worker's one queue needs only one connection to an NVIDIA device. The default of eight
   * takes 140 ms longer to set up. */
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  threads_enlarge_stacks();
  crash_report_prepare();
}

/* The arguments are the library's version, and "cache" or "no-cache". */
int main(int argc, char **argv) {
  if (argc != 3 || strcmp(argv[1], CLOBJ_VERSION) != 0) {
    fputs("this program works only for libclobj " CLOBJ_VERSION ", which starts it\n", stderr);
    return EXIT_USAGE;
  }

  /* A file of the host's that it did not mark close-on-exec must not stay open here. */
  closefrom(CLOBJ_LIFELINE_FD + 1);
  signal(SIGXFSZ, SIG_IGN);
  supervise(strcmp(argv[2], "cache") == 0);
  prepare_process();

  /* Some drivers run kernels on the calling thread, which therefore needs the large stack too. */
  pthread_t thread;
  if (pthread_create(&thread, NULL, serve, NULL) != 0)
    serve(NULL);
  pthread_join(thread, NULL);
  return 0;
}
