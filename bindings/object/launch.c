/* Launching kernels. */
#include "object/lending.h"
#include "object/objects.h"
#include "trace/results.h"

static const char *const keys[] = {BIND_ENQUEUE_KEYS, "local_work_size", "global_work_offset",
                                   NULL};
enum { LOCAL_SIZE = BIND_ENQUEUE_KEY_COUNT, OFFSET, KEY_COUNT };

/* Reads an option, if it is given, that must have a number for each dimension of the range. */
static void read_sizes_option(lua_State *L, const int slots[], int key, const clobj_ndrange *range,
                              size_t sizes[3]) {
  if (slots[key] && bind_sizes(L, slots[key], sizes, keys[key]) != range->dimensions)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s must have as many numbers as the global size, which has %u",
              keys[key], range->dimensions);
}

/* `options` is the stack index of the options, or 0 if there are none. */
static inline int launch_directly(lua_State *L, bind_state *state, clobj_queue *queue,
                                  clobj_kernel *kernel, clobj_ndrange *range, int options,
                                  bool needs_event) {
  int slots[KEY_COUNT] = {0};
  if (options) {
    bind_take_options(L, options, keys, slots);
    read_sizes_option(L, slots, LOCAL_SIZE, range, range->local);
    if (slots[LOCAL_SIZE] && range->local[0] == 0)
      bind_fail(L, CLOBJ_ERROR_VALUE, "a local size cannot be 0");
    read_sizes_option(L, slots, OFFSET, range, range->offset);
  }

  clobj_enqueue enqueue = bind_enqueue_taken(L, state, slots, needs_event);
  BIND_TRY(L, clobj_queue_launch(queue, kernel, range, &enqueue, &error));
  return 1;
}

/* The registry's key for the function that takes the place of every launch, if there is one. */
static const char interceptor_key;

static int launch(lua_State *L, bind_state *state, clobj_queue *queue, clobj_kernel *kernel,
                  clobj_ndrange *range, int options) {
  /* An event is up to a third of a launch's cost, and most launches are statements that drop it. */
  if (!state->intercepts_launches)
    return launch_directly(L, state, queue, kernel, range, options, !bind_results_are_dropped(L));

  lua_rawgetp(L, LUA_REGISTRYINDEX, &interceptor_key);
  bind_push(L, queue);
  bind_push(L, kernel);
  lua_createtable(L, (int)range->dimensions, 0);
  for (unsigned i = 0; i < range->dimensions; i++) {
    lua_pushinteger(L, (lua_Integer)range->global[i]);
    lua_rawseti(L, -2, i + 1);
  }
  if (options)
    lua_pushvalue(L, options);
  else
    lua_pushnil(L);
  lua_call(L, 4, 1);
  return 1;
}

static clobj_ndrange check_range(lua_State *L, int index) {
  clobj_ndrange range = {0};
  range.dimensions = bind_sizes(L, index, range.global, "the global size");
  return range;
}

/* The Lua arguments are the kernel, the queue, the global size, the kernel's own arguments, and
 * perhaps the options. */
int bind_enqueue_with_args(lua_State *L) {
  enum { LEADING = 3 }; /* How many Lua arguments come before the kernel's own */
  bind_state *state;
  clobj_kernel *kernel = bind_check_with_state(L, 1, CLOBJ_CLASS_KERNEL, &state);
  clobj_queue *queue = bind_check(L, 2, CLOBJ_CLASS_QUEUE);
  clobj_ndrange range = check_range(L, 3);

  int count = (int)clobj_kernel_signature(kernel)->count;
  if (lua_gettop(L) - LEADING > count)
    bind_drop_shape(L);
  int top = lua_gettop(L), given = top - LEADING;
  int options_type = given == count + 1 ? lua_type(L, top) : LUA_TNONE;
  if (given != count && options_type != LUA_TTABLE && options_type != LUA_TNIL)
    bind_fail_argument_count(L, kernel, given);

  if (bind_set_arguments(L, kernel, LEADING + 1, count))
    bind_lend_arguments(L, kernel, queue);
  return launch(L, state, queue, kernel, &range, options_type == LUA_TTABLE ? top : 0);
}

static int queue_enqueue_ndrange_kernel(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_state *state;
  clobj_kernel *kernel = bind_check_with_state(L, 2, CLOBJ_CLASS_KERNEL, &state);
  clobj_ndrange range = check_range(L, 3);
  bind_arity(L, 4);
  bind_lend_arguments(L, kernel, queue);
  return launch(L, state, queue, kernel, &range, lua_isnil(L, 4) ? 0 : 4);
}

static int queue_enqueue_task(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_state *state;
  clobj_kernel *kernel = bind_check_with_state(L, 2, CLOBJ_CLASS_KERNEL, &state);
  clobj_ndrange range = {.dimensions = 1, .global = {1}, .local = {1}};
  bind_arity(L, 3);
  bind_lend_arguments(L, kernel, queue);
  return launch(L, state, queue, kernel, &range, lua_isnil(L, 3) ? 0 : 3);
}

static int intercept_launches(lua_State *L) {
  bind_arity(L, 1);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &interceptor_key);
  lua_pushvalue(L, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &interceptor_key);
  bind_state_of(L)->intercepts_launches = !lua_isnil(L, 1);
  return 1;
}

/* A launch that is not intercepted. It returns the event twice, as values that are released apart.
 */
static int launch_intercepted(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_state *state;
  clobj_kernel *kernel = bind_check_with_state(L, 2, CLOBJ_CLASS_KERNEL, &state);
  clobj_ndrange range = check_range(L, 3);
  bind_arity(L, 4);
  launch_directly(L, state, queue, kernel, &range, 4, true);

  clobj_event *event = bind_check(L, lua_gettop(L), CLOBJ_CLASS_EVENT);
  clobj_event **copy = bind_new_event(L, state);
  *copy = clobj_retain(event);
  return 2;
}

void bind_open_launch(lua_State *L) {
  static const luaL_Reg functions[] = {{"intercept_launches", intercept_launches},
                                       {"launch_intercepted", launch_intercepted},
                                       {NULL, NULL}};
  static const luaL_Reg kernel_methods[] = {{"enqueue_with_args", bind_enqueue_with_args},
                                            {NULL, NULL}};
  static const luaL_Reg queue_methods[] = {{"enqueue_ndrange_kernel", queue_enqueue_ndrange_kernel},
                                           {"enqueue_task", queue_enqueue_task},
                                           {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
  bind_add_methods(L, CLOBJ_CLASS_KERNEL, kernel_methods);
  bind_add_methods(L, CLOBJ_CLASS_QUEUE, queue_methods);
}
