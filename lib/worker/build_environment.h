/* The environment variables from which drivers take options for a build. */
#ifndef CLOBJ_WORKER_BUILD_ENVIRONMENT_H
#define CLOBJ_WORKER_BUILD_ENVIRONMENT_H

/* Notes those that are set. Call it before the worker sets any of its own. */
void environment_read(void);

/* A line NAME=VALUE for each, in sorted order, or NULL if none is set. The cache's keys and the
 * fingerprints of --resume both depend on it. */
const char *environment_text(void);

#endif
