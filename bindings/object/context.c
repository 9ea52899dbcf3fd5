/* Context, and the fields of the objects that belong to one. */
#include "discovery/names.h"
#include "object/objects.h"

#include <string.h>

static int create_context(lua_State *L) {
  size_t count;
  bool given = lua_gettop(L) > 0;

  /* create_context(cl.device(name)) passes nil and a message if there is no such device. That must
   * raise, and not choose the default device as a call without arguments does. */
  if (lua_isnil(L, 1) && lua_type(L, 2) == LUA_TSTRING)
    bind_fail(L, CLOBJ_ERROR_LOOKUP, "%s", lua_tostring(L, 2));
  if (lua_isnil(L, 1))
    bind_expected(L, 1, "what a context is made on", "a Device or a list of them");
  if (bind_test(L, 2, CLOBJ_CLASS_DEVICE))
    bind_fail(L, CLOBJ_ERROR_TYPE, "give several devices as a list");

  clobj_device **devices = bind_objects(L, 1, CLOBJ_CLASS_DEVICE, &count, "create_context");
  if (count == 0 && given)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a context needs at least one device, and the list is empty");

  BIND_TRY(L, clobj_context_create(bind_owner(L), devices, count, bind_new(L, CLOBJ_CLASS_CONTEXT),
                                   &error));
  bind_intern(L, -1);
  return 1;
}

static int create_context_from_type(lua_State *L) {
  bind_arity(L, 2);
  cl_device_type type = bind_flags(L, 1, CLOBJ_NAMES_DEVICE_TYPE, "the device type");
  bind_options(L, 2, BIND_KEYS("platform"));
  clobj_platform *platform =
      bind_option(L, 2, "platform") ? bind_check(L, -1, CLOBJ_CLASS_PLATFORM) : NULL;
  BIND_TRY(L, clobj_context_create_from_type(bind_owner(L), platform, type,
                                             bind_new(L, CLOBJ_CLASS_CONTEXT), &error));
  bind_intern(L, -1);
  return 1;
}

static int context_create_pinned_array(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  bind_arity(L, 3);
  const clobj_type *type = bind_check_type(L, 2);
  clobj_array *values = lua_type(L, 3) == LUA_TNUMBER ? NULL : bind_push_array_from(L, type, 3);
  size_t count = values ? clobj_array_count(values) : bind_size(L, 3, "the count");

  clobj_array **array = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_context_create_pinned_array(context, type, count, array, &error));
  if (values && count) {
    void *from, *to;
    BIND_TRY(L, clobj_array_data(values, &from, &error));
    BIND_TRY(L, clobj_array_data(*array, &to, &error));
    memcpy(to, from, clobj_array_nbytes(values));
  }

  bind_add_pressure(L, clobj_array_nbytes(*array));
  return 1;
}

static int context_devices(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  lua_newtable(L);
  for (size_t i = 0; i < clobj_context_device_count(context); i++) {
    bind_push(L, clobj_context_device(context, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int context_label(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  luaL_Buffer names;
  luaL_buffinit(L, &names);
  for (size_t i = 0; i < clobj_context_device_count(context); i++) {
    luaL_addstring(&names, i ? ", " : "");
    luaL_addstring(&names, clobj_device_facts_of(clobj_context_device(context, i))->name);
  }
  luaL_pushresult(&names);
  return 1;
}

static const void *check_child(lua_State *L) {
  const void *object = bind_test_any(L, 1);
  if (!object || !clobj_context_of(object))
    bind_expected(L, 1, "the object", "one that belongs to a context");
  return object;
}

static int child_context(lua_State *L) {
  bind_push(L, clobj_context_of(check_child(L)));
  return 1;
}

static int child_platform(lua_State *L) {
  bind_push(L, clobj_device_platform(clobj_device_of(check_child(L))));
  return 1;
}

void bind_add_child_fields(lua_State *L, clobj_class id) {
  static const luaL_Reg fields[] = {
      {"context", child_context}, {"platform", child_platform}, {NULL, NULL}};

  bind_add_fields(L, id, fields);
}

void bind_open_context(lua_State *L) {
  static const luaL_Reg functions[] = {{"create_context", create_context},
                                       {"create_context_from_type", create_context_from_type},
                                       {NULL, NULL}};
  static const luaL_Reg methods[] = {{"create_pinned_array", context_create_pinned_array},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {
      {"devices", context_devices}, {"platform", child_platform}, {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_CONTEXT, methods, fields, .label = context_label};

  luaL_setfuncs(L, functions, 0);
  bind_define(L, &class);
}
