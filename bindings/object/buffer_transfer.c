/* A queue's commands on buffers. */
#include "discovery/names.h"
#include "object/lending.h"
#include "object/objects.h"

#include <clobj/buffer.h>

#define RANGE_KEYS BIND_KEYS("offset", "size", BIND_ENQUEUE_KEYS)
#define RECT_KEYS(side) side "_origin", side "_row_pitch", side "_slice_pitch"

/* The arguments (queue, buffer, X, options) of a command on a range of bytes. X differs by command.
 */
typedef struct range_call {
  clobj_queue *queue;
  clobj_memory *buffer;
  size_t offset, size;
} range_call;

static range_call check_range_call(lua_State *L, bind_access access) {
  bind_drop_shape(L);
  bind_arity(L, 4);
  bind_lend(L, 2, access, 1);
  range_call call = {bind_check(L, 1, CLOBJ_CLASS_QUEUE), NULL, 0, 0};
  call.buffer = bind_check(L, 2, CLOBJ_CLASS_BUFFER);
  call.offset = bind_option_size(L, 4, "offset", 0);
  call.size = bind_option_size(L, 4, "size", CLOBJ_WHOLE);
  return call;
}

static int enqueue_read_buffer(lua_State *L) {
  range_call call = check_range_call(L, BIND_READS);
  if (lua_isnil(L, 3)) {
    clobj_array **new_array = bind_new(L, CLOBJ_CLASS_ARRAY);
    BIND_TRY(L, clobj_buffer_create_array(call.buffer, call.offset, call.size, new_array, &error));
    lua_replace(L, 3);
    bind_add_pressure(L, clobj_array_nbytes(*new_array));
  }
  clobj_array *array = bind_check(L, 3, CLOBJ_CLASS_ARRAY);
  clobj_enqueue enqueue = bind_enqueue(L, 4, RANGE_KEYS);
  BIND_TRY(L, clobj_queue_read_buffer(call.queue, call.buffer, call.offset, call.size, array,
                                      &enqueue, &error));
  lua_pushvalue(L, 3);
  return 2;
}

static int enqueue_write_buffer(lua_State *L) {
  range_call call = check_range_call(L, BIND_WRITES);
  clobj_array *array = bind_host_data(L, 3, clobj_memory_type(call.buffer));
  clobj_enqueue enqueue = bind_enqueue(L, 4, RANGE_KEYS);
  BIND_TRY(L, clobj_queue_write_buffer(call.queue, call.buffer, call.offset, call.size, array,
                                       &enqueue, &error));
  return 1;
}

clobj_array *bind_fill_pattern(lua_State *L, int index, const clobj_type *type) {
  if (lua_type(L, index) == LUA_TSTRING || bind_test(L, index, CLOBJ_CLASS_ARRAY))
    return bind_host_data(L, index, type);

  const clobj_type *value_type;
  if (bind_test_value(L, index, &value_type))
    type = value_type;
  if (!type)
    bind_fail(L, CLOBJ_ERROR_TYPE,
              "raw memory does not say what type the pattern has; give value(type, number)");

  /* One number fills every lane of a vector. */
  const clobj_layout *layout = clobj_type_layout(type);
  bool fills_lanes = lua_type(L, index) == LUA_TNUMBER && layout->kind == CLOBJ_TYPE_VECTOR;
  const clobj_type *part = fills_lanes ? layout->element : type;

  clobj_array **pattern = bind_new(L, CLOBJ_CLASS_ARRAY);
  void *data;
  BIND_TRY(L, clobj_array_create(type, 1, pattern, &error));
  BIND_TRY(L, clobj_array_data(*pattern, &data, &error));
  for (size_t at = 0; at < layout->size; at += clobj_type_size(part))
    BIND_TRY(L, bind_store(L, index, part, (char *)data + at, &error));
  return *pattern;
}

