/* Finds the worker's executable, spawns it with its channels, and collects its exit status. */
#include "isolation/process.h"
#include "isolation/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The last place in which the worker is searched for. `make install` defines the real path. */
#ifndef CLOBJ_INSTALLED_WORKER
#define CLOBJ_INSTALLED_WORKER "/usr/local/lib/clobj/worker"
#endif

/* Ending takes a few milliseconds, unless a driver is stuck in the operating system. */
enum { END_SECONDS = 10 };

int clobj_descriptor_raise(int fd) {
  if (fd < 0 || fd > CLOBJ_LIFELINE_FD)
    return fd;
  int raised = fcntl(fd, F_DUPFD_CLOEXEC, CLOBJ_LIFELINE_FD + 1);
  close(fd);
  return raised;
}

/* Whether there is an executable at `relative`, starting from the folder that holds `file`. */
static bool find_beside(const char *file, const char *relative, char path[PATH_MAX]) {
  char real[PATH_MAX];
  if (!file || !strchr(file, '/') || !realpath(file, real))
    return false;
  *strrchr(real, '/') = '\0';
  return snprintf(path, PATH_MAX, "%s/%s", real, relative) < PATH_MAX && access(path, X_OK) == 0;
}

static const char *find_program(char path[PATH_MAX]) {
  static const char in_this_library;
  const char *named = secure_getenv("CLOBJ_WORKER");
  if (named && *named)
    return named;

  Dl_info library;
  if (dladdr(&in_this_library, &library) && find_beside(library.dli_fname, "clobj/worker", path))
    return path;
  /* A statically linked host has no library to look beside. */
  return find_beside("/proc/self/exe", "../lib/clobj/worker", path) ? path : CLOBJ_INSTALLED_WORKER;
}

/* Returns 0 or an errno value. Even after a failure, each end is either -1 or open. */
static int open_channel(clobj_channel channel, int *ours, int *theirs) {
  int ends[2] = {-1, -1};
  /* stdout and stderr are pipes, because a socket cannot be opened again as /dev/stdout. */
  int failed = channel < CLOBJ_CHANNEL_MESSAGES
                   ? pipe2(ends, O_CLOEXEC)
                   : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  *ours = clobj_descriptor_raise(ends[0]);
  *theirs = clobj_descriptor_raise(ends[1]);
  if (failed || *ours < 0 || *theirs < 0)
    return errno;

  return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
}

/* The worker inherits none of the host's signal settings. It gets its own session, so that Ctrl-C
 * at the terminal reaches only the host. */
static int spawn(pid_t *pid, char *const argv[], char *const envp[],
                 const posix_spawn_file_actions_t *actions) {
  posix_spawnattr_t attributes;
  int code = posix_spawnattr_init(&attributes);
  if (code)
    return code;

  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

  code = posix_spawn(pid, argv[0], actions, &attributes, argv, envp);
  posix_spawnattr_destroy(&attributes);
  return code;
}

static int spawn_with_channels(clobj_process *process, char *const argv[], char *const envp[]) {
  posix_spawn_file_actions_t actions;
  int code = posix_spawn_file_actions_init(&actions);
  if (code)
    return code;

  int theirs[CLOBJ_CHANNEL_COUNT], opened = 0;
  code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (; !code && opened < CLOBJ_CHANNEL_COUNT; opened++) {
    code = open_channel(opened, &process->fds[opened], &theirs[opened]);
    if (!code)
      code = posix_spawn_file_actions_adddup2(&actions, theirs[opened], opened + 1);
  }
  if (!code)
    code = spawn(&process->pid, argv, envp, &actions);

  posix_spawn_file_actions_destroy(&actions);
  while (opened-- > 0) {
    close(theirs[opened]);
    if (code)
      close(process->fds[opened]);
  }
  return code;
}

static bool has_name_of(char *const *list, size_t count, const char *variable) {
  size_t length = strcspn(variable, "=") + 1;
  for (size_t i = 0; i < count; i++)
    if (strncmp(list[i], variable, length) == 0)
      return true;
  return false;
}

/* Returns a list for free(), which does not own its texts. Of two variables with one name, the
 * later one counts. */
static char **make_environment(const clobj_strings *variables, clobj_error *error) {
  size_t inherited = 0, count = 0;
  while (environ && environ[inherited])
    inherited++;
  char **list = clobj_allocate(inherited + variables->count + 1, sizeof *list, error);
  if (!list)
    return NULL;

  for (size_t i = variables->count; i-- > 0;)
    if (!has_name_of(list, count, variables->items[i]))
      list[count++] = variables->items[i];
  for (size_t i = 0; i < inherited; i++)
    if (!has_name_of(variables->items, variables->count, environ[i]))
      list[count++] = environ[i];
  return list;
}

clobj_status clobj_process_start(clobj_process *process, const char *program, bool cache,
                                 const clobj_strings *variables, clobj_error *error) {
  char **envp = make_environment(variables, error);
  if (!envp)
    return CLOBJ_ERROR_MEMORY;

  char path[PATH_MAX], reason[128];
  if (!program)
    program = find_program(path);
  char *const argv[] = {(char *)program, CLOBJ_VERSION, cache ? "cache" : "no-cache", NULL};
  process->parent = getpid();
  int code = spawn_with_channels(process, argv, envp);
  free(envp);
  if (!code)
    return CLOBJ_OK;

  process->pid = 0;
  clobj_status kind = code == ENOMEM ? CLOBJ_ERROR_MEMORY : CLOBJ_ERROR_IO;
  return CLOBJ_FAIL(error, kind, "cannot start the worker %s: %s%s", program,
                    strerror_r(code, reason, sizeof reason),
                    code == ENOENT ? "; set CLOBJ_WORKER to its path" : "");
}

/* Reads the worker's wait status from the lifeline, because waitpid gives none to a host that
 * ignores SIGCHLD. Returns false if the supervisor has not closed its end within END_SECONDS. */
static bool read_status(int lifeline, int *status) {
  for (double waited = 0; waited < END_SECONDS;) {
    double before = clobj_seconds();
    poll(&(struct pollfd){lifeline, POLLIN, 0}, 1, 1000);
    /* If the poll took more than its second, this process was suspended, which does not count. */
    waited += fmin(1, clobj_seconds() - before);

    int received;
    ssize_t length = recv(lifeline, &received, sizeof received, 0);
    if (length == sizeof received)
      *status = received;
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
      return true;
  }
  return false;
}

int clobj_process_end(clobj_process *process) {
  /* A copy of the host made by fork leaves the original's worker alone. */
  if (process->parent != getpid())
    return 0;

  int lifeline = process->fds[CLOBJ_CHANNEL_LIFELINE], reported = -1, reaped = SIGKILL;
  shutdown(lifeline, SHUT_WR);
  if (!read_status(lifeline, &reported))
    kill(process->pid, SIGKILL);
  while (waitpid(process->pid, &reaped, 0) < 0 && errno == EINTR)
    continue;

  int status = reported == -1 ? reaped : reported;
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

void clobj_process_close(clobj_process *process) {
  for (int i = 0; i < CLOBJ_CHANNEL_COUNT; i++)
    close(process->fds[i]);
  process->pid = process->worker = 0;
}

bool clobj_process_is_stopped(const clobj_process *process) {
  char text[64];
  snprintf(text, sizeof text, "/proc/%d/stat", (int)process->worker);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);

  /* The file begins "PID (NAME) STATE". */
  text[length > 0 ? length : 0] = '\0';
  const char *name_end = strrchr(text, ')');
  return name_end && name_end[1] == ' ' && (name_end[2] == 'T' || name_end[2] == 't');
}
