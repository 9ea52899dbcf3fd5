/* Running another program in the foreground, as `cldrive capture` does. */
#include "system/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The signals that ask a program to end. The caller outlives them, so that it can finish its work.
 */
static const int REQUESTS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
enum { REQUEST_COUNT = sizeof REQUESTS / sizeof *REQUESTS };

static volatile sig_atomic_t running_pid;

/* The terminal sends its signals to the program too. One from a process may have come only here. */
static void pass_on(int number, siginfo_t *info, void *context) {
  (void)context;
  if (info->si_code == SI_USER && running_pid > 0 && info->si_pid != running_pid)
    kill(running_pid, number);
}

/* Returns 0 or an errno value. */
static int spawn_and_wait(char *const argv[], char *const envp[], int *status) {
  posix_spawnattr_t attributes;
  int code = posix_spawnattr_init(&attributes);
  if (code)
    return code;

  /* cldrive ignores this signal for its own sake. */
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t pid;
  code = posix_spawnp(&pid, argv[0], NULL, &attributes, argv, envp);
  posix_spawnattr_destroy(&attributes);
  if (code)
    return code;

  running_pid = pid;
  while (!code && waitpid(pid, status, 0) < 0)
    code = errno == EINTR ? 0 : errno;
  running_pid = 0;
  return code;
}

static int run(char *const argv[], char *const envp[], int *status) {
  struct sigaction previous[REQUEST_COUNT], previous_child;
  struct sigaction passing = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
  for (size_t i = 0; i < REQUEST_COUNT; i++) {
    /* A signal that is ignored, as under nohup, stays so for the program. */
    sigaction(REQUESTS[i], NULL, &previous[i]);
    if (previous[i].sa_handler != SIG_IGN)
      sigaction(REQUESTS[i], &passing, NULL);
  }
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &previous_child);

  int code = spawn_and_wait(argv, envp, status);

  sigaction(SIGCHLD, &previous_child, NULL);
  for (size_t i = 0; i < REQUEST_COUNT; i++)
    sigaction(REQUESTS[i], &previous[i], NULL);
  return code;
}

/* Pushes a userdata with the strings of the list at `index`, and room for `extra` more and a NULL.
 */
static char **push_strings(lua_State *L, int index, size_t extra, size_t *count, const char *what) {
  *count = bind_list(L, index, what);
  size_t bytes = (*count + extra + 1) * sizeof(char *);
  char **strings = memset(lua_newuserdatauv(L, bytes, 0), 0, bytes);
  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    strings[i] = (char *)bind_string(L, -1, what);
    lua_pop(L, 1);
  }
  return strings;
}

static bool is_set_in(char *const variables[], size_t count, const char *variable) {
  size_t name_length = strcspn(variable, "=") + 1;
  for (size_t i = 0; i < count; i++)
    if (strncmp(variables[i], variable, name_length) == 0)
      return true;
  return false;
}

static int core_run_program(lua_State *L) {
  size_t inherited = 0, argc, given;
  while (environ && environ[inherited])
    inherited++;
  lua_settop(L, 2);
  char **argv = push_strings(L, 1, 0, &argc, "the command");
  char **envp = push_strings(L, 2, inherited, &given, "the variables");
  if (argc == 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the command is empty");

  for (size_t i = 0, count = given; i < inherited; i++)
    if (!is_set_in(envp, given, environ[i]))
      envp[count++] = environ[i];

  int status = 0, code = run(argv, envp, &status);
  if (code)
    bind_fail_system(L, "run", argv[0], code);
  lua_pushinteger(L, WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
  return 1;
}

static int core_end_by_signal(lua_State *L) {
  int number = (int)bind_integer(L, 1, "the signal");
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(number, SIG_DFL);
  raise(number);
  return 0;
}

static int core_library_paths(lua_State *L) {
  Dl_info own = {0}, loader = {0};
  dladdr((const void *)&running_pid, &own);
  dladdr((const void *)clGetPlatformIDs, &loader);
  lua_pushstring(L, own.dli_fname);
  lua_pushstring(L, loader.dli_fname);
  return 2;
}

void bind_open_programs(lua_State *L) {
  static const luaL_Reg functions[] = {{"run_program", core_run_program},
                                       {"end_by_signal", core_end_by_signal},
                                       {"library_paths", core_library_paths},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
