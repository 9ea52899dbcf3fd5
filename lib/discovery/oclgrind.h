/* The steps of clobj_oclgrind_load, which the worker also uses one by one. */
#ifndef CLOBJ_DISCOVERY_OCLGRIND_H
#define CLOBJ_DISCOVERY_OCLGRIND_H

#include <clobj/oclgrind.h>

#include <limits.h>

/* Finds Oclgrind's driver: where CLOBJ_OCLGRIND says, else beside a folder on PATH, else among the
 * registered drivers. Fails as clobj_oclgrind_load does. */
clobj_status clobj_oclgrind_find(char library[PATH_MAX], clobj_error *error);

/* Has Oclgrind add these options to those of every build in this process. */
clobj_status clobj_oclgrind_add_options(const char *options, clobj_error *error);

/* Build options that turn Oclgrind's optimizer off. It emits functions that the interpreter lacks,
 * such as the one for rotating bits, and wide copies that are then reported as invalid accesses. */
#define CLOBJ_OCLGRIND_UNOPTIMIZED "-cl-opt-disable -O0"

#endif
