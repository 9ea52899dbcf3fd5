/* What is known of a kernel's accesses outside one argument, whichever guard saw them. */
#ifndef CLOBJ_WORKER_OVERRUN_H
#define CLOBJ_WORKER_OVERRUN_H

#include "worker/job.h"

struct worker_argument;

typedef enum side { SIDE_BEFORE, SIDE_AFTER } side;

/* Offsets count bytes from the argument's start. */
typedef struct stray {
  bool seen, write;
  int64_t example; /* a write where there was one */
  int64_t furthest;
} stray;

typedef struct overrun {
  stray sides[2];
} overrun;

/* Notes an access to the bytes from `first` to `last`, which lie on one side. The example is the
 * first write that is noted, or else the first read. */
void overrun_note(overrun *self, bool write, int64_t first, int64_t last);

/* The byte that fills memory in which stray writes are to show. It differs between arguments, so
 * that copying from one to another shows, and makes small floats, so that adding to them does. */
static inline unsigned char overrun_canary(size_t argument) { return 0xa5 - argument % 32; }

/* Notes the changes to bytes that were filled with the canary, and lie at `offset`. */
void overrun_scan(overrun *self, const void *bytes, size_t length, unsigned char canary,
                  int64_t offset);

static inline bool overrun_seen(const overrun *self) {
  return self->sides[SIDE_BEFORE].seen || self->sides[SIDE_AFTER].seen;
}

/* Adds an opencl.Overrun to a list. */
void overrun_describe(const struct worker_argument *argument, const char *kernel,
                      json_object *list);

#endif
