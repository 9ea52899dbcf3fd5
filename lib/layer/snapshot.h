/* A copy of a launch's memory, from before or after it. Reading it is enqueued like any command. */
#ifndef CLOBJ_LAYER_SNAPSHOT_H
#define CLOBJ_LAYER_SNAPSHOT_H

#include "layer/arguments.h"

typedef struct snapshot {
  struct snapshot *next; /* in the watcher's list */
  json_object *entry;    /* for the journal, which it goes into with the digests of the copies */
  cl_event launch;       /* retained; NULL in a snapshot from before the launch */
  cl_int code;           /* why a read could not be enqueued, or CL_SUCCESS */
  size_t count;          /* of the reads that were enqueued */
  cl_event *reads;
  void **copies;
  size_t *sizes;
  cl_event gate;       /* a user event that the watcher sets when the snapshot is on disk */
  uint64_t overdue_ns; /* when the watcher sets it in any case; 0 while the reads cannot begin */
} snapshot;

/* Enqueues the reads, and takes over `entry`. The first read waits for the events given, and each
 * other for the one before it. `launch` is NULL before the launch. Returns NULL if the memory for
 * the copies cannot be had, and capturing has then stopped. */
snapshot *snapshot_begin(cl_command_queue queue, const memory_region *regions, size_t count,
                         cl_uint wait_count, const cl_event *waits, cl_event launch,
                         json_object *entry);

/* CL_COMPLETE if the launch and all the reads have ended, even by failing. Otherwise it is the
 * status of the one that is furthest from that. */
cl_int snapshot_progress(const snapshot *self);

/* Writes a snapshot that has ended to the disk, and frees it. */
void snapshot_finish(snapshot *self);

#endif
