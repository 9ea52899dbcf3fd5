/* Built programs, of which the worker keeps the last few. */
#ifndef CLOBJ_WORKER_BUILD_H
#define CLOBJ_WORKER_BUILD_H

#include "worker/cache.h"
#include "worker/session.h"

typedef struct worker_build {
  worker_session *session;
  char name[CLOBJ_DIGEST_TEXT]; /* a digest of the request that asked for it */
  char key[CLOBJ_DIGEST_TEXT];  /* and one of all that decides the result */
  clobj_unit unit;
  clobj_source *source;
  clobj_program *program;
  char *log;
  double seconds;
  bool cached, from_binary, wants_binary;
  bool has_variables; /* at program scope, which one run leaves changed for the next */
  /* The last kernel found to need its buffers aligned, and to how many bytes. */
  const clobj_signature *aligned_kernel;
  size_t alignment;
} worker_build;

/* Lends the build that the request asks for. With `recheck`, the includes are read again. */
clobj_status build_get(worker_job *job, worker_session *session, bool recheck,
                       worker_build **result, clobj_error *error);

clobj_status build_describe(const worker_build *self, json_object *reply, clobj_error *error);

clobj_status build_kernel(const worker_build *self, const char *name, clobj_kernel **kernel,
                          clobj_error *error);

/* Caches the binary, where that is worth its cost. */
void build_store_binary(worker_build *self);

#endif
