/* The two functions that the loader calls, and what has to happen at a fork. */
#include "layer/events.h"
#include "layer/kernels.h"
#include "layer/launch.h"
#include "layer/objects.h"
#include "layer/order.h"
#include "layer/programs.h"
#include "layer/queues.h"
#include "layer/store.h"
#include "layer/timing.h"
#include "layer/transfers.h"
#include "layer/user_events.h"
#include "layer/watcher.h"

#include <CL/cl_layer.h>

#define EXPORTED __attribute__((visibility("default")))

enum { FUNCTION_COUNT = sizeof(cl_icd_dispatch) / sizeof(void *) };

static void before_fork(void) { pthread_mutex_lock(&layer_mutex); }
static void after_fork_in_parent(void) { pthread_mutex_unlock(&layer_mutex); }

/* The work in flight is the parent's, and its threads do not exist here. */
static void after_fork_in_child(void) {
  pthread_mutex_unlock(&layer_mutex);
  order_forget();
  timing_forget();
  watcher_forget();
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t size, void *value,
                                           size_t *size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
    return CL_INVALID_VALUE;

  if (value)
    memcpy(value, &version, sizeof version);
  if (size_ret)
    *size_ret = sizeof version;
  return CL_SUCCESS;
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target,
                                        cl_uint *count_ret, const cl_icd_dispatch **functions_ret) {
  static cl_icd_dispatch functions;
  static bool is_loaded;

  /* A process may hold two loaders, but this layer can serve only one. */
  if (is_loaded && totals)
    totals->other_loaders++;
  if (!target || !count_ret || !functions_ret || is_loaded)
    return CL_INVALID_VALUE;
  is_loaded = true;

  *count_ret = count < FUNCTION_COUNT ? count : FUNCTION_COUNT;
  *functions_ret = &functions;
  memcpy(&driver, target, *count_ret * sizeof(void *));
  functions = driver;

  /* Without a folder to write to, every call goes straight to the driver. */
  if (!store_open())
    return CL_SUCCESS;

  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  objects_install(&functions);
  queues_install(&functions);
  events_install(&functions);
  user_events_install(&functions);
  programs_install(&functions);
  kernels_install(&functions);
  transfers_install(&functions);
  launch_install(&functions);
  return CL_SUCCESS;
}
