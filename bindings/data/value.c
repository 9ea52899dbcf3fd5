/* Values: one typed element, which is a cl.value or a view into an array. */
#include "data/private.h"

#include <string.h>

#define VALUE_TYPE "OpenCL::Value"

/* Its address marks our userdata, which is cheaper to test than a metatable. */
static const char value_mark;

typedef struct value {
  const char *mark;
  bind_place place;    /* retains the array, whose type keeps the place's */
  clobj_array *former; /* retained: where a view pointed until its element was replaced */
} value;

const bind_place *bind_test_place(lua_State *L, int index) {
  value *self = lua_touserdata(L, index);
  bool ours = self && lua_rawlen(L, index) == sizeof *self && self->mark == &value_mark;
  return ours ? &self->place : NULL;
}

static bind_place check_place(lua_State *L, int index) {
  const bind_place *place = bind_test_place(L, index);
  if (!place)
    bind_expected(L, index, "the value", "a Value");
  return *place;
}

static char *bytes_of(lua_State *L, bind_place place) {
  return bind_array_data(L, place.array) + place.offset;
}

const void *bind_test_value(lua_State *L, int index, const clobj_type **type) {
  const bind_place *place = bind_test_place(L, index);
  if (!place)
    return NULL;
  *type = place->type;
  return bytes_of(L, *place);
}

void bind_push_number(lua_State *L, clobj_number number) {
  if (number.kind == CLOBJ_NUMBER_REAL)
    lua_pushnumber(L, number.as_real);
  else
    lua_pushinteger(L, number.as_signed);
}

static void push_value(lua_State *L, bind_place place) {
  bind_owner(L); /* a closing state would never finalize it */
  value *self = lua_newuserdatauv(L, sizeof *self, 0);
  self->mark = NULL;
  luaL_setmetatable(L, VALUE_TYPE);
  *self = (value){&value_mark, place, NULL};
  clobj_retain(place.array);
}

static int value_gc(lua_State *L) {
  if (bind_test_place(L, 1)) {
    value *self = lua_touserdata(L, 1);
    self->mark = NULL;
    clobj_release(self->place.array);
    clobj_release(self->former);
  }
  return 0;
}

/* A hash of a place, which is its key in the table of views. */
static lua_Integer view_key(bind_place place) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
  uint64_t mixed = ((uintptr_t)place.array * golden_ratio) ^ (uintptr_t)place.type;
  mixed = mixed * golden_ratio + place.offset;
  return (lua_Integer)mixed;
}

/* A place has at most one view, which a weak table remembers. This pushes that table and its entry
 * for the place, and returns the view, or NULL where the entry is nil or another place's. */
static value *find_view(lua_State *L, bind_place place) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &value_mark);
  lua_rawgeti(L, -1, view_key(place));
  const bind_place *found = bind_test_place(L, -1);
  bool same = found && found->array == place.array && found->type == place.type &&
              found->offset == place.offset;
  return same ? lua_touserdata(L, -1) : NULL;
}

static void push_view(lua_State *L, bind_place place) {
  if (!find_view(L, place)) {
    lua_pop(L, 1);
    push_value(L, place);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, view_key(place));
  }
  lua_remove(L, -2);
}

void bind_detach_view(lua_State *L, bind_place place, int replacement) {
  int top = lua_gettop(L);
  value *view = find_view(L, place);
  if (view && !lua_rawequal(L, -1, replacement)) {
    const char *bytes = bytes_of(L, place);
    clobj_array *copy;
    BIND_TRY(L, clobj_array_create(place.type, 1, &copy, &error));
    memcpy(bind_array_data(L, copy), bytes, clobj_type_size(place.type));
    *view = (value){&value_mark, {copy, place.type, 0}, place.array};
    lua_pushnil(L);
    lua_rawseti(L, top + 1, view_key(place));
  }
  lua_settop(L, top);
}

void bind_push_place(lua_State *L, bind_place place) {
  const clobj_layout *layout = clobj_type_layout(place.type);
  if (layout->kind == CLOBJ_TYPE_SCALAR)
    bind_push_number(L, clobj_number_load(layout->scalar, bytes_of(L, place)));
  else
    push_view(L, place);
}

