/* The commands that move, fill and map shared memory. */
#include "object/pointer.h"

/* The record of one array that mapping a pointer has made. */
typedef struct clobj_pointer_view {
  clobj_pointer *pointer; /* retained */
  clobj_array *array;     /* which owns this record */
  void *address;
  bool mapped; /* clEnqueueSVMMap was called for it, and it has not been unmapped */
  LIST_ENTRY(clobj_pointer_view) link;
} clobj_pointer_view;

static clobj_status check_context(const clobj_queue *queue, const clobj_pointer *pointer,
                                  clobj_error *error) {
  return clobj_child_check(clobj_context_of(queue), pointer, CLOBJ_CLASS_POINTER, error);
}

static clobj_status resolve_range(const clobj_queue *queue, const clobj_pointer *pointer,
                                  size_t offset, size_t *size, char **address, clobj_error *error) {
  CLOBJ_TRY(check_context(queue, pointer, error));
  return clobj_pointer_range(pointer, offset, size, address, error);
}

static clobj_status copy(clobj_command *command, const clobj_pointer *pointer, void *target,
                         const void *source, size_t size, clobj_error *error) {
  uintptr_t to = (uintptr_t)target, from = (uintptr_t)source;
  if ((to > from ? to - from : from - to) < size)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the source and the target of the copy overlap");
  if (size == 0)
    return clobj_command_end_as_marker(command, error);

  cl_int code = pointer->routines.copy(command->handle, CL_FALSE, target, source, size,
                                       CLOBJ_EVENT_ARGUMENTS(command));
  return clobj_command_end(command, code, pointer->routines.copy_name, error);
}

clobj_status clobj_pointer_create_array(const clobj_pointer *pointer, size_t offset, size_t size,
                                        clobj_array **array, clobj_error *error) {
  const clobj_type *type = clobj_pointer_element(pointer);
  char *address;
  CLOBJ_TRY(clobj_pointer_range(pointer, offset, &size, &address, error));
  return clobj_array_create(type, size / clobj_type_size(type), array, error);
}

static clobj_status transfer(clobj_queue *queue, clobj_pointer *pointer, size_t offset, size_t size,
                             clobj_array *array, bool reads, const clobj_enqueue *how,
                             clobj_error *error) {
  char *address;
  void *data;
  clobj_command command;
  CLOBJ_TRY(clobj_check_elements(pointer->allocation.type, clobj_array_type(array), error));
  CLOBJ_TRY(clobj_check_range(0, &size, clobj_array_nbytes(array), "the array", error));
  CLOBJ_TRY(resolve_range(queue, pointer, offset, &size, &address, error));

  CLOBJ_TRY(clobj_wait_for_array(array, how, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_command_use(&command, array, &data, error));
  return copy(&command, pointer, reads ? data : address, reads ? address : data, size, error);
}

clobj_status clobj_queue_read_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                      size_t size, clobj_array *array, const clobj_enqueue *how,
                                      clobj_error *error) {
  return transfer(queue, pointer, offset, size, array, true, how, error);
}

clobj_status clobj_queue_write_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                       size_t size, clobj_array *array, const clobj_enqueue *how,
                                       clobj_error *error) {
  return transfer(queue, pointer, offset, size, array, false, how, error);
}

clobj_status clobj_queue_copy_pointer(clobj_queue *queue, clobj_pointer *source,
                                      size_t source_offset, clobj_pointer *target,
                                      size_t target_offset, size_t size, const clobj_enqueue *how,
                                      clobj_error *error) {
  char *from, *to;
  clobj_command command;
  CLOBJ_TRY(clobj_check_elements(target->allocation.type, source->allocation.type, error));
  CLOBJ_TRY(resolve_range(queue, source, source_offset, &size, &from, error));
  CLOBJ_TRY(resolve_range(queue, target, target_offset, &size, &to, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));

  /* If either side is USM, Intel's routine is used, because it accepts both kinds of memory. */
  bool source_is_usm = source->allocation.kind != CLOBJ_POINTER_SVM;
  return copy(&command, source_is_usm ? source : target, to, from, size, error);
}

clobj_status clobj_queue_fill_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                      size_t size, clobj_array *pattern, const clobj_enqueue *how,
                                      clobj_error *error) {
  char *address;
  void *data;
  size_t pattern_size = clobj_array_nbytes(pattern);
  CLOBJ_TRY(clobj_check_elements(pointer->allocation.type, clobj_array_type(pattern), error));
  CLOBJ_TRY(clobj_array_data(pattern, &data, error));
  CLOBJ_TRY(resolve_range(queue, pointer, offset, &size, &address, error));

  bool is_power_of_two = __builtin_popcountll(pattern_size) == 1;
  if (!is_power_of_two || pattern_size > sizeof(cl_long16) || size % pattern_size ||
      (uintptr_t)address % pattern_size)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a pattern's bytes must be a power of two up to 128 that divides the "
                           "size and the address, and %zu is not",
                           pattern_size);

  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (size == 0)
    return clobj_command_end_as_marker(&command, error);

  cl_int code = pointer->routines.fill(command.handle, address, data, pattern_size, size,
                                       CLOBJ_EVENT_ARGUMENTS(&command));
  return clobj_command_end(&command, code, pointer->routines.fill_name, error);
}

