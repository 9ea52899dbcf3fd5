#include "layer/queues.h"
#include "layer/table.h"
#include "layer/timing.h"

/* The longest list of properties that profiling is added to, with its final 0. */
enum { MAX_PROPERTIES = 31 };

/* An entry is never removed, since an event may outlive its queue. A new queue with the same handle
 * overwrites it. */
typedef struct queue_entry {
  cl_device_id device;
  bool hides_profiling;
  size_t property_count; /* of the application's own list */
  cl_queue_properties properties[MAX_PROPERTIES];
} queue_entry;

static cl_command_queue note_queue(cl_command_queue queue, const queue_entry *facts) {
  queue_entry *entry = table_add(HANDLE_QUEUE, queue, sizeof *entry);
  if (entry)
    *entry = *facts;
  return queue;
}

bool queues_hides_profiling(cl_command_queue queue) {
  const queue_entry *entry = table_find(HANDLE_QUEUE, queue);
  return entry && entry->hides_profiling;
}

/* Every launch asks this. Entries never move, so the latest one saves taking the lock. */
cl_device_id queues_device(cl_command_queue queue) {
  static _Thread_local struct {
    cl_command_queue handle;
    const queue_entry *entry;
  } latest;

  if (!latest.entry || latest.handle != queue) {
    latest.handle = queue;
    latest.entry = table_find(HANDLE_QUEUE, queue);
  }
  if (latest.entry)
    return latest.entry->device;

  /* A queue that was made through an extension has no entry. */
  cl_device_id device = NULL;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
  return device;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties flags, cl_int *code) {
  queue_entry facts = {.device = device, .hides_profiling = !(flags & CL_QUEUE_PROFILING_ENABLE)};
  return note_queue(
      driver.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, code),
      &facts);
}

/* Copies the application's list to `facts`, and with profiling to `changed`. Returns false if the
 * list is to stay as it is. */
static bool add_profiling(const cl_queue_properties *given, queue_entry *facts,
                          cl_queue_properties changed[MAX_PROPERTIES + 2]) {
  cl_queue_properties flags = 0;
  size_t count = 0, kept = 0;
  for (; given && given[count]; count += 2) {
    if (count + 2 >= MAX_PROPERTIES)
      return false;
    if (given[count] == CL_QUEUE_PROPERTIES) {
      flags = given[count + 1];
    } else {
      changed[kept++] = given[count];
      changed[kept++] = given[count + 1];
    }
  }
  if (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))
    return false;

  changed[kept++] = CL_QUEUE_PROPERTIES;
  changed[kept++] = flags | CL_QUEUE_PROFILING_ENABLE;
  changed[kept] = 0;
  if (given) {
    facts->property_count = count + 1;
    memcpy(facts->properties, given, facts->property_count * sizeof *given);
  }
  return true;
}

static cl_command_queue CL_API_CALL create_queue_with_properties(cl_context context,
                                                                 cl_device_id device,
                                                                 const cl_queue_properties *given,
                                                                 cl_int *code) {
  queue_entry facts = {.device = device};
  cl_queue_properties changed[MAX_PROPERTIES + 2];
  facts.hides_profiling = add_profiling(given, &facts, changed);

  const cl_queue_properties *properties = facts.hides_profiling ? changed : given;
  return note_queue(driver.clCreateCommandQueueWithProperties(context, device, properties, code),
                    &facts);
}

static cl_int answer_own_list(const queue_entry *entry, size_t size, void *value,
                              size_t *size_ret) {
  size_t needed = entry->property_count * sizeof *entry->properties;
  if (value && size < needed)
    return CL_INVALID_VALUE;

  if (value)
    memcpy(value, entry->properties, needed);
  if (size_ret)
    *size_ret = needed;
  return CL_SUCCESS;
}

static cl_int CL_API_CALL get_queue_info(cl_command_queue queue, cl_command_queue_info name,
                                         size_t size, void *value, size_t *size_ret) {
  const queue_entry *entry = table_find(HANDLE_QUEUE, queue);
  if (!entry || !entry->hides_profiling)
    return driver.clGetCommandQueueInfo(queue, name, size, value, size_ret);

  if (name == CL_QUEUE_PROPERTIES_ARRAY) {
    size_t unused;
    cl_int code = driver.clGetCommandQueueInfo(queue, name, 0, NULL, &unused);
    return code == CL_SUCCESS ? answer_own_list(entry, size, value, size_ret) : code;
  }

  cl_int code = driver.clGetCommandQueueInfo(queue, name, size, value, size_ret);
  if (code == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value)
    *(cl_command_queue_properties *)value &=
        ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
  return code;
}

static cl_int CL_API_CALL finish(cl_command_queue queue) {
  cl_int code = driver.clFinish(queue);
  timing_collect();
  return code;
}

/* The events that the layer holds would keep the queue and its context alive. */
static cl_int CL_API_CALL release_queue(cl_command_queue queue) {
  timing_collect();
  return driver.clReleaseCommandQueue(queue);
}

void queues_install(cl_icd_dispatch *functions) {
  functions->clCreateCommandQueue = create_queue;
  functions->clCreateCommandQueueWithProperties = create_queue_with_properties;
  functions->clGetCommandQueueInfo = get_queue_info;
  functions->clFinish = finish;
  functions->clReleaseCommandQueue = release_queue;
}