static int enqueue_fill_buffer(lua_State *L) {
  range_call call = check_range_call(L, BIND_WRITES);
  clobj_array *pattern = bind_fill_pattern(L, 3, clobj_memory_type(call.buffer));
  clobj_enqueue enqueue = bind_enqueue(L, 4, RANGE_KEYS);
  BIND_TRY(L, clobj_queue_fill_buffer(call.queue, call.buffer, call.offset, call.size, pattern,
                                      &enqueue, &error));
  return 1;
}

static int enqueue_map_buffer(lua_State *L) {
  range_call call = check_range_call(L, BIND_KEEPS);
  cl_map_flags flags = bind_map_flags(L, 3);
  clobj_enqueue enqueue = bind_enqueue(L, 4, RANGE_KEYS);
  BIND_TRY(L, clobj_queue_map_buffer(call.queue, call.buffer, call.offset, call.size, flags,
                                     bind_new(L, CLOBJ_CLASS_ARRAY), &enqueue, &error));
  return 2;
}

static int enqueue_unmap_mem_object(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_lend(L, 2, BIND_KEEPS, 1);
  clobj_memory *memory = bind_check_memory(L, 2);
  clobj_array *view = bind_check(L, 3, CLOBJ_CLASS_ARRAY);
  bind_refuse_finalizer(L, "unmap a view");
  bind_arity(L, 4);
  clobj_enqueue enqueue = bind_enqueue(L, 4, BIND_KEYS(BIND_ENQUEUE_KEYS));
  BIND_TRY(L, clobj_queue_unmap(queue, memory, view, &enqueue, &error));
  return 1;
}

static int enqueue_copy_buffer(lua_State *L) {
  range_call call = check_range_call(L, BIND_READS);
  bind_lend(L, 3, BIND_WRITES, 1);
  clobj_memory *target = bind_check(L, 3, CLOBJ_CLASS_BUFFER);
  size_t from = bind_option_size(L, 4, "src_offset", 0);
  size_t to = bind_option_size(L, 4, "dst_offset", 0);
  clobj_enqueue enqueue =
      bind_enqueue(L, 4, BIND_KEYS("src_offset", "dst_offset", "size", BIND_ENQUEUE_KEYS));
  BIND_TRY(L, clobj_queue_copy_buffer(call.queue, call.buffer, from, target, to, call.size,
                                      &enqueue, &error));
  return 1;
}

static int enqueue_migrate_mem_objects(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_arity(L, 3);
  bind_lend(L, 2, BIND_KEEPS, 1);
  if (lua_isnil(L, 2))
    bind_check_memory(L, 2); /* This raises. Below, nil would pass for an empty list. */

  size_t count = bind_push_items(L, 2, "the memory to migrate");
  int list = lua_gettop(L);
  clobj_memory **memories = lua_newuserdatauv(L, count * sizeof *memories, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    bind_lend(L, -1, BIND_KEEPS, 1);
    memories[i] = bind_check_memory(L, -1);
    lua_rawseti(L, list, (lua_Integer)i + 1); /* The list keeps an ndarray's Buffer alive. */
  }

  cl_mem_migration_flags flags = bind_option_flags(L, 3, "flags", CLOBJ_NAMES_MIGRATION_FLAGS, 0);
  clobj_enqueue enqueue = bind_enqueue(L, 3, BIND_KEYS("flags", BIND_ENQUEUE_KEYS));
  BIND_TRY(L, clobj_queue_migrate(queue, memories, count, flags, &enqueue, &error));
  return 1;
}

/* The arguments (queue, buffer, X, region, options) of a command on a rectangle. The options give
 * its origin and pitches in the buffer, and in X. */
typedef struct rect_call {
  clobj_queue *queue;
  clobj_memory *buffer;
  size_t region[3];
  clobj_rect rects[2];
} rect_call;

