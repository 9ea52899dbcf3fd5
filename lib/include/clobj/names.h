/* The lower-case names of OpenCL's enumerations and flags. */
#ifndef CLOBJ_NAMES_H
#define CLOBJ_NAMES_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

typedef enum clobj_names {
  CLOBJ_NAMES_DEVICE_TYPE,
  CLOBJ_NAMES_FP_CONFIG,
  CLOBJ_NAMES_CACHE_TYPE,
  CLOBJ_NAMES_LOCAL_MEM_TYPE,
  CLOBJ_NAMES_EXEC_CAPABILITIES,
  CLOBJ_NAMES_PARTITION,
  CLOBJ_NAMES_AFFINITY_DOMAIN,
  CLOBJ_NAMES_SVM_CAPABILITIES,
  CLOBJ_NAMES_USM_CAPABILITIES,
  CLOBJ_NAMES_ATOMIC_CAPABILITIES,
  CLOBJ_NAMES_ENQUEUE_CAPABILITIES,
  CLOBJ_NAMES_QUEUE_PROPERTIES,
  CLOBJ_NAMES_MEM_FLAGS,
  CLOBJ_NAMES_MEM_TYPE,
  CLOBJ_NAMES_MAP_FLAGS,
  CLOBJ_NAMES_MIGRATION_FLAGS,
  CLOBJ_NAMES_CHANNEL_ORDER,
  CLOBJ_NAMES_CHANNEL_TYPE,
  CLOBJ_NAMES_ADDRESSING_MODE,
  CLOBJ_NAMES_FILTER_MODE,
  CLOBJ_NAMES_BUILD_STATUS,
  CLOBJ_NAMES_BINARY_TYPE,
  CLOBJ_NAMES_ADDRESS_QUALIFIER,
  CLOBJ_NAMES_ACCESS_QUALIFIER,
  CLOBJ_NAMES_TYPE_QUALIFIER,
  CLOBJ_NAMES_EXECUTION_STATUS,
  CLOBJ_NAMES_COMMAND_TYPE,
  CLOBJ_NAMES_FP_ATOMIC_CAPABILITIES,
  CLOBJ_NAMES_DOT_PRODUCT_CAPABILITIES,
  CLOBJ_NAMES_COMMAND_BUFFER_CAPABILITIES,
  CLOBJ_NAMES_MUTABLE_DISPATCH_FIELDS,
  CLOBJ_NAMES_KERNEL_CLOCK_CAPABILITIES,
  CLOBJ_NAMES_TERMINATE_CAPABILITIES,
  CLOBJ_NAMES_INTEL_FEATURES,
  CLOBJ_NAMES_MEMORY_HANDLE_TYPE,
  CLOBJ_NAMES_SEMAPHORE_TYPE,
  CLOBJ_NAMES_SEMAPHORE_HANDLE_TYPE,
  CLOBJ_NAMES_COUNT
} clobj_names;

typedef struct clobj_name {
  const char *name;     /* "read_only" */
  const char *constant; /* "CL_MEM_READ_ONLY" */
  cl_long value;
} clobj_name;

typedef struct clobj_name_group {
  const char *name; /* "mem_flags" */
  bool flags;       /* whether its values are bits, which combine */
  const clobj_name *names;
  size_t count;
} clobj_name_group;

const clobj_name_group *clobj_names_of(clobj_names group);

/* NULL where the value has no name. */
const char *clobj_name_of(clobj_names group, cl_ulong value);

/* Fails with CLOBJ_ERROR_VALUE, saying what `what` may be. */
clobj_status clobj_name_value(clobj_names group, const char *name, const char *what,
                              cl_ulong *value, clobj_error *error);

CLOBJ_END_API
#endif
