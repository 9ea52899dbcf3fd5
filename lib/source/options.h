#ifndef CLOBJ_SOURCE_OPTIONS_H
#define CLOBJ_SOURCE_OPTIONS_H

#include <clobj/error.h>

/* Refuses build options on which a driver would crash: Oclgrind takes a stray word for a file to
 * compile, and POCL reads past a final -I or -D. `options` may be NULL. */
clobj_status clobj_options_check(const char *options, clobj_error *error);

#endif
