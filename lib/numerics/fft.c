/* Fourier transforms, through clFFT. */
#include <clobj/numerics.h>

#include "core/optional.h"
#include "object/memory.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

/* What is used of clFFT.h. */
enum { ONE_DIMENSION = 1, SINGLE = 1, DOUBLE = 2, FORWARD = -1, BACKWARD = 1, POST_CALLBACK = 1 };

static struct {
  cl_int (*Setup)(const void *settings);
  cl_int (*Teardown)(void);
  cl_int (*CreateDefaultPlan)(size_t *plan, cl_context context, int dimensions,
                              const size_t *lengths);
  cl_int (*SetPlanPrecision)(size_t plan, int precision);
  cl_int (*SetPlanBatchSize)(size_t plan, size_t count);
  cl_int (*SetPlanScale)(size_t plan, int direction, cl_float scale);
  cl_int (*SetPlanCallback)(size_t plan, const char *name, const char *source, int local_bytes,
                            int when, cl_mem *data, int data_count);
  cl_int (*EnqueueTransform)(size_t plan, int direction, cl_uint queue_count,
                             cl_command_queue *queues, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *events, cl_mem *inputs,
                             cl_mem *outputs, cl_mem temporary);
  cl_int (*DestroyPlan)(size_t *plan);
} clfft;

