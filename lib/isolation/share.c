/* Creates the shared memory of a request, and copies arrays into and out of it. */
#include "isolation/share.h"
#include "isolation/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A smaller output is copied and not mapped, because a process may have only a limited number of
 * mappings. */
enum { MIN_MAPPED_BYTES = 1 << 20 };

static clobj_status cannot_share(int code, clobj_error *error) {
  char reason[128];
  return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "cannot share the arguments with the worker: %s%s",
                    strerror_r(code, reason, sizeof reason),
                    code == EFBIG ? "; raise the limit with ulimit -f" : "");
}

static clobj_status describe_block(const clobj_block *block, json_object *places,
                                   clobj_error *error) {
  json_object *place = clobj_put(places, NULL, json_object_new_object());
  bool described = place != NULL;
  if (block->input) {
    char *type;
    CLOBJ_TRY(clobj_type_to_json(clobj_array_type(block->input), &type, error));
    described = clobj_put_text(place, "type", type) &&
                clobj_put_integer(place, "offset", (int64_t)block->offset) &&
                clobj_put_integer(place, "count", (int64_t)clobj_array_count(block->input));
    free(type);
  }
  return described ? CLOBJ_OK : cannot_share(ENOMEM, error);
}

static clobj_status open_memory(clobj_share *share, size_t size, clobj_error *error) {
  /* Exceeding this limit would kill the host with SIGXFSZ. */
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
    return cannot_share(EFBIG, error);

  int fd = clobj_descriptor_raise(memfd_create("clobj", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (fd < 0)
    return cannot_share(errno, error);
  share->fd = fd;

  /* The size is sealed: if the worker shrank the file, reading an output would kill the host with
   * SIGBUS. */
  if (ftruncate(fd, (off_t)size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL))
    return cannot_share(errno, error);
  return CLOBJ_OK;
}

clobj_status clobj_share_create(clobj_share *share, clobj_array *const *arrays, size_t count,
                                json_object *places, clobj_error *error) {
  size_t size = 0;
  if (count > 0) {
    share->blocks = clobj_allocate(count, sizeof *share->blocks, error);
    if (!share->blocks)
      return CLOBJ_ERROR_MEMORY;
  }
  share->count = count;

  for (size_t i = 0; i < count; i++) {
    share->blocks[i] = (clobj_block){clobj_retain(arrays[i]), size};
    CLOBJ_TRY(describe_block(&share->blocks[i], places, error));
    if (arrays[i] &&
        __builtin_add_overflow(size, clobj_pages(clobj_array_nbytes(arrays[i])), &size))
      return cannot_share(ENOMEM, error);
  }
  return size > 0 ? open_memory(share, size, error) : CLOBJ_OK;
}

/* Writes `array` to the block if it is the block's input, and otherwise reads the block into it.
 * With pwrite and pread, the shared pages do not add to this process's memory. */
static clobj_status transfer(const clobj_share *share, const clobj_block *block, clobj_array *array,
                             clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  for (size_t done = 0, size = clobj_array_nbytes(array); done < size;) {
    off_t offset = (off_t)(block->offset + done);
    ssize_t moved = array == block->input
                        ? pwrite(share->fd, (char *)data + done, size - done, offset)
                        : pread(share->fd, (char *)data + done, size - done, offset);
    if (moved > 0)
      done += (size_t)moved;
    else if (moved == 0 || errno != EINTR)
      return cannot_share(moved ? errno : EIO, error);
  }
  return CLOBJ_OK;
}

clobj_status clobj_share_fill(const clobj_share *share, clobj_error *error) {
  for (size_t i = 0; i < share->count; i++)
    if (share->blocks[i].input)
      CLOBJ_TRY(transfer(share, &share->blocks[i], share->blocks[i].input, error));
  return CLOBJ_OK;
}

typedef struct mapping {
  void *data;
  size_t size;
} mapping;

static void unmap(void *context) {
  mapping *self = context;
  if (self->data != MAP_FAILED)
    munmap(self->data, self->size);
  free(self);
}

static clobj_status map_output(const clobj_share *share, const clobj_block *block,
                               clobj_array **output, clobj_error *error) {
  mapping *map = clobj_allocate(1, sizeof *map, error);
  if (!map)
    return CLOBJ_ERROR_MEMORY;

  map->size = clobj_array_nbytes(block->input);
  map->data =
      mmap(NULL, map->size, PROT_READ | PROT_WRITE, MAP_SHARED, share->fd, (off_t)block->offset);
  clobj_status status =
      map->data == MAP_FAILED
          ? cannot_share(errno, error)
          : clobj_array_wrap(clobj_array_type(block->input), clobj_array_count(block->input),
                             map->data, unmap, map, output, error);
  if (status != CLOBJ_OK)
    unmap(map);
  return status; /* NOLINT(clang-analyzer-unix.Malloc): the array has the mapping */
}

clobj_status clobj_share_output(const clobj_share *share, size_t index, clobj_array **output,
                                clobj_error *error) {
  const clobj_block *block = &share->blocks[index];
  if (clobj_array_nbytes(block->input) >= MIN_MAPPED_BYTES)
    return map_output(share, block, output, error);

  clobj_array *copy;
  CLOBJ_TRY(clobj_array_create(clobj_array_type(block->input), clobj_array_count(block->input),
                               &copy, error));
  return clobj_object_finish(transfer(share, block, copy, error), copy, output);
}

void clobj_share_clear(clobj_share *share) {
  for (size_t i = 0; i < share->count; i++)
    clobj_release(share->blocks[i].input);
  free(share->blocks);
  if (share->fd > 0)
    close(share->fd);
  *share = (clobj_share){0};
}
