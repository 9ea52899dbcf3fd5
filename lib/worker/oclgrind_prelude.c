/* Writes a prelude to a file in memory, and adds an -include option for it to Oclgrind's builds. */
#include "worker/oclgrind_prelude.h"
#include "core/object.h"
#include "discovery/oclgrind.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* The preludes use these names, and a user's -D option may define any of them as a macro. Such
 * macros are hidden while a prelude is read. */
static const char *const protected_names[] = {
    "x",      "y",      "z",     "min",    "max", "clamp",  "floor", "trunc", "sin",   "cos",
    "inline", "static", "float", "double", "int", "float4", "int2",  "int4",  "uint4", "ulong"};

/* Without a precompiled header, Oclgrind would declare the built-ins only after the prelude, so
 * their header is included here. OpenCL C 1.1 gets no prelude, because it has no static functions.
 * */
static const char opening[] =
    "#if !defined(_OPENCL_H_) && __has_include(\"/remapped/opencl-c.h\")\n"
    "#include \"/remapped/opencl-c.h\"\n"
    "#endif\n"
    "#if defined(CLK_ADDRESS_NONE) && __OPENCL_C_VERSION__ >= 120\n";

static bool write_header(int file, const char *source) {
  /* The compiler gives no warnings for a system header, so none reach the user's build log. */
  bool written = dprintf(file, "#pragma clang system_header\n") > 0;
  for (size_t i = 0; i < COUNT_OF(protected_names); i++)
    written &= dprintf(file, "#pragma push_macro(\"%s\")\n#undef %s\n", protected_names[i],
                       protected_names[i]) > 0;
  written &= dprintf(file, "%s%s#endif\n", opening, source) > 0;
  for (size_t i = 0; i < COUNT_OF(protected_names); i++)
    written &= dprintf(file, "#pragma pop_macro(\"%s\")\n", protected_names[i]) > 0;
  return written;
}

clobj_status prelude_add(const char *source, clobj_error *error) {
  /* The file stays open, for every build to read. */
  int file = memfd_create("prelude", MFD_CLOEXEC);
  if (file < 0 || !write_header(file, source))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot write a header for Oclgrind: %s",
                      strerror(errno));

  char option[64];
  snprintf(option, sizeof option, "-include /proc/self/fd/%d", file);
  return clobj_oclgrind_add_options(option, error);
}
