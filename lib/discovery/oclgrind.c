#include "discovery/oclgrind.h"

#include "core/object.h"
#include "discovery/icd.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define DRIVER_NAME "liboclgrind-rt-icd.so"

/* Searches an installation for the driver. The installation's folder is the first `length` bytes of
 * `prefix`, followed by `suffix`. */
static bool find_below(const char *prefix, int length, const char *suffix, char library[PATH_MAX]) {
  char pattern[PATH_MAX];
  if (snprintf(pattern, sizeof pattern,
               "%.*s%s/{,lib{,64}/{,oclgrind/,*-linux-*/{,oclgrind/}}}" DRIVER_NAME, length, prefix,
               suffix) >= PATH_MAX)
    return false;

  glob_t found;
  bool exists = glob(pattern, GLOB_BRACE, NULL, &found) == 0;
  if (exists)
    snprintf(library, PATH_MAX, "%s", found.gl_pathv[0]);
  globfree(&found);
  return exists;
}

/* Takes the parent of each folder on PATH for an installation, as /usr is for /usr/bin. */
static bool find_beside_path(char library[PATH_MAX]) {
  for (const char *folder = getenv("PATH"); folder && *folder;) {
    int length = (int)strcspn(folder, ":");
    if (*folder == '/' && find_below(folder, length, "/..", library))
      return true;

    folder += length;
    if (*folder == ':')
      folder++;
  }
  return false;
}

static void take_if_oclgrind(const char *origin, const char *library, void *result) {
  (void)origin;
  if (library && strstr(library, DRIVER_NAME))
    snprintf(result, PATH_MAX, "%s", library);
}

static bool find_registered(char library[PATH_MAX]) {
  library[0] = '\0';
  clobj_icd_each(take_if_oclgrind, library);
  return library[0] != '\0';
}

/* The value of CLOBJ_OCLGRIND, or NULL if that is unset or empty. */
static const char *configured_path(void) {
  const char *path = getenv("CLOBJ_OCLGRIND");
  return path && *path ? path : NULL;
}

static clobj_status find_at(const char *path, char library[PATH_MAX], clobj_error *error) {
  struct stat about;
  if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && realpath(path, library))
    return CLOBJ_OK;
  if (find_below(path, (int)strlen(path), "", library))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(
      error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
      "Oclgrind was not found at '%s'; set CLOBJ_OCLGRIND to the path of " DRIVER_NAME
      ", or to the folder where Oclgrind was built or installed",
      path);
}

clobj_status clobj_oclgrind_find(char library[PATH_MAX], clobj_error *error) {
  if (configured_path())
    return find_at(configured_path(), library, error);
  if (find_beside_path(library) || find_registered(library))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(
      error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
      "Oclgrind was not found; install the package oclgrind. Where there is none, as on Debian 13, "
      "build it from https://github.com/jrprice/Oclgrind and set CLOBJ_OCLGRIND to its folder");
}

clobj_status clobj_oclgrind_add_options(const char *options, clobj_error *error) {
  const char *earlier = getenv("OCLGRIND_BUILD_OPTIONS");
  char *all = clobj_format_text(error, "%s %s", earlier ? earlier : "", options);
  if (!all)
    return CLOBJ_ERROR_MEMORY;

  int failed = setenv("OCLGRIND_BUILD_OPTIONS", all, 1);
  free(all);
  return failed ? CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory") : CLOBJ_OK;
}

clobj_status clobj_oclgrind_load(clobj_error *error) {
  char library[PATH_MAX];
  if (configured_path() || !find_registered(library)) {
    CLOBJ_TRY(clobj_oclgrind_find(library, error));
    clobj_icd_start_with(library);
  }
  return clobj_oclgrind_add_options(CLOBJ_OCLGRIND_UNOPTIMIZED, error);
}
