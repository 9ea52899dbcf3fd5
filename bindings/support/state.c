/* All that the bindings keep for one lua_State. */
#include "support/bind.h"

/* The collector is told of outside memory in amounts of at least its own step size. */
#define MIN_STEP_KILOBYTES 8
/* Less outside memory than this never causes a full collection, however small the heap is. */
#define MIN_COLLECTION_KILOBYTES 4096

static const char state_key;

bind_state *bind_state_of(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  bind_state *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return state;
}

clobj_owner *bind_owner(lua_State *L) {
  bind_state *state = bind_state_of(L);
  if (state->closed)
    bind_fail(L, CLOBJ_ERROR_VALUE, "this Lua state is closing");
  return state->owner;
}

/* The state is older than every object, so Lua finalizes it after them. */
static int close_state(lua_State *L) {
  bind_state *state = lua_touserdata(L, 1);
  state->closed = true;
  if (state->owner)
    clobj_owner_close(state->owner);
  clobj_release(state->owner);
  state->owner = NULL;
  return 0;
}

/* The owner calls this when an allocation fails, so that unused objects give their memory back. */
static void collect(void *data) {
  bind_state *state = data;
  lua_gc(state->main_thread, LUA_GCCOLLECT);
}

bind_state *bind_open_state(lua_State *L) {
  bind_state *state = bind_state_of(L);
  if (state)
    return state;

  state = lua_newuserdatauv(L, sizeof *state, 0);
  *state = (bind_state){0};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);

  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  state->main_thread = lua_tothread(L, -1);
  lua_pop(L, 1);

  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  state->interned = luaL_ref(L, LUA_REGISTRYINDEX);

  BIND_TRY(L, clobj_owner_create(&state->owner, &error));
  clobj_hooks *hooks = clobj_owner_hooks(state->owner);
  hooks->reclaim = collect;
  hooks->reclaim_data = state;
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
  return state;
}

/* A step of the collector is not enough. In generational mode, which lua5.4 starts in, it frees
 * only young objects, and old ones wait until Lua's own heap has grown. So a full collection is run
 * whenever the new outside memory exceeds the size of that heap. */
void bind_add_pressure_to(lua_State *L, bind_state *state, size_t bytes) {
  state->pending_bytes += bytes;
  size_t kilobytes = state->pending_bytes / 1024;
  if (kilobytes < MIN_STEP_KILOBYTES)
    return;

  state->pending_bytes %= 1024;
  state->kilobytes_since_collection += kilobytes;
  if (lua_gc(L, LUA_GCISRUNNING) != 1)
    return;

  if (state->kilobytes_since_collection <
      MIN_COLLECTION_KILOBYTES + (size_t)lua_gc(L, LUA_GCCOUNT)) {
    lua_gc(L, LUA_GCSTEP, (int)kilobytes);
    return;
  }
  state->kilobytes_since_collection = 0;
  lua_gc(L, LUA_GCCOLLECT);
}

void bind_add_pressure(lua_State *L, size_t bytes) {
  bind_add_pressure_to(L, bind_state_of(L), bytes);
}
