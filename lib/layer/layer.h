/* The OpenCL layer of `cldrive capture`. The loader calls it in place of the driver, inside the
 * application's processes. It writes what it sees into a folder, which cldrive turns into records
 * when the application has ended.
 *
 * The application must not notice it. So the layer prints nothing, returns what the driver
 * returns, never calls the driver with `layer_mutex` held, and puts a time limit on every wait. */
#ifndef CLOBJ_LAYER_LAYER_H
#define CLOBJ_LAYER_LAYER_H

#include "core/object.h"
#include "isolation/message.h"

#include <CL/cl_icd.h>
#include <clobj/compare.h>
#include <clobj/json.h>

#include <pthread.h>
#include <string.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ull
/* 2^64 divided by the golden ratio. The high bits of a product with it are a good hash. */
#define FIBONACCI_MULTIPLIER 0x9e3779b97f4a7c15u

/* The functions of the next layer, or of the driver. */
extern cl_icd_dispatch driver;

/* Guards the table of handles and the lists of work in flight. */
extern pthread_mutex_t layer_mutex;

/* Nanoseconds on a clock that all processes share. */
static inline uint64_t layer_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The time some seconds from now, as pthread's timed locks take it. */
static inline struct timespec layer_deadline(int seconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += seconds;
  return deadline;
}

/* As clobj_put_text, but the text need not be UTF-8. */
static inline json_object *layer_put_text(json_object *container, const char *key,
                                          const char *text) {
  return clobj_put(container, key, clobj_json_string(text, strlen(text)));
}

/* Calls one of the driver's clGet...Info functions for a value of a fixed size. */
#define QUERY(function, result, ...)                                                               \
  (driver.function(__VA_ARGS__, sizeof *(result), result, NULL) == CL_SUCCESS)

#endif
