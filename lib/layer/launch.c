#include "layer/launch.h"
#include "layer/events.h"
#include "layer/order.h"
#include "layer/programs.h"
#include "layer/queues.h"
#include "layer/timing.h"
#include "layer/watcher.h"

enum { MAX_DIMENSIONS = 3, MAX_NAME_BYTES = 1024 };

/* One call of clEnqueueNDRangeKernel or clEnqueueTask. */
typedef struct launch {
  cl_command_queue queue;
  cl_kernel handle;
  bool is_task;
  cl_uint dimensions;
  const size_t *offset, *global, *local;
  cl_uint wait_count;
  const cl_event *waits;
  cl_event *event;
  /* The layer's own members follow. */
  kernel_entry *kernel;
  cl_device_id device;
  const kernel_identity *identity;
  uint64_t id;     /* its place among all the launches of all the processes, from 1 */
  uint64_t number; /* its place among those of its kernel and build, from 1 */
  timed_command timed;
} launch;

static cl_int call_driver(const launch *self, cl_uint wait_count, const cl_event *waits,
                          cl_event *event) {
  if (self->is_task)
    return driver.clEnqueueTask(self->queue, self->handle, wait_count, waits, event);
  return driver.clEnqueueNDRangeKernel(self->queue, self->handle, self->dimensions, self->offset,
                                       self->global, self->local, wait_count, waits, event);
}

/* Enqueues the kernel, whose event is then self->timed.event. */
static cl_int enqueue(launch *self, cl_uint wait_count, const cl_event *waits) {
  cl_event *event = timing_begin(&self->timed, self->identity->key, self->identity->counters,
                                 self->queue, self->event);
  return call_driver(self, wait_count, waits, event);
}

/* Whether the launch has as many work-items as the one before it with this kernel object. */
static bool has_usual_size(const launch *self) {
  size_t items = 1;
  for (cl_uint i = 0; i < self->dimensions; i++)
    items *= self->global[i];

  bool is_usual = items == atomic_load_explicit(&self->kernel->latest_items, memory_order_relaxed);
  atomic_store_explicit(&self->kernel->latest_items, items, memory_order_relaxed);
  return is_usual;
}

static cl_int enqueue_uncaptured(launch *self) {
  unsigned weight =
      has_usual_size(self) ? timing_weight(self->identity->counters, self->number) : 1;

  bool holds_order = order_share();
  cl_int code = weight > 0 ? enqueue(self, self->wait_count, self->waits)
                           : call_driver(self, self->wait_count, self->waits, self->event);
  order_end(holds_order);

  self->timed.weight = weight;
  return code;
}

/* ---- Entries for the journal ---- */

static json_object *new_entry(const launch *self, const char *event) {
  json_object *entry = json_object_new_object();
  clobj_put_text(entry, "event", event);
  clobj_put_integer(entry, "id", (int64_t)self->id);
  return entry;
}

static void put_kernel(json_object *entry, const launch *self) {
  layer_put_text(entry, "kernel", self->kernel->name);
  clobj_put_text(entry, "key", self->identity->key);
  clobj_put_integer(entry, "number", (int64_t)self->number);
}

static void put_sizes(json_object *entry, const char *key, const size_t *sizes, size_t count) {
  json_object *list = sizes ? clobj_put(entry, key, json_object_new_array()) : NULL;
  for (size_t i = 0; list && i < count; i++)
    clobj_put_integer(list, NULL, (int64_t)sizes[i]);
}

static void put_device(json_object *entry, cl_device_id device) {
  char text[MAX_NAME_BYTES];
  cl_platform_id platform;
  if (QUERY(clGetDeviceInfo, &text, device, CL_DEVICE_NAME))
    layer_put_text(entry, "device", text);
  if (QUERY(clGetDeviceInfo, &text, device, CL_DRIVER_VERSION))
    layer_put_text(entry, "driver", text);
  if (driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ==
          CL_SUCCESS &&
      QUERY(clGetPlatformInfo, &text, platform, CL_PLATFORM_NAME))
    layer_put_text(entry, "platform", text);
}

/* Fills in the entry of a launch. Returns why the launch cannot be captured, or NULL. */
static const char *describe(const launch *self, json_object *entry, memory_region **regions,
                            size_t *count) {
  put_kernel(entry, self);
  put_device(entry, self->device);
  put_sizes(entry, "gsize", self->global, self->dimensions);
  put_sizes(entry, "lsize", self->local, self->dimensions);
  put_sizes(entry, "offset", self->offset, self->dimensions);

  const char *refusal = arguments_describe(self->kernel, entry, regions, count);
  if (!refusal)
    refusal = programs_store(self->kernel->program, self->device, entry);
  if (refusal || clobj_member(entry, "source"))
    return refusal;

  /* Without a source, only the driver can say what the kernel takes. */
  size_t required[MAX_DIMENSIONS];
  arguments_add_parameters(self->handle, entry);
  if (QUERY(clGetKernelWorkGroupInfo, &required, self->handle, self->device,
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE) &&
      required[0] > 0)
    put_sizes(entry, "required_size", required, MAX_DIMENSIONS);
  return NULL;
}

/* ---- Capturing ---- */

