/* Programs that are more than one source, as `cldrive capture` finds them in applications: a
 * binary, SPIR-V, or several sources that are linked. */
#ifndef CLOBJ_WORKER_PARTS_H
#define CLOBJ_WORKER_PARTS_H

#include "worker/build.h"

/* Whether a request is for such a program. */
bool parts_are_requested(json_object *request);
/* Adds the request's parts to a digest. */
void parts_add_to_digest(char digest[CLOBJ_DIGEST_TEXT], json_object *request);

/* Sets the program, the signatures and the log of a build whose unit is prepared. */
clobj_status parts_build(worker_build *build, json_object *request, clobj_error *error);

#endif
