/* Stands before the driver's routines, to fail a chosen call and to count references. */
#include "fake.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A routine, the references that it gives, and the positions (from 1, or 0 for none) of the
 * parameters through which it stores its code and its event. clSVMAlloc has no code at all. */
enum { NO_CODE = 14 };
/* clang-format off */
#define ROUTINES(X) \
  X(clCreateProgramWithBuiltInKernels, 1, 5, 0) \
  X(clBuildProgram, 0, 0, 0) X(clCompileProgram, 0, 0, 0) X(clLinkProgram, 1, 9, 0) \
  X(clCreateBuffer, 1, 5, 0) X(clCreateSubBuffer, 1, 5, 0) X(clCreateImage, 1, 6, 0) \
  X(clCreatePipe, 1, 6, 0) X(clCreateSampler, 1, 5, 0) X(clCreateCommandQueue, 1, 4, 0) \
  X(clCreateContext, 1, 6, 0) X(clCreateContextFromType, 1, 5, 0) X(clCreateKernel, 1, 3, 0) \
  X(clCreateProgramWithBinary, 1, 7, 0) X(clCreateProgramWithSource, 1, 5, 0) \
  X(clCreateUserEvent, 1, 2, 0) X(clEnqueueBarrierWithWaitList, 0, 0, 4) \
  X(clEnqueueMarkerWithWaitList, 0, 0, 4) X(clEnqueueCopyBuffer, 0, 0, 9) \
  X(clEnqueueCopyBufferRect, 0, 0, 13) X(clEnqueueFillBuffer, 0, 0, 9) \
  X(clEnqueueMapBuffer, 0, 10, 9) X(clEnqueueMigrateMemObjects, 0, 0, 7) \
  X(clEnqueueNDRangeKernel, 0, 0, 9) X(clEnqueueReadBuffer, 0, 0, 9) \
  X(clEnqueueReadBufferRect, 0, 0, 14) X(clEnqueueUnmapMemObject, 0, 0, 6) \
  X(clEnqueueWriteBuffer, 0, 0, 9) X(clEnqueueWriteBufferRect, 0, 0, 14) \
  X(clEnqueueReadImage, 0, 0, 11) X(clEnqueueWriteImage, 0, 0, 11) X(clEnqueueCopyImage, 0, 0, 9) \
  X(clEnqueueFillImage, 0, 0, 8) X(clEnqueueMapImage, 0, 12, 11) \
  X(clEnqueueCopyImageToBuffer, 0, 0, 9) X(clEnqueueCopyBufferToImage, 0, 0, 9) \
  X(clFinish, 0, 0, 0) X(clFlush, 0, 0, 0) X(clWaitForEvents, 0, 0, 0) X(clSetKernelArg, 0, 0, 0) \
  X(clSetUserEventStatus, 0, 0, 0) X(clSetEventCallback, 0, 0, 0) \
  X(clGetCommandQueueInfo, 0, 0, 0) X(clGetContextInfo, 0, 0, 0) X(clGetDeviceInfo, 0, 0, 0) \
  X(clGetEventInfo, 0, 0, 0) X(clGetEventProfilingInfo, 0, 0, 0) X(clGetImageInfo, 0, 0, 0) \
  X(clGetKernelArgInfo, 0, 0, 0) X(clGetKernelInfo, 0, 0, 0) X(clGetKernelWorkGroupInfo, 0, 0, 0) \
  X(clGetMemObjectInfo, 0, 0, 0) X(clGetPipeInfo, 0, 0, 0) X(clGetProgramBuildInfo, 0, 0, 0) \
  X(clGetProgramInfo, 0, 0, 0) X(clGetSamplerInfo, 0, 0, 0) X(clGetSupportedImageFormats, 0, 0, 0) \
  X(clRetainCommandQueue, 1, 0, 0) X(clRetainContext, 1, 0, 0) X(clRetainEvent, 1, 0, 0) \
  X(clRetainKernel, 1, 0, 0) X(clRetainMemObject, 1, 0, 0) X(clRetainProgram, 1, 0, 0) \
  X(clRetainSampler, 1, 0, 0) X(clReleaseCommandQueue, -1, 0, 0) X(clReleaseContext, -1, 0, 0) \
  X(clReleaseEvent, -1, 0, 0) X(clReleaseKernel, -1, 0, 0) X(clReleaseMemObject, -1, 0, 0) \
  X(clReleaseProgram, -1, 0, 0) X(clReleaseSampler, -1, 0, 0) \
  X(clSVMAlloc, 1, NO_CODE, 0) X(clSVMFree, -1, 0, 0) X(clEnqueueSVMMemcpy, 0, 0, 8) \
  X(clEnqueueSVMMemFill, 0, 0, 8) X(clEnqueueSVMMap, 0, 0, 8) X(clEnqueueSVMUnmap, 0, 0, 5) \
  X(clEnqueueSVMMigrateMem, 0, 0, 8) X(clSetKernelArgSVMPointer, 0, 0, 0) \
  X(clSetKernelExecInfo, 0, 0, 0) X(clCloneKernel, 1, 2, 0)
