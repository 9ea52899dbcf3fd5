#include "discovery/oclgrind.h"

#include "core/object.h"
#include "discovery/icd.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define DRIVER_NAME "liboclgrind-rt-icd.so"

/* Looks where an installation under the first `length` bytes of `prefix` has the driver. */
static bool find_below(const char *prefix, int length, const char *step, char library[PATH_MAX]) {
  char pattern[PATH_MAX];
  if (snprintf(pattern, sizeof pattern,
               "%.*s%s/{,lib{,64}/{,oclgrind/,*-linux-*/{,oclgrind/}}}" DRIVER_NAME, length, prefix,
               step) >= PATH_MAX)
    return false;

  glob_t found;
  bool exists = glob(pattern, GLOB_BRACE, NULL, &found) == 0;
  if (exists)
    snprintf(library, PATH_MAX, "%s", found.gl_pathv[0]);
  globfree(&found);
  return exists;
}

static bool find_beside_path(char library[PATH_MAX]) {
  for (const char *folder = getenv("PATH"); folder && *folder;) {
    int length = (int)strcspn(folder, ":");
    if (*folder == '/' && find_below(folder, length, "/..", library))
      return true;
    folder += length + (folder[length] == ':');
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

static const char *users_place(void) {
  const char *place = getenv("CLOBJ_OCLGRIND");
  return place && *place ? place : NULL;
}

static clobj_status find_at(const char *place, char library[PATH_MAX], clobj_error *error) {
  struct stat about;
  if (stat(place, &about) == 0 && S_ISREG(about.st_mode) && realpath(place, library))
    return CLOBJ_OK;
  if (find_below(place, (int)strlen(place), "", library))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(
      error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
      "Oclgrind was not found at '%s'; set CLOBJ_OCLGRIND to the path of " DRIVER_NAME
      ", or to the folder where Oclgrind was built or installed",
      place);
}

clobj_status clobj_oclgrind_find(char library[PATH_MAX], clobj_error *error) {
  if (users_place())
    return find_at(users_place(), library, error);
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
  if (users_place() || !find_registered(library)) {
    CLOBJ_TRY(clobj_oclgrind_find(library, error));
    clobj_icd_start_with(library);
  }
  return clobj_oclgrind_add_options(CLOBJ_OCLGRIND_UNOPTIMIZED, error);
}
