/* Arrays over the host's memory, which the host either hands over or takes back later. */
#include "embed/embed.h"

typedef struct array_request {
  void *data;
  const char *type;
  size_t count;
  void (*release)(void *data); /* NULL if the host keeps owning the memory */
  clobj_array *array;          /* The result */
} array_request;

static int wrap(lua_State *L) {
  array_request *self = lua_touserdata(L, 1);
  const clobj_type *type = bind_host_type(L, self->type);
  if (!self->data && self->count)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the host gives NULL for %zu elements", self->count);

  clobj_array **slot = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(
      L, clobj_array_wrap(type, self->count, self->data, self->release, self->data, slot, &error));
  self->array = *slot;
  return 1;
}

/* An error that is raised never returns to the host, so the host's memory is released here first.
 */
static void push_array(lua_State *L, int index, void *request) {
  (void)index;
  array_request *self = request;
  lua_pushcfunction(L, wrap);
  lua_pushlightuserdata(L, self);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
    if (self->release)
      self->release(self->data);
    lua_error(L);
  }

  if (self->release)
    bind_add_pressure(L, clobj_array_nbytes(self->array));
}

bool clobj_lua_push_array(lua_State *L, void *data, const char *type, size_t count,
                          void (*release)(void *data)) {
  return bind_host_push(L, push_array, &(array_request){data, type, count, release, NULL});
}

clobj_array *clobj_lua_lend_array(lua_State *L, void *data, const char *type, size_t count) {
  array_request self = {data, type, count, NULL, NULL};
  if (!bind_host_push(L, push_array, &self))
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
