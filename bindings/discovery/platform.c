/* Platform: the members that are not plain info queries. */
#include "discovery/discovery.h"

static const clobj_platform_facts *check_facts(lua_State *L) {
  return clobj_platform_facts_of(bind_check(L, 1, CLOBJ_CLASS_PLATFORM));
}

static int platform_label(lua_State *L) {
  lua_pushstring(L, check_facts(L)->name);
  return 1;
}

static int platform_number(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_facts(L)->number);
  return 1;
}

static int platform_version_number(lua_State *L) {
  lua_pushnumber(L, check_facts(L)->version / 100.0);
  return 1;
}

static int platform_devices(lua_State *L) {
  const clobj_platform_facts *facts = check_facts(L);
  lua_createtable(L, (int)facts->device_count, 0);
  for (size_t i = 0; i < facts->device_count; i++) {
    bind_push(L, facts->devices[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int platform_has_extension(lua_State *L) {
  clobj_platform *platform = bind_check(L, 1, CLOBJ_CLASS_PLATFORM);
  lua_pushboolean(L, clobj_platform_has_extension(platform, bind_string(L, 2, "the extension")));
  return 1;
}

static int core_platforms(lua_State *L) {
  clobj_platform *const *platforms;
  size_t count;
  BIND_TRY(L, clobj_platforms(&platforms, &count, &error));

  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    bind_push(L, platforms[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

void bind_open_platform(lua_State *L) {
  static const luaL_Reg methods[] = {{"has_extension", platform_has_extension}, {NULL, NULL}};
  static const luaL_Reg fields[] = {{"devices", platform_devices},
                                    {"number", platform_number},
                                    {"version_number", platform_version_number},
                                    {NULL, NULL}};
  static const bind_class class = {
      .id = CLOBJ_CLASS_PLATFORM, .methods = methods, .fields = fields, .label = platform_label};

  bind_define(L, &class);
  lua_pushcfunction(L, core_platforms);
  lua_setfield(L, -2, "platforms");
}
