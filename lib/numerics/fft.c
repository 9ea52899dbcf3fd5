/* Fourier transforms, through clFFT. */
#include <clobj/numerics.h>

#include "core/optional.h"
#include "object/memory.h"

#include <limits.h>
#include <pthread.h>

/* What is used of clFFT.h. */
enum { ONE_DIMENSION = 1, SINGLE = 1, DOUBLE = 2, FORWARD = -1, BACKWARD = 1 };

static struct {
  cl_int (*Setup)(const void *settings);
  cl_int (*CreateDefaultPlan)(size_t *plan, cl_context context, int dimensions,
                              const size_t *lengths);
  cl_int (*SetPlanPrecision)(size_t plan, int precision);
  cl_int (*SetPlanBatchSize)(size_t plan, size_t count);
  cl_int (*SetPlanScale)(size_t plan, int direction, cl_float scale);
  cl_int (*EnqueueTransform)(size_t plan, int direction, cl_uint queue_count,
                             cl_command_queue *queues, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *events, cl_mem *inputs,
                             cl_mem *outputs, cl_mem temporary);
  cl_int (*DestroyPlan)(size_t *plan);
} clfft;

#define SYMBOL(name)                                                                               \
  { "clfft" #name, &clfft.name }
static const clobj_symbol symbols[] = {SYMBOL(Setup),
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
static bool is_set_up;

static cl_int run_plan(size_t plan, cl_command_queue queue, const clobj_memory *buffer,
                       size_t length, bool inverse) {
  size_t element_size = clobj_type_size(buffer->type);
  cl_mem handle = clobj_handle(buffer);

  cl_int code = clfft.SetPlanPrecision(plan, element_size == sizeof(cl_float2) ? SINGLE : DOUBLE);
  if (code == CL_SUCCESS)
    code = clfft.SetPlanBatchSize(plan, buffer->size / element_size / length);
  /* clFFT's own scale is a float, which is too coarse for doubles. */
  if (code == CL_SUCCESS)
    code = clfft.SetPlanScale(plan, BACKWARD, 1);
  if (code == CL_SUCCESS)
    code = clfft.EnqueueTransform(plan, inverse ? BACKWARD : FORWARD, 1, &queue, 0, NULL, NULL,
                                  &handle, NULL, NULL);
  return code;
}

static cl_int transform(cl_command_queue queue, const clobj_memory *buffer, size_t length,
                        bool inverse) {
  cl_int code = is_set_up ? CL_SUCCESS : clfft.Setup(NULL);
  is_set_up = code == CL_SUCCESS;

  size_t plan = 0;
  if (code == CL_SUCCESS)
    code =
        clfft.CreateDefaultPlan(&plan, clobj_handle(buffer->child.context), ONE_DIMENSION, &length);
  if (code != CL_SUCCESS)
    return code;
  code = run_plan(plan, queue, buffer, length, inverse);
  clfft.DestroyPlan(&plan);
  return code;
}

static bool has_small_factors(size_t length) {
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
  if (length < 2 || count % length != 0 || !has_small_factors(length))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "a transform's length must divide the buffer's, and be a product of 2, 3, 5 "
                      "and 7; it is %zu",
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
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated,
                                          transform(command.handle, buffer, length, inverse));
  pthread_mutex_unlock(&lock);
  CLOBJ_TRY(clobj_command_end_as_marker(&command, error));
  return clobj_driver_status(code, "clFFT's transform", error);
}
