/* Info queries. Each is one row of device_queries.h or object_queries.h:
 *
 *   CLOBJ_INFO(class, name, constant, result, version, extension, description)
 *
 * A device answers it where it has that version or that extension, or where the row has neither.
 * The row yields the Lua member, the numeric constant, the reference entry, and this function:
 *
 *   clobj_status clobj_CLASS_get_NAME(const clobj_CLASS *object, RESULT *value, clobj_error *);
 *
 * such as clobj_device_get_max_compute_units(device, &count, &error). The function of a
 * CLOBJ_INFO_PER_DEVICE takes a device after the object, or NULL for the program's first. */
#ifndef CLOBJ_INFO_H
#define CLOBJ_INFO_H

#include <clobj/extensions.h>
#include <clobj/names.h>

CLOBJ_BEGIN_API

typedef clobj_memory clobj_image, clobj_pipe;

/* The caller frees `items`, and likewise a result that is a `char *`. */
typedef struct clobj_list {
  void *items;
  size_t count;
} clobj_list;

/* The C type of each kind of result. */
#define CLOBJ_TYPE_OF_BOOL cl_bool
#define CLOBJ_TYPE_OF_UINT cl_uint
#define CLOBJ_TYPE_OF_ULONG cl_ulong
#define CLOBJ_TYPE_OF_SIZE size_t
#define CLOBJ_TYPE_OF_ENUM(names) cl_uint
#define CLOBJ_TYPE_OF_STATUS(names) cl_int
#define CLOBJ_TYPE_OF_FLAGS(names) cl_bitfield
#define CLOBJ_TYPE_OF_VERSION cl_version
#define CLOBJ_TYPE_OF_FORMAT cl_image_format
#define CLOBJ_TYPE_OF_TOPOLOGY cl_device_topology_amd
#define CLOBJ_TYPE_OF_HANDLE void *
#define CLOBJ_TYPE_OF_TEXT char *
#define CLOBJ_TYPE_OF_WORDS char *            /* with spaces between */
#define CLOBJ_TYPE_OF_ITEMS char *            /* with semicolons between */
#define CLOBJ_TYPE_OF_BYTES clobj_list        /* of unsigned char */
#define CLOBJ_TYPE_OF_UUID clobj_list         /* of unsigned char */
#define CLOBJ_TYPE_OF_SIZES clobj_list        /* of size_t */
#define CLOBJ_TYPE_OF_ULONGS clobj_list       /* of cl_ulong */
#define CLOBJ_TYPE_OF_PROPERTIES clobj_list   /* of intptr_t */
#define CLOBJ_TYPE_OF_SCHEMES clobj_list      /* of cl_device_partition_property */
#define CLOBJ_TYPE_OF_PARTITION clobj_list    /* of cl_device_partition_property */
#define CLOBJ_TYPE_OF_VERSIONS clobj_list     /* of cl_name_version */
#define CLOBJ_TYPE_OF_HANDLES clobj_list      /* of void * */
#define CLOBJ_TYPE_OF_UINTS clobj_list        /* of cl_uint */
#define CLOBJ_TYPE_OF_ENUMS(names) clobj_list /* of cl_uint */
#define CLOBJ_TYPE_OF_STRINGS clobj_list      /* of const char *, which the driver keeps */
#define CLOBJ_TYPE_OF_PCI_BUS_INFO clobj_list /* of one cl_device_pci_bus_info_khr */
/* of one cl_device_integer_dot_product_acceleration_properties_khr */
#define CLOBJ_TYPE_OF_DOT_PRODUCT_ACCELERATION clobj_list
#define CLOBJ_TYPE_OF_QUEUE_FAMILIES clobj_list /* of cl_queue_family_properties_intel */

#define CLOBJ_INFO(class, name, constant, result, ...)                                             \
  clobj_status clobj_##class##_get_##name(const clobj_##class *object,                             \
                                          CLOBJ_TYPE_OF_##result *value, clobj_error *error);
#define CLOBJ_INFO_PER_DEVICE(class, name, constant, result, ...)                                  \
  clobj_status clobj_##class##_get_##name(const clobj_##class *object, const clobj_device *device, \
                                          CLOBJ_TYPE_OF_##result *value, clobj_error *error);
#include <clobj/device_queries.h>
#include <clobj/object_queries.h>
#undef CLOBJ_INFO
#undef CLOBJ_INFO_PER_DEVICE

/* ---- The table itself, for bindings ---- */

typedef enum clobj_result {
  CLOBJ_RESULT_BOOL,
  CLOBJ_RESULT_UINT,
  CLOBJ_RESULT_ULONG,
  CLOBJ_RESULT_SIZE,
  CLOBJ_RESULT_ENUM,
  CLOBJ_RESULT_STATUS,
  CLOBJ_RESULT_FLAGS,
  CLOBJ_RESULT_VERSION,
  CLOBJ_RESULT_FORMAT,
  CLOBJ_RESULT_TOPOLOGY,
  CLOBJ_RESULT_HANDLE,
  CLOBJ_RESULT_TEXT, /* from here on, the caller frees the result */
  CLOBJ_RESULT_WORDS,
  CLOBJ_RESULT_ITEMS,
  CLOBJ_RESULT_BYTES, /* from here on, it is a clobj_list */
  CLOBJ_RESULT_UUID,
  CLOBJ_RESULT_SIZES,
  CLOBJ_RESULT_ULONGS,
  CLOBJ_RESULT_PROPERTIES,
  CLOBJ_RESULT_SCHEMES,
  CLOBJ_RESULT_PARTITION,
  CLOBJ_RESULT_VERSIONS,
  CLOBJ_RESULT_HANDLES,
  CLOBJ_RESULT_UINTS,
  CLOBJ_RESULT_ENUMS,
  CLOBJ_RESULT_STRINGS,
  CLOBJ_RESULT_PCI_BUS_INFO,
  CLOBJ_RESULT_DOT_PRODUCT_ACCELERATION,
  CLOBJ_RESULT_QUEUE_FAMILIES,
  CLOBJ_RESULT_COUNT
} clobj_result;

typedef struct clobj_query {
  const char *name, *constant_name, *extension, *description;
  cl_uint constant;
  unsigned version;
  unsigned classes; /* bit 1 << id for each clobj_class that has it */
  clobj_result result;
  clobj_names names; /* of an enumeration, a status or flags */
  bool per_device;
} clobj_query;

const clobj_query *clobj_queries(size_t *count);

/* Runs any query. `value` points to its result's type. */
clobj_status clobj_query_run(const clobj_query *query, const void *object,
                             const clobj_device *device, void *value, clobj_error *error);

CLOBJ_END_API
#endif