/* Only coarse-grained SVM must be mapped. The host may use the other kinds at any time. */
static bool needs_mapping(const clobj_pointer *pointer) {
  return pointer->allocation.kind == CLOBJ_POINTER_SVM &&
         !(pointer->allocation.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

/* Stands in for a command that this kind of memory does not need, so that its event still works. */
static clobj_status enqueue_marker(clobj_command *command, clobj_error *error) {
  command->after_all = command->wait_count == 0;
  return clobj_command_end_as_marker(command, error);
}

/* Called when the view's array is destroyed. The map has ended by then, because its command
 * retained the array, so the unmap needs no wait list. */
static void release_view(void *data) {
  clobj_pointer_view *view = data;
  cl_command_queue queue;
  if (view->mapped &&
      clobj_context_internal_queue(view->pointer->child.context, &queue, NULL) == CLOBJ_OK &&
      clEnqueueSVMUnmap(queue, view->address, 0, NULL, NULL) == CL_SUCCESS)
    clFinish(queue);

  LIST_REMOVE(view, link);
  clobj_release(view->pointer);
  free(view);
}

static clobj_status create_view(clobj_pointer *pointer, void *address, size_t size,
                                clobj_pointer_view **result, clobj_error *error) {
  const clobj_type *type = clobj_pointer_element(pointer);
  clobj_pointer_view *view = clobj_allocate(1, sizeof *view, error);
  if (!view)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = clobj_array_wrap(type, size / clobj_type_size(type), address, release_view,
                                         view, &view->array, error);
  if (status != CLOBJ_OK) {
    free(view);
    return status;
  }

  clobj_array_make_revocable(view->array);
  view->pointer = clobj_retain(pointer);
  view->address = address;
  LIST_INSERT_HEAD(&pointer->views, view, link);
  *result = view;
  return CLOBJ_OK;
}

static clobj_status map(clobj_queue *queue, clobj_pointer_view *view, cl_map_flags flags,
                        const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  void *address;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_command_use(&command, view->array, &address, error));
  if (!needs_mapping(view->pointer))
    return enqueue_marker(&command, error);

  cl_int code = clEnqueueSVMMap(command.handle, CL_FALSE, flags, address,
                                clobj_array_nbytes(view->array), CLOBJ_EVENT_ARGUMENTS(&command));
  view->mapped = code == CL_SUCCESS;
  return clobj_command_end(&command, code, "clEnqueueSVMMap", error);
}

clobj_status clobj_queue_map_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                     size_t size, cl_map_flags flags, clobj_array **view,
                                     const clobj_enqueue *how, clobj_error *error) {
  char *address;
  CLOBJ_TRY(resolve_range(queue, pointer, offset, &size, &address, error));
  if (pointer->allocation.kind == CLOBJ_POINTER_DEVICE)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "the host cannot map device memory; read it, or use shared memory");
  if (size == 0)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "a map cannot be empty");
  CLOBJ_TRY(clobj_check_map_flags(flags, error));

  clobj_pointer_view *record;
  CLOBJ_TRY(create_view(pointer, address, size, &record, error));
  clobj_array *array = record->array;
  return clobj_object_finish(map(queue, record, flags, how, error), array, view);
}

clobj_status clobj_queue_unmap_pointer(clobj_queue *queue, clobj_pointer *pointer,
                                       clobj_array *view, const clobj_enqueue *how,
                                       clobj_error *error) {
  CLOBJ_TRY(check_context(queue, pointer, error));
  clobj_pointer_view *record = LIST_FIRST(&pointer->views);
  while (record && record->array != view)
    record = LIST_NEXT(record, link);
  if (!record)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "this array is not what mapping this memory returned");

  void *address;
  clobj_command command;
  CLOBJ_TRY(clobj_array_data(view, &address, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  clobj_array_revoke(view, "has been unmapped");
  if (!record->mapped)
    return enqueue_marker(&command, error);

  cl_int code = clEnqueueSVMUnmap(command.handle, address, CLOBJ_EVENT_ARGUMENTS(&command));
  record->mapped = code != CL_SUCCESS;
  return clobj_command_end(&command, code, "clEnqueueSVMUnmap", error);
}

clobj_status clobj_queue_migrate_pointer(clobj_queue *queue, clobj_pointer *pointer,
                                         cl_mem_migration_flags flags, const clobj_enqueue *how,
                                         clobj_error *error) {
  const void *address = clobj_handle(pointer);
  clobj_command command;
  CLOBJ_TRY(check_context(queue, pointer, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (pointer->allocation.kind == CLOBJ_POINTER_SVM) {
    CLOBJ_TRY(clobj_device_require(clobj_device_of(queue), 210, NULL,
                                   "migrating shared virtual memory", error));
    return CLOBJ_ENQUEUE(&command, error, clEnqueueSVMMigrateMem, 1, &address, &pointer->size,
                         flags);
  }

  /* Host and device memory never move, and Intel's driver refuses to be asked. */
  if (pointer->allocation.kind != CLOBJ_POINTER_SHARED)
    return enqueue_marker(&command, error);

  static const char name[] = "clEnqueueMigrateMemINTEL";
  clEnqueueMigrateMemINTEL_fn migrate;
  CLOBJ_TRY(clobj_usm_routine(pointer->child.context, name, &migrate, error));

  cl_int code =
      migrate(command.handle, address, pointer->size, flags, CLOBJ_EVENT_ARGUMENTS(&command));
  return clobj_command_end(&command, code, name, error);
}
