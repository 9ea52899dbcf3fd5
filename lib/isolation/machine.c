/* Finds the machine's problem behind a failed request, and writes a message that says how to mend
 * it. */
#include "isolation/machine.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

typedef enum trouble {
  TROUBLE_NONE,
  TROUBLE_KILLED,
  TROUBLE_MEMORY,
  TROUBLE_FILE_SIZE,
  TROUBLE_FILES,
  TROUBLE_PROCESSES,
  TROUBLE_DISK,
  TROUBLE_NOEXEC,
  TROUBLE_DAMAGED_CACHE,
  TROUBLE_LINKER
} trouble;

/* Texts that drivers, LLVM, the C library and the worker write to stderr, with the problem that
 * each one shows. The first row that matches decides. */
static const struct {
  const char *text;
  trouble trouble;
} SIGNS[] = {{": File too large", TROUBLE_FILE_SIZE},
             {": File size limit exceeded", TROUBLE_FILE_SIZE},
             {": Too many open files", TROUBLE_FILES},
             {": No space left on device", TROUBLE_DISK},
             {": Disk quota exceeded", TROUBLE_DISK},
             {": Read-only file system", TROUBLE_DISK},
             {": Input/output error", TROUBLE_DISK},
             {": Cannot allocate memory", TROUBLE_MEMORY},
             {"cannot allocate memory for", TROUBLE_MEMORY},
             {": out of memory", TROUBLE_MEMORY},
             {": memory exhausted", TROUBLE_MEMORY},
             {"std::bad_alloc", TROUBLE_MEMORY},
             {"Not enough memory", TROUBLE_MEMORY},
             {CLOBJ_SIGN_MEMORY, TROUBLE_MEMORY},
             {": Resource temporarily unavailable", TROUBLE_PROCESSES},
             {CLOBJ_SIGN_NOEXEC, TROUBLE_NOEXEC},
             {": failed to map segment", TROUBLE_NOEXEC},
             {": file too short", TROUBLE_DAMAGED_CACHE},
             {": invalid ELF header", TROUBLE_DAMAGED_CACHE},
             {"unable to execute command", TROUBLE_LINKER}};

static uint64_t limit_of(int resource) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return UINT64_MAX;
  return limit.rlim_cur;
}

uint64_t clobj_memory_limit(void) {
  uint64_t addresses = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
  return addresses < data ? addresses : data;
}

static bool mentions(const clobj_bytes *diagnostics, const char *text) {
  return diagnostics->length > 0 &&
         memmem(diagnostics->bytes, diagnostics->length, text, strlen(text));
}

/* The signals that a process gets for what its own code does. */
static bool is_fault(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
         number == SIGTRAP || number == SIGABRT || number == SIGSYS;
}

static bool is_build_error(const clobj_error *error) {
  return error->kind == CLOBJ_ERROR_BUILD || error->kind == CLOBJ_ERROR_SYNTAX ||
         error->kind == CLOBJ_ERROR_PREPROCESS;
}

static trouble find_sign(const clobj_error *error, const clobj_bytes *diagnostics) {
  for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
    /* If no limit is set, a compiler that runs out of memory does so because of the source. */
    if (SIGNS[i].trouble == TROUBLE_MEMORY && clobj_memory_limit() == UINT64_MAX)
      continue;
    if (mentions(diagnostics, SIGNS[i].text))
      return SIGNS[i].trouble;
  }

  /* A compiler that cannot open a header says so in its log. */
  if (is_build_error(error) && error->log && strstr(error->log, ": Too many open files"))
    return TROUBLE_FILES;
  return TROUBLE_NONE;
}

static trouble diagnose_crash(const clobj_error *error, const char *stage,
                              const clobj_bytes *diagnostics) {
  int number = -error->status;
  if (number == SIGXFSZ)
    return TROUBLE_FILE_SIZE;
  if ((number > 0 && !is_fault(number)) || mentions(diagnostics, CLOBJ_SIGN_KILLED))
    return TROUBLE_KILLED;
  if (mentions(diagnostics, CLOBJ_SIGN_STACK))
    return TROUBLE_MEMORY;

  /* A driver gives up by abort or exit. Another signal during the run comes from the kernel. */
  if (number > 0 && number != SIGABRT && strcmp(stage, "running") == 0)
    return TROUBLE_NONE;
  return find_sign(error, diagnostics);
}