/* Those that are found by name. */
#define EXTENSIONS(X) \
  X(clHostMemAllocINTEL, 1, 5, 0) X(clDeviceMemAllocINTEL, 1, 6, 0) X(clMemFreeINTEL, -1, 0, 0) \
  X(clSharedMemAllocINTEL, 1, 6, 0) X(clEnqueueMemcpyINTEL, 0, 0, 8) \
  X(clEnqueueMemFillINTEL, 0, 0, 8) X(clEnqueueMigrateMemINTEL, 0, 0, 7) \
  X(clSetKernelArgMemPointerINTEL, 0, 0, 0)
/* clang-format on */

/* Every parameter of these routines is an integer or a pointer, and none has more than fourteen, so
 * on the usual 64-bit calling conventions one signature forwards them all. */
#define EACH(X)                                                                                    \
  X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13)
#define PARAMETER(i) word a##i
#define NAME(i) a##i
#define ITEM(i) arguments[i]
typedef void *word;
typedef intptr_t (*any_routine)(EACH(PARAMETER));

typedef struct routine {
  const char *name;
  int references, code_at, event_at;
  any_routine real;
} routine;

static atomic_long calls, references, fail_at;
static _Atomic(const char *) failed;
static cl_int failure = CL_OUT_OF_RESOURCES;

/* The library takes it that counting a reference to a live event always works. */
static bool can_fail(const routine *it) {
  return it->references >= 0 && strcmp(it->name, "clRetainEvent") != 0;
}

static intptr_t forward(const routine *it, void **arguments) {
  cl_int *code = it->code_at && it->code_at != NO_CODE ? arguments[it->code_at - 1] : NULL;
  if (can_fail(it) && ++calls == fail_at) {
    failed = it->name;
    if (code)
      *code = failure;
    return it->code_at ? 0 : failure;
  }
  intptr_t result = it->real(EACH(ITEM));
  if (it->references < 0 || (it->code_at ? result != 0 : (cl_int)result == CL_SUCCESS))
    references += it->references + (it->event_at && arguments[it->event_at - 1]);
  return result;
}

#define DEFINE(name, references, code_at, event_at)                                                \
  static routine name##_row = {#name, references, code_at, event_at, NULL};                        \
  static intptr_t name##_watched(EACH(PARAMETER)) {                                                \
    return forward(&name##_row, (void *[]){EACH(NAME)});                                           \
  }
ROUTINES(DEFINE)
EXTENSIONS(DEFINE)

static void *(*real_lookup)(cl_platform_id platform, const char *name);

#define SUBSTITUTE(name, ...)                                                                      \
  if (address && strcmp(wanted, #name) == 0) {                                                     \
    name##_row.real = (any_routine)address;                                                        \
    return (void *)name##_watched;                                                                 \
  }

static void *look_up(cl_platform_id platform, const char *wanted) {
  void *address = real_lookup(platform, wanted);
  EXTENSIONS(SUBSTITUTE)
  return address;
}

#define INSTALL(name, ...)                                                                         \
  name##_row.real = (any_routine)(void (*)(void))table->name;                                      \
  table->name = (__typeof__(table->name))(void (*)(void))name##_watched;

void fake_watch(cl_icd_dispatch *table) {
  ROUTINES(INSTALL)
  real_lookup = table->clGetExtensionFunctionAddressForPlatform;
  table->clGetExtensionFunctionAddressForPlatform = look_up;
  const char *nth = getenv("FAKE_ICD_FAIL"), *code = getenv("FAKE_ICD_CODE");
  if (code)
    failure = (cl_int)strtol(code, NULL, 10);
  if (nth)
    fake_icd_fail(strtol(nth, NULL, 10));
}

void fake_icd_fail(long nth) {
  failed = NULL;
  fail_at = nth ? calls + nth : 0;
}

const char *fake_icd_failed(void) { return failed; }
long fake_icd_calls(void) { return calls; }
long fake_icd_references(void) { return references; }
