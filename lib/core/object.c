/* Reference counting, and allocation that reports its failure. */
#include "core/object.h"

#include "core/class.h"
#include "core/fork.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *clobj_version(void) { return CLOBJ_VERSION; }

/* Returns `memory`, the result of an allocation, and reports the failure if it is NULL. */
static void *checked(void *memory, clobj_error *error) {
  if (!memory)
    clobj_error_set(error, CLOBJ_ERROR_MEMORY, 0, "out of host memory");
  return memory;
}

void *clobj_object_create(clobj_class id, size_t size, void (*destroy)(void *object),
                          clobj_error *error) {
  /* Each launch may make an event, and glibc's calloc takes a lock where its malloc does not. A
   * compiler would turn malloc and memset back into calloc. */
  clobj_object *object = checked(malloc(size), error);
  if (!object)
    return NULL;
  explicit_bzero(object, size);

  object->id = id;
  object->destroy = destroy;
  atomic_init(&object->references, 1);
  return object;
}

clobj_status clobj_object_finish(clobj_status status, void *object, void *result) {
  if (status == CLOBJ_OK)
    memcpy(result, &object, sizeof object);
  else
    clobj_release(object);
  return status;
}

void *clobj_retain(const void *object) {
  clobj_object *self = (clobj_object *)object;
  if (self && self->destroy)
    atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
  return self;
}

void clobj_release(const void *object) {
  clobj_object *self = (clobj_object *)object;
  if (!self || !self->destroy)
    return;

  unsigned before = atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel);
  if (before != 1)
    return;

  /* After a fork the object is leaked, because a call to the driver might hang. */
  if (clobj_forked && clobj_class_properties_of(self->id)->uses_driver)
    return;
  self->destroy(self);
  free(self);
}

clobj_class clobj_class_of(const void *object) { return ((const clobj_object *)object)->id; }

void *clobj_handle(const void *object) { return ((const clobj_object *)object)->handle; }

void *clobj_allocate(size_t count, size_t size, clobj_error *error) {
  return checked(calloc(count ? count : 1, size ? size : 1), error);
}

char *clobj_copy_text(const char *text, clobj_error *error) { return checked(strdup(text), error); }

char *clobj_format_text(clobj_error *error, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return checked(length < 0 ? NULL : text, error);
}

clobj_status clobj_reserve(void *items, size_t *capacity, size_t count, size_t size,
                           clobj_error *error) {
  if (count <= *capacity)
    return CLOBJ_OK;

  /* Doubling keeps the cost of adding an item constant. */
  size_t larger = 2 * *capacity;
  if (larger < count)
    larger = count;

  void *list;
  memcpy(&list, items, sizeof list);
  list = checked(reallocarray(list, larger, size), error);
  if (!list)
    return CLOBJ_ERROR_MEMORY;

  memcpy(items, &list, sizeof list);
  *capacity = larger;
  return CLOBJ_OK;
}
