/* Filling error records, and the names of statuses and of OpenCL's codes. */
#include "core/object.h"

#include <CL/cl_ext.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void clobj_error_clear(clobj_error *error) {
  if (error) {
    free(error->log);
    error->log = NULL;
  }
}

const char *clobj_status_name(clobj_status status) {
  static const char *const names[] = {"ok",         "type",  "value",  "lookup",      "syntax",
                                      "preprocess", "build", "opencl", "unsupported", "timeout",
                                      "crash",      "io",    "memory", "interrupted", "fault"};
  return (size_t)status < COUNT_OF(names) ? names[status] : NULL;
}

const char *clobj_code_name(cl_int code) {
#define CODE(name)                                                                                 \
  { CL_##name, #name }
  static const struct {
    cl_int code;
    const char *name;
  } codes[] = {CODE(SUCCESS),
               CODE(DEVICE_NOT_FOUND),
               CODE(DEVICE_NOT_AVAILABLE),
               CODE(COMPILER_NOT_AVAILABLE),
               CODE(MEM_OBJECT_ALLOCATION_FAILURE),
               CODE(OUT_OF_RESOURCES),
               CODE(OUT_OF_HOST_MEMORY),
               CODE(PROFILING_INFO_NOT_AVAILABLE),
               CODE(MEM_COPY_OVERLAP),
               CODE(IMAGE_FORMAT_MISMATCH),
               CODE(IMAGE_FORMAT_NOT_SUPPORTED),
               CODE(BUILD_PROGRAM_FAILURE),
               CODE(MAP_FAILURE),
               CODE(MISALIGNED_SUB_BUFFER_OFFSET),
               CODE(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
               CODE(COMPILE_PROGRAM_FAILURE),
               CODE(LINKER_NOT_AVAILABLE),
               CODE(LINK_PROGRAM_FAILURE),
               CODE(DEVICE_PARTITION_FAILED),
               CODE(KERNEL_ARG_INFO_NOT_AVAILABLE),
               CODE(INVALID_VALUE),
               CODE(INVALID_DEVICE_TYPE),
               CODE(INVALID_PLATFORM),
               CODE(INVALID_DEVICE),
               CODE(INVALID_CONTEXT),
               CODE(INVALID_QUEUE_PROPERTIES),
               CODE(INVALID_COMMAND_QUEUE),
               CODE(INVALID_HOST_PTR),
               CODE(INVALID_MEM_OBJECT),
               CODE(INVALID_IMAGE_FORMAT_DESCRIPTOR),
               CODE(INVALID_IMAGE_SIZE),
               CODE(INVALID_SAMPLER),
               CODE(INVALID_BINARY),
               CODE(INVALID_BUILD_OPTIONS),
               CODE(INVALID_PROGRAM),
               CODE(INVALID_PROGRAM_EXECUTABLE),
               CODE(INVALID_KERNEL_NAME),
               CODE(INVALID_KERNEL_DEFINITION),
               CODE(INVALID_KERNEL),
               CODE(INVALID_ARG_INDEX),
               CODE(INVALID_ARG_VALUE),
               CODE(INVALID_ARG_SIZE),
               CODE(INVALID_KERNEL_ARGS),
               CODE(INVALID_WORK_DIMENSION),
               CODE(INVALID_WORK_GROUP_SIZE),
               CODE(INVALID_WORK_ITEM_SIZE),
               CODE(INVALID_GLOBAL_OFFSET),
               CODE(INVALID_EVENT_WAIT_LIST),
               CODE(INVALID_EVENT),
               CODE(INVALID_OPERATION),
               CODE(INVALID_GL_OBJECT),
               CODE(INVALID_BUFFER_SIZE),
               CODE(INVALID_MIP_LEVEL),
               CODE(INVALID_GLOBAL_WORK_SIZE),
               CODE(INVALID_PROPERTY),
               CODE(INVALID_IMAGE_DESCRIPTOR),
               CODE(INVALID_COMPILER_OPTIONS),
               CODE(INVALID_LINKER_OPTIONS),
               CODE(INVALID_DEVICE_PARTITION_COUNT),
               CODE(INVALID_PIPE_SIZE),
               CODE(INVALID_DEVICE_QUEUE),
               CODE(INVALID_SPEC_ID),
               CODE(MAX_SIZE_RESTRICTION_EXCEEDED),
               CODE(PLATFORM_NOT_FOUND_KHR)};
#undef CODE
  for (size_t i = 0; i < COUNT_OF(codes); i++)
    if (codes[i].code == code)
      return codes[i].name;
  return NULL;
}

/* Stores `head` and `tail` as the message. One that is too long, or was cut already, ends with
 * dots. */
static void store_message(clobj_error *error, const char *head, const char *tail, bool was_cut) {
  char message[sizeof error->message];
  int length = snprintf(message, sizeof message, "%s%s", head, tail);
  if (length >= (int)sizeof message || was_cut)
    memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
  memcpy(error->message, message, sizeof message);
}

void clobj_error_set(clobj_error *error, clobj_status kind, cl_int code, const char *format, ...) {
  if (!error)
    return;

  char text[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  *error = (clobj_error){.kind = kind, .code = code};
  store_message(error, text, "", length >= (int)sizeof text);
}

void clobj_error_prefix(clobj_error *error, const char *format, ...) {
  if (!error)
    return;

  char text[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  store_message(error, text, error->message, false);
}
