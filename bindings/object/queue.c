/* CommandQueue: the class, markers and barriers, and the options that every command takes. */
#include "object/lending.h"
#include "object/objects.h"

clobj_enqueue bind_enqueue_taken(lua_State *L, bind_state *state, const int slots[],
                                 bool needs_event) {
  clobj_enqueue enqueue = {0};
  if (slots[BIND_WAIT_LIST])
    enqueue.wait_list = bind_objects(L, slots[BIND_WAIT_LIST], CLOBJ_CLASS_EVENT,
                                     &enqueue.wait_count, "event_wait_list");
  if (slots[BIND_BLOCKING])
    enqueue.blocking =
        bind_boolean(L, slots[BIND_BLOCKING], "blocking") ? CLOBJ_BLOCK_ALWAYS : CLOBJ_BLOCK_NEVER;

  bool wants_event = !slots[BIND_EVENT] || bind_boolean(L, slots[BIND_EVENT], "event");
  if (wants_event && needs_event)
    enqueue.event = bind_new_event(L, state);
  else
    lua_pushnil(L);
  return enqueue;
}

clobj_enqueue bind_enqueue(lua_State *L, int index, const char *const keys[]) {
  static const char *const own_keys[] = {BIND_ENQUEUE_KEYS};

  int slots[BIND_ENQUEUE_KEY_COUNT] = {0};
  if (!lua_isnoneornil(L, index)) {
    bind_options(L, index, keys);
    for (int i = 0; i < BIND_ENQUEUE_KEY_COUNT; i++)
      slots[i] = bind_option(L, index, own_keys[i]) ? lua_gettop(L) : 0;
  }
  return bind_enqueue_taken(L, bind_state_of(L), slots, true);
}

/* The arguments are (device, options), and either may be left out. */
static int context_create_command_queue(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  int options = lua_istable(L, 2) && lua_isnoneornil(L, 3) ? 2 : 3;
  bind_arity(L, 3);
  clobj_device *device = options == 3 ? bind_optional(L, 2, CLOBJ_CLASS_DEVICE) : NULL;
  bind_options(L, options, BIND_KEYS("profiling", "out_of_order"));

  cl_command_queue_properties properties = 0;
  if (bind_option_boolean(L, options, "profiling", false))
    properties |= CL_QUEUE_PROFILING_ENABLE;
  if (bind_option_boolean(L, options, "out_of_order", false))
    properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

  BIND_TRY(L,
           clobj_queue_create(context, device, properties, bind_new(L, CLOBJ_CLASS_QUEUE), &error));
  bind_intern(L, -1);
  return 1;
}

static int queue_flush(lua_State *L) {
  BIND_TRY(L, clobj_queue_flush(bind_check(L, 1, CLOBJ_CLASS_QUEUE), &error));
  lua_settop(L, 1);
  return 1;
}

static int queue_finish(lua_State *L) {
  BIND_TRY(L, clobj_queue_finish(bind_check(L, 1, CLOBJ_CLASS_QUEUE), &error));
  lua_settop(L, 1);
  return 1;
}

typedef clobj_status (*marker_or_barrier)(clobj_queue *, const clobj_enqueue *, clobj_error *);

static int with_options(lua_State *L, marker_or_barrier command) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_arity(L, 2);
  clobj_enqueue enqueue = bind_enqueue(L, 2, BIND_KEYS(BIND_ENQUEUE_KEYS));
  BIND_TRY(L, command(queue, &enqueue, &error));
  return 1;
}

/* The events come before the options, and take the place of event_wait_list. */
static int with_wait_list(lua_State *L, marker_or_barrier command) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  size_t count;
  bind_arity(L, 3);
  clobj_event **events = bind_objects(L, 2, CLOBJ_CLASS_EVENT, &count, "the wait list");
  clobj_enqueue enqueue = bind_enqueue(L, 3, BIND_KEYS("event", "blocking"));
  enqueue.wait_list = events;
  enqueue.wait_count = count;
  BIND_TRY(L, command(queue, &enqueue, &error));
  return 1;
}

static int queue_marker(lua_State *L) { return with_options(L, clobj_queue_marker); }
static int queue_barrier(lua_State *L) { return with_options(L, clobj_queue_barrier); }
static int queue_marker_after(lua_State *L) { return with_wait_list(L, clobj_queue_marker); }
static int queue_barrier_after(lua_State *L) { return with_wait_list(L, clobj_queue_barrier); }

/* For each class of memory that can be read and written, how the names of those commands end. */
static const char *const transfer_suffixes[CLOBJ_CLASS_COUNT] = {[CLOBJ_CLASS_BUFFER] = "buffer",
                                                                 [CLOBJ_CLASS_IMAGE] = "image",
                                                                 [CLOBJ_CLASS_POINTER] = "pointer"};

/* Passes (queue, memory, data, options) on to the command for that class of memory. */
static void call_transfer(lua_State *L, bind_access access, int results) {
  bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  bind_lend(L, 2, access, 1);
  const void *memory = bind_test_any(L, 2);
  const char *suffix = memory ? transfer_suffixes[clobj_class_of(memory)] : NULL;
  if (!suffix)
    bind_expected(L, 2, "the memory", "a Buffer, an Image or a Pointer");

  bind_drop_shape(L);
  bind_arity(L, 4);
  lua_pushfstring(L, "enqueue_%s_%s", access == BIND_READS ? "read" : "write", suffix);
  lua_gettable(L, 1);
  lua_insert(L, 1);
  lua_call(L, 4, results);
}

static int queue_read(lua_State *L) {
  /* The target array may be left out before the options. */
  if (lua_istable(L, 3) && lua_isnoneornil(L, 4)) {
    lua_pushnil(L);
    lua_insert(L, 3);
  }
  call_transfer(L, BIND_READS, 2);
  return 1;
}

static int queue_write(lua_State *L) {
  call_transfer(L, BIND_WRITES, 1);
  return 1;
}

static int queue_device(lua_State *L) {
  bind_push(L, clobj_device_of(bind_check(L, 1, CLOBJ_CLASS_QUEUE)));
  return 1;
}

static int queue_label(lua_State *L) {
  lua_pushstring(L,
                 clobj_device_facts_of(clobj_device_of(bind_check(L, 1, CLOBJ_CLASS_QUEUE)))->name);
  return 1;
}

void bind_open_queue(lua_State *L) {
  static const luaL_Reg methods[] = {{"flush", queue_flush},
                                     {"finish", queue_finish},
                                     {"read", queue_read},
                                     {"write", queue_write},
                                     {"enqueue_marker", queue_marker},
                                     {"enqueue_barrier", queue_barrier},
                                     {"enqueue_marker_with_wait_list", queue_marker_after},
                                     {"enqueue_barrier_with_wait_list", queue_barrier_after},
                                     /* POCL exits if clEnqueueWaitForEvents is called. */
                                     {"enqueue_wait_for_events", queue_barrier_after},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {{"device", queue_device}, {NULL, NULL}};
  static const luaL_Reg context_methods[] = {{"create_command_queue", context_create_command_queue},
                                             {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_QUEUE, methods, fields, .label = queue_label,
                                   .caches_methods = true};

  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_QUEUE);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
