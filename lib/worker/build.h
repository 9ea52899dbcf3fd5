/* Built programs, of which the worker keeps the last few. */
#ifndef CLOBJ_WORKER_BUILD_H
#define CLOBJ_WORKER_BUILD_H

#include "worker/cache.h"
#include "worker/session.h"

typedef struct worker_build {
  worker_session *session;
  char request_digest[CLOBJ_DIGEST_TEXT]; /* finds it among this process's builds */
  char key[CLOBJ_DIGEST_TEXT]; /* finds it in the cache: a digest of all that decides the result */
  clobj_unit unit;             /* the source with its includes written in */
  clobj_source *source;        /* the kernels' signatures */
  clobj_program *program;
  char *log;
  unsigned checks;        /* flags of clobj_check, or 0 */
  bool quick_compile;     /* as in the request */
  double seconds;         /* how long the build took */
  bool cached;            /* whether the signatures came from the cache */
  bool from_binary;       /* whether the program did too */
  bool wants_binary;      /* whether its binary should be cached after a run */
  bool has_guessed_types; /* the signatures come from a declaration, and not from the real source */
  bool has_variables;     /* at program scope, which one run leaves changed for the next */
  /* The last kernel found to need its buffers aligned, and to how many bytes. */
  const clobj_signature *aligned_kernel;
  size_t alignment;
} worker_build;

/* Finds or makes the build that the request asks for, which stays valid until the next call. With
 * `recheck`, the includes are read again, and it is built again if they have changed. */
clobj_status build_get(worker_job *job, worker_session *session, bool recheck,
                       worker_build **result, clobj_error *error);

/* Creates a kernel, and explains the failure if the driver does not know its name. */
clobj_status build_kernel(const worker_build *self, const char *name, clobj_kernel **kernel,
                          clobj_error *error);

/* Stores the binary in the cache, if `wants_binary` is set. */
void build_store_binary(worker_build *self);

#endif
