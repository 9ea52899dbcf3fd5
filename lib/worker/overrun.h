/* What is known of a kernel's accesses outside one argument, whichever guard saw them. */
#ifndef CLOBJ_WORKER_OVERRUN_H
#define CLOBJ_WORKER_OVERRUN_H

#include "worker/job.h"

struct worker_argument;

typedef enum side { SIDE_BEFORE, SIDE_AFTER } side;

/* The accesses beyond one end of an argument. Offsets count bytes from the argument's start. */
typedef struct overrun_side {
  bool seen;        /* whether there was any */
  bool write;       /* whether any was a write */
  int64_t example;  /* the offset for the message; that of a write, if there was one */
  int64_t furthest; /* the offset that is furthest from the argument */
} overrun_side;

typedef struct overrun {
  overrun_side sides[2]; /* indexed by `side` */
} overrun;

/* Notes an access to the bytes from `first` to `last`, which lie on one side. The example is the
 * first write that is noted, or else the first read. */
void overrun_note(overrun *self, bool write, int64_t first, int64_t last);

/* The byte that fills the memory around an argument, so that a write there is seen as a change. It
 * differs between arguments, so that a copy from one's margin to another's is seen. As a float it
 * is tiny, so that adding to it is seen. */
static inline unsigned char overrun_canary(size_t argument) { return 0xa5 - argument % 32; }

/* Notes the changes to bytes that were filled with the canary, and lie at `offset`. */
void overrun_scan(overrun *self, const void *bytes, size_t length, unsigned char canary,
                  int64_t offset);

static inline bool overrun_seen(const overrun *self) {
  return self->sides[SIDE_BEFORE].seen || self->sides[SIDE_AFTER].seen;
}

/* Adds the argument's overrun to `list`, in the form that clobj/worker.h describes. */
void overrun_describe(const struct worker_argument *argument, const char *kernel,
                      json_object *list);

#endif
