/* The folder that the layer writes to, which all of the application's processes share.
 * lua/cldrive/internal/capture/spool.lua makes it, reads it, and describes its files.
 *
 * The environment gives the rest:
 *   CLOBJ_CAPTURE           The folder's absolute path.
 *   CLOBJ_CAPTURE_LIMIT     The most bytes to write.
 *   CLOBJ_CAPTURE_KERNELS   Patterns for the kernels to capture, each followed by a newline.
 *   CLOBJ_CAPTURE_LAUNCHES  The launches of each to capture, as "FIRST-LAST," for each range.
 *   CLOBJ_CAPTURE_TRACE     "1" to keep the times of every command. */
#ifndef CLOBJ_LAYER_STORE_H
#define CLOBJ_LAYER_STORE_H

#include "layer/layer.h"

typedef _Atomic uint64_t counter;

/* For `stopped`: the limit was reached. Other values are errno's. */
#define STOPPED_BY_LIMIT ((uint64_t)1 << 32)

/* The counters are mapped files, so they are right even if a process is killed. */
typedef struct store_totals {
  counter processes; /* that loaded the layer */
  counter used_bytes;
  counter stopped; /* why nothing more is captured, or 0 */
  counter launches;
  counter chosen; /* the launches whose inputs were to be stored */
  counter builds, build_ns;
  counter transfers, transfer_ns;
  counter false_times;   /* the commands for which the device gave a time that is impossible */
  counter other_loaders; /* that asked for the layer in a process where one had it already */
} store_totals;

/* Those of one kernel of one build. */
typedef struct kernel_counters {
  counter launches;
  counter timed;     /* the launches that were seen to end */
  counter estimated; /* those that were not timed, because a sample stands for them */
  counter device_ns; /* of both kinds */
  counter latest;    /* the value of store_totals.launches at its latest launch */
} kernel_counters;

extern store_totals *totals;
extern bool is_tracing;

/* Reads the environment and maps `totals`. Returns false if there is nowhere to write. */
bool store_open(void);

/* Whether the user chose this kernel, and this one of its launches, counting from 1. */
bool store_wants_kernel(const char *name);
bool store_wants_launch(uint64_t number);

/* Ends capturing in every process. The first reason is kept. */
void store_stop(uint64_t reason);
/* Whether so many bytes are more than the limit by themselves. */
bool store_exceeds_limit(uint64_t bytes);

/* The counters with this key, made if need be. Never NULL: where they cannot be made, capturing
 * stops and the result is a dummy. */
kernel_counters *store_counters(const char key[CLOBJ_DIGEST_TEXT], const char *name);

/* Writes data under its digest, unless that is there already. Returns 0, or a reason for
 * store_stop. `digest` is set in either case. */
uint64_t store_data(const void *data, size_t size, char digest[CLOBJ_DIGEST_TEXT]);

/* Adds a line to the journal, and frees `entry`. */
void store_entry(json_object *entry);
/* Adds whole lines to the trace. */
void store_trace(const char *lines, size_t length);

#endif
