/* Finding the devices that match a selector. */
#include "discovery/discovery.h"
#include "discovery/names.h"

/* A table with holes can claim any length, so a length is not trusted beyond this. */
enum { MAX_DESCRIPTIONS = 1 << 16 };

/* As bind_option_string, but leaves nothing on the stack. The table keeps the string alive. */
static const char *text_of(lua_State *L, int index, const char *key, const char *otherwise) {
  int top = lua_gettop(L);
  const char *text = bind_option_string(L, index, key, otherwise);
  lua_settop(L, top);
  return text;
}

/* Reads nil, a name, or a table of name, platform, device, type and index. It pushes the texts that
 * it uses, so `index` must be absolute and not beyond the top. */
static clobj_selector check_selector(lua_State *L, int index) {
  if (lua_type(L, index) == LUA_TSTRING)
    return (clobj_selector){.name = bind_string(L, index, "the device's name")};
  if (!lua_isnil(L, index) && !lua_istable(L, index))
    bind_expected(L, index, "the choice of device", "a name or a table");
  bind_options(L, index, BIND_KEYS("name", "platform", "device", "type", "index"));

  clobj_selector selector = {.name = bind_option_string(L, index, "name", NULL)};
  selector.platform = bind_option_string(L, index, "platform", NULL);
  selector.device = bind_option_string(L, index, "device", NULL);
  selector.type = bind_option_flags(L, index, "type", CLOBJ_NAMES_DEVICE_TYPE, 0);
  selector.indexed = bind_option(L, index, "index");
  if (selector.indexed)
    selector.index = bind_position(L, -1, LUA_MAXINTEGER, "index");
  return selector;
}

static int core_find_device(lua_State *L) {
  lua_settop(L, 1);
  clobj_selector selector = check_selector(L, 1);
  clobj_device *device;
  BIND_TRY(L, clobj_device_find(&selector, &device, &error));
  bind_push(L, device);
  return 1;
}

static int core_list_devices(lua_State *L) {
  lua_settop(L, 1);
  clobj_selector selector = check_selector(L, 1);
  if (selector.indexed)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a list of devices takes no index; ask for one device instead");

  clobj_device ***devices = bind_auto_free(L);
  size_t count;
  BIND_TRY(L, clobj_device_list(&selector, devices, &count, &error));
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    bind_push(L, (*devices)[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static clobj_description to_description(lua_State *L, int index) {
  bind_list(L, index, "a description");
  return (clobj_description){.platform = text_of(L, index, "platform", ""),
                             .platform_vendor = text_of(L, index, "platform_vendor", NULL),
                             .name = text_of(L, index, "name", ""),
                             .vendor = text_of(L, index, "vendor", NULL),
                             .platform_number = bind_option_size(L, index, "platform_number", 0),
                             .number = bind_option_size(L, index, "number", 0),
                             .type =
                                 bind_option_flags(L, index, "type", CLOBJ_NAMES_DEVICE_TYPE, 0),
                             .simulator = bind_option_boolean(L, index, "simulator", false)};
}

/* Matches against descriptions of devices, so that the rules can be tested without the devices. */
static int core_match_device(lua_State *L) {
  lua_settop(L, 2);
  size_t count = bind_list(L, 1, "the descriptions"), match = 0;
  if (count > MAX_DESCRIPTIONS)
    bind_fail(L, CLOBJ_ERROR_VALUE, "there are too many descriptions");

  clobj_description *known = lua_newuserdatauv(L, count * sizeof *known, 0);
  clobj_selector selector = check_selector(L, 2);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    known[i] = to_description(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  BIND_TRY(L, clobj_match_find(&selector, known, count, &match, &error));
  lua_pushinteger(L, (lua_Integer)match + 1);
  return 1;
}

void bind_open_match(lua_State *L) {
  static const luaL_Reg functions[] = {{"find_device", core_find_device},
                                       {"list_devices", core_list_devices},
                                       {"match_device", core_match_device},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