/* Enqueues the kernel so that it also waits for `extra`. */
static cl_int enqueue_after(launch *self, const event_list *extra) {
  /* Intel's runtime frees a command twice if two of the events that it waits for fail. */
  if (extra->has_read)
    return enqueue(self, extra->count, extra->events);

  cl_uint count = self->wait_count + extra->count;
  cl_event *waits = extra->count > 0 ? calloc(count, sizeof(cl_event)) : NULL;
  if (!waits)
    return enqueue(self, self->wait_count, self->waits);

  for (cl_uint i = 0; i < count; i++)
    waits[i] = i < self->wait_count ? self->waits[i] : extra->events[i - self->wait_count];
  cl_int code = enqueue(self, count, waits);
  free(waits);
  return code;
}

/* The results have not been read yet, and the application's next command may overwrite them. So it
 * is given an event that ends only after the reads. */
static void hold_back_application(launch *self, const event_list *reads) {
  cl_event marker;
  if (driver.clEnqueueMarkerWithWaitList(self->queue, reads->count, reads->events, &marker) !=
      CL_SUCCESS)
    return;

  if (!self->event) {
    driver.clReleaseEvent(marker);
    return;
  }
  events_add_stand_in(marker, self->timed.event);
  *self->event = marker;
  self->timed.application_event = NULL;
}

/* Takes over `entry`. The inputs are on disk before the kernel starts. */
static cl_int enqueue_between_snapshots(launch *self, json_object *entry,
                                        const memory_region *regions, size_t count) {
  totals->chosen++;
  uint64_t timeouts = order_timeouts();
  bool holds_order = order_own();
  snapshot *before =
      snapshot_begin(self->queue, regions, count, self->wait_count, self->waits, NULL, entry);
  bool has_inputs = before != NULL;
  event_list pending = {0};
  if (has_inputs)
    pending = watcher_settle(before, self->queue, self->wait_count, self->waits);

  cl_int code = enqueue_after(self, &pending);
  event_list_clear(&pending);

  snapshot *after = NULL;
  cl_event ended = self->timed.event;
  if (code != CL_SUCCESS)
    store_entry(new_entry(self, "refused"));
  else if (has_inputs && ended)
    after =
        snapshot_begin(self->queue, regions, count, 1, &ended, ended, new_entry(self, "result"));

  if (after) {
    if (order_timeouts() != timeouts)
      clobj_put_flag(after->entry, "disturbed", true);
    pending = watcher_settle(after, self->queue, self->wait_count, self->waits);
  }
  if (pending.count > 0)
    hold_back_application(self, &pending);
  event_list_clear(&pending);
  order_end(holds_order);
  return code;
}

static cl_int enqueue_captured(launch *self) {
  memory_region *regions;
  size_t count;
  json_object *entry = new_entry(self, "launch");
  const char *refusal = describe(self, entry, &regions, &count);

  cl_int code;
  if (refusal || totals->stopped) {
    json_object_put(entry);
    code = enqueue_uncaptured(self);
  } else {
    code = enqueue_between_snapshots(self, entry, regions, count);
  }
  free(regions);

  if (refusal && code == CL_SUCCESS) {
    entry = new_entry(self, "skipped");
    put_kernel(entry, self);
    clobj_put_text(entry, "reason", refusal);
    store_entry(entry);
  }
  return code;
}

/* ---- Counting ---- */

/* Whether the call's pointers can be followed. Any other call is for the driver to refuse. */
static bool is_well_formed(const launch *self) {
  return self->dimensions >= 1 && self->dimensions <= MAX_DIMENSIONS && self->global &&
         (self->wait_count > 0) == (self->waits != NULL);
}

static cl_int count_and_enqueue(launch *self) {
  self->kernel = kernels_find(self->handle);
  self->device = queues_device(self->queue);
  if (self->kernel && self->device && is_well_formed(self))
    self->identity = kernels_identity(self->kernel, self->device);
  if (!self->identity)
    return call_driver(self, self->wait_count, self->waits, self->event);

  /* A launch is counted before it is enqueued, because it may end the process at once. */
  kernel_counters *counters = self->identity->counters;
  self->id = ++totals->launches;
  self->number = ++counters->launches;
  atomic_store_explicit(&counters->latest, self->id, memory_order_relaxed);

  bool is_chosen = self->kernel->is_wanted && !totals->stopped && store_wants_launch(self->number);
  cl_int code = is_chosen ? enqueue_captured(self) : enqueue_uncaptured(self);
  if (code != CL_SUCCESS)
    counters->launches--;
  else if (self->timed.weight == 0)
    counters->estimated++;
  else
    timing_add(&self->timed);
  return code;
}

static cl_int CL_API_CALL enqueue_kernel(cl_command_queue queue, cl_kernel kernel,
                                         cl_uint dimensions, const size_t *offset,
                                         const size_t *global, const size_t *local,
                                         cl_uint wait_count, const cl_event *waits,
                                         cl_event *event) {
  launch self = {.queue = queue,
                 .handle = kernel,
                 .dimensions = dimensions,
                 .offset = offset,
                 .global = global,
                 .local = local,
                 .wait_count = wait_count,
                 .waits = waits,
                 .event = event};
  return count_and_enqueue(&self);
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event) {
  static const size_t one = 1;
  launch self = {.queue = queue,
                 .handle = kernel,
                 .is_task = true,
                 .dimensions = 1,
                 .global = &one,
                 .local = &one,
                 .wait_count = wait_count,
                 .waits = waits,
                 .event = event};
  return count_and_enqueue(&self);
}

void launch_install(cl_icd_dispatch *functions) {
  functions->clEnqueueNDRangeKernel = enqueue_kernel;
  functions->clEnqueueTask = enqueue_task;
}