static bind_place member_place(bind_place place, clobj_field member) {
  return (bind_place){place.array, member.type, place.offset + member.offset};
}

static void set_plain_members(lua_State *L, bind_place place) {
  const clobj_layout *layout = clobj_type_layout(place.type);
  for (size_t i = 0; layout->size && i < layout->count; i++) {
    clobj_field member = clobj_type_member(place.type, i);
    if (!layout->fields) {
      bind_push_plain(L, member_place(place, member));
      lua_rawseti(L, -2, (lua_Integer)i + 1);
    } else if (member.name[0]) {
      bind_push_plain(L, member_place(place, member));
      lua_setfield(L, -2, member.name);
    } else if (clobj_type_layout(member.type)->fields) {
      set_plain_members(L, member_place(place, member));
    }
  }
}

void bind_push_plain(lua_State *L, bind_place place) {
  const clobj_layout *layout = clobj_type_layout(place.type);
  if (layout->kind == CLOBJ_TYPE_SCALAR) {
    bind_push_place(L, place);
    return;
  }
  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  int count = layout->size ? (int)layout->count : 0;
  lua_createtable(L, layout->fields ? 0 : count, layout->fields ? count : 0);
  set_plain_members(L, place);
}

static size_t find_letter(const char *letters, char letter) {
  const char *found = letter ? strchr(letters, letter) : NULL;
  return found ? (size_t)(found - letters) : SIZE_MAX;
}

/* The lane called x to w, r to a, or s0 to sF; SIZE_MAX for any other name. */
static size_t find_lane(const char *name) {
  if ((name[0] == 's' || name[0] == 'S') && name[1] && !name[2])
    return find_letter(name[1] >= 'a' ? "0123456789abcdef" : "0123456789ABCDEF", name[1]);
  if (!name[0] || name[1])
    return SIZE_MAX;
  return find_letter(name[0] >= 'w' ? "xyzw" : "rgba", name[0]);
}

/* Moves `place` to the member that the key at index 2 names. */
static bool find_member(lua_State *L, bind_place *place) {
  const clobj_layout *layout = clobj_type_layout(place->type);
  bool named = lua_type(L, 2) == LUA_TSTRING;
  clobj_field member;
  if (lua_type(L, 2) == LUA_TNUMBER && !layout->fields) {
    member = clobj_type_member(place->type, bind_position(L, 2, layout->count, "the index"));
  } else if (named && layout->kind == CLOBJ_TYPE_VECTOR) {
    size_t lane = find_lane(lua_tostring(L, 2));
    if (lane >= layout->count)
      return false;
    member = clobj_type_member(place->type, lane);
  } else if (!named || !clobj_type_find_field(place->type, lua_tostring(L, 2), &member)) {
    return false;
  }
  *place = member_place(*place, member);
  return true;
}

static _Noreturn void no_member(lua_State *L, bind_place place) {
  bind_fail(L, CLOBJ_ERROR_LOOKUP, "%s has no member '%s'", clobj_type_name(place.type),
            lua_isstring(L, 2) ? lua_tostring(L, 2) : luaL_typename(L, 2));
}

/* Reading past the end is an error, but ipairs needs nil there. It is told from a script by being a
 * C function. */
bool bind_ends_ipairs(lua_State *L, size_t count) {
  lua_Debug caller;
  return lua_isinteger(L, 2) && (size_t)lua_tointeger(L, 2) == count + 1 &&
         lua_getstack(L, 1, &caller) && lua_getinfo(L, "S", &caller) &&
         strcmp(caller.what, "C") == 0;
}

/* A struct's own fields come before the methods, which are the upvalue. */
static int value_index(lua_State *L) {
  bind_place place = check_place(L, 1);
  if (bind_ends_ipairs(L, clobj_type_layout(place.type)->count))
    return 0;
  if (find_member(L, &place)) {
    bind_push_place(L, place);
    return 1;
  }
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(key, "type") == 0)
    bind_push(L, place.type);
  else if (strcmp(key, "value") == 0)
    bind_push_plain(L, place);
  else if (lua_getfield(L, lua_upvalueindex(1), key) == LUA_TNIL)
    no_member(L, place);
  return 1;
}

