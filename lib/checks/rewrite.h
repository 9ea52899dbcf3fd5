/* Turning a source into one that checks itself as it runs.
 *
 * Each pointer variable gets a companion that holds the bounds of the object it points into, and
 * each function is passed the bounds of its pointer arguments. runtime.cl has the checks
 * themselves.
 *
 * After its own parameters, a checked kernel takes the report (see report.h), the limit on
 * iterations as a ulong, a uint that says whether to trust unknown global pointers, and then the
 * size in bytes of each of its pointer parameters, as a ulong. */
#ifndef CLOBJ_CHECKS_REWRITE_H
#define CLOBJ_CHECKS_REWRITE_H

#include "source/string_list.h"
#include "source/target.h"

/* A compiler takes several times as long over a kernel with checks, so each is built only when it
 * is used. A kernel's body is empty unless this prefix, followed by its name, is defined as a
 * macro. */
#define CLOBJ_KERNEL_MACRO "CLOBJ_WANTS_"

typedef enum clobj_site_kind {
  CLOBJ_SITE_READ,
  CLOBJ_SITE_WRITE,
  CLOBJ_SITE_IMAGE_WRITE,
  CLOBJ_SITE_DIVISION,
  CLOBJ_SITE_LOOP
} clobj_site_kind;

/* A place in the user's source where something is checked. */
typedef struct clobj_site {
  clobj_site_kind kind;
  const char *file;
  unsigned line;
  size_t size, alignment; /* of an access, in bytes; a copy, whose size varies, has 0 */
  const char *dimension;  /* of an image: "width", "height", "depth" or "number of layers" */
} clobj_site;

/* A buffer, an array, a variable or an image that a fault can name. */
typedef struct clobj_named_object {
  const char *name;
  size_t element_size;
} clobj_named_object;

typedef struct clobj_checked_source {
  char *text;
  char *options; /* to build it with */
  clobj_site *sites;
  size_t site_count, site_capacity;
  clobj_named_object *objects; /* the first is number CLOBJ_FIRST_OBJECT */
  size_t object_count, object_capacity;
  size_t global_scratch; /* the size of each of the report's two blocks of scratch memory */
  clobj_strings strings;
} clobj_checked_source;

/* Fails with CLOBJ_ERROR_UNSUPPORTED, and the reason, for a source that cannot be rewritten. The
 * caller clears `checked`, even where this fails. */
clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target,
                           clobj_checked_source *checked, clobj_error *error);
void clobj_checked_source_clear(clobj_checked_source *checked);

#endif
