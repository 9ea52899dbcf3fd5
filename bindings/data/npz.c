/* Loading and saving arrays with numpy's exact shape and type, alone and in .npz archives. */
#include "data/private.h"

#include <clobj/file.h>

static int core_list_npz(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  clobj_npz_member **members = bind_auto_free(L);
  size_t count;
  BIND_TRY(L, clobj_npz_list(path, members, &count, &error));

  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushinteger(L, (lua_Integer)(*members)[i].size);
    lua_setfield(L, -2, (*members)[i].name);
  }
  return 1;
}

/* The arguments are the path, the name of an array in it or nil, and the type or nil. */
static int core_load_npy(lua_State *L) {
  bind_arity(L, 3);
  const char *path = bind_string(L, 1, "the path");
  const char *name = lua_isnil(L, 2) ? NULL : bind_string(L, 2, "the array's name");
  const clobj_type *type = lua_isnil(L, 3) ? NULL : bind_check_type(L, 3);

  clobj_shape shape;
  clobj_array **array = bind_new(L, CLOBJ_CLASS_ARRAY);
  if (name)
    BIND_TRY(L, clobj_npz_load(path, name, type, array, &shape, &error));
  else
    BIND_TRY(L, clobj_npy_load(path, type, array, &shape, &error));
  bind_finish_array(L);
  bind_push_shape(L, &shape);
  return 2;
}

/* Reads { name, array, shape } from the table at `index`, and leaves the three on the stack. */
static void read_entry(lua_State *L, int index, clobj_npy_entry *entry) {
  enum { NAME = 1, ARRAY, SHAPE };
  luaL_checkstack(L, LUA_MINSTACK, "too many arrays");
  bind_list(L, index, "an entry");
  int top = lua_gettop(L);
  for (int field = NAME; field <= SHAPE; field++)
    lua_rawgeti(L, index, field);

  entry->name = bind_string(L, top + NAME, "an array's name");
  entry->array = bind_check_array(L, top + ARRAY);
  bind_check_shape(L, top + SHAPE, &entry->shape);
}

static int core_save_npy(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  clobj_npy_entry entry;
  read_entry(L, 2, &entry);
  BIND_TRY(L, clobj_npy_save(path, &entry, &error));
  return 0;
}

static int core_save_npz(lua_State *L) {
  bind_arity(L, 3);
  const char *path = bind_string(L, 1, "the path");
  bool compress = bind_boolean(L, 3, "compress");
  size_t count = bind_push_items(L, 2, "the arrays");
  int list = lua_gettop(L);

  clobj_npy_entry *entries = lua_newuserdatauv(L, count * sizeof *entries, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    read_entry(L, lua_gettop(L), &entries[i]);
  }
  BIND_TRY(L, clobj_npz_save(path, entries, count, compress, &error));
  return 0;
}

void bind_open_npz(lua_State *L) {
  static const luaL_Reg functions[] = {{"list_npz", core_list_npz},
                                       {"load_npy", core_load_npy},
                                       {"save_npy", core_save_npy},
                                       {"save_npz", core_save_npz},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