static int value_newindex(lua_State *L) {
  bind_place place = check_place(L, 1);
  if (!find_member(L, &place))
    no_member(L, place);
  bind_assign(L, place, 3);
  return 0;
}

static int value_length(lua_State *L) {
  const clobj_layout *layout = clobj_type_layout(check_place(L, 1).type);
  lua_pushinteger(L, layout->fields ? 0 : (lua_Integer)layout->count);
  return 1;
}

static int next_position(lua_State *L) {
  lua_Integer position = bind_integer(L, 2, "the position");
  if (position >= luaL_len(L, 1))
    return 0;
  lua_pushinteger(L, position + 1);
  lua_geti(L, 1, position + 1);
  return 2;
}

int bind_pairs(lua_State *L) {
  lua_pushcfunction(L, next_position);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  return 3;
}

static int next_field(lua_State *L) {
  lua_settop(L, 2);
  return lua_next(L, lua_upvalueindex(1)) ? 2 : 0;
}

static int value_pairs(lua_State *L) {
  bind_place place = check_place(L, 1);
  if (!clobj_type_layout(place.type)->fields)
    return bind_pairs(L);
  bind_push_plain(L, place);
  lua_pushcclosure(L, next_field, 1);
  return 1;
}

static int value_totable(lua_State *L) {
  bind_push_plain(L, check_place(L, 1));
  return 1;
}

static int value_bytes(lua_State *L) {
  bind_place place = check_place(L, 1);
  lua_pushlstring(L, bytes_of(L, place), clobj_type_size(place.type));
  return 1;
}

static void push_text(lua_State *L, bind_place place) {
  clobj_bytes *text = bind_new_bytes(L);
  BIND_TRY(L, clobj_format_value(place.type, bytes_of(L, place), CLOBJ_STYLE_TEXT, text, &error));
  bind_push_bytes(L, text);
}

static int value_tostring(lua_State *L) {
  push_text(L, check_place(L, 1));
  return 1;
}

/* Values are compared as text, which differs for any two numbers and leaves out padding. */
static int value_equal(lua_State *L) {
  const bind_place *a = bind_test_place(L, 1), *b = bind_test_place(L, 2);
  if (!a || !b || !clobj_type_equal(a->type, b->type))
    return 0;
  push_text(L, *a);
  push_text(L, *b);
  lua_pushboolean(L, lua_rawequal(L, -1, -3));
  return 1;
}

static int core_value(lua_State *L) {
  bind_arity(L, 2);
  const clobj_type *type = bind_check_type(L, 1);
  clobj_array **array = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_array_create(type, 1, array, &error));
  BIND_TRY(L, bind_store(L, 2, type, bind_array_data(L, *array), &error));
  push_value(L, (bind_place){*array, type, 0});
  bind_add_pressure(L, clobj_type_size(type));
  return 1;
}

void bind_open_value(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__gc", value_gc},
                                         {"__index", value_index},
                                         {"__newindex", value_newindex},
                                         {"__len", value_length},
                                         {"__tostring", value_tostring},
                                         {"__eq", value_equal},
                                         {"__pairs", value_pairs},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"totable", value_totable}, {"bytes", value_bytes}, {NULL, NULL}};

  /* The table of views, whose values are weak. */
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &value_mark);

  luaL_newmetatable(L, VALUE_TYPE);
  lua_pushliteral(L, "Value");
  lua_setfield(L, -2, "__name");
  lua_pushliteral(L, "Value");
  lua_setfield(L, -2, "__metatable");

  /* The methods are both classes.Value and the upvalue of the metamethods. */
  lua_newtable(L);
  luaL_setfuncs(L, methods, 0);
  luaL_getsubtable(L, -3, "classes");
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, "Value");
  lua_pop(L, 1);
  luaL_setfuncs(L, metamethods, 1);
  lua_pop(L, 1);

  lua_pushcfunction(L, core_value);
  lua_setfield(L, -2, "value");
}
