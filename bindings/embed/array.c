/* The host's memory as a script's array, given or lent. */
#include "embed/embed.h"

typedef struct memory {
  void *data;
  const char *type;
  size_t count;
  void (*release)(void *data);
  clobj_array *array;
} memory;

static int wrap(lua_State *L) {
  memory *self = lua_touserdata(L, 1);
  const clobj_type *type = bind_host_type(L, self->type);
  if (!self->data && self->count)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the host gives NULL for %zu elements", self->count);
  clobj_array **slot = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(
      L, clobj_array_wrap(type, self->count, self->data, self->release, self->data, slot, &error));
  self->array = *slot;
  return 1;
}

/* A failure that raises never returns to the host, so this is the place to free its memory. */
static void push_memory(lua_State *L, int index, void *request) {
  (void)index;
  memory *self = request;
  lua_pushcfunction(L, wrap);
  lua_pushlightuserdata(L, self);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
    if (self->release)
      self->release(self->data);
    lua_error(L);
  }
  if (self->release)
    bind_charge(L, clobj_array_nbytes(self->array));
}

bool clobj_lua_push_array(lua_State *L, void *data, const char *type, size_t count,
                          void (*release)(void *data)) {
  return bind_host_push(L, push_memory, &(memory){data, type, count, release, NULL});
}

clobj_array *clobj_lua_lend_array(lua_State *L, void *data, const char *type, size_t count) {
  memory self = {data, type, count, NULL, NULL};
  if (!bind_host_push(L, push_memory, &self))
    return NULL;
  clobj_array_make_revocable(self.array);
  return clobj_retain(self.array);
}

clobj_status clobj_lua_revoke_array(clobj_array *loan, clobj_error *error) {
  void *data;
  if (!loan)
    return CLOBJ_OK;
  CLOBJ_TRY(clobj_array_data(loan, &data, error));
  clobj_array_revoke(loan, "was on loan from the host, which has taken it back");
  clobj_release(loan);
  return CLOBJ_OK;
}
