/* Remembers how each program was built. The includes are read at the time of the build, as the
 * application may remove them afterwards. */
#ifndef CLOBJ_LAYER_PROGRAMS_H
#define CLOBJ_LAYER_PROGRAMS_H

#include "layer/layer.h"

void programs_install(cl_icd_dispatch *functions);

/* A kernel keeps its program, so it holds the program's entry too. */
void programs_hold(cl_program program);
void programs_drop(cl_program program);

/* A digest of all that decides a program's code, apart from the device itself. */
void programs_digest(cl_program program, cl_device_id device, char digest[CLOBJ_DIGEST_TEXT]);

/* Stores what a program was built from, and adds the member "source", "il" or "binary" to a
 * journal's entry. Returns why that is impossible, or NULL. It may stop the capture instead. */
const char *programs_store(cl_program program, cl_device_id device, json_object *entry);

#endif
