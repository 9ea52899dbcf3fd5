#include "discovery/icd.h"

#include "core/object.h"

#include <clobj/device.h>

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_icd_file(const char *name) {
  const char *extension = strrchr(name, '.');
  return extension && strcmp(extension, ".icd") == 0;
}

static int is_icd_entry(const struct dirent *entry) { return is_icd_file(entry->d_name); }

static void visit_file(const char *path, clobj_icd_visitor *visit, void *context) {
  FILE *file = fopen(path, "re");
  if (!file) {
    visit(path, NULL, context);
    return;
  }

  char library[PATH_MAX];
  if (!fgets(library, sizeof library, file))
    library[0] = '\0';
  fclose(file);

  /* A carriage return stays, since the loaders take it for a part of the name. */
  library[strcspn(library, "\n")] = '\0';
  visit(path, library, context);
}

/* Returns false if `folder` is not a folder that can be read. */
static bool visit_folder(const char *folder, clobj_icd_visitor *visit, void *context) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_icd_entry, alphasort);
  if (count < 0)
    return false;

  for (int i = 0; i < count; i++) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name) < PATH_MAX)
      visit_file(path, visit, context);
    free(entries[i]);
  }
  free(entries);
  return true;
}

/* ocl-icd takes a folder, an .icd file or a library in OCL_ICD_VENDORS. */
static void visit_vendors(clobj_icd_visitor *visit, void *context) {
  const char *default_folder = getenv("OPENCL_VENDOR_PATH");
  if (!default_folder || !*default_folder)
    default_folder = "/etc/OpenCL/vendors";

  const char *vendors = getenv("OCL_ICD_VENDORS");
  if (!vendors || !*vendors) {
    visit_folder(default_folder, visit, context);
  } else if (visit_folder(vendors, visit, context)) {
    return;
  } else if (is_icd_file(vendors)) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", default_folder, vendors);
    bool in_default_folder = !strchr(vendors, '/') && access(path, F_OK) == 0;
    visit_file(in_default_folder ? path : vendors, visit, context);
  } else {
    visit("OCL_ICD_VENDORS", vendors, context);
  }
}

void clobj_icd_each(clobj_icd_visitor *visit, void *context) {
  for (const char *names = getenv("OCL_ICD_FILENAMES"); names && *names;) {
    int length = (int)strcspn(names, ":");
    char library[PATH_MAX];
    snprintf(library, sizeof library, "%.*s", length, names);
    if (length > 0)
      visit("OCL_ICD_FILENAMES", library, context);

    names += length;
    if (*names == ':')
      names++;
  }
  visit_vendors(visit, context);
}

void clobj_icd_start_with(const char *library) {
  /* ocl-icd reads the library's name from the first variable. Khronos's loader reads it from the
   * second, and finds no other driver because the first does not name a folder. */
  static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"};
  char *saved[COUNT_OF(variables)];
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    const char *value = getenv(variables[i]);
    saved[i] = value ? clobj_copy_text(value, NULL) : NULL;
    setenv(variables[i], library, 1);
  }

  /* An error can be ignored here, because the next search for a device reports it again. */
  clobj_platform *const *platforms;
  size_t count;
  clobj_platforms(&platforms, &count, NULL);

  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    if (saved[i])
      setenv(variables[i], saved[i], 1);
    else
      unsetenv(variables[i]);
    free(saved[i]);
  }
}
