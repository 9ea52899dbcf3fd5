/* Launching kernels. */
#include "object/objects.h"

static const char *const keys[] = {BIND_ENQUEUE_KEYS, "local_work_size", "global_work_offset",
                                   NULL};
enum { LOCAL_SIZE = BIND_ENQUEUE_KEY_COUNT, OFFSET, KEY_COUNT };

static void read_matching(lua_State *L, const int places[], int key, const clobj_ndrange *range,
                          size_t sizes[3]) {
  if (places[key] && bind_sizes(L, places[key], sizes, keys[key]) != range->dimensions)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s must have as many numbers as the global size, which has %u",
              keys[key], range->dimensions);
}

/* `options` is 0 where there are none. */
static int launch(lua_State *L, clobj_queue *queue, clobj_kernel *kernel, clobj_ndrange *range,
                  int options) {
  int places[KEY_COUNT] = {0};
  if (options) {
    bind_take_options(L, options, keys, places);
    read_matching(L, places, LOCAL_SIZE, range, range->local);
    if (places[LOCAL_SIZE] && range->local[0] == 0)
      bind_fail(L, CLOBJ_ERROR_VALUE, "a local size cannot be 0");
    read_matching(L, places, OFFSET, range, range->offset);
  }
  clobj_enqueue how = bind_enqueue_taken(L, places);
  BIND_TRY(L, clobj_queue_launch(queue, kernel, range, &how, &error));
  return 1;
}

static clobj_ndrange check_range(lua_State *L, int index) {
  clobj_ndrange range = {0};
  range.dimensions = bind_sizes(L, index, range.global, "the global size");
  return range;
}

int bind_enqueue_with_args(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  clobj_queue *queue = bind_check(L, 2, CLOBJ_CLASS_QUEUE);
  clobj_ndrange range = check_range(L, 3);
  int count = (int)clobj_kernel_signature(kernel)->count;
  if (lua_gettop(L) - 3 > count)
    bind_drop_shape(L);
  int top = lua_gettop(L), given = top - 3;
  int after = given == count + 1 ? lua_type(L, top) : LUA_TNONE;
  if (given != count && after != LUA_TTABLE && after != LUA_TNIL)
    bind_fail_argument_count(L, kernel, given);
  bind_set_arguments(L, kernel, 4, count);
  return launch(L, queue, kernel, &range, after == LUA_TTABLE ? top : 0);
}

static int queue_enqueue_ndrange_kernel(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  clobj_kernel *kernel = bind_check(L, 2, CLOBJ_CLASS_KERNEL);
  clobj_ndrange range = check_range(L, 3);
  bind_arity(L, 4);
  return launch(L, queue, kernel, &range, lua_isnil(L, 4) ? 0 : 4);
}

static int queue_enqueue_task(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  clobj_kernel *kernel = bind_check(L, 2, CLOBJ_CLASS_KERNEL);
  clobj_ndrange range = {.dimensions = 1, .global = {1}, .local = {1}};
  bind_arity(L, 3);
  return launch(L, queue, kernel, &range, lua_isnil(L, 3) ? 0 : 3);
}

void bind_open_launch(lua_State *L) {
  static const luaL_Reg kernel_methods[] = {{"enqueue_with_args", bind_enqueue_with_args},
                                            {NULL, NULL}};
  static const luaL_Reg queue_methods[] = {{"enqueue_ndrange_kernel", queue_enqueue_ndrange_kernel},
                                           {"enqueue_task", queue_enqueue_task},
                                           {NULL, NULL}};
  bind_add_methods(L, CLOBJ_CLASS_KERNEL, kernel_methods);
  bind_add_methods(L, CLOBJ_CLASS_QUEUE, queue_methods);
}
