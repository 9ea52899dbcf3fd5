/* Reading source files. */
#ifndef CLOBJ_SOURCE_TEXT_H
#define CLOBJ_SOURCE_TEXT_H

#include <clobj/unit.h>

/* What messages call a source that has no name. */
#define UNNAMED_SOURCE "<source>"

/* As clobj_text_read, but the file may be empty. */
clobj_status clobj_text_load(const char *path, char **text, clobj_error *error);

/* Fails because `name` is beyond CLOBJ_MAX_SOURCE_BYTES. */
clobj_status clobj_text_too_large(const char *name, clobj_error *error);

#endif
