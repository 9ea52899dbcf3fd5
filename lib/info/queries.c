/* Turns the rows of the info queries into their table and their functions. */
#include <clobj/info.h>

#include "core/object.h"

/* For each class name that a row may have, the set of classes whose objects answer the query. */
enum {
  OF_platform = 1 << CLOBJ_CLASS_PLATFORM,
  OF_device = 1 << CLOBJ_CLASS_DEVICE,
  OF_context = 1 << CLOBJ_CLASS_CONTEXT,
  OF_queue = 1 << CLOBJ_CLASS_QUEUE,
  OF_program = 1 << CLOBJ_CLASS_PROGRAM,
  OF_kernel = 1 << CLOBJ_CLASS_KERNEL,
  OF_arg = 1 << CLOBJ_CLASS_ARG,
  OF_image = 1 << CLOBJ_CLASS_IMAGE,
  OF_pipe = 1 << CLOBJ_CLASS_PIPE,
  OF_memory = 1 << CLOBJ_CLASS_BUFFER | OF_image | OF_pipe,
  OF_sampler = 1 << CLOBJ_CLASS_SAMPLER,
  OF_event = 1 << CLOBJ_CLASS_EVENT
};

/* The rows are included three times, each time with another meaning for CLOBJ_INFO. The first time
 * gives each row a constant for its index, such as ROW_device_name. */
enum {
#define CLOBJ_INFO(class, name, ...) ROW_##class##_##name,
#define CLOBJ_INFO_PER_DEVICE CLOBJ_INFO
#include <clobj/device_queries.h>
#include <clobj/object_queries.h>
#undef CLOBJ_INFO
#undef CLOBJ_INFO_PER_DEVICE
};

/* A row's result such as FLAGS(MEM_FLAGS) sets both `result` and `names` in the table. */
#define CLOBJ_RESULT_ENUM(group) CLOBJ_RESULT_ENUM, .names = CLOBJ_NAMES_##group
#define CLOBJ_RESULT_ENUMS(group) CLOBJ_RESULT_ENUMS, .names = CLOBJ_NAMES_##group
#define CLOBJ_RESULT_STATUS(group) CLOBJ_RESULT_STATUS, .names = CLOBJ_NAMES_##group
#define CLOBJ_RESULT_FLAGS(group) CLOBJ_RESULT_FLAGS, .names = CLOBJ_NAMES_##group

/* The second time makes the table. */
static const clobj_query table[] = {
#define CLOBJ_INFO(class, name, constant, kind, version, extension, description)                   \
  {#name,    #constant, extension,  description,                                                   \
   constant, version,   OF_##class, .result = CLOBJ_RESULT_##kind},
#define CLOBJ_INFO_PER_DEVICE(class, name, constant, kind, version, extension, description)        \
  {#name,                                                                                          \
   #constant,                                                                                      \
   extension,                                                                                      \
   description,                                                                                    \
   constant,                                                                                       \
   version,                                                                                        \
   OF_##class,                                                                                     \
   .result = CLOBJ_RESULT_##kind,                                                                  \
   .per_device = true},
#include <clobj/device_queries.h>
#include <clobj/object_queries.h>
#undef CLOBJ_INFO
#undef CLOBJ_INFO_PER_DEVICE
};

const clobj_query *clobj_queries(size_t *count) {
  *count = COUNT_OF(table);
  return table;
}

/* The third time defines the functions, such as clobj_device_get_name. */
#define CLOBJ_INFO(class, name, constant, result, ...)                                             \
  clobj_status clobj_##class##_get_##name(const clobj_##class *object,                             \
                                          CLOBJ_TYPE_OF_##result *value, clobj_error *error) {     \
    return clobj_query_run(&table[ROW_##class##_##name], object, NULL, value, error);              \
  }
#define CLOBJ_INFO_PER_DEVICE(class, name, constant, result, ...)                                  \
  clobj_status clobj_##class##_get_##name(const clobj_##class *object, const clobj_device *device, \
                                          CLOBJ_TYPE_OF_##result *value, clobj_error *error) {     \
    return clobj_query_run(&table[ROW_##class##_##name], object, device, value, error);            \
  }
#include <clobj/device_queries.h>
#include <clobj/object_queries.h>
