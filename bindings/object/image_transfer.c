/* A queue's commands for images. Each takes two arguments and then its options. */
#include "object/lending.h"
#include "object/objects.h"

#include <clobj/image.h>

enum { OPTIONS = 4 }; /* Their stack index */

#define HOST_KEYS BIND_KEYS("origin", "region", "row_pitch", "slice_pitch", BIND_ENQUEUE_KEYS)
#define REGION_KEYS BIND_KEYS("origin", "region", BIND_ENQUEUE_KEYS)

/* What every command here reads from its arguments. */
typedef struct image_call {
  clobj_queue *queue;
  clobj_enqueue enqueue;
  clobj_region region;
  int event; /* The stack index of the first result */
} image_call;

/* Reads an option of one to three sizes, and returns how many; 0 if it is not given. */
static unsigned option_sizes(lua_State *L, const char *key, size_t sizes[3]) {
  if (!bind_option(L, OPTIONS, key))
    return 0;
  unsigned count = bind_sizes(L, lua_gettop(L), sizes, key);
  lua_pop(L, 1);
  return count;
}

static image_call check_call(lua_State *L, const char *const keys[], const char *origin) {
  bind_drop_shape(L);
  bind_arity(L, OPTIONS);
  image_call call = {.queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE)};
  call.enqueue = bind_enqueue(L, OPTIONS, keys);
  call.event = lua_gettop(L);
  option_sizes(L, origin, call.region.origin);

  unsigned given = option_sizes(L, "region", call.region.size);
  if (given == 0)
    return call;

  for (unsigned i = 0; i < 3; i++) {
    if (i >= given)
      call.region.size[i] = 1;
    else if (call.region.size[i] == 0)
      bind_fail(L, CLOBJ_ERROR_VALUE, "each size of a region must be at least 1");
  }
  return call;
}

static int push_event(lua_State *L, const image_call *call) {
  lua_pushvalue(L, call->event);
  return 1;
}

static clobj_pitch option_pitch(lua_State *L) {
  return (clobj_pitch){bind_option_size(L, OPTIONS, "row_pitch", 0),
                       bind_option_size(L, OPTIONS, "slice_pitch", 0)};
}

static int read_image(lua_State *L) {
  image_call call = check_call(L, HOST_KEYS, "origin");
  clobj_memory *image = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  clobj_pitch pitch = option_pitch(L);

  bool is_new_array = lua_isnil(L, 3);
  if (is_new_array) {
    BIND_TRY(L, clobj_image_create_array(image, &call.region, &pitch,
                                         bind_new(L, CLOBJ_CLASS_ARRAY), &error));
    lua_replace(L, 3);
  }

  clobj_array *array = bind_check(L, 3, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_queue_read_image(call.queue, image, &call.region, array, &pitch, &call.enqueue,
                                     &error));
  push_event(L, &call);
  lua_pushvalue(L, 3);
  bind_add_pressure(L, is_new_array ? clobj_array_nbytes(array) : 0);
  return 2;
}

static int write_image(lua_State *L) {
  image_call call = check_call(L, HOST_KEYS, "origin");
  clobj_memory *image = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  clobj_pitch pitch = option_pitch(L);
  clobj_array *array = bind_host_data(L, 3, clobj_memory_type(image));
  BIND_TRY(L, clobj_queue_write_image(call.queue, image, &call.region, array, &pitch, &call.enqueue,
                                      &error));
  return push_event(L, &call);
}

static int copy_image(lua_State *L) {
  image_call call = check_call(
      L, BIND_KEYS("src_origin", "dst_origin", "region", BIND_ENQUEUE_KEYS), "src_origin");
  clobj_memory *source = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  clobj_memory *target = bind_check(L, 3, CLOBJ_CLASS_IMAGE);
  size_t origin[3] = {0};
  option_sizes(L, "dst_origin", origin);
  BIND_TRY(L, clobj_queue_copy_image(call.queue, source, &call.region, target, origin,
                                     &call.enqueue, &error));
  return push_event(L, &call);
}

static int copy_image_to_buffer(lua_State *L) {
  bind_lend(L, 3, BIND_WRITES, 1);
  image_call call = check_call(
      L, BIND_KEYS("src_origin", "dst_offset", "region", BIND_ENQUEUE_KEYS), "src_origin");
  clobj_memory *image = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  clobj_memory *buffer = bind_check(L, 3, CLOBJ_CLASS_BUFFER);
  size_t offset = bind_option_size(L, OPTIONS, "dst_offset", 0);
  BIND_TRY(L, clobj_queue_copy_image_to_buffer(call.queue, image, &call.region, buffer, offset,
                                               &call.enqueue, &error));
  return push_event(L, &call);
}

static int copy_buffer_to_image(lua_State *L) {
  bind_lend(L, 2, BIND_READS, 1);
  image_call call = check_call(
      L, BIND_KEYS("src_offset", "dst_origin", "region", BIND_ENQUEUE_KEYS), "dst_origin");
  clobj_memory *buffer = bind_check(L, 2, CLOBJ_CLASS_BUFFER);
  clobj_memory *image = bind_check(L, 3, CLOBJ_CLASS_IMAGE);
  size_t offset = bind_option_size(L, OPTIONS, "src_offset", 0);
  BIND_TRY(L, clobj_queue_copy_buffer_to_image(call.queue, buffer, offset, image, &call.region,
                                               &call.enqueue, &error));
  return push_event(L, &call);
}

static void check_color(lua_State *L, int index, clobj_number color[4]) {
  bool list = lua_istable(L, index);
  if (list && lua_rawlen(L, index) != 4)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a color is one number, or four: red, green, blue and alpha");

  for (int i = 0; i < 4; i++) {
    if (list)
      lua_rawgeti(L, index, i + 1);
    else
      lua_pushvalue(L, index);
    bind_number(L, -1, "each part of a color");
    color[i] = bind_to_number(L, -1);
    lua_pop(L, 1);
  }
}

static int fill_image(lua_State *L) {
  image_call call = check_call(L, REGION_KEYS, "origin");
  clobj_memory *image = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  clobj_number color[4];
  check_color(L, 3, color);
  BIND_TRY(L,
           clobj_queue_fill_image(call.queue, image, &call.region, color, &call.enqueue, &error));
  return push_event(L, &call);
}

static int map_image(lua_State *L) {
  image_call call = check_call(L, REGION_KEYS, "origin");
  clobj_memory *image = bind_check(L, 2, CLOBJ_CLASS_IMAGE);
  cl_map_flags flags = bind_map_flags(L, 3);
  clobj_pitch pitch;
  push_event(L, &call);
  BIND_TRY(L, clobj_queue_map_image(call.queue, image, &call.region, flags,
                                    bind_new(L, CLOBJ_CLASS_ARRAY), &pitch, &call.enqueue, &error));
  lua_pushinteger(L, (lua_Integer)pitch.row);
  lua_pushinteger(L, (lua_Integer)pitch.slice);
  return 4;
}

void bind_open_image_transfers(lua_State *L) {
  static const luaL_Reg methods[] = {{"enqueue_read_image", read_image},
                                     {"enqueue_write_image", write_image},
                                     {"enqueue_copy_image", copy_image},
                                     {"enqueue_copy_image_to_buffer", copy_image_to_buffer},
                                     {"enqueue_copy_buffer_to_image", copy_buffer_to_image},
                                     {"enqueue_fill_image", fill_image},
                                     {"enqueue_map_image", map_image},
                                     {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_QUEUE, methods);
}