#define SYMBOL(name)                                                                               \
  { "clfft" #name, &clfft.name }
static const clobj_symbol symbols[] = {SYMBOL(Setup),
                                       SYMBOL(Teardown),
                                       SYMBOL(SetPlanCallback),
                                       SYMBOL(CreateDefaultPlan),
                                       SYMBOL(SetPlanPrecision),
                                       SYMBOL(SetPlanBatchSize),
                                       SYMBOL(SetPlanScale),
                                       SYMBOL(EnqueueTransform),
                                       SYMBOL(DestroyPlan),
                                       {NULL, NULL}};

static const char *const files[] = {"libclFFT.so.2", NULL};
static clobj_optional_library library = {.feature = "fft",
                                         .name = "clFFT",
                                         .package = "libclfft-dev",
                                         .variable = "CLOBJ_CLFFT",
                                         .files = files,
                                         .symbols = symbols};

/* clFFT has one cache of kernels for all threads, and sets their arguments without a lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t context_count; /* How many contexts clFFT has kernels for */

/* What a plan is made for. */
typedef struct plan_key {
  cl_context context;
  cl_device_id device;
  size_t length, count, element_size;
} plan_key;

/* Making a plan takes milliseconds, so the latest ones are kept. An unused place has no context. */
enum { MAX_PLANS = 32 };
static struct {
  plan_key key;
  size_t plan;
} plans[MAX_PLANS];
static size_t next_place;

/* clFFT can free only all of its kernels at once, and complains at exit if it has not. */
static void release_transforms(void) {
  pthread_mutex_lock(&lock);
  if (--context_count == 0) {
    for (size_t i = 0; i < MAX_PLANS; i++)
      if (plans[i].key.context)
        clfft.DestroyPlan(&plans[i].plan);
    clfft.Teardown();
    memset(plans, 0, sizeof plans);
  }
  pthread_mutex_unlock(&lock);
}

static cl_int set_up(clobj_context *context) {
  if (context->release_transforms)
    return CL_SUCCESS;
  cl_int code = context_count == 0 ? clfft.Setup(NULL) : CL_SUCCESS;
  if (code != CL_SUCCESS)
    return code;

  context_count++;
  context->release_transforms = release_transforms;
  return CL_SUCCESS;
}

/* clFFT's own code for storing results mixes pointer types, which recent compilers refuse, such as
 * that of Intel's runtime. A callback takes its place. */
#define STORE(type)                                                                                \
  "void store(global void *output, uint offset, global void *unused, " type " value) {\n"          \
  "  ((global " type " *)output)[offset] = value;\n"                                               \
  "}\n"

static cl_int make_plan(const plan_key *key, size_t *plan) {
  cl_int code = clfft.CreateDefaultPlan(plan, key->context, ONE_DIMENSION, &key->length);
  if (code != CL_SUCCESS)
    return code;

  bool is_single = key->element_size == sizeof(cl_float2);
  const char *store = is_single ? STORE("float2") : STORE("double2");
  code = clfft.SetPlanPrecision(*plan, is_single ? SINGLE : DOUBLE);
  if (code == CL_SUCCESS)
    code = clfft.SetPlanBatchSize(*plan, key->count);
  /* clFFT's own scale is a float, which is too coarse for doubles. */
  if (code == CL_SUCCESS)
    code = clfft.SetPlanScale(*plan, BACKWARD, 1);
  if (code == CL_SUCCESS)
    code = clfft.SetPlanCallback(*plan, "store", store, 0, POST_CALLBACK, NULL, 0);
  if (code != CL_SUCCESS)
    clfft.DestroyPlan(plan);
  return code;
}

static cl_int find_plan(const plan_key *key, size_t *plan) {
  for (size_t i = 0; i < MAX_PLANS; i++) {
    *plan = plans[i].plan;
    if (memcmp(&plans[i].key, key, sizeof *key) == 0)
      return CL_SUCCESS;
  }

  cl_int code = make_plan(key, plan);
  if (code != CL_SUCCESS)
    return code;
  if (plans[next_place].key.context)
    clfft.DestroyPlan(&plans[next_place].plan);
  plans[next_place].key = *key;
  plans[next_place].plan = *plan;
  next_place = (next_place + 1) % MAX_PLANS;
  return CL_SUCCESS;
}

static cl_int transform(const clobj_queue *queue, cl_command_queue handle,
                        const clobj_memory *buffer, size_t length, bool inverse) {
  size_t element_size = clobj_type_size(buffer->type), plan = 0;
  plan_key key = {clobj_handle(queue->child.context), clobj_handle(queue->child.device), length,
                  buffer->size / element_size / length, element_size};
  cl_int code = set_up(queue->child.context);
  if (code == CL_SUCCESS)
    code = find_plan(&key, &plan);
  if (code != CL_SUCCESS)
    return code;

  cl_mem data = clobj_handle(buffer);
  return clfft.EnqueueTransform(plan, inverse ? BACKWARD : FORWARD, 1, &handle, 0, NULL, NULL,
                                &data, NULL, NULL);
}

/* These are the lengths that clFFT does in one kernel, with 32 KiB of local memory. For others it
 * makes further kernels, which take no callback. */
bool clobj_fft_takes_length(size_t length) {
  enum { MAX_LENGTH = 2048, MIXED_RADIXES = 3 * 5 * 7 };
  if (length < 2 || length > MAX_LENGTH || length % MIXED_RADIXES == 0)
    return false;

  static const size_t primes[] = {2, 3, 5, 7};
  for (size_t i = 0; i < COUNT_OF(primes); i++)
    while (length % primes[i] == 0)
      length /= primes[i];
  return length == 1;
}

static clobj_status check_buffer(const clobj_memory *buffer, size_t length, clobj_error *error) {
  const clobj_type *type = buffer->type;
  if (!type || !(clobj_type_equal(type, clobj_type_builtin(CLOBJ_FLOAT, 2)) ||
                 clobj_type_equal(type, clobj_type_builtin(CLOBJ_DOUBLE, 2))))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "a transform needs a buffer of float2 or double2");

  size_t count = buffer->size / clobj_type_size(type);
  if (!clobj_fft_takes_length(length) || count % length != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "a transform's length must divide the buffer's, and be one that "
                      "clobj_fft_takes_length accepts; it is %zu",
                      length);
  if (count > INT_MAX)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "clFFT takes at most 2^31 - 1 elements in an array; transform in parts");
  return CLOBJ_OK;
}

clobj_status clobj_queue_fft(clobj_queue *queue, clobj_memory *buffer, size_t length, bool inverse,
                             clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(queue->child.context, buffer, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(check_buffer(buffer, length, error));
  CLOBJ_TRY(clobj_optional_load(&library, error));

  /* The marker lets the queue know of the commands that clFFT has enqueued. */
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, NULL, error));
  pthread_mutex_lock(&lock);
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated, transform(queue, command.handle, buffer, length, inverse));
  pthread_mutex_unlock(&lock);
  CLOBJ_TRY(clobj_command_end_as_marker(&command, error));
  return clobj_driver_status(code, "clFFT's transform", error);
}