static trouble diagnose(const clobj_error *error, const char *stage,
                        const clobj_bytes *diagnostics) {
  if (error->kind == CLOBJ_ERROR_CRASH)
    return diagnose_crash(error, stage, diagnostics);
  if (error->kind == CLOBJ_ERROR_OPENCL || is_build_error(error))
    return find_sign(error, diagnostics);

  /* "failed to map segment" means that there was no room to load a library, such as libclang. */
  bool no_memory =
      error->kind == CLOBJ_ERROR_MEMORY || strstr(error->message, ": failed to map segment");
  return no_memory && clobj_memory_limit() != UINT64_MAX ? TROUBLE_MEMORY : TROUBLE_NONE;
}

/* `what` continues the sentence "the worker ...". `flag` is the option of ulimit for `resource`. */
static void describe_limit(clobj_error *error, const char *what, int resource, char flag) {
  bool in_bytes = resource != RLIMIT_NOFILE && resource != RLIMIT_NPROC;
  uint64_t limit = limit_of(resource);
  if (limit == UINT64_MAX)
    clobj_error_set(error, CLOBJ_ERROR_IO, 0, "the worker %s; raise the machine's limit", what);
  else
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "the worker %s; raise the limit of %" PRIu64 "%s with ulimit -%c", what,
                    in_bytes ? limit / 1024 : limit, in_bytes ? " KiB" : "", flag);
}

static void describe_memory(clobj_error *error, const char *what) {
  if (limit_of(RLIMIT_DATA) < limit_of(RLIMIT_AS))
    describe_limit(error, what, RLIMIT_DATA, 'd');
  else
    describe_limit(error, what, RLIMIT_AS, 'v');
}

static void describe_kill(clobj_error *error, int number) {
  if (number == SIGXCPU || (number == SIGKILL && limit_of(RLIMIT_CPU) != UINT64_MAX)) {
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "the worker was killed, probably for its processor time; raise the limit with "
                    "ulimit -t");
    return;
  }

  const char *name = sigabbrev_np(number);
  clobj_error_set(error, CLOBJ_ERROR_IO, 0, "the worker was killed from outside, with SIG%s; %s",
                  name ? name : "RT",
                  number == SIGKILL
                      ? "if the machine ran out of memory, use fewer jobs or a smaller size"
                      : "run the command again");
}

#define FOLDER_VARIABLES "XDG_CACHE_HOME (POCL_CACHE_DIR if you set that, TMPDIR without the cache)"

static void describe_trouble(clobj_error *error, trouble found, int status) {
  switch (found) {
  case TROUBLE_KILLED:
    describe_kill(error, -status);
    break;
  case TROUBLE_MEMORY:
    describe_memory(error, "ran out of memory");
    break;
  case TROUBLE_FILE_SIZE:
    describe_limit(error, "cannot write a file as large as the driver needs", RLIMIT_FSIZE, 'f');
    break;
  case TROUBLE_FILES:
    describe_limit(error, "cannot open any more files", RLIMIT_NOFILE, 'n');
    break;
  case TROUBLE_PROCESSES:
    /* A thread also needs memory for its stack. */
    if (clobj_memory_limit() != UINT64_MAX)
      describe_memory(error, "cannot start a thread, for lack of memory or because of ulimit -u");
    else
      describe_limit(error, "cannot start a thread or a process", RLIMIT_NPROC, 'u');
    break;
  case TROUBLE_DISK:
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "the driver cannot write its files, as their disk is full or failing; name "
                    "another place in " FOLDER_VARIABLES);
    break;
  case TROUBLE_NOEXEC:
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "the driver cannot load the code that it has compiled, probably because its "
                    "folder is on a noexec mount; name another place in " FOLDER_VARIABLES);
    break;
  case TROUBLE_DAMAGED_CACHE:
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "a file in the driver's cache is damaged; delete the folder clobj in "
                    "XDG_CACHE_HOME or ~/.cache, or POCL_CACHE_DIR if you set that");
    break;
  default:
    clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                    "the driver cannot run its linker; check that ld, from binutils, works, and "
                    "that ulimit -u allows another process");
  }
}

void clobj_machine_explain(clobj_error *error, const char *stage, const clobj_bytes *diagnostics) {
  trouble found = diagnose(error, stage, diagnostics);
  if (found == TROUBLE_NONE)
    return;

  clobj_status kind = error->kind;
  int status = error->status;
  clobj_error_clear(error);
  describe_trouble(error, found, status);
  error->status = status;

  /* A crash before the worker has a device stays a crash, because callers recognize by that kind
   * that no device is available. */
  if (kind == CLOBJ_ERROR_CRASH && strcmp(stage, "starting") == 0)
    error->kind = kind;
}
