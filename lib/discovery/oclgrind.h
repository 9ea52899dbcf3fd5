/* The steps of clobj_oclgrind_load, which the worker takes in its own way. */
#ifndef CLOBJ_DISCOVERY_OCLGRIND_H
#define CLOBJ_DISCOVERY_OCLGRIND_H

#include <clobj/oclgrind.h>

#include <limits.h>

/* Finds Oclgrind's driver: where CLOBJ_OCLGRIND says, else beside a folder on PATH, else among the
 * registered drivers. Fails as clobj_oclgrind_load does. */
clobj_status clobj_oclgrind_find(char library[PATH_MAX], clobj_error *error);

/* Has Oclgrind add these options to those of every build in this process. */
clobj_status clobj_oclgrind_add_options(const char *options, clobj_error *error);

/* Oclgrind's optimizer makes calls that its interpreter lacks, such as that for a rotation, and
 * wide copies that it reports as invalid accesses. */
#define CLOBJ_OCLGRIND_UNOPTIMIZED "-cl-opt-disable -O0"

#endif
