#include "core/fence.h"
#include "data/rows.h"

#include <clobj/array.h>

#include <string.h>
#include <sys/mman.h>

/* The alignment of long16, the widest type. */
#define ALIGNMENT ((size_t)128)
/* An array of this size or more gets its memory from mmap, whose pages are zeroed only when they
 * are first touched. A smaller one is faster with malloc, which reuses memory. */
#define HUGE_PAGE ((size_t)2 << 20)
/* How much of an array stays in the processor's first cache. */
#define CACHED_BYTES ((size_t)16 << 10)

struct clobj_array {
  clobj_object object;
  const clobj_type *type;
  size_t count, nbytes;
  size_t row_length; /* see rows.h */
  char *data;
  clobj_array *root;   /* owns the memory and the fences: this array, unless it is a view */
  const char *revoked; /* why the memory may no longer be used, or NULL */
  bool revocable;
  void (*release)(void *context);
  void *context;
  size_t mapped;        /* the length of the mapping at `context`, where there is one */
  clobj_fence **fences; /* one for each transfer that may still be using the memory */
  size_t fence_count, fence_capacity;
};

static void destroy(void *object) {
  clobj_array *self = object;
  for (size_t i = 0; i < self->fence_count; i++)
    clobj_release(self->fences[i]);
  free(self->fences);
  if (self->mapped)
    munmap(self->context, self->mapped);
  if (self->release)
    self->release(self->context);
  if (self->root != self)
    clobj_release(self->root);
  clobj_release(self->type);
}

clobj_status clobj_array_measure(const clobj_type *type, size_t count, size_t *nbytes,
                                 clobj_error *error) {
  size_t size = clobj_type_size(type);
  if (size == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s has no bytes, so there is no array of it",
                      clobj_type_name(type));
  if (__builtin_mul_overflow(count, size, nbytes) || *nbytes > CLOBJ_MAX_ARRAY_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%zu elements of %s are beyond the limit of %u GiB for an array", count,
                      clobj_type_name(type), (unsigned)(CLOBJ_MAX_ARRAY_BYTES >> 30));
  return CLOBJ_OK;
}

clobj_status clobj_array_wrap(const clobj_type *type, size_t count, void *data,
                              void (*release)(void *context), void *context, clobj_array **array,
                              clobj_error *error) {
  size_t nbytes;
  CLOBJ_TRY(clobj_array_measure(type, count, &nbytes, error));
  clobj_array *self = clobj_object_create(CLOBJ_CLASS_ARRAY, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  self->type = clobj_retain(type);
  self->count = count;
  self->nbytes = nbytes;
  self->data = data;
  self->root = self;
  self->release = release;
  self->context = context;
  *array = self;
  return CLOBJ_OK;
}

static char *align(void *memory, size_t alignment) {
  return (char *)memory + (-(uintptr_t)memory & (alignment - 1));
}

static clobj_status allocate_memory(clobj_array *self, clobj_error *error) {
  if (self->nbytes < HUGE_PAGE) {
    self->context = clobj_allocate(1, self->nbytes + ALIGNMENT, error);
    self->release = free;
    self->data = align(self->context, ALIGNMENT);
    return self->context ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  }

  size_t length = self->nbytes + HUGE_PAGE;
  void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory for %zu elements of %s",
                      self->count, clobj_type_name(self->type));
  self->context = memory;
  self->mapped = length;
  self->data = align(memory, HUGE_PAGE);
  madvise(self->data, self->nbytes, MADV_HUGEPAGE);
  return CLOBJ_OK;
}

clobj_status clobj_array_create(const clobj_type *type, size_t count, clobj_array **array,
                                clobj_error *error) {
  clobj_array *self;
  CLOBJ_TRY(clobj_array_wrap(type, count, NULL, NULL, NULL, &self, error));
  return clobj_object_finish(allocate_memory(self, error), self, array);
}

static clobj_status check_usable(const clobj_array *self, clobj_error *error) {
  const char *reason = self->revoked ? self->revoked : self->root->revoked;
  return reason ? CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "this array %s", reason) : CLOBJ_OK;
}