/* `keys` must begin with the RECT_KEYS of the buffer, and then those of X. */
static rect_call check_rect_call(lua_State *L, const char *const keys[], bind_access access) {
  bind_arity(L, 5);
  bind_lend(L, 2, access, 1);
  rect_call call = {.queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE), .region = {1, 1, 1}};
  call.buffer = bind_check(L, 2, CLOBJ_CLASS_BUFFER);
  bind_sizes(L, 4, call.region, "the region");

  enum { ORIGIN, ROW_PITCH, SLICE_PITCH, KEYS_PER_RECT };
  for (size_t i = 0; i < 2; i++) {
    const char *const *rect_keys = keys + i * KEYS_PER_RECT;
    clobj_rect *rect = &call.rects[i];
    if (bind_option(L, 5, rect_keys[ORIGIN]))
      bind_sizes(L, -1, rect->origin, rect_keys[ORIGIN]);
    rect->row_pitch = bind_option_size(L, 5, rect_keys[ROW_PITCH], 0);
    rect->slice_pitch = bind_option_size(L, 5, rect_keys[SLICE_PITCH], 0);
  }
  return call;
}

static const char *const host_rect_keys[] = {RECT_KEYS("buffer"), RECT_KEYS("host"),
                                             BIND_ENQUEUE_KEYS, NULL};

static int enqueue_read_buffer_rect(lua_State *L) {
  rect_call call = check_rect_call(L, host_rect_keys, BIND_READS);
  clobj_array *array = bind_check(L, 3, CLOBJ_CLASS_ARRAY);
  clobj_enqueue enqueue = bind_enqueue(L, 5, host_rect_keys);
  BIND_TRY(L, clobj_queue_read_buffer_rect(call.queue, call.buffer, call.rects[0], array,
                                           call.rects[1], call.region, &enqueue, &error));
  lua_pushvalue(L, 3);
  return 2;
}

static int enqueue_write_buffer_rect(lua_State *L) {
  rect_call call = check_rect_call(L, host_rect_keys, BIND_WRITES);
  clobj_array *array = bind_host_data(L, 3, clobj_memory_type(call.buffer));
  clobj_enqueue enqueue = bind_enqueue(L, 5, host_rect_keys);
  BIND_TRY(L, clobj_queue_write_buffer_rect(call.queue, call.buffer, call.rects[0], array,
                                            call.rects[1], call.region, &enqueue, &error));
  return 1;
}

static int enqueue_copy_buffer_rect(lua_State *L) {
  static const char *const keys[] = {RECT_KEYS("src"), RECT_KEYS("dst"), BIND_ENQUEUE_KEYS, NULL};

  rect_call call = check_rect_call(L, keys, BIND_READS);
  bind_lend(L, 3, BIND_WRITES, 1);
  clobj_memory *target = bind_check(L, 3, CLOBJ_CLASS_BUFFER);
  clobj_enqueue enqueue = bind_enqueue(L, 5, keys);
  BIND_TRY(L, clobj_queue_copy_buffer_rect(call.queue, call.buffer, call.rects[0], target,
                                           call.rects[1], call.region, &enqueue, &error));
  return 1;
}

void bind_open_buffer_transfers(lua_State *L) {
  static const luaL_Reg methods[] = {{"enqueue_read_buffer", enqueue_read_buffer},
                                     {"enqueue_write_buffer", enqueue_write_buffer},
                                     {"enqueue_copy_buffer", enqueue_copy_buffer},
                                     {"enqueue_fill_buffer", enqueue_fill_buffer},
                                     {"enqueue_map_buffer", enqueue_map_buffer},
                                     {"enqueue_unmap_mem_object", enqueue_unmap_mem_object},
                                     {"enqueue_migrate_mem_objects", enqueue_migrate_mem_objects},
                                     {"enqueue_read_buffer_rect", enqueue_read_buffer_rect},
                                     {"enqueue_write_buffer_rect", enqueue_write_buffer_rect},
                                     {"enqueue_copy_buffer_rect", enqueue_copy_buffer_rect},
                                     {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_QUEUE, methods);
}
