/* Pooled buffers, and what else opencl.runtime needs to manage the memory of arrays. */
#include "object/objects.h"

#include <clobj/pool.h>

/* This tells the collector nothing. The caller decides when a collection is worth its time. */
static int core_pool_allocate(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  const clobj_type *type = bind_check_type(L, 2);
  size_t count = bind_size(L, 3, "the count");
  BIND_TRY(L, clobj_pool_allocate(queue, type, count, bind_new(L, CLOBJ_CLASS_BUFFER), &error));
  bind_intern(L, -1);
  return 1;
}

static int core_pool_has_idle(lua_State *L) {
  const clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  lua_pushboolean(L, clobj_pool_has_idle(queue, bind_size(L, 2, "the size")));
  return 1;
}

static int core_pool_clear(lua_State *L) {
  clobj_pool_clear(bind_check(L, 1, CLOBJ_CLASS_QUEUE));
  return 0;
}

static int core_pool_queue_of(lua_State *L) {
  bind_push(L, clobj_pool_queue_of(bind_check(L, 1, CLOBJ_CLASS_BUFFER)));
  return 1;
}

static int core_pool_detach(lua_State *L) {
  clobj_pool_detach(bind_check(L, 1, CLOBJ_CLASS_BUFFER));
  return 0;
}

static int core_memory_use(lua_State *L) {
  const clobj_owner *owner = bind_owner(L);
  lua_pushinteger(L, (lua_Integer)clobj_owner_memory_used(owner));
  lua_pushinteger(L, (lua_Integer)clobj_owner_memory_limit(owner));
  return 2;
}

static int core_queues(lua_State *L) {
  const clobj_owner *owner = bind_owner(L);
  lua_newtable(L);
  for (size_t i = 0; clobj_owner_queue(owner, i); i++) {
    /* Pushing a queue may run finalizers, which must not destroy it meanwhile. */
    clobj_queue **held = bind_new(L, CLOBJ_CLASS_QUEUE);
    *held = clobj_retain(clobj_owner_queue(owner, i));
    bind_push(L, *held);
    lua_rawseti(L, -3, (lua_Integer)i + 1);
    lua_pop(L, 1);
  }
  return 1;
}

/* A launch whose last arguments come from a list. Afterwards the kernel no longer has its buffers,
 * which it would keep from going back to the pool. */
static int core_launch_once(lua_State *L) {
  enum { KERNEL = 1, QUEUE, GLOBAL_SIZE, OPTIONS, LIST };
  clobj_kernel *kernel = bind_check(L, KERNEL, CLOBJ_CLASS_KERNEL);
  int count = (int)bind_list(L, LIST, "the arguments");
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments");
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, LIST, i);

  /* This makes the stack that of a kernel's call, in which the options come last. */
  lua_rotate(L, OPTIONS, -2);
  lua_pop(L, 1);
  int results = bind_enqueue_with_args(L);
  clobj_kernel_unset_buffers(kernel);
  return results;
}

void bind_open_pool(lua_State *L) {
  static const luaL_Reg functions[] = {{"pool_allocate", core_pool_allocate},
                                       {"pool_has_idle", core_pool_has_idle},
                                       {"pool_clear", core_pool_clear},
                                       {"pool_queue_of", core_pool_queue_of},
                                       {"pool_detach", core_pool_detach},
                                       {"memory_use", core_memory_use},
                                       {"queues", core_queues},
                                       {"launch_once", core_launch_once},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
