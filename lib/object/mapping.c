/* Mapped memory, seen as an array that is revoked when it is unmapped. */
#include "object/memory.h"

typedef struct clobj_mapping {
  clobj_memory *memory;
  clobj_queue *queue;
  clobj_mapped mapped;
  void *data;        /* where the view starts */
  clobj_array *view; /* which owns this record; NULL once unmapped */
  LIST_ENTRY(clobj_mapping) link;
} clobj_mapping;

/* The memory at the top of the chain of parents. It lists the mappings of all that lies in it. */
static clobj_memory *root_of(const clobj_memory *memory) {
  while (memory->parent)
    memory = memory->parent;
  return (clobj_memory *)memory;
}

static bool overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
  return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

static bool overlaps_mapping(const clobj_memory *root, const void *data, size_t size) {
  for (const clobj_mapping *it = LIST_FIRST(&root->mappings); it; it = LIST_NEXT(it, link))
    if (overlap(data, size, it->data, clobj_array_nbytes(it->view)))
      return true;
  return false;
}

static bool overlaps_host_array(const clobj_memory *memory, const void *data, size_t size,
                                size_t offset) {
  const clobj_memory *root = root_of(memory);
  if (!root->host_data)
    return false;

  /* OpenCL allows reading a range into its own place, to bring the host's array up to date. */
  uintptr_t place = (uintptr_t)data - (uintptr_t)root->host_data;
  if (offset != CLOBJ_WHOLE && place == memory->origin + offset)
    return false;
  return overlap(data, size, root->host_data, root->size);
}

clobj_status clobj_memory_check_no_overlap(const clobj_memory *memory, const void *data,
                                           size_t size, size_t offset, clobj_error *error) {
  if (!overlaps_mapping(root_of(memory), data, size) &&
      !overlaps_host_array(memory, data, size, offset))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                         "this array is the %s's own memory; transfer through another array",
                         clobj_class_name(clobj_class_of(memory)));
}

static clobj_status enqueue_unmap(clobj_command *command, clobj_mapped mapped, clobj_error *error) {
  return CLOBJ_ENQUEUE(command, error, clEnqueueUnmapMemObject, mapped.handle, mapped.address);
}

static void unmap_ignoring_errors(clobj_queue *queue, clobj_mapped mapped) {
  clobj_command command;
  if (clobj_command_begin(&command, queue, NULL, NULL) == CLOBJ_OK)
    enqueue_unmap(&command, mapped, NULL);
}

/* Called when the view is destroyed. If the user has not unmapped it, that is done now. */
static void release_mapping(void *context) {
  clobj_mapping *mapping = context;
  if (mapping->view) {
    LIST_REMOVE(mapping, link);
    unmap_ignoring_errors(mapping->queue, mapping->mapped);
  }
  clobj_release(mapping->memory);
  clobj_release(mapping->queue);
  free(mapping);
}

clobj_status clobj_check_map_flags(cl_map_flags flags, clobj_error *error) {
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
    return CLOBJ_OK;
  if (flags == 0 || flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "map flags are read, write, both, or write_invalidate_region alone");
  return CLOBJ_OK;
}

clobj_status clobj_mapping_begin(clobj_command *command, const clobj_memory *memory,
                                 cl_map_flags flags, clobj_error *error) {
  CLOBJ_TRY(clobj_check_map_flags(flags, error));
  CLOBJ_TRY(clobj_memory_check_host(memory, flags & CL_MAP_READ, flags != CL_MAP_READ, error));
  return clobj_command_expect_array(command, error);
}

static clobj_status make_view(clobj_queue *queue, clobj_memory *memory, clobj_mapped mapped,
                              const clobj_type *type, size_t count, clobj_array **view,
                              clobj_error *error) {
  void *data = (char *)mapped.address + mapped.skip;
  clobj_mapping *mapping = clobj_allocate(1, sizeof *mapping, error);
  if (!mapping ||
      clobj_array_wrap(type, count, data, release_mapping, mapping, view, error) != CLOBJ_OK) {
    free(mapping);
    unmap_ignoring_errors(queue, mapped);
    return CLOBJ_ERROR_MEMORY;
  }

  *mapping = (clobj_mapping){.memory = clobj_retain(memory),
                             .queue = clobj_retain(queue),
                             .mapped = mapped,
                             .data = data,
                             .view = *view};
  clobj_array_make_revocable(*view);
  LIST_INSERT_HEAD(&root_of(memory)->mappings, mapping, link);
  return CLOBJ_OK;
}

clobj_status clobj_mapping_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_memory *memory, clobj_mapped mapped, const clobj_type *type,
                               size_t count, clobj_array **view, clobj_error *error) {
  CLOBJ_TRY(clobj_driver_status(code, routine, error));

  clobj_array *array = NULL;
  void *data;
  clobj_status status = make_view(command->queue, memory, mapped, type, count, &array, error);
  if (status == CLOBJ_OK)
    status = clobj_command_use(command, array, &data, error);
  if (status == CLOBJ_OK)
    status = clobj_command_end(command, code, routine, error);
  else
    clReleaseEvent(command->stored_event);
  return clobj_object_finish(status, array, view);
}

static clobj_mapping *find_mapping(const clobj_memory *memory, const clobj_array *view) {
  for (clobj_mapping *it = LIST_FIRST(&root_of(memory)->mappings); it; it = LIST_NEXT(it, link))
    if (it->view == view && clobj_handle(it->memory) == clobj_handle(memory))
      return it;
  return NULL;
}

clobj_status clobj_queue_unmap(clobj_queue *queue, clobj_memory *memory, clobj_array *view,
                               const clobj_enqueue *how, clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_memory_check(queue, memory, error));
  CLOBJ_TRY(clobj_array_data(view, &data, error));

  clobj_mapping *mapping = find_mapping(memory, view);
  if (!mapping)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "this array is not what mapping this %s returned",
                           clobj_class_name(clobj_class_of(memory)));

  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  LIST_REMOVE(mapping, link);
  mapping->view = NULL;
  clobj_array_revoke(view, "has been unmapped");
  return enqueue_unmap(&command, mapping->mapped, error);
}
