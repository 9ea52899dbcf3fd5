#include "object/lending.h"

#include "object/objects.h"

/* The registry's keys for the arguments of set_lender. */
static const char metatable_key, lend_key, lend_argument_key;

static const char *const access_names[] = {[BIND_READS] = "read",
                                           [BIND_WRITES] = "write",
                                           [BIND_KEEPS] = "keep",
                                           [BIND_ARGUMENT] = "argument",
                                           NULL};

static bool is_ndarray(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return false;
  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  if (!lua_getmetatable(L, index))
    return false;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  bool found = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return found;
}

bool bind_lend(lua_State *L, int index, bind_access access, int queue) {
  if (!is_ndarray(L, index))
    return false;

  index = lua_absindex(L, index);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &lend_key);
  lua_pushvalue(L, index);
  lua_pushstring(L, access_names[access]);
  bind_push(L, queue ? bind_check(L, queue, CLOBJ_CLASS_QUEUE) : NULL);
  lua_call(L, 3, 1);
  lua_replace(L, index);
  return true;
}

void bind_lend_to_kernel(lua_State *L, int index, clobj_kernel *kernel) {
  if (!bind_lend(L, index, BIND_ARGUMENT, 0))
    return;
  if (clobj_context_of(bind_check(L, index, CLOBJ_CLASS_BUFFER)) != clobj_context_of(kernel))
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "this ndarray belongs to another context than the kernel; build the program in "
              "x.context, or make the array with the option queue");
  clobj_kernel_mark(kernel);
}

static bind_access access_of(const clobj_parameter *parameter, const clobj_queue *queue) {
  if (!queue)
    return BIND_KEEPS;
  if (parameter->is_const || parameter->space == CLOBJ_SPACE_CONSTANT)
    return BIND_READS;
  return BIND_WRITES;
}

void bind_lend_arguments(lua_State *L, const clobj_kernel *kernel, clobj_queue *queue) {
  if (!clobj_kernel_is_marked(kernel))
    return;

  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  for (size_t i = 0; i < clobj_kernel_signature(kernel)->count; i++) {
    const clobj_memory *buffer = clobj_kernel_buffer_at(kernel, i);
    if (!buffer)
      continue;
    const clobj_memory *parent = clobj_memory_parent(buffer);

    bind_access access = access_of(&clobj_kernel_signature(kernel)->parameters[i], queue);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &lend_argument_key);
    bind_push(L, buffer);
    bind_push(L, parent ? parent : buffer);
    lua_pushstring(L, access_names[access]);
    bind_push(L, queue);
    lua_call(L, 4, 0);
  }
}

static int core_lend(lua_State *L) {
  bind_arity(L, 3);
  bind_lend(L, 1, (bind_access)bind_choice(L, 2, access_names, "the access"), 3);
  lua_settop(L, 1);
  return 1;
}

static int core_set_lender(lua_State *L) {
  bind_arity(L, 3);
  bind_list(L, 1, "the metatable");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &lend_argument_key);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &lend_key);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
  return 0;
}

void bind_open_lending(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"lend", core_lend}, {"set_lender", core_set_lender}, {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