clobj_status clobj_array_view(clobj_array *array, const clobj_type *type, size_t offset,
                              size_t count, clobj_array **view, clobj_error *error) {
  size_t nbytes;
  CLOBJ_TRY(check_usable(array, error));
  CLOBJ_TRY(clobj_array_measure(type, count, &nbytes, error));
  if (offset > array->nbytes || nbytes > array->nbytes - offset)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%zu bytes from byte %zu on lie outside %zu bytes",
                      nbytes, offset, array->nbytes);
  CLOBJ_TRY(clobj_array_wrap(type, count, array->data + offset, NULL, NULL, view, error));
  (*view)->root = clobj_retain(array->root);
  return CLOBJ_OK;
}

clobj_status clobj_array_copy(clobj_array *array, clobj_array **copy, clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  CLOBJ_TRY(clobj_array_create(array->type, array->count, copy, error));
  (*copy)->row_length = array->row_length;
  if (array->nbytes)
    memcpy((*copy)->data, data, array->nbytes);
  return CLOBJ_OK;
}

clobj_status clobj_array_fill(clobj_array *array, const void *element, clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  if (array->count == 0)
    return CLOBJ_OK;

  /* The start of the array is copied over the rest, in pieces that double up to CACHED_BYTES. */
  size_t piece = clobj_type_size(array->type);
  memcpy(data, element, piece);
  for (size_t done = piece; done < array->nbytes;) {
    size_t length = piece < array->nbytes - done ? piece : array->nbytes - done;
    memcpy(array->data + done, data, length);
    done += length;
    if (piece < CACHED_BYTES)
      piece = done;
  }
  return CLOBJ_OK;
}

const clobj_type *clobj_array_type(const clobj_array *array) { return array->type; }
size_t clobj_array_count(const clobj_array *array) { return array->count; }
size_t clobj_array_nbytes(const clobj_array *array) { return array->nbytes; }

size_t clobj_array_row_length(const clobj_array *array) { return array->row_length; }
void clobj_array_set_row_length(clobj_array *array, size_t length) { array->row_length = length; }

/* Takes a fence off the list, if it is still on it. */
static void remove_fence(clobj_array *root, clobj_fence *fence) {
  for (size_t i = root->fence_count; i-- > 0;)
    if (root->fences[i] == fence) {
      root->fences[i] = root->fences[--root->fence_count];
      clobj_release(fence);
      return;
    }
}

clobj_status clobj_array_data(clobj_array *array, void **data, clobj_error *error) {
  clobj_array *root = array->root;
  /* Callbacks run during a wait, and may use this array too. */
  while (root->fence_count > 0) {
    clobj_fence *fence = clobj_retain(root->fences[root->fence_count - 1]);
    clobj_status status = fence->wait(fence, error);
    if (status == CLOBJ_OK)
      remove_fence(root, fence);
    clobj_release(fence);
    CLOBJ_TRY(status);
  }
  *data = array->data;
  return check_usable(array, error);
}

void clobj_array_make_revocable(clobj_array *array) { array->revocable = true; }

clobj_status clobj_array_check_lasting(const clobj_array *array, clobj_error *error) {
  if (array->revocable || array->root->revocable)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "this array's memory is only on loan, so nothing can be made over it; leave "
                      "out use_host_ptr");

  /* A kernel on a CPU uses aligned instructions, which would fault on a misaligned slice. */
  size_t offset = (size_t)(array->data - array->root->data);
  if (offset % ALIGNMENT)
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_VALUE,
        "use_host_ptr needs a slice that starts at a multiple of %zu bytes, not at %zu", ALIGNMENT,
        offset);
  return CLOBJ_OK;
}

void clobj_array_revoke(clobj_array *array, const char *reason) { array->revoked = reason; }

clobj_status clobj_array_prepare_transfer(clobj_array *array, void **data, clobj_error *error) {
  clobj_array *root = array->root;
  CLOBJ_TRY(check_usable(array, error));
  *data = array->data;
  if (root->fence_count < root->fence_capacity)
    return CLOBJ_OK;

  /* The list is full, so the fences of finished transfers are removed from it. */
  size_t kept = 0;
  for (size_t i = 0; i < root->fence_count; i++) {
    clobj_fence *fence = root->fences[i];
    if (fence->ended(fence))
      clobj_release(fence);
    else
      root->fences[kept++] = fence;
  }
  root->fence_count = kept;

  /* With twice the room, that is rarely needed, however many transfers are in flight. */
  return clobj_reserve(&root->fences, &root->fence_capacity, 2 * kept + 1, sizeof *root->fences,
                       error);
}

void clobj_array_add_fence(clobj_array *array, clobj_fence *fence) {
  array->root->fences[array->root->fence_count++] = clobj_retain(fence);
}
