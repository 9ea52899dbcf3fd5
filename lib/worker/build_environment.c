/* Collects the environment variables that can change the result of a build. */
#include "worker/build_environment.h"
#include "worker/job.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Drivers add variables with each release, so these patterns are wide. A variable that matches one
 * is taken to change builds, unless it also matches IGNORED_VARIABLES. */
static const char *const BUILD_VARIABLES[] = {
    "POCL_*",          "OCLGRIND_BUILD_*=*", "OCLGRIND_PCH_DIR=*",      "AMD_OCL_*",
    "IGC_*",           "CL_CONFIG_*",        "RUSTICL_FEATURES=*",      "RUSTICL_CL_VERSION=*",
    "RUSTICL_DEBUG=*", "GALLIVM_PERF=*",     "LP_NATIVE_VECTOR_WIDTH=*"};

/* These choose folders, threads, devices and logging. */
static const char *const IGNORED_VARIABLES[] = {"POCL_CACHE_DIR=*",
                                                "POCL_KERNEL_CACHE=*",
                                                "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=*",
                                                "POCL_DEVICES=*",
                                                "POCL_AFFINITY=*",
                                                "POCL_*_THREADS=*",
                                                "POCL_MAX_PTHREAD_COUNT=*",
                                                "POCL_MAX_COMPUTE_UNITS=*",
                                                "POCL_CPU_M??_CU_COUNT=*",
                                                "POCL_DEBUG*",
                                                "POCL_TRACING*"};

static char *text;

static bool matches_any(const char *variable, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], variable, 0) == 0)
      return true;
  return false;
}

/* The first variable that sorts after `previous` and changes a build, or NULL. */
static const char *next_variable(const char *previous) {
  const char *next = NULL;
  for (char **variable = environ; *variable; variable++) {
    if (strcmp(*variable, previous) <= 0 || (next && strcmp(*variable, next) >= 0))
      continue;
    if (matches_any(*variable, BUILD_VARIABLES, COUNT_OF(BUILD_VARIABLES)) &&
        !matches_any(*variable, IGNORED_VARIABLES, COUNT_OF(IGNORED_VARIABLES)))
      next = *variable;
  }
  return next;
}

void environment_read(void) {
  for (const char *variable = next_variable(""); variable; variable = next_variable(variable)) {
    char *longer = clobj_format_text(NULL, "%s%s\n", text ? text : "", variable);
    if (!longer)
      job_abandon("out of memory");
    free(text);
    text = longer;
  }
}

const char *environment_text(void) { return text; }
